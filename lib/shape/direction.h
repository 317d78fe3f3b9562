// One direction of a link. It is given the time and never reads a clock, so the workers, replay and the tests
// all run this same code. Every stage works from a frame's own arrival and the previous departure, not from
// "now": calling late delays frames but does not move later deadlines.
//
// It takes the plain path if that can carry its settings, so that effects which are off cost nothing.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "shape/full_path.h"
#include "shape/plain_path.h"

namespace linksmith {

// Belongs to one thread. `store`, `pool` and `conductor` must outlive it.
template <FrameStore Store>
class Direction : Pinned {
 public:
  using Frame = typename Store::Frame;

  Direction(const DirectionSettings& settings, Store& store, ChunkPool& pool, Conductor& conductor)
      : settings_(std::make_unique<const DirectionSettings>(settings)), taps_(settings.taps) {
    if (settings.plain()) {
      plain_.emplace(*settings_, store, pool);
    } else {
      full_ = std::make_unique<FullPath<Store>>(*settings_, store, pool, conductor);
    }
  }

  // Takes over `frames`, which all arrived at `arrival`. An arrival before the previous one counts as equal.
  void receive(std::span<const Frame> frames, Time arrival) noexcept {
    if (taps_.taken_in != nullptr) capture(*taps_.taken_in, frames, arrival);
    full_ ? full_->receive(frames, arrival) : plain_->receive(frames, arrival);
  }

  // Hands over up to a burst of the frames whose deadlines are at or before `now`. Every frame that arrived
  // before `received_until` must have been given to receive(): the queue is not drained past that time, so
  // that a frame still in its port finds the queue as it was when it arrived.
  void release(Time now, Time received_until, Departures<Frame>& out) noexcept {
    full_ ? full_->release(now, received_until, out) : plain_->release(now, received_until, out);
    if (taps_.sent != nullptr) capture(*taps_.sent, {out.frames.data(), out.count}, now);
  }

  // Takes back released frames that the way out had no room for.
  void take_back(std::span<const Frame> frames, Time now) noexcept {
    for (Frame frame : frames) full_ ? full_->take_back(frame, now) : plain_->take_back(frame);
  }

  // Nothing is due before this. Calling release() then makes progress, though it may give no frame yet.
  Time next_deadline() noexcept { return full_ ? full_->next_deadline() : plain_->next_deadline(); }

  Accounts accounts() const noexcept { return full_ ? full_->accounts() : plain_->accounts(); }
  // For a run that ends at `end`, in the order of Shaping::all_patterns().
  std::vector<PatternResult> pattern_results(Time end) const {
    return full_ ? full_->pattern_results(end) : plain_->pattern_results();
  }

 private:
  [[gnu::noinline]] void capture(EventSink& sink, std::span<const Frame> frames, Time time) const noexcept {
    for (Frame frame : frames)
      sink.take({.time = time, .direction = settings_->index, .length = Store::length(frame)},
                Store::bytes(frame));
  }

  std::unique_ptr<const DirectionSettings> settings_;
  Taps taps_;
  std::unique_ptr<FullPath<Store>> full_;
  std::optional<PlainPath<Store>> plain_;
};

}  // namespace linksmith
