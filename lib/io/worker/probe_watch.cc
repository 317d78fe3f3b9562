#include "io/worker/probe_watch.h"

#include <algorithm>
#include <cmath>

#include "core/statistics/hypothesis_tests.h"
#include "link/internal_probe.h"

namespace linksmith::inline worker {
namespace {

using namespace std::chrono_literals;

constexpr Duration delay_tolerance = 200us;
// A pause of the machine makes a few probes late, but not this many in a row.
constexpr std::uint32_t most_off_time = 10;

Duration time_for(std::uint64_t bytes, BitRate rate) {
  return rate.limited()
             ? from_seconds(8 * static_cast<double>(bytes) / static_cast<double>(rate.bits_per_second))
             : 0s;
}

}  // namespace

ProbeExpectation ProbeExpectation::of(const Shaping& shaping, const Conditions& keys) noexcept {
  const auto has_pattern = [&](Effect effect) {
    return std::ranges::count(shaping.patterns, effect, &PatternUse::effect) != 0;
  };
  const bool by_trunk = keys.trunk.on() && keys.trunk.rate <= keys.nominal_rate();
  const BitRate rate = by_trunk ? keys.trunk.rate : keys.nominal_rate();
  // A probe may wait for one frame that is being serialised, and behind a frame that drew more jitter.
  const Duration ahead =
      time_for(keys.charge(static_cast<std::uint32_t>(longest_frame(keys.mtu.value_or(default_mtu)))), rate) +
      (keys.distribution ? 4 : 1) * keys.jitter;
  const bool knows_rate = !keys.trace && !has_pattern(Effect::rate);
  return {keys.down ? 1 : keys.loss.mean(),
          std::max(keys.delay - keys.jitter, Duration::zero()),
          keys.delay + ahead,
          (by_trunk ? keys.trunk.burst : keys.burst) == 0 && knows_rate
              ? time_for(keys.charge(internal_probe_length), rate)
              : 0s,
          rate,
          knows_rate && !has_pattern(Effect::delay) && !has_pattern(Effect::jitter),
          knows_rate};
}

void ProbeWatch::note_sent(Time now, const ProbeExpectation& terms, std::uint64_t queued,
                           bool shares_rate) noexcept {
  if (terms != terms_) {
    clear_from_ = std::max(clear_from_, now + terms_.most + time_for(queued, terms.rate));
    terms_ = terms;
    for (Sent& earlier : in_flight_) earlier.current = false;
    arrivals_ = losses_ = off_time_ = 0;
    latest_.clear();
  }
  const Duration timeout =
      terms.knows_delay && !shares_rate ? 2s + terms.most + 2 * time_for(queued, terms.rate) : 2min;
  in_flight_.push_back(
      {now, std::max(now, clear_from_) + timeout, true, queued == 0 && !shares_rate && now >= clear_from_});
  ++counts_.sent;
}

void ProbeWatch::note_arrival(std::uint32_t sequence, Time now) noexcept {
  if (sequence - first_ >= in_flight_.size()) return;
  Sent& probe = in_flight_[sequence - first_];
  probe.arrived = true;
  ++counts_.arrived;
  // If the delay is unknown, an arrival shows that earlier probes are due too, so shorten their timeouts.
  for (std::uint32_t i = 0; i < sequence - first_ && !terms_.knows_delay; ++i)
    in_flight_[i].overdue = std::min(in_flight_[i].overdue, now + 2s);
  if (!probe.current) return;
  const Duration delay = now - probe.time - terms_.serialisation;
  latest_.push_back(delay);
  if (probe.unhindered)
    off_time_ =
        delay < terms_.least - delay_tolerance || delay > terms_.most + delay_tolerance ? off_time_ + 1 : 0;
}

// Probes are counted in send order. Counting arrivals sooner than timeouts would bias the loss rate.
void ProbeWatch::settle(Time now) noexcept {
  for (; !in_flight_.empty() && (in_flight_.front().arrived || in_flight_.front().overdue < now); ++first_) {
    const Sent& probe = in_flight_.front();
    counts_.lost += probe.arrived ? 0U : 1U;
    (probe.arrived ? arrivals_ : losses_) += probe.current ? 1U : 0U;
    in_flight_.pop_front();
  }
}

void ProbeWatch::extend_timeouts(Duration pause) noexcept {
  for (Sent& probe : in_flight_) {
    probe.overdue += pause;
    probe.unhindered = false;
  }
}

ProbeStats ProbeWatch::figures(double alpha) const {
  ProbeStats figures = counts_;
  const std::uint64_t settled = arrivals_ + losses_;
  figures.expected_loss = terms_.loss;
  if (settled != 0) figures.loss = static_cast<double>(losses_) / static_cast<double>(settled);
  figures.loss_is_off =
      terms_.knows_rate && log_evidence_against(terms_.loss, losses_, settled) > -std::log(alpha);
  if (terms_.knows_delay) figures.expected_latency = to_seconds(terms_.least);
  std::vector<double> delays;
  std::ranges::transform(latest_, std::back_inserter(delays), to_seconds);
  if (!delays.empty() && terms_.loss < 1) figures.latency = median(delays);
  figures.latency_is_off = terms_.knows_delay && off_time_ >= most_off_time;
  return figures;
}

}  // namespace linksmith::inline worker
