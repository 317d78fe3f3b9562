// Draws each packet's jitter as it arrives. A JitterDrift may settle it otherwise as the packet leaves the
// rate stage.
#pragma once

#include "link/pipeline/stage.h"

namespace linksmith::effects {

class Jitter final : public pipeline::Stage {
 public:
  void restart(DrawStream draws) noexcept override { draws_ = CorrelatedDraws(draws.named("jitter")); }
  bool tune(const Conditions& keys, std::uint64_t position) noexcept override;
  std::uint64_t next_hit(std::uint64_t position, const pipeline::Levels& levels) noexcept override;
  bool apply(pipeline::Packet& packet) noexcept override;

  // While there is jitter, one of these sees every position. The first is for routine frames, from this
  // position on.
  void draw(std::span<pipeline::Arrival> frames, std::uint64_t position) noexcept;
  void draw(pipeline::Packet& packet) noexcept;

  // No draw is further from 0.
  Duration reach() const noexcept { return distribution_ != nullptr ? 4 * jitter_ : jitter_; }

 private:
  template <class Take>
  void draw(std::uint64_t position, std::size_t count, Take take) noexcept;

  CorrelatedDraws draws_{{}};
  Duration jitter_{};
  const Distribution* distribution_ = nullptr;
  Chance correlation_;
  std::int32_t flags_ = 0;  // of a record's timing
};

}  // namespace linksmith::effects
