#include "engine/in_process_network.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/machine.h"
#include "base/stop_signal.h"
#include "base/units.h"
#include "shape/memory_need.h"

namespace linksmith {
namespace {

constexpr double probes_a_second = 2e6;

// However fast the links are, they hold no more than the tester can send.
ResourceNeeds needs_of(std::span<const Route> routes, bool verbose) {
  Duration longest{};
  for (const Route& route : routes) longest = std::max(longest, Envelope(route.settings).longest_stay());
  const auto offered = static_cast<std::uint64_t>(probes_a_second * to_seconds(longest) * 2 * kibibyte);
  return {.port_mbufs = Wire::inward_slots + Wire::outward_slots,
          .shared_memory = gibibyte / 2 + offered,
          .verbose = verbose};
}

}  // namespace

InProcessNetwork::InProcessNetwork(const Topology& topology, bool verbose)
    : routes_(routes_for(topology)),
      resources_(topology.dataplane, routes_, needs_of(routes_, verbose)),
      wire_(std::make_unique<Wire>(resources_.eal(), resources_.mbufs())) {
  for (std::uint32_t channel = 0; channel < routes_.size(); ++channel) {
    routes_[channel].in = routes_[channel].out = {&wire_->emulator_end(), channel};
    channels_.emplace(routes_[channel].name, channel);
  }
  worker_ = resources_.make_worker(routes_);
  worker_->begin(machine_time());
}

double InProcessNetwork::reach() const { return probes_a_second; }

std::vector<StreamResult> InProcessNetwork::measure(std::span<const StreamPlan> plans) {
  if (plans.empty()) return {};
  StreamSet set;
  for (const StreamPlan& plan : plans) {
    const auto channel = channels_.find(plan.path);
    set.streams.emplace_back(plan, next_stream_++);
    set.channels.push_back(channel == channels_.end() ? static_cast<std::uint32_t>(routes_.size())
                                                      : channel->second);
  }
  const std::uint64_t overruns = wire_->tester_overruns();
  std::vector<Pause> pauses = run_roles(set);
  const bool overrun = wire_->tester_overruns() != overruns;
  std::vector<StreamResult> results;
  for (const StreamRun& stream : set.streams) results.emplace_back(stream.result()).overrun = overrun;
  mark_pauses(std::move(pauses), results);
  return results;
}

std::vector<Pause> InProcessNetwork::run_roles(StreamSet& set) {
  const std::unique_ptr<Role> stats = make_stats(set, wire_->tester_end());
  const std::unique_ptr<Role> generator = make_generator(set, *wire_, resources_.mbufs());
  std::vector<Shift> shifts =
      busy_shifts(std::array<Role*, 3>{worker_.get(), stats.get(), generator.get()}, resources_.cpus());
  std::deque<PauseLog> logs;
  for (Shift& shift : shifts) shift.pauses = &logs.emplace_back();
  for (const Crew crew(shifts); !std::ranges::all_of(set.streams, &StreamRun::finished);) {
    throw_if_stopped();
    // Seldom, because this thread may have to take a CPU from a role.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  std::vector<Pause> pauses;
  for (const PauseLog& log : logs) pauses.insert(pauses.end(), log.pauses().begin(), log.pauses().end());
  return pauses;
}

void InProcessNetwork::retire_worker() {
  RunResult result;
  worker_->report(result);
  for (const DirectionResult& direction : result.directions)
    memory_drops_ += direction.accounts.dropped(Drop::memory);
  worker_.reset();
}

void InProcessNetwork::rewind() {
  retire_worker();
  wire_->empty();
  worker_ = resources_.make_worker(routes_);
  worker_->begin(machine_time());
}

std::vector<std::string> InProcessNetwork::close() {
  std::vector<std::string> warnings;
  const std::uint64_t budget = resources_.memory_use(*worker_).budget;
  retire_worker();
  if (memory_drops_ != 0) {
    warnings.push_back(
        fmt::format("{} probes were dropped because they found no room in the {} of memory; raise --memory",
                    memory_drops_, rounded_bytes(budget)));
  }
  wire_.reset();
  if (const std::uint32_t lost = resources_.mbufs().in_use(); lost != 0) {
    warnings.push_back(fmt::format("{} mbufs were not back in their pool at the end", lost));
  }
  return warnings;
}

}  // namespace linksmith
