// Draws each packet's jitter on arrival. A JitterDrift may replace the value as the packet leaves the rate
// stage.
#pragma once

#include "link/pipeline/stage.h"

namespace linksmith::effects {

class Jitter final : public pipeline::Stage {
 public:
  void restart(DrawStream draws) noexcept override { draws_ = CorrelatedDraws(draws.named("jitter")); }
  bool tune(const Conditions& keys, std::uint64_t position) noexcept override;
  std::uint64_t next_hit(std::uint64_t position, const pipeline::Levels& levels) noexcept override;
  bool apply(pipeline::Packet& packet) noexcept override;

  // While jitter is enabled, every position must go through one of these overloads. The first is for
  // fast-path frames, starting at `position`.
  void draw(std::span<pipeline::Arrival> frames, std::uint64_t position) noexcept;
  void draw(pipeline::Packet& packet) noexcept;
  // Passes over the positions after `from` and up to `to`, which another shard has taken.
  void skip(std::uint64_t from, std::uint64_t to) noexcept {
    while (correlation_.possible() && from < to) draws_.at(++from, correlation_);
  }

  // An upper bound on the magnitude of the jitter.
  Duration reach() const noexcept { return distribution_ != nullptr ? 4 * jitter_ : jitter_; }

 private:
  template <class Take>
  void draw(std::uint64_t position, std::size_t count, Take take) noexcept;

  CorrelatedDraws draws_{{}};
  Duration jitter_{};
  const Distribution* distribution_ = nullptr;
  Chance correlation_;
  std::int32_t flags_ = 0;  // the flag bits for Record::timing
};

}  // namespace linksmith::effects
