#include "tools/verify/networks/clocks.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/machine.h"

namespace linksmith::verify::inline networks {
namespace {

// The largest relative drift between two hosts' oscillators.
constexpr double worst_drift = 100e-6;

}  // namespace

AgentClocks::AgentClocks(AgentPool& pool, const std::vector<std::string>& names) : pool_(pool) {
  std::map<std::string, std::size_t> uses;
  for (const std::string& name : names) ++uses[name];
  for (std::size_t agent = 0; agent < names.size(); ++agent) {
    const bool has_namesake = uses[names[agent]] > 1 && !names[agent].empty();
    const Reading own = readings_.emplace_back(has_namesake ? reading_of(agent) : Reading{});
    // Copies of one virtual machine report the same clock name, but their clocks differ.
    const auto agrees = [&](const Reading& other) {
      return std::chrono::abs(own.offset - other.offset) <=
             own.error + other.error + from_seconds(worst_drift * to_seconds(own.taken - other.taken));
    };
    std::size_t clock_owner = has_namesake ? 0 : agent;
    while (clock_owner < agent && !(names[clock_owner] == names[agent] && agrees(readings_[clock_owner])))
      ++clock_owner;
    clock_owners_.push_back(clock_owner);
  }
}

std::size_t AgentClocks::count() const noexcept {
  std::size_t clocks = 0;
  for (std::size_t agent = 0; agent < clock_owners_.size(); ++agent)
    clocks += clock_owners_[agent] == agent ? 1U : 0U;
  return clocks;
}

// Takes several readings, and keeps the one with the lowest RTT.
AgentClocks::Reading AgentClocks::reading_of(std::size_t agent) {
  Reading best{machine_time()};
  const Time enough = best.taken + std::chrono::milliseconds(20);
  for (int turn = 0; turn < 3 || (turn < 32 && machine_time() < enough); ++turn) {
    const Time asked = machine_time();
    pool_.call(
        {&agent, 1}, "time", [](std::size_t) { return Json::object(); },
        [&](std::size_t, const Json& time) {
          const Duration half = (machine_time() - asked) / 2;
          if (half < best.error)
            best = {asked, Time(Duration(time.get<std::int64_t>())) - (asked + half), half};
        });
  }
  return best;
}

void AgentClocks::read(std::span<const std::size_t> agents) {
  std::map<std::size_t, std::size_t> readers;  // by clock owner
  for (const std::size_t agent : agents) {
    if (pool_.loss(agent).empty()) readers.emplace(clock_owners_[agent], agent);
  }
  if (readers.size() < 2) return;
  for (const auto& [clock_owner, agent] : readers) readings_[clock_owner] = reading_of(agent);
}

void AgentClocks::align(StreamResult& result, std::size_t sender, std::size_t receiver) const {
  if (clock_owners_[sender] == clock_owners_[receiver]) return;
  const Reading& from = readings_[clock_owners_[sender]];
  const Reading& to = readings_[clock_owners_[receiver]];
  for (ProbeTimes& probe : result.times) probe.received -= to.offset - from.offset;
  const Time last_sent = result.times.empty() ? from.taken : result.times.back().sent - from.offset;
  result.clock_drift = worst_drift * std::abs(to_seconds(last_sent - std::min(from.taken, to.taken)));
  result.clock_error = to_seconds(from.error + to.error) + result.clock_drift;
}

}  // namespace linksmith::verify::inline networks
