// The queue checks: measure the queue's occupancy under overload. A probe's queueing delay divided by the
// serialisation time is the number of frames ahead of it. Drop-tail keeps the queue full, and RED keeps it
// near its thresholds.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tools/verify/trial.h"

namespace linksmith::verify {
namespace {

// With its usual weight, RED starts to drop within this many arrivals.
constexpr double arrivals_to_show_red = 1200;
constexpr double least_tail = 60;

bool has_red(const Leg& leg) { return leg.shaping().aqm.is("red") || leg.shaping().aqm.is("gentle-red"); }

// A stream that overloads the bottleneck leg, and the queueing delays of its last probes.
class Overload {
 public:
  Overload(const TestPath& test_path, double most_factor)
      : test_path_(test_path), leg(test_path.bottleneck()) {
    const double seconds = test_path.delays().jitter > 0 ? 10e-3 : 250e-6;
    length = static_cast<std::uint32_t>(
        std::clamp<double>(leg.expected_rate() * seconds / 8, shortest_probe, test_path.longest_probe()));
    while (in_bytes() && length > shortest_probe && leg.queue_frames(length) < 16) --length;
    per_probe = leg.bits_in(length) / leg.expected_rate();
    depth = leg.queue_frames(length);
    factor = std::min(most_factor, test_path.context().max_stream_pps * per_probe * (1 - test_path.loss()));
    // No queue may build up on the leg before the bottleneck.
    const Leg& first = *test_path.legs()[0];
    if (&first != &leg)
      factor = std::min(
          factor, 0.95 * (1 - test_path.loss()) * per_probe * first.expected_rate() / first.bits_in(length));
  }

  bool in_bytes() const { return leg.direction.queue().unit != QueueSize::Unit::packets; }
  double frames_in(QueueSize size) const {
    return static_cast<double>(size.amount) /
           (size.unit == QueueSize::Unit::packets ? 1 : leg.bits_in(length) / 8);
  }
  // How many arrivals it takes to build a queue of `frames`.
  double to_fill(double frames) const {
    return (frames + 2 + 8 * static_cast<double>(leg.shaping().burst) / leg.bits_in(length)) * factor /
           (factor - 1);
  }
  double seconds_for(double arrivals, double waiting) const {
    return (arrivals / factor + waiting) * per_probe;
  }

  std::optional<std::string> obstacle() const {
    const auto has_bucket = [](const Leg* each) { return each->shaping().burst != 0; };
    if (!test_path_.context().queues_given) return "a link map gives no queue's size or thresholds";
    if (test_path_.context().foreign && !leg.shaping().queue && !has_red(leg))
      return "the file gives no queue";
    if (std::ranges::any_of(test_path_.legs(), &Leg::rate_in_doubt))
      return "the rate is not the one described";
    if (test_path_.stops_long_probes()) return "long probes do not arrive";
    if (test_path_.has(Quantity::jitter, Verdict::fail)) return "the jitter is not the one described";
    if (test_path_.has(Quantity::loss, Verdict::fail) &&
        std::abs(*test_path_.result(Quantity::loss)->measured - test_path_.loss()) > 0.1)
      return "the loss is not the one described";
    if (test_path_.on_lan() && std::ranges::any_of(test_path_.legs(), has_bucket))
      return "verify has no expectation for a LAN's queues behind a burst";
    const bool behind_up_leg =
        &leg != test_path_.legs()[0] && test_path_.legs()[0]->expected_rate() < 2 * leg.expected_rate();
    if (factor >= 1.4 && leg.expected_rate() <= test_path_.context().max_measurable_rate) return std::nullopt;
    return behind_up_leg ? "the sender's up leg is too slow to fill the queue of the down leg"
                         : "the rate is beyond the tester's reach for filling a queue";
  }

  StreamPlan stream(double arrivals) const {
    const double survival = 1 - test_path_.loss();
    const double interval = per_probe * survival / factor;
    const std::uint64_t count =
        test_path_.probes_to_spare(arrivals / survival, test_path_.context().budget / interval);
    StreamPlan plan = test_path_.stream(length, static_cast<double>(count), interval);
    plan.saturates = plan.timed = true;
    // Wait for RED's average to decay after earlier streams.
    if (has_red(leg))
      plan.start +=
          from_seconds(std::min(3 / leg.shaping().aqm.weight * per_probe, test_path_.context().budget / 4));
    return plan;
  }

  struct Tail {
    std::vector<double> waits{};        // in frames
    std::vector<double> after_drops{};  // the waits of probes sent just after a dropped one
    std::vector<double> served{};       // how many probes left while each one was queued
    bool overflowed = false;
    bool sound = false;
    bool conclusive = false;  // reliable enough to justify a failure
  };

  Tail tail_of(const StreamResult& result, double arrivals) {
    Tail tail;
    if (result.times.empty()) return tail;
    const auto count = static_cast<double>(result.arrived.size());
    const double size = std::min(arrivals / (1 - test_path_.loss()), count);
    // Take the minimum over all attempts, since the machine may have delayed the first probes of one.
    const ProbeTimes quickest = std::ranges::min(result.times, {}, &ProbeTimes::transit);
    lone_ = std::min(lone_, quickest.transit());
    knows_lone_ = knows_lone_ ||
                  (!quickest.in_pause && quickest.sequence < result.times.front().sequence + 2 * factor) ||
                  test_path_.delays().jitter > 0 || !leg.serialises;
    double arrived = 0;
    std::size_t ahead = 0;
    for (std::size_t i = 1; i < result.times.size(); ++i) {
      const ProbeTimes& probe = result.times[i];
      const ProbeTimes& before = result.times[i - 1];
      if (probe.sequence < count - size) continue;
      ++arrived;
      if (probe.in_pause) continue;
      tail.waits.push_back((probe.transit() - lone_) / per_probe);
      const Time queued = probe.received - from_seconds(probe.transit() - lone_);
      while (ahead < i && result.times[ahead].received < queued) ++ahead;
      tail.served.push_back(static_cast<double>(i - ahead) / (1 - test_path_.loss()));
      if (probe.sequence > before.sequence + 1 &&
          to_seconds(probe.sent - before.sent) < 2.5 * per_probe + test_path_.context().latency_tolerance)
        tail.after_drops.push_back(tail.waits.back());
    }
    tail.overflowed = arrived < size * (1 - test_path_.loss()) * (1 + 1 / factor) / 2;
    const double offered = count * (1 - test_path_.loss()) * per_probe / to_seconds(result.sending_time);
    tail.sound =
        !result.overrun && !result.held_back && offered > 1 + 0.7 * (factor - 1) && tail.waits.size() >= 3;
    tail.conclusive = knows_lone_ && result.paused < 0.2;
    return tail;
  }

 private:
  const TestPath& test_path_;
  double lone_ = std::numeric_limits<double>::infinity();  // the delay of a probe that does not queue
  bool knows_lone_ = false;

 public:
  const Leg& leg;
  std::uint32_t length;
  double per_probe;
  double depth;   // the queue's size, in frames of `length`
  double factor;  // the offered load, as a multiple of the rate
};

constexpr const char* unsteady = "the probes could not be kept up steadily; the machine may be busy";

class QueueTrial final : public Trial {
 public:
  explicit QueueTrial(TestPath& test_path) : test_path_(test_path), load_(test_path, 4) {}

  std::optional<Check> check_without_probes() override {
    if (const std::optional<std::string> obstacle = load_.obstacle())
      return blank().with(Verdict::skipped, *obstacle);
    const double needed = load_.seconds_for(load_.to_fill(load_.depth) + least_tail, load_.depth);
    if (needed > test_path_.context().budget)
      return blank().with(Verdict::skipped, needs_budget("filling this queue", needed));
    // RED's average at the end of the shortest stream that fills the queue.
    const effects::Aqm& aqm = load_.leg.shaping().aqm;
    const double average =
        -std::expm1(-aqm.weight * (load_.to_fill(load_.depth) / 2 + least_tail)) * load_.depth;
    if (has_red(load_.leg) && average > 0.8 * load_.frames_in(aqm.max))
      return blank().with(Verdict::skipped, "RED drops probes before they can fill the queue");
    if (tolerance() > std::max(load_.depth / 2, 2.0))
      return blank().with(Verdict::skipped, "the queue is too short to time");
    return std::nullopt;
  }

  StreamPlan plan() override {
    const double filling = load_.to_fill(target_depth_);
    const double affordable = std::min(1.0, test_path_.context().budget / 2) / load_.per_probe * load_.factor;
    const double arrivals =
        has_red(load_.leg)
            ? filling + least_tail
            : std::max(1.1 * filling + least_tail, std::min(arrivals_to_show_red, affordable)) * stretch_;
    tail_ = std::max(least_tail - 10, (arrivals - filling) / 3);
    return load_.stream(arrivals);
  }

  Check judge(const StreamResult& result) override {
    const Overload::Tail tail = load_.tail_of(result, tail_);
    Check check = blank();
    check.probes = result.arrived.size();
    if (!tail.sound || (tail.overflowed && tail.after_drops.size() < 3)) {
      stretch_ = std::min(2 * stretch_, 4.0);
      return check.with(Verdict::inconclusive, unsteady);
    }
    // A probe enters a full queue just after a frame has left. A busy machine only adds delay, so use p25.
    std::vector<double> waits = tail.overflowed ? tail.after_drops : tail.waits;
    std::ranges::sort(waits);
    const double frames = std::round(quantile(waits, 0.25) + 0.75 / load_.factor);
    if (!tail.overflowed) return judge_room(check, frames);
    check.measured = frames * unit();
    if (std::abs(frames - load_.depth) <= tolerance()) return check.with(Verdict::pass);
    stretch_ = std::min(2 * stretch_, 4.0);
    if (!tail.conclusive) return check.with(Verdict::inconclusive, unsteady);
    // If a busy machine stalls the shaper, the waits grow although no more frames are queued.
    if (frames > load_.depth && median(tail.served) + 1 < load_.depth + tolerance() / 2)
      return check.with(Verdict::inconclusive, "the queue emptied more slowly than at the link's rate");
    const bool agreed =
        previous_ && std::abs(frames - *previous_) <= tolerance() + 0.2 * std::abs(frames - load_.depth);
    previous_ = frames;
    if (!agreed) return check.with(Verdict::inconclusive, no_agreement);
    const double peak = peak_of(result);
    return check.with(
        Verdict::fail,
        peak > 1.5 * frames + 4 && frames < load_.depth
            ? fmt::format("it held {:.0f} packets at first, so it drops early, as RED does", peak)
            : "");
  }

 private:
  double unit() const { return load_.in_bytes() ? load_.leg.bits_in(load_.length) / 8 : 1; }

  // In frames.
  double tolerance() const {
    const TestContext& context = test_path_.context();
    return 0.5 + context.queue_tolerance * load_.depth +
           (context.latency_tolerance + test_path_.delays().range()) / load_.per_probe;
  }

  Check blank() const {
    Check check = test_path_.check(Quantity::queue);
    check.expected = static_cast<double>(load_.leg.direction.queue().amount);
    // Only whole frames fit in the queue.
    check.tolerance = (tolerance() + (load_.in_bytes() ? 1 : 0)) * unit();
    if (load_.in_bytes()) check.aspect = Aspect::bytes;
    return check;
  }

  double peak_of(const StreamResult& result) const {
    std::vector<double> transits;
    transits.reserve(result.times.size());
    for (const ProbeTimes& probe : result.times) transits.push_back(probe.transit());
    std::ranges::sort(transits);
    return (quantile(transits, 0.95) - transits.front()) / load_.per_probe;
  }

  // The queue did not overflow, so make the next stream longer.
  Check judge_room(const Check& check, double frames) {
    const bool deeper = frames > load_.depth + tolerance();
    const bool again = std::exchange(deeper_before_, deeper) && deeper;
    const bool affordable = load_.seconds_for(load_.to_fill(4 * target_depth_ + 16), 4 * target_depth_) <
                                test_path_.context().budget &&
                            target_depth_ < 64 * load_.depth + 1000;
    if (affordable) target_depth_ = 4 * target_depth_ + 16;
    if (again && !affordable)
      return check.with(Verdict::fail, fmt::format("it held {:.0f} packets and was not full", frames));
    return check.with(Verdict::inconclusive,
                      "the probes did not fill the queue; is the rate higher than described?");
  }

  TestPath& test_path_;
  Overload load_;
  double target_depth_ = load_.depth;
  double stretch_ = 1;
  double tail_ = 0;
  std::optional<double> previous_;
  bool deeper_before_ = false;
};

class EarlyDropTrial final : public Trial {
 public:
  explicit EarlyDropTrial(TestPath& test_path)
      : test_path_(test_path), load_(test_path, 2), aqm_(load_.leg.shaping().aqm) {}

  std::optional<Check> check_without_probes() override {
    if (test_path_.exempt()) return blank().with(Verdict::skipped, probes_are_exempt);
    if (const std::optional<std::string> obstacle = load_.obstacle())
      return blank().with(Verdict::skipped, *obstacle);
    if (top() + 2 + noise() > 0.8 * load_.depth)
      return blank().with(Verdict::skipped,
                          "RED's thresholds are too near the queue's size to tell it from drop-tail");
    const double needed = load_.seconds_for(arrivals(), std::min(load_.depth, arrivals() / 2));
    if (needed > test_path_.context().budget)
      return blank().with(Verdict::skipped, needs_budget("letting RED settle", needed));
    return std::nullopt;
  }

  StreamPlan plan() override { return load_.stream(arrivals()); }

  Check judge(const StreamResult& result) override {
    const Overload::Tail tail = load_.tail_of(result, arrivals() / 2);
    Check check = blank();
    check.probes = result.arrived.size();
    if (!tail.sound) return check.with(Verdict::inconclusive, unsteady);
    const double frames = median(tail.waits);
    check.measured = std::round(frames);
    const bool high = frames > std::min(1.5 * top() + 2 + noise(), (top() + load_.depth) / 2);
    if (!high && frames >= load_.frames_in(aqm_.min) / 2 - 1 - noise()) return check.with(Verdict::pass);
    if (!tail.conclusive) return check.with(Verdict::inconclusive, unsteady);
    return check.with(std::exchange(was_high_, high) == high ? Verdict::fail : Verdict::inconclusive,
                      high
                          ? "under overload the queue stays above RED's thresholds, so it does not drop early"
                          : "under overload the queue stays below RED's thresholds");
  }

 private:
  // Where RED's average settles, in frames, while half of the arrivals are dropped.
  double top() const { return load_.frames_in(aqm_.max) * (aqm_.is("gentle-red") ? 1.3 : 1); }
  double noise() const {
    return (test_path_.context().latency_tolerance + test_path_.delays().range()) / load_.per_probe;
  }
  double arrivals() const { return 2 * load_.to_fill(2 * top()) + std::max(8 / aqm_.weight, 400.0); }

  Check blank() const {
    Check check = test_path_.check(Quantity::queue);
    check.expected = std::round(top());
    check.aspect = Aspect::early_drop;
    return check;
  }

  TestPath& test_path_;
  Overload load_;
  const effects::Aqm& aqm_;
  std::optional<bool> was_high_;
};

}  // namespace

std::unique_ptr<Trial> queue_trial(TestPath& test_path) {
  return std::isfinite(test_path.bottleneck().expected_rate()) ? std::make_unique<QueueTrial>(test_path)
                                                               : nullptr;
}

std::unique_ptr<Trial> early_drop_trial(TestPath& test_path) {
  const Leg& leg = test_path.bottleneck();
  return std::isfinite(leg.expected_rate()) && has_red(leg) ? std::make_unique<EarlyDropTrial>(test_path)
                                                            : nullptr;
}

}  // namespace linksmith::verify
