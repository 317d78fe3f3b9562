// The loss check: measures the loss rate while the queue stays empty. Short probes give the figure; a few
// long ones then reveal loss that grows with frame size, as on a bad cable. If the network can be rewound,
// every attempt starts at position 1, so that an unexpected pattern is found wherever it hits.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include "core/units.h"
#include "tools/verify/trial.h"

namespace linksmith::verify {
namespace {

// On a link that should lose nothing, this many probes almost certainly reveal a loss of 0.1%.
constexpr double usual_probes = 10'000;
// With fewer probes, the check can still pass, with a note, if they rule out this much loss.
constexpr double coarsest_pass = 0.01;
// When probes are scarce, a first stage sends this fraction of them. It decides nine in ten correct links,
// and lets a doubled loss pass with a probability of at most half of `first_stage_alpha`.
constexpr double glance_share = 0.4;
constexpr double glance_alpha = 0.002;
// For the long probes, in seconds.
constexpr double long_window = 0.25;
constexpr double least_long_interval = 250e-6;

// If the loss doubles on one of two lossy legs, the path's loss grows only by a factor of 1.5.
double factor_to_catch(const Subject& subject) {
  return subject.on_lan() && std::ranges::count(subject.legs(), 0.0, &Leg::loss) == 0 ? 1.5 : 2;
}

double probes_needed(const Subject& subject) {
  if (subject.loss() == 0) return usual_probes;
  return trials_to_catch(factor_to_catch(subject), subject.loss(), subject.terms().alpha);
}

bool is_worth_a_glance(const Subject& subject, double needed) {
  const Terms& terms = subject.terms();
  return subject.loss() != 0 && glance_share * needed > terms.spare_probes &&
         needed * subject.safe_interval() <= terms.budget;
}

class LossTrial final : public Trial {
 public:
  explicit LossTrial(Subject& subject)
      : subject_(subject), needed_(probes_needed(subject)), glancing_(is_worth_a_glance(subject, needed_)) {}

  std::optional<Check> foregone() override {
    if (!subject_.exempt()) return std::nullopt;
    return subject_.check(Quantity::loss).with(Verdict::skipped, probes_are_exempt);
  }

  // Do not rewind if that would restart an unmodelled pattern that has run out.
  bool rewinds() const override {
    return !subject_.terms().foreign &&
           std::ranges::none_of(subject_.legs(), [](const Leg* leg) { return leg->blind_spots.passes(); });
  }

  StreamPlan plan() override {
    const Terms& terms = subject_.terms();
    if (of_short_ones_) {
      const std::uint64_t count =
          subject_.probes_to_spare(long_probes() * (suspected_ ? 2 : 1), terms.budget / long_interval());
      return subject_.stream(subject_.longest_probe(), static_cast<double>(count),
                             long_interval() * (suspected_ ? 2 : 1));
    }
    const double least_interval = subject_.safe_interval();
    // Send more probes if they take little time, and twice as many to confirm a failure.
    const double wanted = std::max(needed_ * (glancing_ ? glance_share : 1),
                                   std::min({0.2 / least_interval, 2 * usual_probes, terms.spare_probes})) *
                          (suspected_ ? 2 : 1);
    const auto count = static_cast<double>(subject_.probes_to_spare(wanted, terms.budget / least_interval));
    return subject_.stream(
        shortest_probe, count,
        std::max(least_interval, std::min(slowing_ / terms.counting_reach, terms.budget / count)));
  }

  Check judge(const StreamResult& result) override {
    Check check = judge_stream(result, std::exchange(glancing_, false));
    if (of_short_ones_ || check.verdict == Verdict::fail || check.verdict == Verdict::inconclusive ||
        !can_try_long_ones())
      return check;
    of_short_ones_ = check;
    suspected_ = unsettled_before_ = false;
    return check.with(Verdict::inconclusive, "no attempt was left for long probes; the machine may be busy");
  }

 private:
  double long_interval() const {
    return std::max(subject_.safe_interval(subject_.longest_probe()), least_long_interval);
  }

  double long_probes() const {
    const Terms& terms = subject_.terms();
    return std::min(std::min(long_window, terms.budget / 4) / long_interval(),
                    std::max(terms.spare_probes / 2, 8.0));
  }

  // Long probes need a deep queue: a machine pause would make them overflow a short one.
  bool can_try_long_ones() const {
    return long_probes() >= 8 && !subject_.stops_long_probes() &&
           std::ranges::all_of(subject_.legs(), [&](const Leg* leg) {
             return leg->queue_frames(subject_.longest_probe()) >= 16;
           });
  }

  Check after_a_glance(const Check& check) const {
    const Tally& tally = subject_.tally();
    const double loss = subject_.loss();
    const auto [low, high] =
        tally.free == 0 ? Interval{0, 1} : chance_interval(tally.free_lost, tally.free, glance_alpha);
    if (low <= loss && loss <= high && high < factor_to_catch(subject_) * loss)
      return check.with(Verdict::pass);
    return check.with(Verdict::inconclusive, "too few probes have been sent");
  }

  Check judge_stream(const StreamResult& result, bool glance) {
    const Tally& tally = subject_.tally();
    const Terms& terms = subject_.terms();
    Check check = subject_.check(Quantity::loss);
    check.probes = tally.free + tally.marked;
    const auto probes = static_cast<double>(check.probes);
    check.expected = subject_.loss() + (1 - subject_.loss()) * static_cast<double>(tally.marked) / probes;
    slowing_ *= 2;
    if (result.overrun) return check.with(Verdict::inconclusive, tester_overran);

    check.measured = static_cast<double>(tally.free_lost + tally.marked_lost) / probes;
    const double alpha = terms.alpha / (of_short_ones_ ? 8 : 1);
    const Interval bounds =
        tally.free == 0 ? Interval{0, 1} : chance_interval(tally.free_lost, tally.free, alpha);
    if (result.copies != 0)
      return suspect(check, fmt::format("the link made {} copies of {} probes", result.copies, check.probes));
    if (tally.marked_lost != tally.marked) return suspect(check, "probes that a pattern should drop arrived");
    if (subject_.loss() < bounds.low - terms.loss_tolerance ||
        subject_.loss() > bounds.high + terms.loss_tolerance) {
      // Unless the stream is known to have drained, the missing probes may only be late.
      if (!result.settled && !std::exchange(unsettled_before_, true))
        return check.with(Verdict::inconclusive, "the last probes did not arrive; the machine may be busy");
      const std::string size = of_short_ones_ ? fmt::format(" of {} bytes", subject_.longest_probe()) : "";
      return suspect(check, fmt::format("{} of {} probes{} were lost", tally.free_lost + tally.marked_lost,
                                        check.probes, size));
    }
    if (of_short_ones_) return *of_short_ones_;
    if (static_cast<double>(tally.free) >= needed_) return check.with(Verdict::pass);
    if (glance) return after_a_glance(check);
    check.has_bound = bounds.high - bounds.low < 0.5;
    if (subject_.loss() == 0) {
      return check.with(bounds.high <= coarsest_pass ? Verdict::pass : Verdict::skipped,
                        fmt::format("few probes fit in --budget, so a loss under {} could go unseen",
                                    rounded_share(bounds.high)));
    }
    return check.with(Verdict::skipped, fmt::format("{}; it is between {} and {}",
                                                    needs_budget("telling this loss from twice as much",
                                                                 needed_ * subject_.safe_interval()),
                                                    rounded_share(bounds.low), rounded_share(bounds.high)));
  }

  // A host can drop probes silently, so a second, slower stream must confirm a failure.
  Check suspect(const Check& check, const std::string& why) {
    return check.with(std::exchange(suspected_, true) ? Verdict::fail : Verdict::inconclusive, why);
  }

  Subject& subject_;
  double needed_;
  bool glancing_;
  double slowing_ = 1;
  std::optional<Check> of_short_ones_;
  bool suspected_ = false;
  bool unsettled_before_ = false;
};

}  // namespace

std::unique_ptr<Trial> loss_trial(Subject& subject) { return std::make_unique<LossTrial>(subject); }

}  // namespace linksmith::verify
