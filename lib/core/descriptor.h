// An RAII owner of a file descriptor, and helpers for polling descriptors and making pipes.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "core/error.h"
#include "core/quantities.h"

namespace linksmith::inline core {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) noexcept : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const noexcept { return number_; }
  // Duplicates the descriptor, with close-on-exec set. Throws a RunError.
  Descriptor copy() const {
    return Descriptor(checked(fcntl(number_, F_DUPFD_CLOEXEC, 0), "copy a descriptor"));
  }

 private:
  int number_ = -1;
};

// These poll one descriptor, and return false on a timeout or a signal. For several, use an EventLoop.
bool await_readable(int descriptor, Duration timeout) noexcept;
bool await_writable(int descriptor, Duration timeout) noexcept;

// Whether the other end of a pipe or a socket has been closed. It does not wait.
bool has_hung_up(int descriptor) noexcept;

// A new pipe, with close-on-exec set on both ends. The constructor throws a RunError.
struct PipeEnds {
  PipeEnds() {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
    reading = Descriptor(ends[0]);
    writing = Descriptor(ends[1]);
  }

  Descriptor reading;
  Descriptor writing;
};

}  // namespace linksmith::inline core
