#include "runtime/lab/traffic.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/prctl.h>

#include <algorithm>

#include "core/machine.h"
#include "runtime/lab/paths.h"

namespace linksmith::inline lab {
namespace {

Descriptor inet_socket(bool tcp) {
  return Descriptor(
      checked(socket(AF_INET, (tcp ? SOCK_STREAM : SOCK_DGRAM) | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
              "open a socket for traffic"));
}

}  // namespace

Traffic::Traffic(const LabPlan& plan, const LabNamespaces& namespaces) {
  for (const TrafficSource& source : plan.topology.traffic) {
    Flow& flow = flows_.emplace_back(Flow{source});
    const std::uint32_t from = plan.layout.host_by_name.at(source.from);
    const std::uint32_t to = plan.layout.host_by_name.at(source.to);
    const Attachment* const target = nearest_attachments(plan.topology, plan.layout, from)[to];
    auto* const address = reinterpret_cast<sockaddr*>(&flow.sink_address);
    *reinterpret_cast<sockaddr_in*>(address) = {
        AF_INET,
        0,
        {htonl(static_cast<std::uint32_t>(target == nullptr ? 0 : target->address(0).number))},
        {}};
    socklen_t size = sizeof(sockaddr_in);
    {
      const NetnsGuard netns_guard(namespaces, to);
      Descriptor& bound = source.tcp ? flow.listener : flow.sink;
      bound = inet_socket(source.tcp);
      checked(bind(bound.get(), address, size), "open a sink for traffic");
      checked(source.tcp ? listen(bound.get(), 1) : 0, "open a sink for traffic");
      checked(getsockname(bound.get(), address, &size), "open a sink for traffic");
    }
    const NetnsGuard netns_guard(namespaces, from);
    if (target == nullptr || connect(inet_socket(false).get(), address, size) != 0) {
      throw InputError(source.place,
                       fmt::format("'{}' has no route to '{}'; give it one, or ask for static routing",
                                   source.from, source.to));
    }
    flow.sender = inet_socket(source.tcp);
    const int on = 1;
    if (source.tcp) setsockopt(flow.sender.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
}

// Data that does not fit in the socket buffer is dropped and not retried, so the rate stays constant.
Time Traffic::serve(Flow& flow, Time origin, Time now) {
  TrafficSource& source = flow.source;
  while (true) {
    const Time step_time =
        flow.steps_taken < source.steps.size() ? origin + source.steps[flow.steps_taken].at : never;
    const Time next = std::min(step_time, flow.next_send);
    if (next > now) return next;
    if (step_time == next) {
      source.take(source.steps[flow.steps_taken++]);
      flow.next_send = !source.running           ? never
                       : flow.next_send == never ? next
                                                 : std::min(flow.next_send, next + source.interval);
      continue;
    }
    // A connection in progress accepts no data, and a failed connection is retried.
    if (!flow.connected) {
      flow.connected = connect(flow.sender.get(), reinterpret_cast<sockaddr*>(&flow.sink_address),
                               sizeof(sockaddr_in)) == 0 ||
                       errno == EISCONN;
    }
    if (send(flow.sender.get(), payload_.data(), source.size, MSG_NOSIGNAL) < 0 && errno == EPIPE &&
        flow.connected) {
      // The connection was reset or timed out. The socket can reconnect only after an AF_UNSPEC connect.
      const sockaddr nowhere{AF_UNSPEC, {}};
      flow.connected = connect(flow.sender.get(), &nowhere, sizeof nowhere) != 0;
    }
    // Catch up by at most 100 ms, so that a long stall does not cause a flood.
    flow.next_send = std::max(flow.next_send, now - std::chrono::milliseconds(100)) + source.interval;
  }
}

void Traffic::run(Time origin) {
  prctl(PR_SET_TIMERSLACK, 1);
  for (Flow& flow : flows_) flow.next_send = flow.source.running ? origin : never;
  std::vector<pollfd> watched(2 * flows_.size());
  std::vector<char> discarded(payload_.size());
  while (true) {
    Time next = machine_time() + std::chrono::milliseconds(999);
    for (std::size_t i = 0; i < flows_.size(); ++i) {
      Flow& flow = flows_[i];
      next = std::min(next, serve(flow, origin, machine_time()));
      pollfd& listener = watched[2 * i];
      pollfd& sink = watched[2 * i + 1];
      if (listener.revents != 0)
        flow.sink = Descriptor(accept4(flow.listener.get(), nullptr, nullptr, SOCK_NONBLOCK));
      for (ssize_t size = sink.revents; size > 0;) {
        size = recv(flow.sink.get(), discarded.data(), discarded.size(), 0);
        if (size == 0 && flow.source.tcp) flow.sink = {};
      }
      listener = {flow.listener.get(), POLLIN, 0};
      sink = {flow.sink.get(), POLLIN, 0};
    }
    const timespec rest{0, std::max(next - machine_time(), Duration::zero()).count()};
    ppoll(watched.data(), watched.size(), &rest, nullptr);
  }
}

}  // namespace linksmith::inline lab
