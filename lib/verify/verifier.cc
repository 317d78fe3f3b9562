#include "verify/verifier.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "verify/blind_spots.h"
#include "verify/trial.h"

namespace linksmith {
namespace {

constexpr int most_attempts = 8;

struct Phase {
  Quantity quantity;
  std::unique_ptr<Trial> (*begin)(Subject&);
  double load;  // the share of the tester's reach that may run at once
  bool rewinds = false;
};

constexpr auto phases = std::to_array<Phase>({{Quantity::connectivity, connectivity_trial, 0.25},
                                              {Quantity::bandwidth, bandwidth_trial, 0.5},
                                              {Quantity::latency, latency_trial, 0.05},
                                              {Quantity::loss, loss_trial, 1, true}});

// Starts each stream, longest first, as soon as it fits within `load` probes a second, and out of step with
// the others. One that is over the load by itself runs alone.
void schedule(std::span<StreamPlan> plans, double load) {
  const auto seconds_of = [&](std::size_t i) { return plans[i].interval * plans[i].count; };
  std::vector<std::size_t> order(plans.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, seconds_of);
  std::multimap<double, double> running;  // from when a stream ends to its probes a second
  double now = 0;
  double used = 0;
  for (const std::size_t i : order) {
    const double pace = 1 / plans[i].interval;
    for (; !running.empty() && used + pace > load; running.erase(running.begin())) {
      now = std::max(now, running.begin()->first);
      used -= running.begin()->second;
    }
    plans[i].start += from_seconds(now + std::min(used / load, 1.0) * std::min(plans[i].interval, 1e-3));
    running.emplace(now + seconds_of(i), pace);
    used += pace;
  }
}

struct Case {
  Subject subject;
  BlindSpots blind_spots;
  std::vector<Check> checks{};
  std::unique_ptr<Trial> trial{};

  // Why this cannot be measured, if that is so.
  std::optional<std::string> blocked(Quantity quantity) const {
    if (checks.empty()) return std::nullopt;
    if (std::optional<std::string> reason = blind_spots.reason(quantity)) return reason;
    if (checks.front().verdict != Verdict::pass) return "connectivity was not shown";
    if (checks.front().measured == 0) return "the link loses every packet, as described";
    return std::nullopt;
  }
};

void run_phase(const Phase& phase, std::vector<Case>& cases, ProbeNetwork& network,
               const Progress& progress) {
  std::vector<Case*> open;
  for (Case& one : cases) {
    const Check blank = one.subject.check(phase.quantity);
    if (const std::optional<std::string> reason = one.blocked(phase.quantity)) {
      one.checks.push_back(blank.with(Verdict::skipped, *reason));
      continue;
    }
    one.trial = phase.begin(one.subject);
    one.checks.push_back(one.trial->excuse().value_or(blank));
    if (one.checks.back().verdict == Verdict::inconclusive) open.push_back(&one);
  }
  for (int attempt = 1; attempt <= most_attempts && !open.empty(); ++attempt) {
    progress(phase.quantity, open.size(), attempt);
    if (phase.rewinds) network.rewind();
    std::vector<StreamPlan> plans;
    plans.reserve(open.size());
    for (Case* const one : open) plans.push_back(one->trial->plan());
    // Later attempts run less at once, in case the machine could not carry the earlier ones.
    schedule(plans, network.reach() * phase.load / (attempt > 2 ? 2 : 1));
    const std::vector<StreamResult> results = network.measure(plans);
    for (std::size_t i = 0; i < open.size(); ++i) {
      const Check check = open[i]->trial->judge(results[i]);
      // Only connectivity is tried in spite of a blind spot, and then only an arrival proves something.
      const std::optional<std::string> reason = open[i]->blind_spots.reason(phase.quantity);
      const bool shown = check.verdict == Verdict::pass && check.measured == 1;
      open[i]->checks.back() = reason && !shown ? check.with(Verdict::skipped, *reason) : check;
    }
    std::erase_if(open, [](const Case* one) { return one->checks.back().verdict != Verdict::inconclusive; });
  }
}

}  // namespace

std::vector<Check> verify(const Topology& expected, ProbeNetwork& network, Standards standards,
                          const Progress& progress) {
  const std::vector<LinkDirection> directions = expected.directions();
  standards.reach = network.reach();
  // Loss and latency each make one statistical test in a direction.
  standards.alpha /= 2 * static_cast<double>(directions.size());
  std::vector<Case> cases;
  cases.reserve(directions.size());
  const std::vector<BlindSpots> blind_spots = BlindSpots::of(expected);
  for (std::size_t i = 0; i < directions.size(); ++i)
    cases.push_back({Subject(directions[i], standards), blind_spots[i]});
  for (const Phase& phase : phases) run_phase(phase, cases, network, progress);

  std::vector<Check> checks;
  for (const Case& one : cases) {
    checks.insert(checks.end(), one.checks.begin(), one.checks.end());
    if (one.subject.shaping().patterns.empty()) continue;
    const std::optional<std::string> reason = one.blocked(Quantity::pattern);
    checks.push_back(reason ? one.subject.check(Quantity::pattern).with(Verdict::skipped, *reason)
                            : pattern_check(one.subject));
  }
  return checks;
}

}  // namespace linksmith
