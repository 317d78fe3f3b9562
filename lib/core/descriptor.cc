#include "core/descriptor.h"

#include <poll.h>

#include <algorithm>

namespace linksmith::inline core {
namespace {

bool await_events(int descriptor, short events, Duration timeout) noexcept {
  constexpr std::int64_t second = 1'000'000'000;
  const std::int64_t nanoseconds = std::max(timeout, Duration::zero()).count();
  const timespec limit{nanoseconds / second, nanoseconds % second};
  pollfd watched{descriptor, events, 0};
  return ppoll(&watched, 1, &limit, nullptr) > 0;
}

}  // namespace

bool await_readable(int descriptor, Duration timeout) noexcept {
  return await_events(descriptor, POLLIN, timeout);
}

bool await_writable(int descriptor, Duration timeout) noexcept {
  return await_events(descriptor, POLLOUT, timeout);
}

bool has_hung_up(int descriptor) noexcept { return await_events(descriptor, POLLRDHUP, {}); }

}  // namespace linksmith::inline core
