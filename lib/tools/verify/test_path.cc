#include "tools/verify/test_path.h"

#include <algorithm>
#include <cmath>

namespace linksmith::verify {
namespace {

// A probe that one leg's pattern drops consumes no position on the next leg.
template <class Each>
bool next_is_marked(Each& legs) {
  return std::ranges::any_of(legs, [](Positions& positions) { return positions.next_is_hit(); });
}

std::vector<Positions> positions_on(std::span<Leg* const> legs) {
  std::vector<Positions> all;
  for (const Leg* const leg : legs) all.push_back(leg->positions);
  return all;
}

}  // namespace

TestPath::TestPath(std::vector<Leg*> legs, EndId from_end, EndId to_end, const TestContext& context)
    : from(from_end),
      to(to_end),
      legs_(std::move(legs)),
      context_(context),
      delays_(legs_),
      transit_(delays_.delay) {}

Leg& TestPath::bottleneck() const noexcept {
  return **std::ranges::max_element(legs_, {},
                                    [](const Leg* leg) { return leg->bits_in(512) / leg->expected_rate(); });
}

double TestPath::loss() const noexcept {
  double lost = 0;
  for (const Leg* const leg : legs_) lost += (1 - lost) * leg->loss();
  return std::ranges::count(legs_, 1.0, &Leg::loss) != 0 ? 1 : lost;
}

bool TestPath::exempt() const noexcept { return std::ranges::any_of(legs_, &Leg::exempt); }

bool TestPath::has_patterns() const noexcept {
  return std::ranges::any_of(legs_, [](const Leg* leg) { return !leg->shaping().patterns.empty(); });
}

std::uint32_t TestPath::longest_probe() const noexcept {
  std::uint32_t mtu = default_mtu;
  for (const Leg* const leg : legs_) mtu = std::min(mtu, leg->shaping().mtu.value_or(default_mtu));
  return mtu + std::uint32_t{ethernet_header_size};
}

std::optional<std::string> TestPath::skip_reason(Quantity quantity) const {
  for (const Leg* const leg : legs_) {
    if (std::optional<std::string> reason = leg->skip_reason(quantity)) return reason;
  }
  const bool counts_positions =
      quantity == Quantity::connectivity || quantity == Quantity::loss || quantity == Quantity::pattern;
  const bool first_changes_count =
      legs_[0]->loss() > 0 || (quantity == Quantity::pattern && legs_[0]->unmodelled.any_expires());
  if (counts_positions && on_lan() && first_changes_count &&
      std::ranges::any_of(legs_[1]->shaping().patterns, shows_on_probes))
    return "verify has no expectation for a pattern behind a leg that loses or copies probes";
  return std::nullopt;
}

// On a LAN, a wrong rate could be the fault of either leg.
void TestPath::learn_rate(double bits_per_second, bool as_expected) noexcept {
  const bool slow = bits_per_second < bottleneck().expected_rate();
  for (Leg* const leg : legs_) {
    if (!on_lan()) {
      leg->rate = bits_per_second;
      leg->rate_in_doubt = !as_expected;
    } else if (!as_expected && (slow ? bits_per_second < leg->rate : bits_per_second > leg->rate)) {
      leg->rate = bits_per_second;
      leg->rate_in_doubt = true;
    } else if (as_expected && leg->rate * (1 + context_.bandwidth_tolerance) < bits_per_second) {
      leg->trust_rate();
    }
  }
}

// Shapers such as tbf send an isolated probe at once, whether or not the topology gives them a burst.
void TestPath::learn_bucket(std::span<const ProbeTimes> times, std::uint32_t lead,
                            std::uint32_t length) noexcept {
  Leg& leg = *legs_[0];
  const auto count = static_cast<std::size_t>(
      std::ranges::count_if(times, [&](const ProbeTimes& probe) { return probe.sequence < lead; }));
  if (!may_show_bucket() || count <= lead / 2) return;
  const double spread = to_seconds(times[count - 1].received - times[0].received);
  if (spread < 0.75 * static_cast<double>(count - 1) * leg.bits_in(length) / leg.rate) {
    leg.serialises = false;
  } else {
    leg.seen_to_serialise = true;
  }
}

double TestPath::serialisation(std::uint32_t length) const noexcept {
  double seconds = 0;
  for (const Leg* const leg : legs_) {
    if (leg->serialises) seconds += leg->bits_in(length) / (on_lan() ? leg->expected_rate() : leg->rate);
  }
  return seconds;
}

double TestPath::serialisation_doubt() const noexcept {
  // A link map cannot distinguish a link from a two-member LAN, and jitter hides an external token bucket.
  double seconds = context_.delay_rounding > 0 || (context_.foreign && (on_lan() || delays_.jitter > 0))
                       ? serialisation()
                       : 0;
  for (const Leg* const leg : legs_) {
    if (leg->seen_to_serialise && !leg->serialises) seconds += leg->bits_in(shortest_probe) / leg->rate;
    if (on_lan())
      seconds += leg->bits_in(shortest_probe) * std::abs(1 / leg->rate - 1 / leg->expected_rate());
  }
  return seconds;
}

double TestPath::safe_interval(std::uint32_t length) const noexcept {
  double interval = 1 / context_.max_lossless_pps;
  for (const Leg* const leg : legs_) {
    // A wrong rate may really be a wrong per-frame overhead, which affects short frames far more. An external
    // link may also have an overhead that long frames hardly show.
    const double load = leg->rate_in_doubt || context_.foreign ? 0.5 : 0.85;
    const double rate = on_lan() ? std::min(leg->rate, leg->expected_rate()) : leg->rate;
    interval = std::max(interval, leg->bits_in(length) / rate / load);
  }
  // Jitter on the up leg bunches probes before they reach the down leg's queue.
  return on_lan() ? std::max(interval, 1.5 * delays_.range() / std::max(legs_[1]->queue_frames(length), 1.0))
                  : interval;
}

Check TestPath::check(Quantity quantity) const {
  const DirectionName first = legs_.front()->direction.name();
  Check check{quantity, {first.link, first.from, legs_.back()->direction.name().to}};
  if (quantity == Quantity::latency) check.expected = delays_.delay;
  if (quantity == Quantity::jitter) check.expected = delays_.jitter;
  if (quantity == Quantity::loss) check.expected = loss();
  if (const double rate = bottleneck().expected_rate();
      quantity == Quantity::bandwidth && std::isfinite(rate)) {
    check.expected = rate;
    check.tolerance = rate * context_.bandwidth_tolerance;
  }
  return check;
}

StreamPlan TestPath::stream(std::uint32_t length, double count, double interval) const {
  longest_planned = std::max(longest_planned, length);
  double backlog = 0;
  double serving = 0;
  bool overtakes = false;
  for (const Leg* const leg : legs_) {
    backlog = std::max(backlog,
                       static_cast<double>(leg->closing_probes) * leg->bits_in(shortest_probe) / leg->rate);
    serving += 4 * leg->bits_in(length) / leg->rate + leg->unmodelled.longest_hold();
    overtakes = overtakes || leg->shaping().jitter_reorders;
  }
  // Enough closing probes to outlast any likely run of losses.
  const double closing = 16 + std::log(1e-9) / std::log(std::clamp(loss(), 0.5, 0.999));
  return {
      .from = from,
      .to = to,
      .length = length,
      .count = static_cast<std::uint32_t>(std::clamp<double>(std::ceil(count), 1, most_probes_in_a_stream)),
      .start = from_seconds(backlog),
      .interval = interval,
      .settle = from_seconds(overtakes ? delays_.range() : 0),
      .most_closing = static_cast<std::uint32_t>(closing + (has_patterns() ? 100 : 0)),
      .closing_interval = from_seconds(std::max(2 * safe_interval(), 1e-3 * (1 - std::min(loss(), 0.9)))),
      .patience = from_seconds(1 + transit_ + delays_.range() + serving),
  };
}

std::uint64_t TestPath::probes_to_spare(double wanted, double most) const {
  const auto limit = static_cast<std::uint64_t>(std::clamp<double>(most, 1, most_probes_in_a_stream));
  auto count = static_cast<std::uint64_t>(std::ceil(std::min<double>(wanted, most_probes_in_a_stream)));
  if (!has_patterns()) return std::min(count, limit);
  std::vector<Positions> ahead = positions_on(legs_);
  for (std::uint64_t sent = 0; sent < count && count < limit; ++sent)
    count += next_is_marked(ahead) ? 1U : 0U;
  return std::min(count, limit);
}

void TestPath::absorb(const StreamResult& result) {
  loss_counts_ = {.marks = std::vector<bool>(result.arrived.size())};
  std::vector<Positions> positions = positions_on(legs_);
  for (std::uint64_t sequence = 0; sequence < result.frames_sent; ++sequence) {
    const bool marked = next_is_marked(positions);
    if (sequence >= result.arrived.size()) continue;
    loss_counts_.marks[sequence] = marked;
    ++(marked ? loss_counts_.marked : loss_counts_.free);
    (marked ? loss_counts_.marked_lost : loss_counts_.free_lost) += result.arrived[sequence] ? 0U : 1U;
  }
  for (std::size_t i = 0; i < legs_.size(); ++i) {
    legs_[i]->positions = std::move(positions[i]);
    legs_[i]->closing_probes =
        result.frames_sent - std::min<std::uint64_t>(result.frames_sent, result.arrived.size());
  }
  // The two ends of an external network may have different clocks.
  if (!result.times.empty() && (!context_.foreign || !result.departures.empty()))
    transit_ = std::max(transit_, std::ranges::min(result.times, {}, &ProbeTimes::transit).transit());
}

const Check* TestPath::result(Quantity quantity) const {
  const auto found = std::ranges::find(checks, quantity, &Check::quantity);
  return found == checks.end() ? nullptr : &*found;
}

}  // namespace linksmith::verify
