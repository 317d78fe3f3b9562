// A lock for sections of a few dozen instructions between threads that each have a CPU. It never sleeps.
#pragma once

#include <pthread.h>

#include "core/immovable.h"

namespace linksmith::inline core {

class SpinLock : Immovable {
 public:
  SpinLock() noexcept { pthread_spin_init(&lock_, PTHREAD_PROCESS_PRIVATE); }
  ~SpinLock() { pthread_spin_destroy(&lock_); }

  void lock() noexcept { pthread_spin_lock(&lock_); }
  void unlock() noexcept { pthread_spin_unlock(&lock_); }

 private:
  pthread_spinlock_t lock_{};
};

}  // namespace linksmith::inline core
