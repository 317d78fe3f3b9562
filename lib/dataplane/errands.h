// Lets other threads have work done on a role's thread, between two of its turns. The role pays one load a
// turn, and never waits.
#pragma once

#include <sys/eventfd.h>

#include <atomic>
#include <functional>
#include <mutex>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/pinned.h"
#include "base/quantities.h"

namespace linksmith {

class Errands : Pinned {
 public:
  // Given the time. It must be short, and must not throw.
  using Errand = std::function<void(Time)>;

  // Returns when it is done, so the role must be running.
  void run(const Errand& errand) {
    const std::scoped_lock one_at_a_time(senders_);
    pending_.store(&errand, std::memory_order_release);
    eventfd_write(bell_.get(), 1);
    pending_.wait(&errand, std::memory_order_acquire);
    silence();  // the role may have served it before it rang
  }

  // For the role. Returns whether there was one.
  bool serve(Time now) noexcept {
    const Errand* const errand = pending_.load(std::memory_order_acquire);
    if (errand == nullptr) [[likely]] {
      return false;
    }
    (*errand)(now);
    silence();  // or the role would spin until the sender has woken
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

  std::atomic<const Errand*> pending_ = nullptr;
  std::mutex senders_;
  Descriptor bell_{checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make a descriptor to wake the worker")};
};

}  // namespace linksmith
