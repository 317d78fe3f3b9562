// The loss check: measures the loss rate while the queue stays empty. Short probes give the figure; a few
// long ones then reveal loss that grows with frame size, as on a bad cable. If the network can be rewound,
// every attempt starts at position 1, so that an unexpected pattern is found wherever it hits.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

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
constexpr double first_stage_share = 0.4;
constexpr double first_stage_alpha = 0.002;
// For the long probes, in seconds.
constexpr double long_window = 0.25;
constexpr double least_long_interval = 250e-6;

// If the loss doubles on one of two lossy legs, the path's loss grows only by a factor of 1.5.
double factor_to_catch(const TestPath& test_path) {
  return test_path.on_lan() && std::ranges::count(test_path.legs(), 0.0, &Leg::loss) == 0 ? 1.5 : 2;
}

double probes_needed(const TestPath& test_path) {
  if (test_path.loss() == 0) return usual_probes;
  return trials_to_detect(factor_to_catch(test_path), test_path.loss(), test_path.context().alpha);
}

bool needs_two_stages(const TestPath& test_path, double needed) {
  const TestContext& context = test_path.context();
  return test_path.loss() != 0 && first_stage_share * needed > context.spare_probes &&
         needed * test_path.safe_interval() <= context.budget;
}

class LossTrial final : public Trial {
 public:
  explicit LossTrial(TestPath& test_path)
      : test_path_(test_path),
        needed_(probes_needed(test_path)),
        in_first_stage_(needs_two_stages(test_path, needed_)) {}

  std::optional<Check> check_without_probes() override {
    if (!test_path_.exempt()) return std::nullopt;
    return test_path_.check(Quantity::loss).with(Verdict::skipped, probes_are_exempt);
  }

  // Do not rewind if that would restart an unmodelled pattern that has run out.
  bool rewinds() const override {
    return !test_path_.context().foreign && std::ranges::none_of(test_path_.legs(), [](const Leg* leg) {
      return leg->unmodelled.any_expires();
    });
  }

  StreamPlan plan() override {
    const TestContext& context = test_path_.context();
    if (of_short_ones_) {
      const std::uint64_t count =
          test_path_.probes_to_spare(long_probes() * (suspected_ ? 2 : 1), context.budget / long_interval());
      return test_path_.stream(test_path_.longest_probe(), static_cast<double>(count),
                               long_interval() * (suspected_ ? 2 : 1));
    }
    const double least_interval = test_path_.safe_interval();
    // Send more probes if they take little time, and twice as many to confirm a failure.
    const double wanted = std::max(needed_ * (in_first_stage_ ? first_stage_share : 1),
                                   std::min({0.2 / least_interval, 2 * usual_probes, context.spare_probes})) *
                          (suspected_ ? 2 : 1);
    const auto count =
        static_cast<double>(test_path_.probes_to_spare(wanted, context.budget / least_interval));
    return test_path_.stream(
        shortest_probe, count,
        std::max(least_interval, std::min(slowing_ / context.max_lossless_pps, context.budget / count)));
  }

  Check judge(const StreamResult& result) override {
    Check check = judge_stream(result, std::exchange(in_first_stage_, false));
    if (of_short_ones_ || check.verdict == Verdict::fail || check.verdict == Verdict::inconclusive ||
        !can_try_long_ones())
      return check;
    of_short_ones_ = check;
    suspected_ = unsettled_before_ = false;
    return check.with(Verdict::inconclusive, "no attempt was left for long probes; the machine may be busy");
  }

 private:
  double long_interval() const {
    return std::max(test_path_.safe_interval(test_path_.longest_probe()), least_long_interval);
  }

  double long_probes() const {
    const TestContext& context = test_path_.context();
    return std::min(std::min(long_window, context.budget / 4) / long_interval(),
                    std::max(context.spare_probes / 2, 8.0));
  }

  // Long probes need a deep queue: a machine pause would make them overflow a short one.
  bool can_try_long_ones() const {
    return long_probes() >= 8 && !test_path_.stops_long_probes() &&
           std::ranges::all_of(test_path_.legs(), [&](const Leg* leg) {
             return leg->queue_frames(test_path_.longest_probe()) >= 16;
           });
  }

  Check judge_first_stage(const Check& check) const {
    const LossCounts& loss_counts = test_path_.loss_counts();
    const double loss = test_path_.loss();
    const auto [low, high] =
        loss_counts.free == 0 ? Interval{0, 1}
                              : binomial_interval(loss_counts.free_lost, loss_counts.free, first_stage_alpha);
    if (low <= loss && loss <= high && high < factor_to_catch(test_path_) * loss)
      return check.with(Verdict::pass);
    return check.with(Verdict::inconclusive, "too few probes have been sent");
  }

  Check judge_stream(const StreamResult& result, bool is_first_stage) {
    const LossCounts& loss_counts = test_path_.loss_counts();
    const TestContext& context = test_path_.context();
    Check check = test_path_.check(Quantity::loss);
    check.probes = loss_counts.free + loss_counts.marked;
    const auto probes = static_cast<double>(check.probes);
    check.expected =
        test_path_.loss() + (1 - test_path_.loss()) * static_cast<double>(loss_counts.marked) / probes;
    slowing_ *= 2;
    if (result.overrun) return check.with(Verdict::inconclusive, tester_overran);

    check.measured = static_cast<double>(loss_counts.free_lost + loss_counts.marked_lost) / probes;
    const double alpha = context.alpha / (of_short_ones_ ? 8 : 1);
    const Interval bounds = loss_counts.free == 0
                                ? Interval{0, 1}
                                : binomial_interval(loss_counts.free_lost, loss_counts.free, alpha);
    if (result.copies != 0)
      return suspect(check, fmt::format("the link made {} copies of {} probes", result.copies, check.probes));
    if (loss_counts.marked_lost != loss_counts.marked)
      return suspect(check, "probes that a pattern should drop arrived");
    if (test_path_.loss() < bounds.low - context.loss_tolerance ||
        test_path_.loss() > bounds.high + context.loss_tolerance) {
      // Unless the stream is known to have drained, the missing probes may only be late.
      if (!result.settled && !std::exchange(unsettled_before_, true))
        return check.with(Verdict::inconclusive, "the last probes did not arrive; the machine may be busy");
      const std::string size = of_short_ones_ ? fmt::format(" of {} bytes", test_path_.longest_probe()) : "";
      return suspect(check, fmt::format("{} of {} probes{} were lost",
                                        loss_counts.free_lost + loss_counts.marked_lost, check.probes, size));
    }
    if (of_short_ones_) return *of_short_ones_;
    if (static_cast<double>(loss_counts.free) >= needed_) return check.with(Verdict::pass);
    if (is_first_stage) return judge_first_stage(check);
    check.has_bound = bounds.high - bounds.low < 0.5;
    if (test_path_.loss() == 0) {
      return check.with(bounds.high <= coarsest_pass ? Verdict::pass : Verdict::skipped,
                        fmt::format("few probes fit in --budget, so a loss under {} could go unseen",
                                    rounded_percent(bounds.high)));
    }
    return check.with(Verdict::skipped,
                      fmt::format("{}; it is between {} and {}",
                                  needs_budget("telling this loss from twice as much",
                                               needed_ * test_path_.safe_interval()),
                                  rounded_percent(bounds.low), rounded_percent(bounds.high)));
  }

  // A host can drop probes silently, so a second, slower stream must confirm a failure.
  Check suspect(const Check& check, const std::string& why) {
    return check.with(std::exchange(suspected_, true) ? Verdict::fail : Verdict::inconclusive, why);
  }

  TestPath& test_path_;
  double needed_;
  bool in_first_stage_;
  double slowing_ = 1;
  std::optional<Check> of_short_ones_;
  bool suspected_ = false;
  bool unsettled_before_ = false;
};

}  // namespace

std::unique_ptr<Trial> loss_trial(TestPath& test_path) { return std::make_unique<LossTrial>(test_path); }

}  // namespace linksmith::verify
