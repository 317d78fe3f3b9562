#include "io/port/memif_calls.h"

#include <dlfcn.h>
#include <rte_interrupts.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "io/port/interrupt_thread.h"

namespace linksmith::inline port {
namespace {

// The callbacks that are registered with DPDK's interrupt thread.
class Callbacks {
 public:
  struct Callback {
    rte_intr_callback_fn function;
    void* argument;
    std::uint64_t number;
  };

  // The instance is never destroyed, since the interrupt thread runs until the process exits.
  static Callbacks& all() {
    static auto* const callbacks = new Callbacks;
    return *callbacks;
  }

  std::uint64_t add(const rte_intr_handle* handle, rte_intr_callback_fn function, void* argument) {
    const std::scoped_lock lock(mutex_);
    registered_[handle] = {function, argument, ++count_};
    return count_;
  }

  std::optional<Callback> take(const rte_intr_handle* handle) {
    const std::scoped_lock lock(mutex_);
    const auto entry = registered_.extract(handle);
    return entry ? std::optional(entry.mapped()) : std::nullopt;
  }

  bool has(std::uint64_t number) {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(registered_, [&](const auto& entry) { return entry.second.number == number; });
  }

 private:
  std::mutex mutex_;
  std::map<const rte_intr_handle*, Callback> registered_;
  std::uint64_t count_ = 0;
};

thread_local std::uint64_t newest_callback = 0;
thread_local rte_intr_handle* newest_handle = nullptr;

template <class Result, class... Arguments>
Result call_original(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

void MemifConnection::make(const std::function<void()>& start) {
  newest_callback = 0;
  start();
  number_ = newest_callback;
}

bool MemifConnection::is_open() const { return Callbacks::all().has(number_); }

MemifQueue::MemifQueue(const std::function<void()>& set_up) {
  set_up();
  handle_ = newest_handle;
}

bool MemifQueue::has_ring() const noexcept {
  static const auto descriptor_of =
      reinterpret_cast<int (*)(const rte_intr_handle*)>(dlsym(RTLD_NEXT, "rte_intr_fd_get"));
  return descriptor_of(handle_) >= 0;
}

extern "C" rte_intr_handle* rte_intr_instance_alloc(std::uint32_t flags) {
  return newest_handle = call_original<rte_intr_handle*>("rte_intr_instance_alloc", flags);
}

extern "C" int rte_intr_callback_register(const rte_intr_handle* intr_handle, rte_intr_callback_fn cb,
                                          void* cb_arg) {
  // Record the callback before registering it, since it may run and close the connection at once.
  newest_callback = Callbacks::all().add(intr_handle, cb, cb_arg);
  const int result = call_original<int>("rte_intr_callback_register", intr_handle, cb, cb_arg);
  if (result < 0) Callbacks::all().take(intr_handle);
  return result;
}

extern "C" int rte_intr_callback_unregister(const rte_intr_handle* intr_handle, rte_intr_callback_fn cb,
                                            void* cb_arg) {
  BurstGuard::wait_for_all();
  Callbacks::all().take(intr_handle);
  return call_original<int>("rte_intr_callback_unregister", intr_handle, cb, cb_arg);
}

extern "C" int rte_intr_callback_unregister_pending(const rte_intr_handle* intr_handle,
                                                    rte_intr_callback_fn cb_fn, void* cb_arg,
                                                    rte_intr_unregister_callback_fn ucb_fn) {
  Callbacks::all().take(intr_handle);
  return call_original<int>("rte_intr_callback_unregister_pending", intr_handle, cb_fn, cb_arg, ucb_fn);
}

extern "C" void rte_intr_instance_free(rte_intr_handle* intr_handle) {
  if (const auto left = Callbacks::all().take(intr_handle))
    rte_intr_callback_unregister(intr_handle, left->function, left->argument);
  call_original<void>("rte_intr_instance_free", intr_handle);
}

}  // namespace linksmith::inline port
