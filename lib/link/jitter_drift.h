// Jitter that keeps packets in order without raising their mean delay. A packet that comes too long after the
// previous one to overtake it gets an independent random value. While packets follow closely, the jitter
// sweeps up and down its distribution from that value, changing more slowly than time passes.
#pragma once

#include <cstdint>
#include <utility>

#include "core/draw.h"
#include "link/conditions.h"

namespace linksmith::inline link {

class JitterDrift {
 public:
  // `draws` is the random stream of a rule, or of the packets that match no rule.
  explicit JitterDrift(DrawStream draws) noexcept : draws_(draws.named("drift")) {}

  // The drift keeps its state unless the jitter or its distribution has changed.
  void tune(const Conditions& keys) noexcept;

  // The jitter of a packet that leaves the rate stage at `time`, and whose independent random value is
  // `drawn`. `time` must never decrease.
  Duration at(Time time, Duration drawn) noexcept {
    if (std::exchange(independent_from_, time + span_) <= time) {
      since_ = until_ = time;
      value_ = static_cast<double>(drawn.count());
      is_sweeping_ = false;
      return drawn;
    }
    if (time >= until_) [[unlikely]] {
      sweep_to(time);
    }
    return Duration(
        static_cast<std::int64_t>(value_ + slope_ * static_cast<double>((time - since_).count())));
  }

  // An exempt frame has no jitter, unless it closely follows a frame with negative jitter. It then gets the
  // same jitter, so as not to hold back the frames behind it. Exempt frames do not advance the drift.
  void note(Time time, Duration jitter) noexcept {
    noted_ = jitter;
    noted_until_ = time - jitter;
  }
  Duration for_exempt(Time time) const noexcept { return time < noted_until_ ? noted_ : Duration::zero(); }

 private:
  double uniform() noexcept { return static_cast<double>(draws_.at(++draw_count_) >> 11U) * 0x1p-53; }
  const DriftProfile& profile() const noexcept;
  void sweep_to(Time time) noexcept;
  void join_sweep() noexcept;
  void enter_next_bin() noexcept;
  void head_for_edge(double duration) noexcept;

  Duration span_{};  // the width of the distribution; 0 if the jitter does not drift
  Time independent_from_{};
  // From `since_` to `until_` the jitter crosses one bin of the profile linearly. `value_` is in nanoseconds.
  Time since_{};
  Time until_{};
  double value_ = 0;
  double slope_ = 0;

  Duration noted_{};
  Time noted_until_{};
  bool is_sweeping_ = false;
  bool rises_ = false;
  std::size_t bin_ = 0;
  double level_ = 0;     // the sweep turns before a bin whose reach is not above this
  double slowness_ = 0;  // elapsed time per unit of change in the delay
  double unit_ = 0;      // nanoseconds per unit of the profile
  std::shared_ptr<const Distribution> distribution_;
  DrawStream draws_;
  std::uint64_t draw_count_ = 0;
};

}  // namespace linksmith::inline link
