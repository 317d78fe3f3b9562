// Lets other threads have work done on a task's thread, between two of its turns. The task pays one load a
// turn, and never waits.
#pragma once

#include <sys/eventfd.h>

#include <atomic>
#include <functional>
#include <mutex>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/immovable.h"
#include "core/quantities.h"

namespace linksmith::inline worker {

class ControlCalls : Immovable {
 public:
  // Given the time. It must be short, and must not throw.
  using ControlCall = std::function<void(Time)>;

  // Returns when it is done, so the task must be running.
  void run(const ControlCall& call) {
    const std::scoped_lock one_at_a_time(senders_);
    pending_.store(&call, std::memory_order_release);
    eventfd_write(bell_.get(), 1);
    pending_.wait(&call, std::memory_order_acquire);
    silence();  // the task may have served it before it rang
  }

  // For the task. Returns whether there was one.
  bool serve(Time now) noexcept {
    const ControlCall* const call = pending_.load(std::memory_order_acquire);
    if (call == nullptr) [[likely]] {
      return false;
    }
    (*call)(now);
    silence();  // or the task would spin until the sender has woken
    pending_.store(nullptr, std::memory_order_release);
    pending_.notify_one();
    return true;
  }

  // Readable while one waits.
  int wake_descriptor() const noexcept { return bell_.get(); }

 private:
  void silence() noexcept {
    eventfd_t rung = 0;
    eventfd_read(bell_.get(), &rung);
  }

  std::atomic<const ControlCall*> pending_ = nullptr;
  std::mutex senders_;
  Descriptor bell_{checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make a descriptor to wake the worker")};
};

}  // namespace linksmith::inline worker
