// The owner of a file descriptor.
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
  // Another for the same open file. Throws a RunError.
  Descriptor copy() const {
    return Descriptor(checked(fcntl(number_, F_DUPFD_CLOEXEC, 0), "copy a descriptor"));
  }

 private:
  int number_ = -1;
};

// These two wait on a single descriptor, and return false at the timeout or at a signal. To wait on several,
// use an EventLoop.
bool await_readable(int descriptor, Duration timeout) noexcept;
bool await_writable(int descriptor, Duration timeout) noexcept;

// Whether the other end of a pipe or a socket has been closed. It does not wait.
bool has_hung_up(int descriptor) noexcept;

// Both ends close on exec. Throws a RunError.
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
