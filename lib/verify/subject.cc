#include "verify/subject.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "verify/blind_spots.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

constexpr double most_probes = 50e6;

bool spares_probes(const Filter& exempt) {
  std::array<std::uint8_t, shortest_probe> frame{};
  write_probe(frame, {});
  return exempt.matches(frame, shortest_probe);
}

}  // namespace

Subject::Subject(LinkDirection direction, const Standards& standards)
    : direction_(direction),
      standards_(standards),
      exempt_(spares_probes(shaping().exempt)),
      rate_(shaping().rate.limited() ? static_cast<double>(shaping().rate.bits_per_second)
                                     : std::numeric_limits<double>::infinity()),
      transit_(shaping().delay) {
  rewind();
}

void Subject::rewind() {
  position_ = closing_probes_ = 0;
  hits_ = {};
  if (exempt_) return;
  for (const PatternUse& use : shaping().patterns) {
    if (loses_known_probes(use)) hits_.add(*use.pattern, use.end);
  }
}

double Subject::queue_frames(std::uint32_t length) const noexcept {
  const QueueSize queue = direction_.queue();
  const auto amount = static_cast<double>(queue.amount);
  return queue.unit == QueueSize::Unit::packets ? amount : std::floor(8 * amount / bits_in(length));
}

void Subject::learn_rate(double bits_per_second, bool as_expected) noexcept {
  rate_ = bits_per_second;
  rate_as_expected_ = as_expected;
}

double Subject::safe_interval() const noexcept {
  // A wrong rate may really be a wrong overhead, which weighs far more on short frames.
  const double load = rate_as_expected_ ? 0.85 : 0.5;
  return std::max(bits_in(shortest_probe) / rate_ / load, 8 / standards_.reach);
}

Check Subject::check(Quantity quantity) const {
  Check check{quantity, direction_.name()};
  if (quantity == Quantity::latency) check.expected = to_seconds(shaping().delay);
  if (quantity == Quantity::loss) check.expected = shaping().loss.mean();
  if (quantity == Quantity::bandwidth && shaping().rate.limited()) {
    check.expected = static_cast<double>(shaping().rate.bits_per_second);
    check.tolerance = *check.expected * standards_.bandwidth_tolerance;
  }
  return check;
}

StreamPlan Subject::stream(std::uint32_t length, double count, double interval) const {
  return {
      .path = direction_.name(),
      .length = length,
      .count = static_cast<std::uint32_t>(std::clamp(std::ceil(count), 1.0, most_probes)),
      .start = from_seconds(static_cast<double>(closing_probes_) * bits_in(shortest_probe) / rate_),
      .interval = interval,
      .settle = shaping().jitter_reorders ? 2 * shaping().jitter : 0s,
      .closing_interval = from_seconds(std::max(2 * safe_interval(), 1e-3 * (1 - loss()))),
      .patience = 1s + transit_ + shaping().jitter + from_seconds(4 * bits_in(length) / rate_),
  };
}

std::uint64_t Subject::probes_to_spare(double wanted, double most) const {
  const auto limit = static_cast<std::uint64_t>(std::clamp(most, 1.0, most_probes));
  auto count = static_cast<std::uint64_t>(std::ceil(std::min(wanted, most_probes)));
  for (PatternUnion ahead = hits_; count < limit && ahead.hit() <= position_ + count; ahead.advance())
    ++count;
  return std::min(count, limit);
}

std::uint64_t Subject::last_pattern_hit() const noexcept {
  std::uint64_t last = 0;
  for (const PatternUse& use : shaping().patterns) {
    if (loses_known_probes(use)) last = std::max(last, use.pattern->last_hit());
  }
  return last;
}

const Tally& Subject::absorb(const StreamResult& result) {
  Tally tally;
  for (std::uint64_t sequence = 0; sequence < result.frames_sent; ++sequence) {
    const bool marked = ++position_ == hits_.hit();
    if (marked) hits_.advance();
    if (sequence >= result.arrived.size()) continue;
    const bool lost = !result.arrived[sequence];
    ++(marked ? tally.marked : tally.free);
    (marked ? tally.marked_lost : tally.free_lost) += lost ? 1 : 0;
    if (marked && !lost && !tally.first_missed_hit) tally.first_missed_hit = position_;
  }
  if (!result.times.empty()) {
    const auto transit = [](const ProbeTimes& times) { return times.received - times.sent; };
    transit_ = std::max(transit_, transit(std::ranges::min(result.times, {}, transit)));
  }
  closing_probes_ = result.frames_sent - result.arrived.size();
  return tally_ = tally;
}

}  // namespace linksmith
