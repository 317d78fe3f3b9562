// The connectivity check: do probes cross one hop and arrive at the right node?

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "core/units.h"
#include "tools/verify/trial.h"

namespace linksmith::verify {
namespace {

// The probes sent back to back on an external link, to show whether it has a token bucket.
constexpr std::uint32_t opening_burst = 4;

class ConnectivityTrial final : public Trial {
 public:
  explicit ConnectivityTrial(TestPath& test_path) : test_path_(test_path) {}

  StreamPlan plan() override {
    // A second attempt is slower, so that ARP has time to retry.
    const double interval =
        std::max(test_path_.safe_interval(), silent_before_ && test_path_.context().foreign ? 40e-3 : 20e-6);
    const double needed =
        test_path_.loss() > 0 && test_path_.loss() < 1 ? std::log(1e-9) / std::log(test_path_.loss()) : 1;
    const double wanted =
        std::max(needed, std::min(test_path_.thorough || silent_before_ ? 32.0 : 2.0, 1.5 / interval));
    const std::uint64_t count = test_path_.probes_to_spare(wanted, test_path_.context().budget / interval);
    StreamPlan plan = test_path_.stream(shortest_probe, static_cast<double>(count), interval);
    plan.timed = true;
    if (test_path_.on_lan()) plan.most_closing = 0;
    if (test_path_.may_show_bucket()) plan.lead = opening_burst;
    // The delay may be far longer than the topology says.
    if (silent_before_) plan.patience += std::chrono::seconds(2);
    patience_ = plan.patience;
    skip_reason_ = test_path_.skip_reason(Quantity::connectivity);
    return plan;
  }

  Check judge(const StreamResult& result) override {
    const LossCounts& loss_counts = test_path_.loss_counts();
    const bool open = test_path_.loss() < 1 && loss_counts.free > 0;
    const bool heard = open ? result.heard : !result.times.empty();
    Check check = test_path_.check(Quantity::connectivity);
    check.expected = open ? 1 : 0;
    check.measured = heard ? 1 : 0;
    check.probes = result.frames_sent;
    if (skip_reason_ && test_path_.loss() < 1 && (!open || !heard)) return judge_blindly(check, result);
    if (!open)
      return heard ? check.with(Verdict::fail, "probes arrived, though all should be lost")
                   : check.with(Verdict::pass);
    if (heard) {
      if (!test_path_.skip_reason(Quantity::bandwidth)) note_slowness(result);
      test_path_.learn_bucket(result.times, opening_burst, shortest_probe);
      return check.with(Verdict::pass);
    }
    if (result.overrun) return check.with(Verdict::inconclusive, "the tester's own port lost probes");
    if (std::pow(test_path_.loss(), static_cast<double>(loss_counts.free)) > test_path_.context().alpha) {
      return check.with(Verdict::inconclusive,
                        "no probe arrived, but at this loss that may be chance; raise --budget");
    }
    return check.with(
        std::exchange(silent_before_, true) ? Verdict::fail : Verdict::inconclusive,
        result.refusal != 0
            ? fmt::format("'{}' would not send: {}", check.path.from, system_message(result.refusal))
            : fmt::format("no probe arrived within {}", rounded_time(to_seconds(patience_))));
  }

  bool can_repeat() const override { return blind_silences_ < 3; }

 private:
  // With an unmodelled effect on the path, an arrival proves connectivity, but silence proves nothing.
  Check judge_blindly(Check check, const StreamResult& result) {
    check.expected = 1;
    check.measured = result.heard ? 1 : 0;
    if (result.heard) return check.with(Verdict::pass);
    if (std::ranges::any_of(test_path_.legs(),
                            [](const Leg* leg) { return leg->unmodelled.rule_may_drop_probes(); }))
      return check.with(Verdict::skipped, "no probe arrived, but a flow rule may be meant to drop them");
    silent_before_ = true;
    ++blind_silences_;
    return check.with(Verdict::inconclusive, "no probe arrived, but " + *skip_reason_);
  }

  // Detects a link that is far slower than expected, which would take minutes to drain a stream sized for the
  // expected rate. A machine pause makes one long gap between arrivals, whereas a slow link makes many.
  void note_slowness(const StreamResult& result) {
    if (result.times.size() < 6 ||
        std::ranges::count(result.times, true, &ProbeTimes::in_pause) > std::ssize(result.times) / 2)
      return;
    const double sending = to_seconds(result.times.back().sent - result.times.front().sent);
    std::vector<double> gaps;
    for (std::size_t i = 1; i < result.times.size(); ++i)
      gaps.push_back(to_seconds(result.times[i].received - result.times[i - 1].received));
    const double gap = median(gaps);
    if (gap * static_cast<double>(gaps.size()) < 2 * sending + test_path_.delays().range() + 10e-3) return;
    test_path_.learn_rate(test_path_.bottleneck().bits_in(shortest_probe) / gap, false);
  }

  TestPath& test_path_;
  Duration patience_{};
  std::optional<std::string> skip_reason_;
  bool silent_before_ = false;
  int blind_silences_ = 0;
};

}  // namespace

std::unique_ptr<Trial> connectivity_trial(TestPath& test_path) {
  return std::make_unique<ConnectivityTrial>(test_path);
}

}  // namespace linksmith::verify
