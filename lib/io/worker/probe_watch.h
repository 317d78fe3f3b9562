// Tracks the probes that cross one direction of a running network, and compares their loss and delay with the
// direction's settings. The caller passes in the time. Tracking allocates nothing after construction.
#pragma once

#include <boost/circular_buffer.hpp>
#include <cstdint>
#include <optional>

#include "model/result/run_result.h"

namespace linksmith::inline worker {

// The loss and delay that a probe should see if it finds the queue empty.
struct ProbeExpectation {
  // `shaping` supplies the direction's patterns, and `keys` its current settings.
  static ProbeExpectation of(const Shaping& shaping, const Conditions& keys) noexcept;

  double loss = 0;
  Duration least{};  // the minimum delay, excluding serialisation
  Duration most{};
  Duration serialisation{};
  BitRate rate{};
  bool knows_delay = true;
  bool knows_rate = true;  // if false, a probe's queueing delay has no bound

  bool operator==(const ProbeExpectation&) const = default;
};

class ProbeWatch {
 public:
  // Sequence numbers wrap after ten days at the highest probe rate. Starting just below the wrap makes every
  // run exercise it in its first seconds.
  static constexpr std::uint32_t first_sequence = ~std::uint32_t{0} - 9;

  // Whether there is room to track another probe.
  bool has_room() const noexcept { return !in_flight_.full(); }
  std::uint32_t next_sequence() const noexcept {
    return first_ + static_cast<std::uint32_t>(in_flight_.size());
  }
  // `queued` is the number of bytes ahead of the probe. A change of `terms` restarts the comparison.
  // `shares_rate` says that other links are using the trunk, so that the probe may wait for any time.
  void note_sent(Time now, const ProbeExpectation& terms, std::uint64_t queued,
                 bool shares_rate = false) noexcept;
  void note_arrival(std::uint32_t sequence, Time now) noexcept;
  // Counts overdue probes as lost. The worker must have processed everything up to `now`.
  void settle(Time now) noexcept;
  // Extends the timeouts of the probes in flight, after the worker was stalled for `pause`.
  void extend_timeouts(Duration pause) noexcept;

  // `alpha` bounds the probability of a false alarm about the loss rate, however long the run lasts.
  ProbeStats figures(double alpha) const;

 private:
  struct Sent {
    Time time;
    Time overdue;
    bool current;     // sent under the current `terms_`
    bool unhindered;  // nothing was queued ahead of it
    bool arrived = false;
  };

  ProbeExpectation terms_;
  Time clear_from_{};  // when the frames sent under earlier settings will have left
  boost::circular_buffer<Sent> in_flight_{128};
  std::uint32_t first_ = first_sequence;
  boost::circular_buffer<Duration> latest_{15};
  ProbeStats counts_;
  // Counted since `terms_` last changed.
  std::uint64_t arrivals_ = 0;
  std::uint64_t losses_ = 0;
  std::uint64_t off_time_ = 0;  // consecutive unhindered probes whose delay was out of range
};

}  // namespace linksmith::inline worker
