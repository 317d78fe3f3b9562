#include "core/process/event_loop.h"

#include <fcntl.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include "core/descriptor.h"
#include "core/machine.h"

namespace linksmith::inline process {

namespace asio = boost::asio;

struct EventLoop::Context {
  asio::io_context io{1};
  // Without work, Asio would return at once instead of waiting for the deadline.
  asio::executor_work_guard<asio::io_context::executor_type> work{io.get_executor()};
};

namespace {

// Calls a handler each time that its source becomes ready, until it is cancelled.
class Subscription : public std::enable_shared_from_this<Subscription>, Immovable {
 public:
  explicit Subscription(EventLoop::Handler handler) : handler_(std::move(handler)) {}
  virtual ~Subscription() = default;

  virtual void arm() = 0;
  virtual void cancel() { is_cancelled_ = true; }

 protected:
  // An error counts as readiness: epoll refuses plain files, which are always ready.
  auto completion() {
    return [self = shared_from_this()](const boost::system::error_code&) {
      if (!self->is_cancelled_) self->handler_();
      if (!self->is_cancelled_) self->arm();
    };
  }

 private:
  EventLoop::Handler handler_;
  bool is_cancelled_ = false;
};

class DescriptorSubscription final : public Subscription {
 public:
  using Stream = asio::posix::stream_descriptor;

  DescriptorSubscription(asio::io_context& io, int descriptor, Stream::wait_type event,
                         EventLoop::Handler handler)
      : Subscription(std::move(handler)), stream_(io, descriptor), event_(event) {}

  void arm() override { stream_.async_wait(event_, completion()); }

  void cancel() override {
    Subscription::cancel();
    stream_.release();
  }

 private:
  Stream stream_;
  Stream::wait_type event_;
};

class TimerSubscription final : public Subscription {
 public:
  TimerSubscription(asio::io_context& io, Duration period, EventLoop::Handler handler)
      : Subscription(std::move(handler)), timer_(io), period_(period) {}

  void arm() override {
    timer_.expires_after(period_);
    timer_.async_wait(completion());
  }

  void cancel() override {
    Subscription::cancel();
    timer_.cancel();
  }

 private:
  asio::steady_timer timer_;
  Duration period_;
};

// Each Watch shares the context, so the context's use count gives the number of watches.
EventLoop::Watch subscribe(const std::shared_ptr<Subscription>& subscription, std::shared_ptr<void> context) {
  subscription->arm();
  return {subscription.get(),
          [owners = std::pair(std::move(context), subscription)](void*) { owners.second->cancel(); }};
}

// Asio makes the descriptor non-blocking, which other users of it may not expect, so its flags are put back.
EventLoop::Watch watch_descriptor(const auto& context, int descriptor,
                                  DescriptorSubscription::Stream::wait_type event,
                                  EventLoop::Handler handler) {
  // Asio can report an event that belonged to an earlier watch, and a handler may be about to block on it.
  handler = [descriptor, event, if_ready = std::move(handler)] {
    if ((event == asio::posix::descriptor_base::wait_read ? await_readable : await_writable)(descriptor, {}))
      if_ready();
  };
  const int flags = fcntl(descriptor, F_GETFL);
  EventLoop::Watch watch = subscribe(
      std::make_shared<DescriptorSubscription>(context->io, descriptor, event, std::move(handler)), context);
  fcntl(descriptor, F_SETFL, flags);
  return watch;
}

}  // namespace

EventLoop::EventLoop() : context_(std::make_shared<Context>()) {}

EventLoop::~EventLoop() = default;

EventLoop::Watch EventLoop::on_readable(int descriptor, Handler handler) {
  return watch_descriptor(context_, descriptor, asio::posix::descriptor_base::wait_read, std::move(handler));
}

EventLoop::Watch EventLoop::on_writable(int descriptor, Handler handler) {
  return watch_descriptor(context_, descriptor, asio::posix::descriptor_base::wait_write, std::move(handler));
}

EventLoop::Watch EventLoop::every(Duration period, Handler handler) {
  return subscribe(std::make_shared<TimerSubscription>(context_->io, period, std::move(handler)), context_);
}

void EventLoop::wait(Time deadline) {
  if (const Time now = machine_time(); deadline > now)
    context_->io.run_one_for(std::min<Duration>(deadline - now, std::chrono::hours(1)));
  // A source that is always ready must not keep the caller here.
  for (long turns = 4 * context_.use_count(); turns > 0 && context_->io.poll_one() != 0;) --turns;
}

bool EventLoop::run_until(const std::function<bool()>& is_done, Time deadline) {
  for (bool is_late = false; !is_done(); is_late = machine_time() >= deadline) {
    if (is_late) return false;
    wait(deadline);
  }
  return true;
}

}  // namespace linksmith::inline process
