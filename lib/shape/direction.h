// One direction of a link: lose -> queue -> rate -> delay. It is given the time and never reads a clock, so
// the workers, replay and the tests all run this same code. Every stage works from a frame's own arrival and
// the previous departure, not from "now": calling late delays frames but does not move later deadlines.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "base/pinned.h"
#include "shape/accounts.h"
#include "shape/delay_line.h"
#include "shape/frame_store.h"
#include "shape/loss_stage.h"
#include "shape/rate_stage.h"
#include "shape/record_log.h"
#include "shape/settings.h"

namespace linksmith {

// Twice the usual, which halves the clock reads and other work for each burst: about a tenth more packets.
inline constexpr std::size_t burst_size = 64;

// Frames that are due, with their deadlines in rising order.
template <class Frame>
struct Departures {
  std::size_t count = 0;
  std::array<Frame, burst_size> frames;
  std::array<Time, burst_size> deadlines;
};

// Belongs to one thread. `store` and `pool` must outlive it.
template <FrameStore Store>
class Direction : Pinned {
 public:
  using Frame = typename Store::Frame;

  Direction(const DirectionSettings& settings, Store& store, ChunkPool& pool)
      : store_(store),
        log_(pool),
        rate_(settings.rate, settings.burst),
        line_(settings, log_),
        loss_(settings),
        exempt_(settings.exempt),
        uses_positions_(loss_.active() || line_.jitters()),
        overhead_(settings.overhead),
        longest_untagged_(settings.mtu ? *settings.mtu + ethernet_header_size : unbounded),
        queue_frames_(settings.queue_frames),
        queue_bytes_(settings.queue_bytes) {}

  ~Direction() {
    advance(never);
    line_.release(never, unbounded, [this](Record& record) {
      if (record.kind() == Record::Kind::held) store_.discard(resume(record));
    });
  }

  // Takes over `frames`, which all arrived at `arrival`. An arrival before the previous one counts as equal.
  [[gnu::flatten]] void receive(std::span<const Frame> frames, Time arrival) noexcept {
    latest_arrival_ = arrival = std::max(arrival, latest_arrival_);
    advance(arrival);
    accounts_.received += frames.size();
    for (Frame frame : frames) admit(frame, arrival);
  }

  // Hands over up to a burst of the frames whose deadlines are at or before `now`. Every frame that arrived
  // before `received_until` must have been given to receive(): the queue is not drained past that time, so
  // that a frame still in its port finds the queue as it was when it arrived.
  [[gnu::flatten]] void release(Time now, Time received_until, Departures<Frame>& out) noexcept {
    advance(std::min(now, received_until));
    // Nor may a frame leave while one that is still in the port could overtake it.
    if (line_.reorders() && received_until < now) now = std::min(now, received_until + line_.shortest());
    std::size_t count = 0;
    std::uint64_t bytes = 0;
    line_.release(now, burst_size, [&](Record& record) {
      const std::uint32_t length = record.length();
      Frame frame =
          record.kind() == Record::Kind::packed ? store_.make({record.body(), length}) : resume(record);
      if (frame == nullptr) [[unlikely]] {
        ++accounts_.dropped(Drop::memory);
        return;
      }
      out.frames[count] = frame;
      out.deadlines[count++] = record.time;
      bytes += length;
    });
    out.count = count;
    accounts_.sent += count;
    accounts_.sent_bytes += bytes;
  }

  // Takes back released frames that the way out had no room for.
  void take_back(std::span<const Frame> frames) noexcept {
    for (Frame frame : frames) {
      --accounts_.sent;
      accounts_.sent_bytes -= Store::length(frame);
      drop(frame, Drop::tx_full);
    }
  }

  // Nothing is due before this. Calling release() then makes progress, though it may give no frame yet.
  Time next_deadline() noexcept {
    const Time held = line_.next_deadline();
    return backlog_frames_ == 0 ? held : std::min(held, first_leaves_ + line_.shortest());
  }

  Accounts accounts() const noexcept {
    Accounts accounts = accounts_;
    accounts.in_flight = backlog_frames_ + line_.size();
    return accounts;
  }

 private:
  void admit(Frame frame, Time arrival) noexcept {
    const std::uint32_t length = Store::length(frame);
    const Bytes bytes = Store::bytes(frame);
    const bool too_long = length > longest_untagged_ && over_mtu(bytes, length);
    std::uint32_t draw = DelayLine::middle_draw;
    if (uses_positions_ && !exempt_.matches(bytes, length)) {
      const std::uint64_t position = ++position_;
      if (loss_.pattern_hits(position)) return drop(frame, too_long ? Drop::mtu : Drop::pattern);
      if (loss_.chance_hits(position)) return drop(frame, too_long ? Drop::mtu : Drop::loss);
      draw = line_.draw(position);
    }
    if (too_long) return drop(frame, Drop::mtu);
    const std::uint32_t charged = with_overhead(length);
    if (!has_room(arrival, charged)) return drop(frame, Drop::queue);
    if (!append(frame, bytes, length, arrival, draw)) return drop(frame, Drop::memory);
    backlog_bytes_ += charged;
    if (backlog_frames_++ == 0) {
      serve_next();
      advance(arrival);
    }
  }

  [[gnu::cold, gnu::noinline]] void drop(Frame frame, Drop reason) noexcept {
    ++accounts_.dropped(reason);
    store_.discard(frame);
  }

  bool over_mtu(Bytes bytes, std::uint32_t length) const noexcept {
    const std::size_t tags =
        std::min(find_network_layer(bytes).offset, longest_frame(0)) - ethernet_header_size;
    return length > longest_untagged_ + tags;
  }

  std::uint32_t with_overhead(std::uint32_t length) const noexcept {
    return static_cast<std::uint32_t>(std::max(static_cast<std::int32_t>(length) + overhead_, 1));
  }

  bool has_room(Time arrival, std::uint32_t charged) const noexcept {
    if (backlog_frames_ == 0) {
      return (queue_frames_ > 0 && charged <= queue_bytes_) || rate_.takes_at_once(arrival, charged);
    }
    const std::uint64_t queued_frames = backlog_frames_ - (rate_.serialises() ? 1 : 0);
    const std::uint64_t queued_bytes = backlog_bytes_ - (rate_.serialises() ? first_charged_ : 0);
    return queued_frames < queue_frames_ && queued_bytes + charged <= queue_bytes_;
  }

  bool append(Frame frame, Bytes bytes, std::uint32_t length, Time arrival, std::uint32_t draw) noexcept {
    const bool whole = bytes.size() == length;
    if ((length > longest_small_frame || !whole) && store_.hold(frame)) {
      Record* const record = log_.append(sizeof(void*));
      if (record == nullptr) {
        store_.resume(frame);
        return false;
      }
      *record = {arrival, draw, Record::describe(length, Record::Kind::held)};
      std::memcpy(record->body(), &frame, sizeof(void*));
      return true;
    }
    Record* const record = whole && length <= RecordLog::longest_body ? log_.append(length) : nullptr;
    if (record == nullptr) return false;
    *record = {arrival, draw, Record::describe(length, Record::Kind::packed)};
    copy_frame(record->body(), bytes);
    store_.discard(frame);
    return true;
  }

  Frame resume(Record& record) noexcept {
    Frame frame = nullptr;
    std::memcpy(&frame, record.body(), sizeof(void*));
    store_.resume(frame);
    return frame;
  }

  void serve_next() noexcept {
    const Record& record = log_.next_to_serve();
    first_charged_ = with_overhead(record.length());
    first_leaves_ = rate_.send(record.time, first_charged_);
  }

  // Moves what has left the rate stage by `now` into the delay line. Only there does a frame get its
  // deadline.
  void advance(Time now) noexcept {
    while (backlog_frames_ != 0 && first_leaves_ <= now) {
      line_.add(log_.serve(), first_leaves_);
      backlog_bytes_ -= first_charged_;
      if (--backlog_frames_ != 0) serve_next();
    }
  }

  Store& store_;
  RecordLog log_;
  RateStage rate_;
  DelayLine line_;
  LossStage loss_;
  Filter exempt_;
  bool uses_positions_;
  std::int32_t overhead_;
  std::uint64_t longest_untagged_;
  std::uint64_t queue_frames_;
  std::uint64_t queue_bytes_;

  std::uint64_t position_ = 0;
  Time latest_arrival_{};
  // The backlog is all that has not left the rate stage; the first of it is the one that the stage works on.
  std::uint64_t backlog_frames_ = 0;
  std::uint64_t backlog_bytes_ = 0;
  std::uint32_t first_charged_ = 0;
  Time first_leaves_{};
  Accounts accounts_;
};

}  // namespace linksmith
