// What share of probes is lost when the queue stays empty, and are those that a pattern names among them?
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "probe/statistics.h"
#include "verify/trial.h"

namespace linksmith {
namespace {

class LossTrial final : public Trial {
 public:
  explicit LossTrial(Subject& subject)
      : subject_(subject),
        needed_(subject.loss() > 0 ? trials_to_catch_doubling(subject.loss(), subject.standards().alpha)
                                   : 0) {}

  std::optional<Check> excuse() const override {
    if (!subject_.exempt()) return std::nullopt;
    return subject_.check(Quantity::loss).with(Verdict::skipped, "the link's exempt filter spares probes");
  }

  StreamPlan plan() override {
    const double interval = subject_.safe_interval();
    const double most = subject_.standards().budget / interval;
    const auto for_chance = static_cast<double>(
        subject_.probes_to_spare(std::max(needed_, std::clamp(1 / interval, 2.0, 10'000.0)), most));
    const auto for_patterns = static_cast<double>(subject_.probes_to_cover_patterns());
    return subject_.stream(shortest_probe, std::max(for_chance, std::min(for_patterns, most)), interval);
  }

  Check judge(const StreamResult& result) override {
    Tally tally = subject_.absorb(result);
    Check check = subject_.check(Quantity::loss);
    check.expected = subject_.loss();
    if (result.overrun)
      return check.with(Verdict::inconclusive, "the tester's own port lost probes; the machine is busy");
    // Losses among the first probes count again in a second attempt: a pattern's will not come back.
    if (!earlier_) earlier_ = subject_.take_evidence();
    tally += *earlier_;

    check.probes = tally.free + tally.marked;
    const auto probes = static_cast<double>(check.probes);
    if (tally.marked != 0) {
      check.expected =
          (static_cast<double>(tally.marked) + subject_.loss() * static_cast<double>(tally.free)) / probes;
    }
    check.measured = static_cast<double>(tally.free_lost + tally.marked_lost) / probes;
    const double alpha = subject_.standards().alpha;
    if (tally.marked_lost != tally.marked)
      return check.with(Verdict::fail, "probes that a pattern should drop arrived");
    if (!plausible(tally.free_lost, tally.free, subject_.loss(), alpha)) {
      // Without a sign that the stream had drained, what is missing may only be late.
      const bool twice = std::exchange(wrong_before_, true) || (subject_.loss() == 0 && result.settled);
      return check.with(
          twice ? Verdict::fail : Verdict::inconclusive,
          fmt::format("{} of {} probes were lost", tally.free_lost + tally.marked_lost, check.probes));
    }
    if (static_cast<double>(tally.free) >= needed_) return check.with(Verdict::pass);
    const Interval interval =
        tally.free == 0 ? Interval{0, 1} : chance_interval(tally.free_lost, tally.free, alpha);
    return check.with(
        Verdict::skipped,
        fmt::format("telling this loss from twice as much needs a --budget of {}; it is between {} and {}",
                    rounded_time(std::ceil(needed_ * subject_.safe_interval())), rounded_share(interval.low),
                    rounded_share(interval.high)));
  }

 private:
  Subject& subject_;
  double needed_;
  std::optional<Tally> earlier_;
  bool wrong_before_ = false;
};

}  // namespace

std::unique_ptr<Trial> loss_trial(Subject& subject) { return std::make_unique<LossTrial>(subject); }

Check pattern_check(const Subject& subject) {
  const Tally& tally = subject.all_probes();
  Check check = subject.check(Quantity::pattern);
  if (subject.exempt()) return check.with(Verdict::skipped, "the link's exempt filter spares probes");
  check.expected = static_cast<double>(tally.marked);
  check.measured = static_cast<double>(tally.marked_lost);
  check.probes = tally.free + tally.marked;
  if (const std::optional<std::uint64_t> position = subject.first_missed_hit()) {
    return check.with(Verdict::fail, fmt::format("the probe at position {} arrived", *position));
  }
  if (const std::uint64_t left = subject.probes_to_cover_patterns(); left != 0) {
    return check.with(Verdict::skipped,
                      fmt::format("the positions reached were right, but the last is {} probes "
                                  "further on; raise --budget",
                                  left));
  }
  return check.with(Verdict::pass);
}

}  // namespace linksmith
