// The bandwidth check: measures the path's throughput under overload.
//
// A measured rate is the link's own only if offering more does not change it. So each further attempt offers
// several times the last throughput, until two attempts agree or the tester can send no faster.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/units.h"
#include "tools/verify/arrival_rate.h"
#include "tools/verify/trial.h"

namespace linksmith::verify {
namespace {

constexpr double most_rate_probes = 4e6;

struct RateFinding {
  double rate;
  bool while_busy;
  double scatter;
  double blur = 0;         // relative error that jitter could explain, if pauses shortened the stream
  double uncertainty = 0;  // relative error from correcting for loss by its mean
};

class BandwidthTrial final : public Trial {
 public:
  explicit BandwidthTrial(TestPath& test_path)
      : test_path_(test_path),
        context_(test_path.context()),
        leg_(test_path.bottleneck()),
        expected_(leg_.expected_rate()),
        // A link without a rate limit is tested at this rate.
        target_rate_(std::isinf(leg_.rate) ? std::min(1e9, 0.4 * context_.max_measurable_rate) : leg_.rate),
        length_(probe_length()),
        bits_(leg_.bits_in(length_)),
        overload_(limited() && leg_.queue_frames(length_) < 8 ? 3 : 1.5) {}

  std::optional<Check> check_without_probes() override {
    if (!limited()) return std::nullopt;
    const bool has_bucket = leg_.shaping().burst != 0;
    if (leg_.queue_frames(length_) < (has_bucket ? 2 : 1))
      return blank().with(Verdict::skipped, "the queue is too short for probes to keep the link busy");
    if (const Leg& first = *test_path_.legs()[0];
        &first != &leg_ && has_bucket && first.expected_rate() < 4 * expected_)
      return blank().with(Verdict::skipped, "no member can send fast enough to empty the down leg's bucket");
    if (jitter_window() > context_.budget)
      return blank().with(Verdict::skipped,
                          needs_budget("seeing the rate through this jitter", jitter_window()));
    return std::nullopt;
  }

  StreamPlan plan() override {
    const double survival = 1 - test_path_.loss();
    const double spacing = bits_ / target_rate_;
    const double wanted_interval = spacing * survival / overload_;
    const double interval = std::max(wanted_interval, 1 / context_.max_stream_pps);
    at_reach_ = interval > wanted_interval;
    // An external link may have a token bucket that the topology does not mention.
    const double least_window = context_.foreign ? 0.25 : limited() || previous_ ? 40e-3 : 5e-3;
    window_ = std::max({least_window, jitter_window(), (loss_may_follow() ? 24 : 4) * spacing,
                        std::min(window_, context_.budget / 2)});
    const double lead =
        ((test_path_.on_lan() ? 1.5 : 1) * 8 * static_cast<double>(leg_.shaping().burst) / bits_ + 2) /
        survival;
    const double wanted = std::min(lead + window_ / interval, most_rate_probes);
    const double most = std::max(wanted, context_.budget / interval);
    StreamPlan plan =
        test_path_.stream(length_, static_cast<double>(test_path_.probes_to_spare(wanted, most)), interval);
    plan.saturates = plan.timed = true;
    plan.lead = static_cast<std::uint32_t>(std::min(lead, most_rate_probes));
    return plan;
  }

  void observe(const StreamResult& result) override {
    // Keep the first stream's first arrivals, because later streams may find the token bucket empty.
    if (opening_.empty())
      std::copy_n(result.times.begin(), std::min<std::size_t>(2, result.times.size()),
                  std::back_inserter(opening_));
  }

  Check judge(const StreamResult& result) override {
    Check check = blank();
    check.probes = result.arrived.size();
    const std::optional<RateFinding> found = rate_in(result);
    if (!found) return judge_silence(check, result);

    const double measured = found->rate;
    check.measured = measured;
    // The throughput that a link without a rate limit would have shown.
    const double offered = bits_ * static_cast<double>(test_path_.loss_counts().free) *
                           (1 - test_path_.loss()) / to_seconds(result.sending_time);
    const bool unhindered = measured > 0.9 * offered;
    const double tolerance = context_.bandwidth_tolerance + found->uncertainty;
    const auto close = [&](double target) { return std::abs(measured - target) <= tolerance * target; };
    if (found->uncertainty > context_.bandwidth_tolerance / 2 && window_ < context_.budget / 2 &&
        !unhindered) {
      window_ *= 1.2 * std::pow(2 * found->uncertainty / context_.bandwidth_tolerance, 2);
      target_rate_ = std::min(target_rate_, measured);
      return check.with(Verdict::inconclusive, "too few probes arrived to correct for their loss");
    }
    if (limited() && found->blur > tolerance / 2 &&
        std::abs(measured / expected_ - 1) < tolerance + found->blur) {
      window_ *= 1.5;
      return check.with(Verdict::inconclusive,
                        "the machine paused too often to see the rate through the jitter");
    }
    if (limited()) check.tolerance = tolerance * expected_;
    if (limited() && close(expected_) && offered > 1.03 * measured)
      return settle(check.with(
          Verdict::pass,
          found->uncertainty > 0 && !knows_where_it_loses()
              ? "the loss was taken to come behind the queue; if it does not, the rate is lower by as much"
              : ""));
    if (unhindered && (!limited() || at_reach_)) return judge_unhindered(check, std::min(measured, offered));

    const double model = limited() ? expected_ : target_rate_;
    const bool starved = !found->while_busy && measured < model && measured > model * (1 - 2 * result.paused);
    // Above `max_measurable_rate`, the bottleneck may be the tester itself.
    const bool strained = measured > context_.max_measurable_rate && measured < model && result.paused > 0.02;
    // Periodic delays of the arrivals can give the same wrong rate twice.
    const bool rough = std::abs(measured / model - 1) < found->scatter && limited();
    if (rough) window_ *= 3;
    const bool sound = !unhindered && !starved && !strained && !rough && !result.held_back && !result.overrun;
    if (sound && previous_ && close(*previous_)) {
      if (limited() || !context_.foreign) return settle(check.with(Verdict::fail));
      return settle(check.with(Verdict::skipped, "no rate is set, and a real link has one of its own"));
    }
    previous_ = sound ? std::optional(measured) : std::nullopt;
    // Lower the offered load only after a sound measurement, not because of noise.
    target_rate_ = sound ? measured : std::max(target_rate_, measured);
    const bool overloaded = result.held_back || result.overrun;
    overload_ = overloaded || (rough && !unhindered) ? 1.5 : overload_ == 6 ? 4.5 : 6;
    return check.with(Verdict::inconclusive,
                      overloaded ? "this machine could not carry the probes fast enough" : no_agreement);
  }

  Check give_up(Check last) const override {
    if (!limited() || expected_ <= context_.max_measurable_rate || !last.measured) return last;
    const std::string why = fmt::format("the rate is beyond the tester's reach; the link carried {}",
                                        rounded_rate(*last.measured));
    last.has_bound = is_useful_bound(*last.measured);
    last.measured.reset();
    return last.with(Verdict::skipped, why);
  }

 private:
  bool limited() const { return std::isfinite(expected_); }
  Check blank() const { return test_path_.check(Quantity::bandwidth); }

  // Whether a throughput is a useful lower bound on the expected rate.
  bool is_useful_bound(double carried) const { return limited() && carried >= expected_ / 20; }

  // A probe takes about 1 ms to serialise, and is short enough for several to fit in the queue.
  std::uint32_t probe_length() const {
    auto length = static_cast<std::uint32_t>(
        std::clamp<double>(target_rate_ / 8000, shortest_probe, test_path_.longest_probe()));
    const bool queue_counts_bytes = leg_.queue_frames(length) != leg_.queue_frames(shortest_probe);
    while (queue_counts_bytes && length > shortest_probe && leg_.queue_frames(length) < 8) --length;
    return length;
  }

  // The median of n spacings over half a window T is off by about 2.9 J / (T sqrt(n)) for jitter J. This
  // window keeps four times that within the tolerance. Jitter that drifts moves many probes together, and
  // leaves an error of about 12 (J / T)^2 instead.
  double jitter_window() const {
    const DelayModel& model = test_path_.delays();
    const double jitter = (model.at(0.99) - model.at(0.01)) / 2;
    const double scale = 4 * 2.9 / context_.bandwidth_tolerance;
    const bool drifts = model.drifts && bits_ / target_rate_ < model.range();
    return std::max(
        {20 * jitter, drifts ? jitter * std::sqrt(4 * 12 / context_.bandwidth_tolerance) : 0,
         std::pow(scale * jitter * std::sqrt(bits_ / target_rate_ / model.independence), 2.0 / 3)});
  }

  // Whether probes can still be lost after the rate limiter. A link in a link map may be a two-member LAN.
  bool loss_may_follow() const {
    return context_.foreign || test_path_.on_lan() || context_.delay_rounding > 0;
  }

  bool knows_where_it_loses() const { return !context_.foreign && context_.delay_rounding == 0; }

  // The fraction of the throughput that loss after the rate limiter is expected to remove. If the place of
  // the loss is unknown, this is none of it, one leg's or all, whichever fits the expected rate best.
  double loss_behind(double uncorrected) const {
    if (!knows_where_it_loses()) {
      const std::array shares{0.0, 1 - std::sqrt(1 - test_path_.loss()), test_path_.loss()};
      return std::ranges::min(shares, {},
                              [&](double share) { return std::abs(uncorrected / (1 - share) - expected_); });
    }
    return std::max(
        1 - test_path_.legs()[0]->expected_rate() * (1 - test_path_.legs()[1]->loss()) / expected_, 0.0);
  }

  std::optional<RateFinding> rate_in(const StreamResult& result) const {
    std::span<const ProbeTimes> times = result.times;
    const double model = limited() ? expected_ : target_rate_;
    std::size_t first = 0;
    // Skip the start of the stream, where an unknown token bucket would have its effect.
    while (context_.foreign && first < times.size() &&
           times[first].received <
               times.front().received + (times.back().received - times.front().received) * 2 / 5)
      ++first;
    const std::optional<Spacing> spacing =
        arrival_spacing(times, first, {bits_ / model, 8 * static_cast<double>(leg_.shaping().burst) / model});
    if (!spacing) return std::nullopt;
    RateFinding found{bits_ / spacing->seconds, spacing->while_busy,
                      test_path_.delays().jitter > 0 ? 0 : spacing->scatter};
    if (spacing->window < (context_.foreign ? 0.5 : 0.8) * jitter_window())
      found.blur = 2 * test_path_.delays().range() / spacing->window;
    times = times.subspan(first);
    const double missing =
        1 - static_cast<double>(times.size()) / (times.back().sequence - times.front().sequence + 1);
    if (loss_may_follow() && missing > 0) correct_for_loss(times, missing, found);
    return found;
  }

  void correct_for_loss(std::span<const ProbeTimes> times, double missing, RateFinding& found) const {
    const double tolerance = context_.bandwidth_tolerance;
    const double lag = std::ceil((context_.sees_pauses ? 0.5e-3 : 1e-3) * found.rate / bits_);
    if (test_path_.delays().jitter == 0 && lag * test_path_.loss() <= 0.5) {
      const std::optional<double> spacing =
          unbroken_spacing(times, static_cast<std::size_t>(lag), std::min(tolerance, 0.3 / lag));
      const double gaps = spacing ? 1 - found.rate * *spacing / bits_ : 1;
      if (gaps >= -tolerance / 2 && gaps <= 2 * missing + tolerance / 2 && spacing) {
        if (gaps > 0) found = {bits_ / *spacing, found.while_busy, 0};
        return;
      }
    }
    const double behind = loss_behind(found.rate);
    found.rate /= 1 - behind;
    found.uncertainty = 4 * std::sqrt(2 * behind / static_cast<double>(times.size()));
  }

  Check settle(Check check) {
    test_path_.learn_rate(*check.measured, check.verdict != Verdict::fail);
    test_path_.learn_bucket(opening_, 2, length_);
    return check;
  }

  Check judge_unhindered(Check check, double measured) {
    check.measured = measured;
    const std::string carried =
        fmt::format("the link carried all of the {} that it was offered", rounded_rate(measured));
    if (measured > expected_ * (1 + context_.bandwidth_tolerance))
      return settle(check.with(Verdict::fail, carried));
    // A lower bound is no measurement of the rate.
    check.measured.reset();
    check.has_bound = is_useful_bound(measured);
    test_path_.learn_rate(expected_, true);
    return check.with(Verdict::skipped,
                      (limited() ? "the rate is beyond the tester's reach; " : "no rate is set; ") + carried);
  }

  Check judge_silence(Check check, const StreamResult& result) {
    if (test_path_.loss_counts().free == 0) return check.with(Verdict::skipped, no_probe_spared);
    if (result.times.size() > 16)
      return check.with(Verdict::inconclusive, "the machine paused whenever probes arrived");
    overload_ *= 3;
    const bool only_short_ones =
        result.times.empty() && result.heard && length_ > shortest_probe && !result.overrun;
    if (!only_short_ones) return check.with(Verdict::inconclusive, "too few probes arrived");
    check.measured = 0;
    return check.with(std::exchange(long_ones_lost_, true) ? Verdict::fail : Verdict::inconclusive,
                      fmt::format("short probes arrive, but none of {} bytes; is the MTU lower?", length_));
  }

  TestPath& test_path_;
  const TestContext& context_;
  const Leg& leg_;
  double expected_;     // infinite for no limit
  double target_rate_;  // the rate that the next stream is sized for
  std::uint32_t length_;
  double bits_;
  double overload_;    // the offered load, as a multiple of the target rate
  double window_ = 0;  // seconds
  bool at_reach_ = false;
  bool long_ones_lost_ = false;
  std::optional<double> previous_;
  std::vector<ProbeTimes> opening_;
};

}  // namespace

std::unique_ptr<Trial> bandwidth_trial(TestPath& test_path) {
  return std::make_unique<BandwidthTrial>(test_path);
}

}  // namespace linksmith::verify
