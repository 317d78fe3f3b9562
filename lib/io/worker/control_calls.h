// Lets other threads run a function on a task's thread, between two of its polls. It costs the task one
// atomic load per poll, and never blocks the task.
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
  // A call is passed the current time. It must be short, and must not throw.
  using ControlCall = std::function<void(Time)>;

  // Blocks until the task has run `call`, so the task must be running.
  void run(const ControlCall& call) { const Posted posted(*this, call); }

  // Posts a call, which must outlive it, and on destruction blocks until the task has run that.
  class Posted : Immovable {
   public:
    Posted(ControlCalls& calls, const ControlCall& call)
        : calls_(calls), call_(call), one_at_a_time_(calls.senders_) {
      calls_.pending_.store(&call_, std::memory_order_release);
      eventfd_write(calls_.wake_fd_.get(), 1);
    }
    ~Posted() {
      calls_.pending_.wait(&call_, std::memory_order_acquire);
      calls_.clear_wake_fd();  // the task may have run the call before the eventfd was written
    }

   private:
    ControlCalls& calls_;
    const ControlCall& call_;
    std::scoped_lock<std::mutex> one_at_a_time_;
  };

  // Runs the pending call, and returns whether there was one. Only the task may call this.
  bool serve(Time now) noexcept {
    const ControlCall* const call = pending_.load(std::memory_order_acquire);
    if (call == nullptr) [[likely]] {
      return false;
    }
    (*call)(now);
    clear_wake_fd();  // otherwise the task would spin until the caller wakes
    pending_.store(nullptr, std::memory_order_release);
    pending_.notify_one();
    return true;
  }

  // An eventfd that is readable while a call is pending.
  int wake_descriptor() const noexcept { return wake_fd_.get(); }

 private:
  void clear_wake_fd() noexcept {
    eventfd_t wakeups = 0;
    eventfd_read(wake_fd_.get(), &wakeups);
  }

  std::atomic<const ControlCall*> pending_ = nullptr;
  std::mutex senders_;
  Descriptor wake_fd_{
      checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make a descriptor to wake the worker")};
};

}  // namespace linksmith::inline worker
