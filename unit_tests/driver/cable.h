// A cable between two ports of the test driver, in shared memory. Each TX queue has a lane of its own, so no
// sender waits for another. The sender works out when each frame arrives.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

namespace linksmith::test_driver {

inline constexpr std::size_t most_queues = 4;

class Lane {
 public:
  struct Frame {
    std::int64_t begins;  // when its first bit arrives, and its last
    std::int64_t ends;
    std::uint64_t length;

    std::span<const std::uint8_t> bytes() const {
      return {reinterpret_cast<const std::uint8_t*>(this + 1), length};
    }
  };

  // A frame that nobody is there to receive is lost.
  void push(std::int64_t begins, std::int64_t ends, std::span<const std::uint8_t> bytes) {
    const std::uint64_t tail = tail_.load(std::memory_order_relaxed);
    if (tail - head_.load(std::memory_order_acquire) + 2 * longest > size) return;
    auto* const frame = new (&words_[tail % size / 8]) Frame{begins, ends, bytes.size()};
    std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(frame + 1));
    tail_.store(tail + room_for(*frame), std::memory_order_release);
  }
  const Frame* front() const {
    const std::uint64_t head = head_.load(std::memory_order_relaxed);
    return head == tail_.load(std::memory_order_acquire)
               ? nullptr
               : reinterpret_cast<const Frame*>(&words_[head % size / 8]);
  }
  void pop(const Frame& first) {
    head_.store(head_.load(std::memory_order_relaxed) + room_for(first), std::memory_order_release);
  }

 private:
  static constexpr std::uint64_t size = 3 << 20;
  static constexpr std::uint64_t longest = 16 << 10;

  static std::uint64_t room_for(const Frame& frame) { return (sizeof frame + frame.length + 7) / 8 * 8; }

  alignas(64) std::atomic<std::uint64_t> head_;
  alignas(64) std::atomic<std::uint64_t> tail_;
  alignas(64) std::array<std::uint64_t, (size + longest) / 8> words_;  // the last frame runs over the end
};

// By the end from which the frames come.
using Cable = std::array<std::array<Lane, most_queues>, 2>;

// The mapping lasts as long as the process.
inline Cable* plug_in(const std::string& name) {
  // In shared memory, since the kernel would stop the sender while it wrote a file to disk.
  const int file = shm_open(name.c_str(), O_RDWR | O_CREAT, 0600);
  void* const start =
      ftruncate(file, sizeof(Cable)) != 0
          ? MAP_FAILED
          : mmap(nullptr, sizeof(Cable), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
  close(file);
  if (start == MAP_FAILED) throw std::runtime_error("cannot map " + name);
  return static_cast<Cable*>(start);
}

}  // namespace linksmith::test_driver
