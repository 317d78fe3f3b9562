// Waits on several descriptors and timers at once, on Boost.Asio. Asio's headers are slow to compile, so they
// stay behind this class.
#pragma once

#include <functional>
#include <memory>

#include "core/immovable.h"
#include "core/quantities.h"

namespace linksmith::inline process {

// Single-threaded. Handlers run only inside wait() and run_until(), which propagate their exceptions. A
// handler that has thrown is not called again.
class EventLoop : Immovable {
 public:
  using Handler = std::function<void()>;
  // A handler is registered for as long as its Watch exists. A handler may reset its own Watch. Reset it
  // before closing the descriptor.
  using Watch = std::shared_ptr<void>;

  EventLoop();
  ~EventLoop();

  // These are level-triggered. One descriptor can have only one Watch.
  Watch on_readable(int descriptor, Handler handler);
  Watch on_writable(int descriptor, Handler handler);
  Watch every(Duration period, Handler handler);

  // Blocks until a handler is ready or the deadline has passed, and then runs those that are ready.
  void wait(Time deadline);
  // Waits until `is_done` holds, and returns false if the deadline comes first.
  bool run_until(const std::function<bool()>& is_done, Time deadline = never);

 private:
  struct Context;
  std::shared_ptr<Context> context_;
};

}  // namespace linksmith::inline process
