// The ways in which an effect takes part in a pipeline. Only those that are on are ever called for a packet.
#pragma once

#include <span>

#include "core/draw.h"
#include "link/admission.h"
#include "link/pattern/pattern.h"
#include "link/pipeline/packet.h"

namespace linksmith::pipeline {

// Acts on a few of a rule's packets, by their positions. The packets between its hits do not meet it.
class Stage : Immovable {
 public:
  virtual ~Stage() = default;

  // Positions start again from 0, with the rule's stream. tune() follows.
  virtual void restart(DrawStream draws) noexcept = 0;
  // The keys hold for the packets after `position`. Returns whether they turn it on.
  virtual bool tune(const Conditions& keys, std::uint64_t position) noexcept = 0;
  // The first position after this one at which it may act by its keys and these levels. Positions never fall.
  virtual std::uint64_t next_hit(std::uint64_t position, const Levels& levels) noexcept = 0;

  // For that packet, and any other that is set apart. Returns false if it has dropped it.
  virtual bool apply(Packet& packet) noexcept = 0;
  // In place of that, for a packet that the link refuses.
  virtual void refuse(Packet& /*packet*/) noexcept {}
};

// Meters every frame on its way to the queue. Rules share the direction's, unless they set its key.
class Meter : Immovable {
 public:
  virtual ~Meter() = default;

  // Returns whether the keys turn it on.
  virtual bool tune(const Conditions& keys, Time now) noexcept = 0;
  // How many frames pass, from the first. The one after them is dropped.
  virtual std::size_t pass(std::span<const Arrival> frames, const Tariff& tariff, Time now) noexcept = 0;
  virtual Drop reason() const noexcept = 0;
};

// Finds the hits of a random process ahead of the packets, in a loop of its own. `Process` is copied, and has
// `bool on()` and `bool hits(position)`, which sees every position in order while it is on.
template <class Process>
class LookAhead {
 public:
  explicit LookAhead(const Process& process) noexcept : present_(process), ahead_(process) {}

  // The process as it is after `position`, to be changed.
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

  // A hit, or the end of what it has looked at.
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
  Process present_;  // as it is after `reached_`
  Process ahead_;    // and after `next_`, unless that is 0
  std::uint64_t reached_ = 0;
  std::uint64_t next_ = 0;
  bool is_hit_ = false;
};

}  // namespace linksmith::pipeline
