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
void follow_load(const LoadPlan& plan, PortProgress& ports, const LoadProgress& progress) {
  for (const Time began = machine_time();; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    const Time now = machine_time();
    progress(now - began, ports.sent, ports.received);
    if (!plan.sends) {
      if (now >= began + plan.duration || stop_signal() != 0 ||
          ports.received >= plan.count.value_or(unbounded))
        return;
      continue;
    }
    if (stop_signal() != 0) ports.stop_asked = true;
    const Time ended = ports.sending_ended;
    if (ended == never) continue;
    if (!plan.receives || now >= std::max(ended + plan.expected, ports.last_arrival.load()) + plan.drain)
      return;
  }
}

}  // namespace

LoadResult run_load(const Topology& topology, const LoadPlan& plan, bool verbose,
                    const LoadProgress& progress) {
  const TesterPorts ports(topology, verbose);
  Port& last = ports[ports.size() - 1];
  PortProgress shared;
  std::optional<std::uint32_t> stream;
  std::unique_ptr<StreamSender> sender;
  std::unique_ptr<StreamReceiver> receiver;
  if (plan.sends)
    sender = make_load_sender({plan.frames_a_second, plan.duration, plan.count.value_or(unbounded)},
                              {ports[0], ports.sending_pool(), shared}, plan.lengths,
                              stream.emplace(fresh_seed() % LoadMark::most_streams));
  if (plan.receives)
    receiver =
        make_load_receiver({plan.expected, plan.warm_up}, {last, ports.sending_pool(), shared}, stream);
  const auto listed = [](PollTask* task) { return std::vector(task == nullptr ? 0 : 1, task); };
  std::uint64_t missed = last.losses().missed;
  {
    const ThreadPool threads(ports.thread_configs(listed(receiver.get()), listed(sender.get())));
    // A remote sender may be active before and after the receiver runs. Count only the drops in between.
    if (!sender) missed = last.losses().missed;
    follow_load(plan, shared, progress);
    missed = last.losses().missed - missed;
  }
  const SenderStats sending = sender ? sender->figures() : SenderStats{};
  LoadResult result;
  if (sender) std::tie(result.sent, result.paused) = std::pair(sending.sent, sending.paused);
  if (receiver) {
    const ReceiverStats figures = receiver->figures();
    result.arrivals = {figures.arrivals, figures.sequence, figures.foreign, figures.latencies, missed};
  }
  result.judge(plan, std::min(sending.elapsed, plan.duration));
  return result;
}

}  // namespace linksmith::inline tester_run
