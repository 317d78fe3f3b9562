// How fast does the link go when it is offered more than it can carry?
//
// A rate is the link's own only if offering more does not change it. So each further attempt offers several
// times what the last one got through, until two agree or the tester can go no faster.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "verify/arrival_rate.h"
#include "verify/trial.h"

namespace linksmith {
namespace {

// What a link without a rate is shown to carry.
constexpr double unlimited_aim = 1e9;
constexpr double most_rate_probes = 4e6;

class BandwidthTrial final : public Trial {
 public:
  explicit BandwidthTrial(Subject& subject)
      : subject_(subject),
        expected_(static_cast<double>(subject.shaping().rate.bits_per_second)),
        aim_(std::isinf(subject.rate()) ? unlimited_aim : subject.rate()),
        length_(probe_length()),
        bits_(subject.bits_in(length_)),
        overload_(limited() && subject.queue_frames(length_) < 8 ? 3 : 1.5) {}

  std::optional<Check> excuse() const override {
    if (!limited()) return std::nullopt;
    if (subject_.queue_frames(length_) < (subject_.shaping().burst == 0 ? 1 : 2)) {
      return blank().with(Verdict::skipped, "the queue is too short for probes to keep the link busy");
    }
    if (jitter_window() > subject_.standards().budget) {
      return blank().with(Verdict::skipped,
                          fmt::format("seeing the rate through this jitter needs a --budget of {}",
                                      rounded_time(std::ceil(jitter_window()))));
    }
    return std::nullopt;
  }

  StreamPlan plan() override {
    const double survival = 1 - subject_.loss();
    const double spacing = bits_ / aim_;
    const double wanted_interval = spacing * survival / overload_;
    const double interval = std::max(wanted_interval, 1 / subject_.standards().reach);
    at_reach_ = interval > wanted_interval;
    const double window = std::max({limited() || previous_ ? 40e-3 : 5e-3, jitter_window(), 4 * spacing});
    const double lead = (8 * static_cast<double>(subject_.shaping().burst) / bits_ + 2) / survival;
    const double wanted = std::min(lead + window / interval, most_rate_probes);
    const double most = std::max(wanted, subject_.standards().budget / interval);
    StreamPlan plan =
        subject_.stream(length_, static_cast<double>(subject_.probes_to_spare(wanted, most)), interval);
    plan.saturates = plan.timed = true;
    plan.lead = static_cast<std::uint32_t>(std::min(lead, most_rate_probes));
    return plan;
  }

  Check judge(const StreamResult& result) override {
    const Tally tally = subject_.absorb(result);
    Check check = blank();
    check.probes = result.arrived.size();
    const double bucket = 8 * static_cast<double>(subject_.shaping().burst);
    const double model = limited() ? expected_ : aim_;
    const std::optional<Spacing> spacing = arrival_spacing(result.times, {bits_ / model, bucket / model});
    if (!spacing) return judge_silence(check, result, tally);

    const double measured = bits_ / spacing->seconds;
    check.measured = measured;
    if (limited() && close(measured, expected_)) return settle(check.with(Verdict::pass), measured);
    // What would have come out of a link with no limit.
    const double offered =
        bits_ * static_cast<double>(tally.free) * (1 - subject_.loss()) / to_seconds(result.sending_time);
    const bool unhindered = measured > 0.9 * offered;
    if (unhindered && (!limited() || at_reach_)) return judge_unhindered(check, std::min(measured, offered));

    const bool starved =
        !spacing->while_busy && measured < model && measured > model * (1 - 2 * result.paused);
    const bool sound = !unhindered && !starved && !result.held_back && !result.overrun;
    if (sound && previous_ && close(measured, *previous_)) return settle(check.with(Verdict::fail), measured);
    previous_ = sound ? std::optional(measured) : std::nullopt;
    // Noise must not talk the offer down; a link that hindered the stream may.
    aim_ = sound ? measured : std::max(aim_, measured);
    overload_ = overload_ == 6 ? 4.5 : 6;
    return check.with(Verdict::inconclusive, result.held_back || result.overrun
                                                 ? "this machine could not carry the probes fast enough"
                                                 : "no two measurements agreed; the machine may be busy");
  }

 private:
  bool limited() const { return expected_ > 0; }

  bool close(double value, double target) const {
    return std::abs(value - target) <= subject_.standards().bandwidth_tolerance * target;
  }

  Check blank() const { return subject_.check(Quantity::bandwidth); }

  // About a millisecond on the link, and short enough for several to fit in the queue.
  std::uint32_t probe_length() const {
    const std::uint32_t mtu = std::min(subject_.shaping().mtu.value_or(default_mtu), default_mtu);
    auto length = static_cast<std::uint32_t>(
        std::clamp<double>(aim_ / 8000, shortest_probe, static_cast<double>(mtu + ethernet_header_size)));
    const bool queue_counts_bytes = subject_.queue_frames(length) != subject_.queue_frames(shortest_probe);
    while (queue_counts_bytes && length > shortest_probe && subject_.queue_frames(length) < 8) --length;
    return length;
  }

  // The median of n spacings over half a window T is off by about 2.9 J / (T sqrt(n)) for jitter J. This
  // window keeps four times that within the tolerance.
  double jitter_window() const {
    const double jitter = subject_.jitter();
    const double scale = 4 * 2.9 / subject_.standards().bandwidth_tolerance;
    return std::max(20 * jitter, std::pow(scale * jitter * std::sqrt(bits_ / aim_), 2.0 / 3));
  }

  Check settle(Check check, double measured) {
    subject_.learn_rate(measured, check.verdict == Verdict::pass);
    return check;
  }

  Check judge_unhindered(Check check, double measured) {
    check.measured = measured;
    const std::string carried =
        fmt::format("the link carried all of the {} that it was offered", rounded_rate(measured));
    if (limited() && measured > expected_) return settle(check.with(Verdict::fail, carried), measured);
    // A lower bound is no measurement of the rate.
    check.measured.reset();
    subject_.learn_rate(limited() ? expected_ : std::numeric_limits<double>::infinity(), true);
    return check.with(Verdict::skipped,
                      (limited() ? "the rate is beyond the tester's reach; " : "no rate is set; ") + carried);
  }

  Check judge_silence(Check check, const StreamResult& result, const Tally& tally) {
    if (tally.free == 0) return check.with(Verdict::skipped, "the patterns let no probe through");
    if (result.times.size() > 8)
      return check.with(Verdict::inconclusive, "the machine paused whenever probes arrived");
    overload_ *= 3;
    const bool only_short_ones = result.times.empty() && result.heard && length_ > shortest_probe;
    if (!only_short_ones) return check.with(Verdict::inconclusive, "too few probes arrived");
    check.measured = 0;
    return check.with(std::exchange(long_ones_lost_, true) ? Verdict::fail : Verdict::inconclusive,
                      fmt::format("short probes arrive, but none of {} bytes; is the MTU lower?", length_));
  }

  Subject& subject_;
  double expected_;  // 0 for no limit
  double aim_;       // the rate that the next stream is sized for
  std::uint32_t length_;
  double bits_;
  double overload_;  // the offer, as a multiple of the aim
  bool at_reach_ = false;
  bool long_ones_lost_ = false;
  std::optional<double> previous_;
};

}  // namespace

std::unique_ptr<Trial> bandwidth_trial(Subject& subject) { return std::make_unique<BandwidthTrial>(subject); }

}  // namespace linksmith
