// What share of probes is lost when the queue stays empty, and are those that a pattern names among them?
// Every attempt starts on a rewound network, so its probes take the positions from 1 on without a gap.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "probe/statistics.h"
#include "verify/trial.h"

namespace linksmith {
namespace {

// On a link that should lose nothing, so many would show a loss of 0.1% all but certainly.
constexpr double usual_probes = 10'000;
// Fewer still pass, with a note, if they rule out this much.
constexpr double coarsest_pass = 0.01;
constexpr const char* spared = "the link's exempt filter spares probes";

class LossTrial final : public Trial {
 public:
  explicit LossTrial(Subject& subject)
      : subject_(subject),
        needed_(subject.loss() > 0 ? trials_to_catch_doubling(subject.loss(), subject.standards().alpha)
                                   : 0) {}

  std::optional<Check> excuse() const override {
    if (!subject_.exempt()) return std::nullopt;
    return subject_.check(Quantity::loss).with(Verdict::skipped, spared);
  }

  StreamPlan plan() override {
    subject_.rewind();
    const double interval = subject_.safe_interval();
    const double most = subject_.standards().budget / interval;
    // More where they come cheap.
    const double wanted =
        std::max(needed_ > 0 ? needed_ : usual_probes, std::min(0.2 / interval, 2 * usual_probes));
    const auto for_chance = static_cast<double>(subject_.probes_to_spare(wanted, most));
    const auto for_patterns = static_cast<double>(subject_.last_pattern_hit());
    return subject_.stream(shortest_probe, std::max(for_chance, std::min(for_patterns, most)), interval);
  }

  Check judge(const StreamResult& result) override {
    const Tally tally = subject_.absorb(result);
    Check check = subject_.check(Quantity::loss);
    check.probes = tally.free + tally.marked;
    const auto probes = static_cast<double>(check.probes);
    check.expected = subject_.loss() + (1 - subject_.loss()) * static_cast<double>(tally.marked) / probes;
    if (result.overrun)
      return check.with(Verdict::inconclusive, "the tester's own port lost probes; the machine is busy");

    check.measured = static_cast<double>(tally.free_lost + tally.marked_lost) / probes;
    const double alpha = subject_.standards().alpha;
    if (tally.first_missed_hit) return check.with(Verdict::fail, "probes that a pattern should drop arrived");
    if (!plausible(tally.free_lost, tally.free, subject_.loss(), alpha)) {
      // Without a sign that the stream had drained, what is missing may only be late.
      const bool sure = result.settled || std::exchange(wrong_before_, true);
      return check.with(
          sure ? Verdict::fail : Verdict::inconclusive,
          fmt::format("{} of {} probes were lost", tally.free_lost + tally.marked_lost, check.probes));
    }
    const auto free = static_cast<double>(tally.free);
    if (free >= (needed_ > 0 ? needed_ : usual_probes)) return check.with(Verdict::pass);
    const Interval bounds =
        tally.free == 0 ? Interval{0, 1} : chance_interval(tally.free_lost, tally.free, alpha);
    if (needed_ == 0) {
      return check.with(bounds.high <= coarsest_pass ? Verdict::pass : Verdict::skipped,
                        fmt::format("few probes fit in --budget, so a loss under {} could go unseen",
                                    rounded_share(bounds.high)));
    }
    return check.with(
        Verdict::skipped,
        fmt::format("telling this loss from twice as much needs a --budget of {}; it is between {} and {}",
                    rounded_time(std::ceil(needed_ * subject_.safe_interval())), rounded_share(bounds.low),
                    rounded_share(bounds.high)));
  }

 private:
  Subject& subject_;
  double needed_;
  bool wrong_before_ = false;
};

}  // namespace

std::unique_ptr<Trial> loss_trial(Subject& subject) { return std::make_unique<LossTrial>(subject); }

Check pattern_check(const Subject& subject) {
  const Tally& tally = subject.latest_tally();
  Check check = subject.check(Quantity::pattern);
  if (subject.exempt()) return check.with(Verdict::skipped, spared);
  check.expected = static_cast<double>(tally.marked);
  check.measured = static_cast<double>(tally.marked_lost);
  check.probes = tally.free + tally.marked;
  if (tally.first_missed_hit) {
    return check.with(Verdict::fail,
                      fmt::format("the probe at position {} arrived", *tally.first_missed_hit));
  }
  if (check.probes >= subject.last_pattern_hit()) return check.with(Verdict::pass);
  return check.with(Verdict::skipped,
                    fmt::format("it is right up to position {}, but its last hit is at {}; raise --budget",
                                check.probes, subject.last_pattern_hit()));
}

}  // namespace linksmith
