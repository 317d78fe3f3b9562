#include "runtime/tester_run/load_run.h"

#include <algorithm>
#include <thread>

#include "core/draw.h"
#include "core/machine.h"
#include "core/stop_signal.h"
#include "io/tester/stream_tasks.h"
#include "runtime/tester_run/tester_ports.h"

namespace linksmith::inline tester_run {
namespace {

// Returns once the sender has finished and no frame has arrived for `plan.drain`.
void follow_load(const LoadPlan& plan, QueuesProgress& ports, const LoadProgress& progress) {
  for (const Time began = machine_time();; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    const Time now = machine_time();
    const std::uint64_t received = ports.sum_of(&PortProgress::received);
    progress(now - began, ports.sum_of(&PortProgress::sent), received);
    if (!plan.sends) {
      if (now >= began + plan.duration || stop_signal() != 0 || received >= plan.count.value_or(unbounded))
        return;
      continue;
    }
    if (stop_signal() != 0) ports.ask_to_stop();
    const Time ended = ports.most_of(&PortProgress::sending_ended);
    if (ended == never) continue;
    if (!plan.receives ||
        now >= std::max(ended + plan.expected, ports.most_of(&PortProgress::last_arrival)) + plan.drain)
      return;
  }
}

}  // namespace

LoadResult run_load(const Topology& topology, const LoadPlan& plan, bool verbose,
                    const LoadProgress& progress) {
  const TesterPorts ports(topology, plan.frames_a_second, verbose);
  const std::size_t last = ports.size() - 1;
  QueuesProgress shared(ports.queues());
  std::optional<std::uint32_t> stream;
  if (plan.sends) stream = fresh_seed() * LoadMark::most_flows % LoadMark::most_streams;
  Senders senders;
  Receivers receivers;
  for (std::size_t queue = 0; queue < ports.queues(); ++queue) {
    if (stream) {
      senders.push_back(make_load_sender({.frames_a_second = plan.frames_a_second,
                                          .duration = plan.duration,
                                          .count = plan.count.value_or(unbounded),
                                          .wire_speed = ports[0].speed(),
                                          .sender = queue,
                                          .senders = ports.queues()},
                                         ports.queue_of(0, queue, shared), plan.lengths, *stream));
    }
    if (plan.receives)
      receivers.push_back(
          make_load_receiver({plan.expected, plan.warm_up}, ports.queue_of(last, queue, shared), stream));
  }
  PortLosses before = ports[last].losses();
  PortLosses after;
  {
    const ThreadPool threads(ports.thread_configs({&receivers, 1}, {&senders, 1}));
    // A remote sender may be active before and after the receiver runs. Count only the drops in between.
    if (!plan.sends) before = ports[last].losses();
    follow_load(plan, shared, progress);
    after = ports[last].losses();
  }
  const SenderStats sending = plan.sends ? figures_of(senders) : SenderStats{};
  LoadResult result;
  result.ports = ports.abilities();
  if (plan.sends) std::tie(result.sent, result.paused) = std::pair(sending.sent, sending.paused);
  if (plan.receives) {
    const ReceiverStats figures = figures_of(receivers);
    result.arrivals = {figures.arrivals,
                       figures.sequence,
                       figures.foreign,
                       figures.latencies,
                       after.missed - before.missed,
                       after.full_rings != before.full_rings};
  }
  result.judge(plan, std::min(sending.elapsed, plan.duration));
  return result;
}

}  // namespace linksmith::inline tester_run
