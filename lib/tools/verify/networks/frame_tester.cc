#include "tools/verify/networks/frame_tester.h"

#include <algorithm>
#include <thread>

#include "core/draw.h"
#include "core/stop_signal.h"

namespace linksmith::verify::inline networks {
namespace {

// Runs the tasks until every stream has finished, and returns their threads' pauses.
std::vector<Pause> run_tasks(const StreamSet& set, std::span<PollTask* const> tasks,
                             std::span<const unsigned> cpus, Duration least_pause) {
  std::vector<ThreadConfig> configs = spinning_threads(tasks, cpus);
  std::deque<PauseLog> logs;
  for (ThreadConfig& config : configs) config.pauses = &logs.emplace_back(least_pause);
  for (const ThreadPool threads(configs); !std::ranges::all_of(set.streams, &StreamRun::finished);) {
    throw_if_stopped();
    // Poll rarely, because this thread may have to preempt a task.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  std::vector<Pause> pauses;
  for (const PauseLog& log : logs) pauses.insert(pauses.end(), log.pauses().begin(), log.pauses().end());
  return pauses;
}

}  // namespace

TopologyEnds::TopologyEnds(const Topology& topology) {
  for (std::uint32_t index = 0; index < 2 * topology.links.size(); ++index) {
    const Link& link = topology.links[index / 2];
    if (index % 2 == link.node_count()) continue;
    if (link.in_lan) on_lans.push_back(static_cast<EndId>(ends.size()));
    ends.push_back({link.nodes[index % 2], link.name, "its interface on " + link.name});
    directions.push_back(index);
  }
}

FrameTester::FrameTester(std::vector<Endpoint> endpoints, const MbufPool& pool, Duration least_pause)
    : endpoints_(std::move(endpoints)),
      pool_(pool),
      least_pause_(least_pause),
      next_id_(static_cast<std::uint32_t>(fresh_seed())) {}

void FrameTester::announce(std::span<const EndId> ends) const {
  for (const EndId end : ends) {
    if (endpoints_[end].port != nullptr) linksmith::announce(endpoints_[end], end, pool_);
  }
}

std::vector<StreamResult> FrameTester::measure(std::span<const StreamPlan> plans,
                                               std::span<const unsigned> cpus, PollTask* worker) {
  if (plans.empty()) return {};
  StreamSet set{endpoints_, next_id_};
  for (const StreamPlan& plan : plans) {
    set.streams.emplace_back(plan, next_id_++);
    set.heard_at.emplace_back(plan.to == every_end ? endpoints_.size() : 0);
  }
  const std::unique_ptr<PollTask> receiver = make_probe_receiver(set);
  const std::unique_ptr<PollTask> sender = make_probe_sender(set, pool_);
  std::vector<PollTask*> tasks{worker, receiver.get(), sender.get()};
  std::erase(tasks, nullptr);
  std::vector<Pause> pauses = run_tasks(set, tasks, cpus, least_pause_);
  std::vector<StreamResult> results;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    StreamResult& result = results.emplace_back(set.streams[i].result());
    for (EndId end = 0; end < set.heard_at[i].size(); ++end) {
      if (set.heard_at[i][end]) result.heard_at.push_back(end);
    }
  }
  // A kernel timestamp is correct however late the frame is read, so pauses do not matter.
  const auto has_stamps = [](const Endpoint& end) {
    return end.port == nullptr || (end.port->stamps() && !end.port->room());
  };
  if (!std::ranges::all_of(endpoints_, has_stamps)) mark_pauses(std::move(pauses), results);
  return results;
}

}  // namespace linksmith::verify::inline networks
