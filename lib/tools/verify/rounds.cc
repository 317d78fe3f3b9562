#include "tools/verify/rounds.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/units.h"
#include "tools/verify/stream_schedule.h"

namespace linksmith::verify {
namespace {

constexpr int most_attempts = 8;

struct Case {
  TestPath* test_path;
  std::unique_ptr<Trial> trial;
  Check check;
  bool open = true;

  void close(Check last) {
    check = std::move(last);
    open = false;
  }
};

// Returns the check if one of the path's ends cannot be used.
std::optional<Check> without_an_end(const TestPath& test_path, const Check& blank,
                                    std::span<const End> ends) {
  for (const auto& [id, node] : {std::pair{test_path.from, blank.path.from}, {test_path.to, blank.path.to}}) {
    const End end = id != every_end ? ends[id]
                                    : End{.node = node,
                                          .network = "",
                                          .interface = "",
                                          .state = End::State::missing,
                                          .trouble = fmt::format("'{}' has no interface for it", node)};
    if (end.state == End::State::unknown) return blank.with(Verdict::inconclusive, end.trouble);
    if (end.state == End::State::out_of_reach) return blank.with(Verdict::skipped, end.trouble);
    if (end.state == End::State::ready) continue;
    Check check = blank;
    check.expected = test_path.loss() < 1 ? 1 : 0;
    check.measured = 0;
    return blank.quantity != Quantity::connectivity
               ? blank.with(Verdict::skipped, end.trouble)
               : check.with(test_path.loss() < 1 ? Verdict::fail : Verdict::pass, end.trouble);
  }
  return std::nullopt;
}

std::optional<Check> without_probes(const TestPath& test_path, Trial& trial, const Check& blank,
                                    std::span<const End> ends) {
  if (blank.quantity != Quantity::connectivity) {
    if (const std::optional<std::string> reason = test_path.skip_reason(blank.quantity))
      return blank.with(Verdict::skipped, *reason);
    if (test_path.loss() == 1)
      return blank.with(Verdict::skipped, "the link loses every packet, as described");
    if (test_path.result(Quantity::connectivity) != nullptr && !test_path.carries())
      return blank.with(Verdict::skipped, no_connectivity);
  }
  const std::optional<Check> check = without_an_end(test_path, blank, ends);
  return check ? check : trial.check_without_probes();
}

// Removes from `waiting` the first case, and every other case that can run in parallel with those taken.
std::vector<Case*> next_batch(std::vector<Case*>& waiting, Phase::Needs needs) {
  std::vector<Case*> batch;
  std::set<const Leg*> legs;
  std::set<std::string> hosts;
  std::erase_if(waiting, [&](Case* one) {
    const TestPath& test_path = *one->test_path;
    const DirectionName& path = one->check.path;
    // A real host's links may share a NIC or a CPU.
    const bool needs_hosts = needs == Phase::Needs::legs_and_foreign_hosts && test_path.context().foreign;
    if (needs_hosts && (hosts.contains(path.from) || hosts.contains(path.to))) return false;
    if (needs != Phase::Needs::nothing || test_path.has_patterns()) {
      if (std::ranges::any_of(test_path.legs(), [&](const Leg* leg) { return legs.contains(leg); }))
        return false;
      legs.insert(test_path.legs().begin(), test_path.legs().end());
    }
    hosts.insert({path.from, path.to});
    batch.push_back(one);
    return true;
  });
  return batch;
}

void rewind_for(std::span<Case* const> batch, ProbeNetwork& network) {
  std::vector<EndId> out_of;
  std::vector<EndId> into;
  double rest = 0;
  for (const Case* const one : batch) {
    if (!one->trial->rewinds()) continue;
    const TestPath& test_path = *one->test_path;
    out_of.push_back(test_path.from);
    std::ranges::for_each(test_path.legs(), &Leg::rewind);
    if (!test_path.on_lan()) continue;
    into.push_back(test_path.to);
    // Closing probes may still be on their way to the second leg.
    if (test_path.has_patterns())
      rest = std::max(rest, test_path.delays().at(1) + 100 * test_path.safe_interval());
  }
  if (!out_of.empty()) network.rewind(out_of, into, from_seconds(rest));
}

StreamRequest request_for(Case& one) {
  const TestPath& test_path = *one.test_path;
  StreamRequest request{one.trial->plan()};
  const double seconds = request.plan.interval * request.plan.count + test_path.delays().range();
  // A host's first probe to another starts with ARP.
  if (one.check.quantity == Quantity::connectivity && test_path.context().foreign &&
      test_path.context().has_hosts)
    request.frames += static_cast<double>(test_path.neighbours) / 4 / request.plan.count;
  double from = 0;
  for (const Leg* const leg : test_path.legs()) {
    request.reservations.push_back({leg->index, from, seconds});
    from += to_seconds(leg->shaping().delay) + leg->bits_in(shortest_probe) / leg->rate;
  }
  return request;
}

void measure_batch(std::span<Case* const> batch, double load, ProbeNetwork& network) {
  rewind_for(batch, network);
  std::vector<StreamRequest> requests;
  requests.reserve(batch.size());
  for (Case* const one : batch) requests.push_back(request_for(*one));
  const std::vector<StreamResult> results = network.measure(schedule_streams(requests, load));
  for (std::size_t i = 0; i < batch.size(); ++i) {
    batch[i]->test_path->absorb(results[i]);
    batch[i]->trial->observe(results[i]);
  }
  for (std::size_t i = 0; i < batch.size(); ++i) {
    Case& one = *batch[i];
    if (!results[i].absence.empty()) {
      one.close(one.test_path->check(one.check.quantity).with(Verdict::inconclusive, results[i].absence));
      continue;
    }
    one.check = one.trial->judge(results[i]);
    one.open = one.check.verdict == Verdict::inconclusive && one.trial->can_repeat();
  }
}

}  // namespace

std::string needs_budget(std::string_view what, double seconds) {
  return fmt::format("{} needs a --budget of {}", what, rounded_time(std::ceil(std::min(seconds, 1e9))));
}

void run_phase(const Phase& phase, std::span<TestPath* const> test_paths, ProbeNetwork& network,
               const Progress& progress) {
  std::vector<Case> cases;
  for (TestPath* const test_path : test_paths) {
    std::unique_ptr<Trial> trial = phase.begin(*test_path);
    if (!trial) continue;
    Case& one = cases.emplace_back(Case{test_path, std::move(trial), test_path->check(phase.quantity)});
    if (std::optional<Check> check = without_probes(*test_path, *one.trial, one.check, network.ends()))
      one.close(std::move(*check));
  }
  for (int attempt = 1; attempt <= most_attempts; ++attempt) {
    std::vector<Case*> waiting;
    for (Case& one : cases) {
      if (one.open) waiting.push_back(&one);
    }
    // Later attempts run less at once, in case the machine could not carry the earlier ones.
    const double load = network.capabilities().max_pps * phase.load / std::min(attempt, 4);
    while (!waiting.empty()) {
      progress(phase.quantity, waiting.size(), attempt);
      measure_batch(next_batch(waiting, phase.needs), load, network);
    }
  }
  for (Case& one : cases) {
    const Check check = one.open ? one.trial->give_up(one.check) : one.check;
    // Omit a skipped check if an earlier trial of the same quantity gave the same reason.
    const Check* const earlier = one.test_path->result(phase.quantity);
    if (earlier == nullptr || check.verdict != Verdict::skipped || earlier->reason != check.reason)
      one.test_path->checks.push_back(check);
  }
}

}  // namespace linksmith::verify
