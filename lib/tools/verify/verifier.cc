#include "tools/verify/verifier.h"

#include <algorithm>

#include <fmt/format.h>
#include "model/topology/schedule.h"
#include "model/yaml_format/writers.h"
#include "tools/verify/ends.h"
#include "tools/verify/isolation.h"
#include "tools/verify/paths.h"
#include "tools/verify/routing.h"
#include "tools/verify/second_opinion.h"
#include "tools/verify/unmeasured.h"

namespace linksmith::verify {
namespace {

using Needs = Phase::Needs;

constexpr Phase connectivity_phase{Quantity::connectivity, connectivity_trial, 0.25, Needs::nothing};
constexpr Phase pattern_phase{Quantity::pattern, pattern_trial, 0.25, Needs::legs};
constexpr auto later_phases =
    std::to_array<Phase>({{Quantity::bandwidth, bandwidth_trial, 0.35, Needs::legs_and_foreign_hosts},
                          {Quantity::latency, latency_trial, 0.1, Needs::nothing},
                          {Quantity::jitter, jitter_trial, 0.1, Needs::nothing},
                          {Quantity::loss, loss_trial, 1, Needs::legs},
                          {Quantity::queue, queue_trial, 0.35, Needs::legs_and_foreign_hosts},
                          {Quantity::queue, early_drop_trial, 0.35, Needs::legs_and_foreign_hosts}});

// The directions to check in each later state of the schedule. A direction that returns to earlier settings
// is not checked again.
std::map<Duration, std::set<std::uint32_t>> states_to_check(const Topology& expected, const Topology& built) {
  std::map<DirectionName, std::uint32_t> indices;
  for (const LinkDirection& direction : expected.directions())
    indices.emplace(direction.name(), indices.size());
  std::map<std::uint32_t, std::uint32_t> in_built;
  std::map<std::uint32_t, std::uint32_t> in_expected;
  std::uint32_t count = 0;
  for (const LinkDirection& direction : built.directions()) {
    if (indices.contains(direction.name())) in_built[in_expected[count] = indices[direction.name()]] = count;
    ++count;
  }
  std::map<Duration, std::set<std::uint32_t>> states = changes_by_time(expected);
  for (const auto& [time, changed] : changes_by_time(built)) {
    for (const std::uint32_t index : changed) {
      if (in_expected.contains(index)) states[time].insert(in_expected[index]);
    }
  }
  for (std::uint32_t index = 0; index < indices.size(); ++index) states[{}].insert(index);
  std::set<std::pair<std::uint32_t, std::string>> seen;
  Timeline described(expected);
  Timeline made(built);
  for (auto& [time, changed] : states) {
    const Topology& state = described.at(time);
    const Topology& built_state = made.at(time);
    std::erase_if(changed, [&](std::uint32_t index) {
      const std::string keys =
          shaping_as_yaml(state.shaping_at(index)) +
          (in_built.contains(index) ? shaping_as_yaml(built_state.shaping_at(in_built[index])) : "");
      return !seen.emplace(index, keys).second;
    });
  }
  std::erase_if(states,
                [](const auto& state) { return state.first == Duration::zero() || state.second.empty(); });
  return states;
}

class Examination {
 public:
  Examination(ProbeNetwork& network, const Terms& terms, const Progress& progress)
      : network_(network), terms_(terms), progress_(progress) {}

  // If `only` is not null, checks just the paths that cross those directions.
  std::vector<Check> of(const Topology& state, const std::set<std::uint32_t>* only) {
    const std::vector<EndId> ends = match_ends(state, network_.ends());
    Paths paths(state, ends, terms_, only);
    // An external network cannot be rewound, so its pattern check must send the very first probes.
    if (terms_.foreign) run(pattern_phase, paths);
    run(connectivity_phase, paths);
    paths.cover_live_legs();
    if (!terms_.foreign) run(pattern_phase, paths);
    for (const Phase& phase : later_phases) run(phase, paths);

    std::vector<Check> others;
    if (only == nullptr)
      others = check_routes(state, ends, paths.legs(), doubtful_legs(paths), terms_, network_, progress_);
    const bool has_dead = std::ranges::any_of(paths.all(), [](const Subject* subject) {
      return subject->has(Quantity::connectivity, Verdict::fail);
    });
    if (has_dead || (only == nullptr && terms_.wants(Quantity::isolation))) {
      const Hearing hearing(state, ends, paths.legs(), network_, progress_);
      for (Subject* const subject : paths.all()) hearing.explain(*subject);
      if (only == nullptr && terms_.wants(Quantity::isolation))
        std::ranges::copy(hearing.checks(paths.all()), std::back_inserter(others));
    }
    for (Subject* const subject : paths.all()) {
      settle(*subject);
      mark_unmeasured(*subject);
    }
    std::vector<Check> checks = paths.checks();
    std::erase_if(checks, [&](const Check& check) {
      return !terms_.wants(check.quantity) &&
             (check.verdict == Verdict::pass || check.verdict == Verdict::skipped);
    });
    checks.insert(checks.end(), others.begin(), others.end());
    return checks;
  }

 private:
  void run(const Phase& phase, Paths& paths) {
    const Quantity quantity = phase.quantity;
    // Connectivity is always checked, because the other checks depend on it.
    if (quantity != Quantity::connectivity && !terms_.wants(quantity)) return;
    const bool every_pair = quantity == Quantity::connectivity || quantity == Quantity::latency;
    run_phase(phase, every_pair ? paths.all() : paths.thorough(), network_, progress_);
    if (quantity == Quantity::pattern) return;
    if (quantity != Quantity::queue) {
      const std::vector<Subject*> more = paths.follow_ups(quantity);
      std::vector<Subject*> untried = more;
      std::erase_if(
          untried, [](const Subject* subject) { return subject->result(Quantity::connectivity) != nullptr; });
      run_phase(connectivity_phase, untried, network_, progress_);
      if (quantity != Quantity::connectivity) run_phase(phase, more, network_, progress_);
    }
    paths.trace_failures(quantity);
  }

  // By direction: whether probes may be lost there in a way that the routing check cannot predict.
  static std::vector<bool> doubtful_legs(Paths& paths) {
    std::vector<bool> doubtful;
    for (const Leg& leg : paths.legs())
      doubtful.push_back(leg.loss() == 1 || leg.blind_to(Quantity::loss) ||
                         leg.positions.hits.hit() != no_position || leg.rate_in_doubt);
    for (const Subject* const subject : paths.all()) {
      const Check* const check = subject->result(Quantity::connectivity);
      // A skipped check is harmless in an external network, whose routers may have no agents. In a lab, it
      // means a path through ports that may not be up yet.
      const bool wrong = (check->verdict != Verdict::pass &&
                          (check->verdict != Verdict::skipped || !subject->terms().foreign)) ||
                         subject->has(Quantity::loss, Verdict::fail);
      for (const Leg* const leg : subject->legs()) {
        if (!wrong || (check->leg && check->leg != leg->direction.name())) continue;
        // ARP needs the reverse direction too.
        doubtful[leg->index] = doubtful[leg->index ^ 1U] = true;
      }
      if (subject->loss() == 1 && !subject->on_lan() && subject->terms().foreign)
        doubtful[subject->legs()[0]->index ^ 1U] = true;
    }
    return doubtful;
  }

  // A pattern check that ran before the connectivity check is meaningless if the link proved dead.
  static void settle(Subject& subject) {
    for (Check& check : subject.checks) {
      if (check.quantity == Quantity::pattern && check.verdict != Verdict::skipped && !subject.carries())
        check = subject.check(Quantity::pattern).with(Verdict::skipped, no_connectivity);
    }
  }

  ProbeNetwork& network_;
  const Terms& terms_;
  const Progress& progress_;
};

}  // namespace

Expectation::Expectation(Topology topology)
    : topology_(std::move(topology)), objections_(take_second_opinion(topology_)) {
  for (const std::string& omission : topology_.omissions)
    objections_.push_back(Check{Quantity::readers, {}}.with(Verdict::inconclusive, omission));
}

std::vector<Check> verify(const Expectation& expected, ProbeNetwork& network, const Standards& standards,
                          const Progress& progress, const Topology* built) {
  std::vector<Check> checks = expected.objections();
  if (!expected.stands()) return checks;
  const Topology& topology = expected.topology();
  const auto states = standards.whole_schedule
                          ? states_to_check(topology, built != nullptr ? *built : topology)
                          : std::map<Duration, std::set<std::uint32_t>>{};
  auto directions = static_cast<double>(2 * topology.links.size());
  Terms terms{standards, network.abilities(), to_seconds(topology.map_rounding.value_or(Duration::zero())),
              !topology.map_rounding};
  terms.spare_probes = terms.reach / 2 / directions;
  if (!terms.settle && terms.foreign && topology.routing == Routing::session)
    terms.settle = std::chrono::seconds(60);
  // Half of the false-alarm rate is shared among the loss checks, one for each direction. All other verdicts
  // need two attempts to agree, or have far smaller error probabilities.
  for (const auto& [time, changed] : states) directions += static_cast<double>(changed.size());
  terms.alpha /= 2 * directions;

  Examination examination(network, terms, progress);
  Timeline timeline(topology);
  std::ranges::copy(examination.of(timeline.at({}), nullptr), std::back_inserter(checks));
  for (const auto& [time, changed] : states) {
    network.go_to(time);
    for (Check& check : examination.of(timeline.at(time), &changed))
      checks.emplace_back(std::move(check)).at = time;
  }
  for (const Quantity quantity : standards.tests) {
    if (checks.empty())
      checks.push_back(
          Check{quantity, {}}.with(Verdict::skipped, "the file has nothing of this kind to check"));
  }
  return checks;
}

}  // namespace linksmith::verify
