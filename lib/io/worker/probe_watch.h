// Follows a probe_injector of probes across one direction of a network that is in use, and holds them against
// its keys. It is given the times, and allocates nothing once it is made.
#pragma once

#include <boost/circular_buffer.hpp>
#include <cstdint>
#include <optional>

#include "model/result/run_result.h"

namespace linksmith::inline worker {

// What a probe that finds the queue empty should meet.
struct WatchTerms {
  // `shaping` has the direction's patterns, and `keys` its keys as they are now.
  static WatchTerms of(const Shaping& shaping, const Conditions& keys) noexcept;

  double loss = 0;
  Duration least{};  // without its serialisation
  Duration most{};
  Duration serialisation{};
  BitRate rate{};
  bool knows_delay = true;
  bool knows_rate = true;  // if not, a probe may wait for any time

  bool operator==(const WatchTerms&) const = default;
};

class ProbeWatch {
 public:
  // Numbers wrap, after ten days at the fastest probe_injector. Starting here, every run does so in its first
  // seconds.
  static constexpr std::uint32_t first_sequence = ~std::uint32_t{0} - 9;

  // Whether it can follow another.
  bool has_room() const noexcept { return !under_way_.full(); }
  std::uint32_t next_sequence() const noexcept {
    return first_ + static_cast<std::uint32_t>(under_way_.size());
  }
  // `queued` is the bytes that it found waiting. New terms start the comparison afresh.
  void note_sent(Time now, const WatchTerms& terms, std::uint64_t queued) noexcept;
  void note_arrival(std::uint32_t sequence, Time now) noexcept;
  // Takes those that are overdue for lost. The network has run up to `now`.
  void settle(Time now) noexcept;
  // The network stood still for this long.
  void excuse(Duration pause) noexcept;

  // The loss is called wrong with chance `alpha` at most, however long it is watched.
  ProbeFigures figures(double alpha) const;

 private:
  struct Sent {
    Time time;
    Time overdue;
    bool current;     // sent under the present terms
    bool unhindered;  // nothing was ahead of it
    bool arrived = false;
  };

  WatchTerms terms_;
  Time clear_from_{};  // when what was sent under earlier terms has left
  boost::circular_buffer<Sent> under_way_{128};
  std::uint32_t first_ = first_sequence;
  boost::circular_buffer<Duration> latest_{15};
  ProbeFigures counts_;
  // Under the present terms.
  std::uint64_t arrivals_ = 0;
  std::uint64_t losses_ = 0;
  std::uint64_t off_time_ = 0;  // unhindered probes in a row
};

}  // namespace linksmith::inline worker
