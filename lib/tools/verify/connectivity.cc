// The connectivity check: do probes cross one hop and arrive at the right node?

#include <algorithm>
#include <cerrno>
#include <cmath>

#include <fmt/format.h>
#include "core/units.h"
#include "tools/verify/trial.h"

namespace linksmith::verify {
namespace {

// The probes sent back to back on an external link, to show whether it has a token bucket.
constexpr std::uint32_t opening_burst = 4;

class ConnectivityTrial final : public Trial {
 public:
  explicit ConnectivityTrial(Subject& subject) : subject_(subject) {}

  StreamPlan plan() override {
    // A second attempt is slower, so that ARP has time to retry.
    const double interval =
        std::max(subject_.safe_interval(), silent_before_ && subject_.terms().foreign ? 40e-3 : 20e-6);
    const double needed =
        subject_.loss() > 0 && subject_.loss() < 1 ? std::log(1e-9) / std::log(subject_.loss()) : 1;
    const double wanted =
        std::max(needed, std::min(subject_.thorough || silent_before_ ? 32.0 : 2.0, 1.5 / interval));
    const std::uint64_t count = subject_.probes_to_spare(wanted, subject_.terms().budget / interval);
    StreamPlan plan = subject_.stream(shortest_probe, static_cast<double>(count), interval);
    plan.timed = true;
    if (subject_.on_lan()) plan.most_closing = 0;
    if (subject_.may_show_bucket()) plan.lead = opening_burst;
    // The delay may be far longer than the topology says.
    if (silent_before_) plan.patience += std::chrono::seconds(2);
    patience_ = plan.patience;
    blindness_ = subject_.blind_to(Quantity::connectivity);
    return plan;
  }

  Check judge(const StreamResult& result) override {
    const Tally& tally = subject_.tally();
    const bool open = subject_.loss() < 1 && tally.free > 0;
    const bool heard = open ? result.heard : !result.times.empty();
    Check check = subject_.check(Quantity::connectivity);
    check.expected = open ? 1 : 0;
    check.measured = heard ? 1 : 0;
    check.probes = result.frames_sent;
    if (blindness_ && subject_.loss() < 1 && (!open || !heard)) return judge_blindly(check, result);
    if (!open)
      return heard ? check.with(Verdict::fail, "probes arrived, though all should be lost")
                   : check.with(Verdict::pass);
    if (heard) {
      if (!subject_.blind_to(Quantity::bandwidth)) note_slowness(result);
      subject_.learn_bucket(result.times, opening_burst, shortest_probe);
      return check.with(Verdict::pass);
    }
    if (result.overrun) return check.with(Verdict::inconclusive, "the tester's own port lost probes");
    if (std::pow(subject_.loss(), static_cast<double>(tally.free)) > subject_.terms().alpha) {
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
    if (std::ranges::any_of(subject_.legs(), [](const Leg* leg) { return leg->blind_spots.may_be_barred(); }))
      return check.with(Verdict::skipped, "no probe arrived, but a flow rule may be meant to drop them");
    silent_before_ = true;
    ++blind_silences_;
    return check.with(Verdict::inconclusive, "no probe arrived, but " + *blindness_);
  }

  // Detects a link that is far slower than expected, which would take minutes to drain a stream sized for the
  // expected rate. A machine pause makes one long gap between arrivals, whereas a slow link makes many.
  void note_slowness(const StreamResult& result) {
    if (result.times.size() < 6 ||
        std::ranges::count(result.times, true, &ProbeTimes::blurred) > std::ssize(result.times) / 2)
      return;
    const double sending = to_seconds(result.times.back().sent - result.times.front().sent);
    std::vector<double> gaps;
    for (std::size_t i = 1; i < result.times.size(); ++i)
      gaps.push_back(to_seconds(result.times[i].received - result.times[i - 1].received));
    const double gap = median(gaps);
    if (gap * static_cast<double>(gaps.size()) < 2 * sending + subject_.delays().range() + 10e-3) return;
    subject_.learn_rate(subject_.narrowest().bits_in(shortest_probe) / gap, false);
  }

  Subject& subject_;
  Duration patience_{};
  std::optional<std::string> blindness_;
  bool silent_before_ = false;
  int blind_silences_ = 0;
};

}  // namespace

std::unique_ptr<Trial> connectivity_trial(Subject& subject) {
  return std::make_unique<ConnectivityTrial>(subject);
}

}  // namespace linksmith::verify
