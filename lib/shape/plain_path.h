// The path of a direction that has only the commonest effects: lose -> queue -> rate -> delay. It needs
// nothing of a frame but its bytes, a time and a draw, and does the least work that gives the full path's
// result.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/pinned.h"
#include "shape/accounts.h"
#include "shape/admission.h"
#include "shape/delay_line.h"
#include "shape/handover.h"
#include "shape/loss_stage.h"
#include "shape/own_probe.h"
#include "shape/packing.h"
#include "shape/pattern_result.h"
#include "shape/rate_stage.h"
#include "shape/settings.h"
#include "shape/ticket.h"

namespace linksmith {

// Direction states the contracts.
template <FrameStore Store>
class PlainPath : Pinned {
 public:
  using Frame = typename Store::Frame;

  PlainPath(const DirectionSettings& settings, Store& store, ChunkPool& pool)
      : store_(store),
        log_(pool),
        rate_(settings.shaping.rate, settings.shaping.burst),
        line_(settings, log_),
        loss_(settings),
        exempt_(settings.shaping.exempt),
        uses_positions_(loss_.active() || line_.jitters()),
        overhead_(settings.shaping.overhead),
        mtu_(settings.shaping.mtu.value_or(no_mtu)),
        queue_(settings.shaping.queue_at(settings.shaping.rate)),
        settings_(settings),
        keys_(settings.shaping) {}

  ~PlainPath() {
    advance(never);
    line_.release(never, unbounded, [this](Record& record) { abandon<0>(store_, record); });
    for (; given_away_ != 0; --given_away_) {
      log_.oldest();
      log_.remove_oldest();
    }
  }

  [[gnu::flatten]] void receive(std::span<const Frame> frames, Time arrival) noexcept {
    latest_arrival_ = arrival = std::max(arrival, latest_arrival_);
    advance(arrival);
    accounts_.received += frames.size();
    for (Frame frame : frames) admit(frame, arrival);
  }

  [[gnu::flatten]] void release(Time now, Time received_until, Departures<Frame>& out) noexcept {
    advance(std::min(now, received_until));
    // No frame may leave while one that is still in the port could overtake it.
    if (line_.reorders() && received_until < now) now = std::min(now, received_until + line_.shortest());
    std::size_t count = 0;
    std::uint64_t bytes = 0;
    line_.release(now, burst_size, [&](Record& record) {
      const std::uint32_t length = record.length();
      Frame frame = unpack<0>(store_, record);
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

  // The frame stays the caller's unless it is admitted.
  [[gnu::cold]] ProbeEntry inject(Frame frame, Time arrival, std::uint64_t draw) noexcept {
    latest_arrival_ = arrival = std::max(arrival, latest_arrival_);
    advance(arrival);
    const std::uint32_t charged = with_overhead(Store::length(frame));
    if (!has_room(arrival, charged)) return ProbeEntry::no_room;
    if (loss_.loses(draw)) return ProbeEntry::lost;
    if (pack<0>(store_, log_, frame, arrival, 0) == nullptr) return ProbeEntry::no_room;
    ++accounts_.received;
    join_backlog(charged, arrival);
    return ProbeEntry::admitted;
  }

  void take_back(Frame frame) noexcept {
    --accounts_.sent;
    accounts_.sent_bytes -= Store::length(frame);
    drop(frame, Drop::tx_full);
  }

  Time next_deadline() noexcept {
    const Time held = line_.next_deadline();
    return backlog_.frames == 0 ? held : std::min(held, first_leaves_ + line_.shortest());
  }

  Accounts accounts() const noexcept {
    Accounts accounts = accounts_;
    accounts.in_flight = backlog_.frames + line_.size();
    return accounts;
  }

  std::vector<PatternResult> pattern_results() const { return loss_.results(position_); }

  const Conditions& conditions() const noexcept { return keys_; }

  Amount queued() const noexcept {
    Amount amount = backlog_;
    if (sends()) amount.remove(first_charged_);
    return amount;
  }

  // Whether change() can take it to these plain settings. For any thread.
  bool can_follow(const Conditions& keys) const noexcept {
    return keys.overhead == overhead_ && DelayLine::reorders_with(keys) == line_.reorders();
  }

  void change(const Change& change, Time now) noexcept {
    now = latest_arrival_ = std::max(now, latest_arrival_);
    advance(now);
    const bool sending = sends();
    rate_ = rate_before_waiting();
    change.apply_to(keys_);
    line_.tune(keys_);
    loss_.set_chance(keys_.loss.share);
    exempt_ = keys_.exempt;
    uses_positions_ = loss_.active() || line_.jitters();
    mtu_ = keys_.mtu.value_or(no_mtu);
    queue_ = QueueLimit(keys_.queue_at(keys_.rate));
    changed_at_ = now;
    first_leaves_ = rate_.retune(now, keys_.rate, keys_.burst);
    if (backlog_.frames != 0 && !sending) serve_next();
  }

  void rewind() {
    position_ = 0;
    loss_.rewind();
  }

  Handover hand_over(Time now) {
    advance(now);
    return {settings_, keys_, position_, {{"", rate_before_waiting(), line_.latest_deadline()}}};
  }

  // As FullPath's. No frame may be received afterwards.
  template <class Take>
  void give_queue(Take take) {
    std::optional<std::string_view> sender = sends() ? std::optional(std::string_view()) : std::nullopt;
    for (; backlog_.frames != 0; --backlog_.frames, ++given_away_) {
      log_.next_to_serve();
      Record& record = log_.serve();
      Ticket ticket;
      ticket.position = position_ + 1;
      ticket.jitter = line_.spread(record.link) - keys_.jitter;
      take(unpack<0>(store_, record), record.time, ticket, std::exchange(sender, std::nullopt));
    }
  }

 private:
  bool sends() const noexcept { return backlog_.frames != 0 && rate_.serialises(); }

  // A bucket is charged for the first frame while that still waits for its tokens.
  RateStage rate_before_waiting() const noexcept {
    RateStage rate = rate_;
    if (backlog_.frames != 0 && !sends()) rate.give_back();
    return rate;
  }

  void admit(Frame frame, Time arrival) noexcept {
    const std::uint32_t length = Store::length(frame);
    const Bytes bytes = Store::bytes(frame);
    const bool too_long = over_mtu(bytes, length, mtu_);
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
    if (pack<0>(store_, log_, frame, arrival, draw) == nullptr) return drop(frame, Drop::memory);
    join_backlog(charged, arrival);
  }

  void join_backlog(std::uint32_t charged, Time arrival) noexcept {
    backlog_.bytes += charged;
    if (backlog_.frames++ == 0) {
      serve_next();
      advance(arrival);
    }
  }

  [[gnu::cold, gnu::noinline]] void drop(Frame frame, Drop reason) noexcept {
    ++accounts_.dropped(reason);
    store_.discard(frame);
  }

  std::uint32_t with_overhead(std::uint32_t length) const noexcept {
    return static_cast<std::uint32_t>(std::max(static_cast<std::int32_t>(length) + overhead_, 1));
  }

  bool has_room(Time arrival, std::uint32_t charged) const noexcept {
    if (backlog_.frames == 0) return queue_.admits({}, charged) || rate_.takes_at_once(arrival, charged);
    return queue_.admits(queued(), charged);
  }

  void serve_next() noexcept {
    const Record& record = log_.next_to_serve();
    first_charged_ = with_overhead(record.length());
    first_leaves_ = rate_.send(std::max(record.time, changed_at_), first_charged_);
  }

  // Moves what has left the rate stage by `now` into the delay line. Only there does a frame get its
  // deadline.
  void advance(Time now) noexcept {
    while (backlog_.frames != 0 && first_leaves_ <= now) {
      line_.add(log_.serve(), first_leaves_);
      backlog_.bytes -= first_charged_;
      if (--backlog_.frames != 0) serve_next();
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
  std::uint64_t mtu_;
  QueueLimit queue_;

  std::uint64_t position_ = 0;
  Time latest_arrival_{};
  // The backlog is all that has not left the rate stage; the first of it is the one that the stage works on.
  Amount backlog_;
  std::uint32_t first_charged_ = 0;
  Time first_leaves_{};
  Time changed_at_{};
  Accounts accounts_;
  const DirectionSettings& settings_;
  Conditions keys_;
  std::uint64_t given_away_ = 0;  // records that lie in the log behind the delay line
};

}  // namespace linksmith
