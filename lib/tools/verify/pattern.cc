// The pattern check: did the data-driven patterns drop, corrupt, duplicate, reorder or delay exactly the
// probes at their positions? This check's probes are the first on the path, so they take the positions from 1
// on.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/units.h"
#include "tools/verify/trial.h"

namespace linksmith::verify {
namespace {

constexpr double most_positions = 4e6;

// What the patterns should do to one probe.
struct ExpectedOutcome {
  bool hit = false;
  bool lost = false;
  bool unknown = false;  // the bit error is in a part that the receiver may not check
  bool copied = false;
  std::uint64_t followers = 0;
  std::uint64_t delay = own_value;
};

// Predicts the outcome of each position in turn, for all patterns except loss patterns.
class PatternPredictor {
 public:
  PatternPredictor(const Leg& leg, std::uint32_t length, bool sees_whole_frame)
      : length_(length), sees_whole_frame_(sees_whole_frame) {
    for (const PatternUse& use : leg.shaping().patterns) {
      if (shows_on_probes(use) && use.effect() != Effect::loss)
        cursors_.emplace_back(&use, PatternCursor(*use.pattern, use.end));
    }
  }

  ExpectedOutcome at(std::uint64_t position) {
    ExpectedOutcome outcome;
    for (auto& [use, cursor] : cursors_) {
      outcome.hit = outcome.hit || cursor.hit() == position;
      if (use->effect() == Effect::delay) {
        if (const std::uint64_t level = cursor.level_at(position); level != own_value) outcome.delay = level;
        continue;
      }
      for (; cursor.hit() == position; cursor.advance()) {
        if (use->effect() == Effect::duplicate) outcome.copied = true;
        if (use->effect() == Effect::reorder) outcome.followers = cursor.value();
        if (use->effect() == Effect::bit_error)
          damage(cursor.value() / 8 + (use->payload ? probe_headers_size : 0), outcome);
      }
    }
    return outcome;
  }

 private:
  void damage(std::uint64_t byte, ExpectedOutcome& outcome) const {
    // A second bit flip may undo the first, and a duplicate is not corrupted.
    outcome.unknown = outcome.unknown || outcome.lost || (byte < probe_headers_size && !sees_whole_frame_);
    outcome.lost = outcome.lost || byte < length_;
  }

  std::vector<std::pair<const PatternUse*, PatternCursor>> cursors_;
  std::uint32_t length_;
  bool sees_whole_frame_;
};

// By sequence number: how many copies of a probe arrived, and how many later probes arrived before it.
struct Arrivals {
  explicit Arrivals(const StreamResult& result)
      : copies(result.arrived.size()), overtaken_by(result.arrived.size()) {
    std::uint32_t highest = 0;
    for (const std::uint32_t sequence : result.order) {
      highest = std::max(highest, sequence);
      if (copies[sequence]++ != 0) continue;
      for (std::uint32_t later = sequence + 1; later <= highest; ++later)
        overtaken_by[sequence] += copies[later] != 0 ? 1U : 0U;
    }
  }

  std::vector<std::uint32_t> copies;
  std::vector<std::uint32_t> overtaken_by;
};

struct Deviation {
  enum class Kind : std::uint8_t { certain, late, unseen };

  Kind kind;
  std::string what{};
  double lateness = 0;
  int sightings = 1;
};
using Deviations = std::map<std::uint64_t, Deviation>;  // by position

class PatternTrial final : public Trial {
 public:
  explicit PatternTrial(TestPath& test_path) : test_path_(test_path), first_(*test_path.legs()[0]) {
    for (const Leg* const leg : test_path.legs()) {
      for (const PatternUse& use : leg->shaping().patterns) {
        if (shows_on_probes(use)) survey(use, leg == &first_);
        delays_are_end_to_end_ = delays_are_end_to_end_ || (use.effect() == Effect::delay && use.end_to_end);
      }
    }
  }

  std::optional<Check> check_without_probes() override {
    const auto skipped = [&](const std::string& why) {
      return test_path_.check(Quantity::pattern).with(Verdict::skipped, why);
    };
    if (test_path_.exempt()) return skipped(probes_are_exempt);
    if (wanted_ == 0 || on_second_leg_)
      return skipped("verify has no expectation for patterns that probes cannot show");
    if (farthest_ == 0) return std::nullopt;
    if (first_.shaping().jitter_reorders)
      return skipped("verify has no expectation for reordering among jitter that reorders");
    const double holding = static_cast<double>(farthest_) * interval() / (1 - test_path_.loss()) +
                           test_path_.delays().range() + longest_delay_;
    if (2 * holding > to_seconds(first_.shaping().reorder_timeout))
      return skipped("probes cannot follow each other closely enough to beat reorder_timeout");
    return std::nullopt;
  }

  bool rewinds() const override { return !test_path_.context().foreign; }
  bool can_repeat() const override { return rewinds(); }

  StreamPlan plan() override {
    const double count =
        std::min({wanted_ + margin(), test_path_.context().budget / interval(), most_positions});
    StreamPlan plan = test_path_.stream(length_, count, interval());
    plan.inspected = true;
    // A host buffers only a few packets while ARP resolves, so wait after the first probe.
    if (waits_for_arp())
      plan.opening = from_seconds(0.03 +
                                  1.2 * (test_path_.delays().at(1) + longest_delay_ +
                                         (test_path_.opposite != nullptr ? test_path_.opposite->delays().at(1)
                                                                         : test_path_.delays().at(1))) +
                                  4 * test_path_.serialisation());
    plan.timed = plan.one_way = has_delays_;
    plan.settle += from_seconds(first_.shaping().jitter_reorders ? longest_delay_ : 0);
    return plan;
  }

  Check judge(const StreamResult& result) override {
    Check check = test_path_.check(Quantity::pattern);
    check.probes = result.arrived.size();
    // A socket counts a corrupt datagram as a drop of its own, which looks like an overrun.
    if (result.overrun && !damages_) return check.with(Verdict::inconclusive, tester_overran);
    if (!result.heard && test_path_.loss_counts().free > 0)
      return check.with(Verdict::inconclusive, "no probe arrived");
    const auto judged =
        static_cast<std::uint64_t>(std::max(static_cast<double>(check.probes) - margin(), 0.0));
    keep_those_seen_again(compare(result, judged));
    const auto missed =
        std::ranges::count_if(*suspects_, [&](const auto& entry) { return hits_[entry.first - 1]; });
    check.expected = static_cast<double>(std::ranges::count(hits_, true));
    check.measured = *check.expected - static_cast<double>(missed);

    for (const auto& [position, deviation] : *suspects_) {
      const int needed = deviation.kind == Deviation::Kind::late ? 3 : can_repeat() ? 2 : 1;
      if (deviation.kind == Deviation::Kind::unseen || deviation.sightings < needed) continue;
      return check.with(
          Verdict::fail,
          fmt::format("the probe at position {} {}{}", position, deviation.what,
                      can_repeat()
                          ? ""
                          : "; positions count from the first probe, so rewind the link before each run"));
    }
    if (!suspects_->empty())
      return check.with(
          Verdict::inconclusive,
          fmt::format("the probe at position {} was never seen on time; the machine may be busy",
                      suspects_->begin()->first));
    if (judged >= last_hit_) return check.with(Verdict::pass);
    return check.with(
        Verdict::skipped,
        fmt::format("it is right up to position {}, but its last hit is at {}{}", judged, last_hit_,
                    static_cast<double>(last_hit_) < most_positions ? "; raise --budget" : ""));
  }

 private:
  void survey(const PatternUse& use, bool on_first_leg) {
    const Pattern& pattern = *use.pattern;
    const auto length = static_cast<double>(pattern.header().length);
    // The other checks allow for a loss pattern, but any other pattern must be consumed before they run.
    const double lap = use.effect() == Effect::loss
                           ? std::min(length, static_cast<double>(pattern.last_hit()) + 1000)
                           : length;
    wanted_ = std::max(wanted_, lap + (use.end == PatternEnd::stop ? 8 : std::min(length, 1000.0)));
    last_hit_ = std::max(last_hit_, pattern.last_hit());
    on_second_leg_ = on_second_leg_ || (!on_first_leg && use.effect() != Effect::loss);
    copies_ = copies_ || use.effect() == Effect::duplicate;
    if (use.effect() == Effect::reorder) farthest_ = std::max(farthest_, pattern.largest_value());
    if (use.effect() == Effect::delay) {
      has_delays_ = true;
      longest_delay_ = std::max({longest_delay_, to_seconds(Duration(pattern.largest_value())),
                                 to_seconds(first_.shaping().delay)});
    }
    if (use.effect() != Effect::bit_error) return;
    damages_ = true;
    const std::uint64_t reach = pattern.largest_value() / 8 + 1 + (use.payload ? probe_headers_size : 0);
    length_ =
        static_cast<std::uint32_t>(std::clamp<std::uint64_t>(reach, length_, test_path_.longest_probe()));
  }

  bool waits_for_arp() const { return test_path_.context().foreign && test_path_.context().has_hosts; }

  // Extra probes at the end, because reordering may hold the last ones for successors that never come.
  double margin() const { return std::ceil(2 * static_cast<double>(farthest_) / (1 - test_path_.loss())); }

  // Space the probes out, because a long delay masks a shorter one right behind it.
  double interval() const {
    return std::max(test_path_.safe_interval(length_) * (copies_ ? 2 : 1),
                    farthest_ != 0
                        ? 0
                        : std::min(longest_delay_, std::min(2.0, test_path_.context().budget / 2) / wanted_));
  }

  Deviations compare(const StreamResult& result, std::uint64_t judged) {
    PatternPredictor predictor(first_, length_, !test_path_.context().has_hosts);
    std::vector<ExpectedOutcome> outcomes(result.arrived.size());
    hits_.assign(judged, false);
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      ExpectedOutcome& outcome = outcomes[i] = predictor.at(i + 1);
      outcome.unknown = outcome.unknown || (outcome.lost && outcome.copied);
      if (test_path_.loss_counts().marks[i]) outcome = {.hit = true, .lost = true};
      if (i < judged) hits_[i] = outcome.hit;
    }
    const Arrivals arrivals(result);
    Deviations found;
    for (std::size_t i = 0; i < judged; ++i) {
      if (std::string what = mismatch_text(outcomes, arrivals, i); !what.empty())
        found[i + 1] = {Deviation::Kind::certain, std::move(what)};
    }
    if (has_delays_) compare_delays(result, std::span(outcomes).first(judged), found);
    return found;
  }

  std::string mismatch_text(std::span<const ExpectedOutcome> outcomes, const Arrivals& arrivals,
                            std::size_t i) const {
    const ExpectedOutcome& outcome = outcomes[i];
    const std::uint32_t copies = arrivals.copies[i];
    if (outcome.unknown || (copies == 0 && (outcome.lost || test_path_.loss() > 0))) return "";
    if (outcome.lost) return damages_ ? "arrived intact" : "arrived";
    if (copies == 0) return "was lost";
    if (copies > (outcome.copied ? 2U : 1U)) return "was duplicated";
    // On a LAN, the second leg may lose one of the two copies.
    if (outcome.copied && copies == 1 && !(test_path_.on_lan() && test_path_.loss() > 0))
      return "was not duplicated";
    if (farthest_ == 0 || (outcome.copied && outcome.followers != 0) || (i == 0 && waits_for_arp()))
      return "";
    const std::uint32_t overtaken = arrivals.overtaken_by[i];
    // The count is exact only if no nearby probe is itself reordered, corrupted or lost on a later leg.
    const auto is_special = [](const ExpectedOutcome& other) {
      return other.followers != 0 || other.lost || other.unknown;
    };
    const std::size_t start = i - std::min<std::size_t>(i, 2 * farthest_);
    const bool alone =
        std::ranges::count_if(
            outcomes.subspan(start, std::min(i - start + 2 * farthest_ + 1, outcomes.size() - start)),
            is_special) == 1 &&
        test_path_.loss() == 0;
    if (outcome.followers == 0 ? overtaken == 0
        : alone                ? overtaken == outcome.followers
                               : overtaken != 0 || damages_ || test_path_.on_lan())
      return "";
    return fmt::format("came after {} later ones, not {}", overtaken, outcome.followers);
  }

  void compare_delays(const StreamResult& result, std::span<const ExpectedOutcome> outcomes,
                      Deviations& found) const {
    const double tolerance =
        test_path_.context().latency_tolerance + test_path_.delays().range() + result.clock_error +
        test_path_.serialisation(length_) * (copies_ || test_path_.context().foreign ? 1 : 0);
    // By leg: when the previous probe finished serialising, and when it left the leg.
    std::vector<std::array<double, 2>> latest(test_path_.legs().size());
    for (const ProbeTimes& probe : result.times) {
      if (probe.sequence >= outcomes.size()) break;
      const ExpectedOutcome& outcome = outcomes[probe.sequence];
      const double sent = to_seconds(probe.sent - result.times.front().sent);
      double time = sent;
      const bool is_whole = delays_are_end_to_end_ && outcome.delay != own_value;
      for (std::size_t i = 0; i < latest.size(); ++i) {
        const Leg& leg = *test_path_.legs()[i];
        auto& [served, out] = latest[i];
        served = std::max(served, time) + (leg.serialises ? leg.bits_in(length_) / leg.rate : 0);
        const Duration own = is_whole ? Duration::zero() : leg.shaping().delay;
        time = served + to_seconds(i == 0 && outcome.delay != own_value ? Duration(outcome.delay) : own);
        if (!leg.shaping().jitter_reorders) time = out = std::max(out, time);
      }
      const double error = probe.transit() - (time - sent);
      if (std::abs(error) <= tolerance || outcome.followers != 0) continue;
      // The probe may have been held behind one that was corrupted, or lost later on the path.
      const bool masked = probe.sequence > 0 && !result.arrived[probe.sequence - 1];
      if (error > 0 && (masked || (probe.sequence == 0 && waits_for_arp()))) continue;
      using enum Deviation::Kind;
      found.try_emplace(
          probe.sequence + 1,
          Deviation{error < 0        ? certain
                    : probe.in_pause ? unseen
                                     : late,
                    fmt::format("took {}, not {}", rounded_time(probe.transit()), rounded_time(time - sent)),
                    error});
    }
  }

  // Keeps only the deviations that the previous attempt also saw: a position that was correct once is
  // correct.
  void keep_those_seen_again(Deviations found) {
    const std::optional<Deviations> earlier = std::exchange(suspects_, std::move(found));
    if (!earlier) return;
    std::erase_if(*suspects_, [&](const auto& entry) { return !earlier->contains(entry.first); });
    for (auto& [position, deviation] : *suspects_) {
      const Deviation& before = earlier->at(position);
      if (deviation.kind == Deviation::Kind::unseen) {
        deviation = before;
      } else if (deviation.kind == before.kind &&
                 (deviation.kind == Deviation::Kind::certain ||
                  std::abs(deviation.lateness - before.lateness) <=
                      2 * test_path_.context().latency_tolerance + test_path_.delays().range() +
                          0.1 * before.lateness)) {
        deviation.sightings += before.sightings;
      }
    }
  }

  TestPath& test_path_;
  const Leg& first_;
  double wanted_ = 0;
  std::uint64_t last_hit_ = 0;
  std::uint64_t farthest_ = 0;  // the largest reorder distance, in probes
  double longest_delay_ = 0;
  std::uint32_t length_ = shortest_probe;
  bool has_delays_ = false;
  bool delays_are_end_to_end_ = false;
  bool copies_ = false;
  bool damages_ = false;
  bool on_second_leg_ = false;
  std::vector<bool> hits_;
  std::optional<Deviations> suspects_;
};

}  // namespace

std::unique_ptr<Trial> pattern_trial(TestPath& test_path) {
  return test_path.has_patterns() ? std::make_unique<PatternTrial>(test_path) : nullptr;
}

}  // namespace linksmith::verify
