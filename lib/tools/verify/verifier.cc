#include "tools/verify/verifier.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/topology/schedule.h"
#include "model/yaml_format/writers.h"
#include "tools/verify/ends.h"
#include "tools/verify/isolation.h"
#include "tools/verify/paths.h"
#include "tools/verify/reader_cross_check.h"
#include "tools/verify/routing.h"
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

class StateVerifier {
 public:
  StateVerifier(ProbeNetwork& network, const TestContext& context, const Progress& progress)
      : network_(network), context_(context), progress_(progress) {}

  // If `only` is not null, checks just the paths that cross those directions.
  std::vector<Check> of(const Topology& state, const std::set<std::uint32_t>* only) {
    const std::vector<EndId> ends = match_ends(state, network_.ends());
    Paths paths(state, ends, context_, only);
    // An external network cannot be rewound, so its pattern check must send the very first probes.
    if (context_.foreign) run(pattern_phase, paths);
    run(connectivity_phase, paths);
    paths.cover_live_legs();
    if (!context_.foreign) run(pattern_phase, paths);
    for (const Phase& phase : later_phases) run(phase, paths);

    std::vector<Check> others;
    if (only == nullptr)
      others = check_routes(state, ends, paths.legs(), doubtful_legs(paths), context_, network_, progress_);
    const bool has_dead = std::ranges::any_of(paths.all(), [](const TestPath* test_path) {
      return test_path->has(Quantity::connectivity, Verdict::fail);
    });
    if (has_dead || (only == nullptr && context_.wants(Quantity::isolation))) {
      const BroadcastTest broadcast_test(state, ends, paths.legs(), network_, progress_);
      for (TestPath* const test_path : paths.all()) broadcast_test.explain(*test_path);
      if (only == nullptr && context_.wants(Quantity::isolation))
        std::ranges::copy(broadcast_test.checks(paths.all()), std::back_inserter(others));
    }
    for (TestPath* const test_path : paths.all()) {
      settle(*test_path);
      mark_unmeasured(*test_path);
    }
    std::vector<Check> checks = paths.checks();
    std::erase_if(checks, [&](const Check& check) {
      return !context_.wants(check.quantity) &&
             (check.verdict == Verdict::pass || check.verdict == Verdict::skipped);
    });
    checks.insert(checks.end(), others.begin(), others.end());
    return checks;
  }

 private:
  void run(const Phase& phase, Paths& paths) {
    const Quantity quantity = phase.quantity;
    // Connectivity is always checked, because the other checks depend on it.
    if (quantity != Quantity::connectivity && !context_.wants(quantity)) return;
    const bool every_pair = quantity == Quantity::connectivity || quantity == Quantity::latency;
    run_phase(phase, every_pair ? paths.all() : paths.thorough(), network_, progress_);
    if (quantity == Quantity::pattern) return;
    if (quantity != Quantity::queue) {
      const std::vector<TestPath*> more = paths.follow_ups(quantity);
      std::vector<TestPath*> untried = more;
      std::erase_if(untried, [](const TestPath* test_path) {
        return test_path->result(Quantity::connectivity) != nullptr;
      });
      run_phase(connectivity_phase, untried, network_, progress_);
      if (quantity != Quantity::connectivity) run_phase(phase, more, network_, progress_);
    }
    paths.trace_failures(quantity);
  }

  // By direction: whether probes may be lost there in a way that the routing check cannot predict.
  static std::vector<bool> doubtful_legs(Paths& paths) {
    std::vector<bool> doubtful;
    for (const Leg& leg : paths.legs())
      doubtful.push_back(leg.loss() == 1 || leg.skip_reason(Quantity::loss) ||
                         leg.positions.hits.hit() != no_position || leg.rate_in_doubt);
    for (const TestPath* const test_path : paths.all()) {
      const Check* const check = test_path->result(Quantity::connectivity);
      // A skipped check is harmless in an external network, whose routers may have no agents. In a lab, it
      // means a path through ports that may not be up yet.
      const bool wrong = (check->verdict != Verdict::pass &&
                          (check->verdict != Verdict::skipped || !test_path->context().foreign)) ||
                         test_path->has(Quantity::loss, Verdict::fail);
      for (const Leg* const leg : test_path->legs()) {
        if (!wrong || (check->leg && check->leg != leg->direction.name())) continue;
        // ARP needs the reverse direction too.
        doubtful[leg->index] = doubtful[leg->index ^ 1U] = true;
      }
      if (test_path->loss() == 1 && !test_path->on_lan() && test_path->context().foreign)
        doubtful[test_path->legs()[0]->index ^ 1U] = true;
    }
    return doubtful;
  }

  // A pattern check that ran before the connectivity check is meaningless if the link proved dead.
  static void settle(TestPath& test_path) {
    for (Check& check : test_path.checks) {
      if (check.quantity == Quantity::pattern && check.verdict != Verdict::skipped && !test_path.carries())
        check = test_path.check(Quantity::pattern).with(Verdict::skipped, no_connectivity);
    }
  }

  ProbeNetwork& network_;
  const TestContext& context_;
  const Progress& progress_;
};

}  // namespace

Expectation::Expectation(Topology topology)
    : topology_(std::move(topology)), reader_checks_(cross_check_readers(topology_)) {
  for (const std::string& feature : topology_.unsupported_features)
    reader_checks_.push_back(Check{Quantity::readers, {}}.with(Verdict::inconclusive, feature));
}

std::vector<Check> verify(const Expectation& expected, ProbeNetwork& network,
                          const VerifySettings& verify_settings, const Progress& progress,
                          const Topology* built) {
  std::vector<Check> checks = expected.reader_checks();
  if (!expected.readers_agree()) return checks;
  const Topology& topology = expected.topology();
  const auto states = verify_settings.whole_schedule
                          ? states_to_check(topology, built != nullptr ? *built : topology)
                          : std::map<Duration, std::set<std::uint32_t>>{};
  auto directions = static_cast<double>(2 * topology.links.size());
  TestContext context{verify_settings, network.capabilities(),
                      to_seconds(topology.map_rounding.value_or(Duration::zero())), !topology.map_rounding};
  context.spare_probes = context.max_pps / 2 / directions;
  if (!context.settle && context.foreign && topology.routing == Routing::session)
    context.settle = std::chrono::seconds(60);
  // Half of the false-alarm rate is shared among the loss checks, one for each direction. All other verdicts
  // need two attempts to agree, or have far smaller error probabilities.
  for (const auto& [time, changed] : states) directions += static_cast<double>(changed.size());
  context.alpha /= 2 * directions;

  StateVerifier state_verifier(network, context, progress);
  Timeline timeline(topology);
  std::ranges::copy(state_verifier.of(timeline.at({}), nullptr), std::back_inserter(checks));
  for (const auto& [time, changed] : states) {
    network.go_to(time);
    for (Check& check : state_verifier.of(timeline.at(time), &changed))
      checks.emplace_back(std::move(check)).at = time;
  }
  for (const Quantity quantity : verify_settings.tests) {
    if (checks.empty())
      checks.push_back(
          Check{quantity, {}}.with(Verdict::skipped, "the file has nothing of this kind to check"));
  }
  return checks;
}

}  // namespace linksmith::verify
