// The interfaces through which an effect takes part in a pipeline. Only enabled effects are called for
// packets.
#pragma once

#include <span>

#include "core/draw.h"
#include "link/admission.h"
#include "link/pattern/pattern.h"
#include "link/pipeline/packet.h"

namespace linksmith::pipeline {

// Acts on some of a rule's packets, chosen by position. The packets between its hits bypass it.
class Stage : Immovable {
 public:
  virtual ~Stage() = default;

  // Restarts positions from 0, with the rule's random stream. A call to tune() follows.
  virtual void restart(DrawStream draws) noexcept = 0;
  // Applies `keys` to the packets after `position`. Returns whether they enable the stage.
  virtual bool tune(const Conditions& keys, std::uint64_t position) noexcept = 0;
  // The first position after `position` at which the stage may act, given its keys and `levels`. `position`
  // never decreases.
  virtual std::uint64_t next_hit(std::uint64_t position, const Levels& levels) noexcept = 0;

  // Called for the packet at next_hit(), and for any other slow-path packet. Returns false if it dropped the
  // packet.
  virtual bool apply(Packet& packet) noexcept = 0;
  // Called instead of apply() for a packet that is dropped because it exceeds the MTU or the link is down.
  virtual void refuse(Packet& /*packet*/) noexcept {}
};

// Meters every frame before the queue. Rules share the direction's meter, unless they set its key themselves.
class Meter : Immovable {
 public:
  virtual ~Meter() = default;

  // Returns whether the keys enable the meter.
  virtual bool tune(const Conditions& keys, Time now) noexcept = 0;
  // Returns how many frames pass, counted from the first. The next frame is dropped.
  virtual std::size_t pass(std::span<const Arrival> frames, const FrameCost& frame_cost,
                           Time now) noexcept = 0;
  virtual Drop reason() const noexcept = 0;
  // How long the traffic at its rate takes that it passes in one burst.
  virtual Duration burst_time() const noexcept = 0;
};

// Runs a random process ahead of the packets, in a tight loop, to find its next hit. `Process` must be
// copyable and have `bool on()` and `bool hits(position)`. While on() is true, hits() sees every position in
// order.
template <class Process>
class LookAhead {
 public:
  explicit LookAhead(const Process& process) noexcept : present_(process), ahead_(process) {}

  // Returns the process in its state after `position`, for the caller to modify.
  Process& at(std::uint64_t position) noexcept {
    if (next_ != 0 && position >= next_) {
      present_ = ahead_;
      reached_ = next_;
    }
    next_ = 0;
    for (; reached_ < position && present_.on(); ++reached_) present_.hits(reached_ + 1);
    reached_ = position;
    return present_;
  }

  // The position of the next hit, or the end of the look-ahead if there is no hit within it.
  std::uint64_t next_hit(std::uint64_t position) noexcept {
    if (next_ > position) return next_;
    if (!present_.on()) return no_position;
    Process process = at(position);
    const std::uint64_t horizon = position + 4096;
    bool hit = false;
    while (!hit && position < horizon) hit = process.hits(++position);
    ahead_ = process;
    is_hit_ = hit;
    return next_ = position;
  }

  bool hits(std::uint64_t position) noexcept { return next_hit(position - 1) == position && is_hit_; }

 private:
  Process present_;  // the state after position `reached_`
  Process ahead_;    // the state after position `next_`, unless that is 0
  std::uint64_t reached_ = 0;
  std::uint64_t next_ = 0;
  bool is_hit_ = false;
};

}  // namespace linksmith::pipeline
