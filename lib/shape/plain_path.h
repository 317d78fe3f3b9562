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
#include "shape/transit_times.h"

namespace linksmith {

// Direction states the contracts.
template <FrameStore Store>
class PlainPath : Pinned {
 public:
  using Frame = typename Store::Frame;

  PlainPath(const DirectionSettings& settings, Store& store, ChunkPool& pool, TransitTimes& transit)
      : store_(store),
        transit_(transit),
        log_(pool, settings.index),
        rate_(settings.shaping.rate, settings.shaping.burst),
        line_(settings, log_),
        overhead_(settings.shaping.overhead),
        padded_length_(settings.shaping.padded_length),
        mtu_(settings.shaping.mtu.value_or(no_mtu)),
        queue_(settings.shaping.queue_at(settings.shaping.rate)),
        loss_(settings),
        exempt_(settings.shaping.exempt),
        settings_(settings),
        keys_(std::make_unique<Conditions>(settings.shaping)) {
    uses_positions_ = loss_.active() || line_.jitters();
  }

  ~PlainPath() {
    advance(never);
    line_.release(never, unbounded, [this](const RecordRun& run) {
      run.for_each([this](Record& record, std::size_t) { abandon<0>(store_, record); });
    });
    log_.remove_until(never, given_away_, [](const RecordRun&) {});
  }

  [[gnu::flatten]] void receive(std::span<const Frame> frames, Time arrival) noexcept {
    latest_arrival_ = arrival = std::max(arrival, latest_arrival_);
    advance(arrival);
    accounts_.received += frames.size();
    if (frames.size() == 1) return admit(frames.front(), arrival);
    loss_.draws() || line_.jitters() ? admit_burst<true>(frames, arrival)
                                     : admit_burst<false>(frames, arrival);
  }

  [[gnu::flatten]] void release(Time now, Time received_until, Departures<Frame>& out) noexcept {
    // A lone frame at the far end of the log, in another page, can be left until it may be due.
    const bool settled = backlog_.frames == 0 || (backlog_.frames == 1 && rate_.serialises() &&
                                                  first_leaves_ + line_.shortest() > now);
    Record* const record = settled && out.count != burst_size ? line_.release_lone(now) : nullptr;
    if (record == nullptr) return release_runs(now, received_until, settled, out);
    const std::uint32_t length = record->length();
    const std::size_t place = out.count;
    out.deadlines[place] = record->time;
    out.frames[place] = unpack<0>(store_, *record);
    if (out.frames[place] == nullptr) [[unlikely]] {
      ++accounts_.dropped(Drop::memory);
      return;
    }
    out.count = place + 1;
    ++accounts_.sent;
    accounts_.sent_bytes += length;
  }

  // The frame stays the caller's unless it is admitted.
  [[gnu::cold]] ProbeEntry inject(Frame frame, Time arrival, std::uint64_t draw) noexcept {
    latest_arrival_ = arrival = std::max(arrival, latest_arrival_);
    advance(arrival);
    const std::uint32_t charged = with_overhead(Store::length(frame));
    if (!has_room(arrival, charged) || queue_.yields(queued(), log_.pool())) return ProbeEntry::no_room;
    if (loss_.loses(draw)) return ProbeEntry::lost;
    if (pack<0>(store_, log_, frame, arrival, DelayLine::probe_draw) == nullptr) return ProbeEntry::no_room;
    ++accounts_.received;
    join_backlog({1, charged}, arrival);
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

  bool next_deadline_is_settled() const noexcept { return line_.size() != 0 && !line_.reorders(); }
  const RecordLog& log() const noexcept { return log_; }

  Accounts accounts() const noexcept {
    Accounts accounts = accounts_;
    accounts.in_flight = backlog_.frames + line_.size();
    return accounts;
  }

  std::vector<PatternResult> pattern_results() const { return loss_.results(position_); }

  const Conditions& conditions() const noexcept { return *keys_; }

  Amount queued() const noexcept {
    Amount amount = backlog_;
    if (sends()) amount.remove(first_charged_);
    return amount;
  }

  // Whether change() can take it to these plain settings. For any thread.
  bool can_follow(const Conditions& keys) const noexcept {
    return keys.overhead == overhead_ && keys.padded_length == padded_length_ &&
           DelayLine::reorders_with(keys) == line_.reorders();
  }

  void change(const Change& change, Time now) noexcept {
    now = latest_arrival_ = std::max(now, latest_arrival_);
    advance(now);
    const bool sending = sends();
    rate_ = rate_before_waiting();
    change.apply_to(*keys_);
    line_.tune(*keys_, now);
    loss_.set_chance(keys_->loss.share);
    exempt_ = keys_->exempt;
    uses_positions_ = loss_.active() || line_.jitters();
    mtu_ = keys_->mtu.value_or(no_mtu);
    queue_ = QueueLimit(keys_->queue_at(keys_->rate));
    changed_at_ = now;
    first_leaves_ = rate_.retune(now, keys_->rate, keys_->burst);
    if (backlog_.frames != 0 && !sending) serve_next();
  }

  void rewind() {
    position_ = 0;
    loss_.rewind();
    line_.drift() = JitterDrift(settings_.draws.named(""));
    line_.drift().tune(*keys_);
  }

  Handover hand_over(Time now) {
    advance(now);
    return {settings_,
            *keys_,
            position_,
            {{"", rate_before_waiting(), line_.timer().latest, line_.drift()}},
            line_.timer().latest};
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
      ticket.jitter = line_.timer().spread(record.link) - keys_->jitter;
      ticket.drifts = DelayLine::is_drawn(record.link);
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

  [[gnu::noinline, gnu::flatten]] void release_runs(Time now, Time received_until, bool settled,
                                                    Departures<Frame>& out) noexcept {
    if (!settled) advance(std::min(now, received_until));
    // No frame may leave while one that is still in the port could overtake it.
    if (line_.reorders() && received_until < now) now = std::min(now, received_until + line_.shortest());
    const std::size_t first = out.count;
    const std::uint64_t held = line_.size();
    line_.release(now, burst_size - first,
                  [&](const RecordRun& run) { accounts_.sent_bytes += unpack_run(store_, run, out); });
    accounts_.sent += out.count - first;
    if (const std::uint64_t lacking = held - line_.size() - (out.count - first); lacking != 0) [[unlikely]] {
      accounts_.dropped(Drop::memory) += lacking;
    }
  }

  template <bool Draws>
  [[gnu::noinline, gnu::flatten]] void admit_burst(std::span<const Frame> frames, Time arrival) noexcept {
    while (!frames.empty()) {
      frames = frames.subspan(admit_tiny<Draws>(frames, arrival));
      for (bool again = true; again && !frames.empty(); frames = frames.subspan(1)) {
        admit(frames.front(), arrival);
        again = frames.size() < 3 || !is_tiny(Store::length(frames[1])) || !is_tiny(Store::length(frames[2]));
      }
    }
  }

  // How many tiny frames fit in the last chunk, and in the queue even if none leaves it, before a pattern's
  // next hit.
  std::size_t room_for_tiny(std::size_t most) noexcept {
    const bool suits =
        mtu_ >= longest_tiny_frame && overhead_ > -static_cast<std::int32_t>(shortest_tiny_frame);
    if (!suits || backlog_.frames >= queue_.most.frames ||
        queue_.yields({backlog_.frames + most, backlog_.bytes + most * with_overhead(longest_tiny_frame)},
                      log_.pool()) ||
        backlog_.bytes + most * with_overhead(longest_tiny_frame) > queue_.most.bytes)
      return 0;
    const auto room = static_cast<std::size_t>(log_.tail().limit - log_.tail().end) * sizeof(Record);
    return std::min({most, room / Record::size_with(longest_tiny_frame), queue_.most.frames - backlog_.frames,
                     loss_.next_pattern_hit() - position_ - 1});
  }

  // Admits tiny frames from the front, as admit() would, for as long as nothing sets one apart. Returns how
  // many.
  template <bool Draws>
  [[gnu::noinline, gnu::flatten]] std::size_t admit_tiny(std::span<const Frame> frames,
                                                         Time arrival) noexcept {
    const std::size_t most = room_for_tiny(frames.size());
    // Copies, because any member could be among the bytes that are written, for all that the compiler knows.
    Record* record = log_.tail().end;
    const std::uint16_t doubtful_types = uses_positions_ ? exempt_.type_bits() : 0;
    const std::uint32_t padded_length = padded_length_;
    std::uint64_t lengths = 0;
    std::size_t count = 0;
    for (; count < most; ++count) {
      const Bytes bytes = Store::bytes(frames[count]);
      const std::uint32_t length = Store::length(frames[count]);
      if (!is_tiny(length) || bytes.size() != length ||
          (load16(bytes, ether_type_offset) & doubtful_types) != 0) [[unlikely]] {
        if (!is_tiny(length) || bytes.size() != length || exempt_.matches(bytes, length)) break;
      }
      if (Draws && loss_.chance_hits(position_ + count + 1)) break;
      *record = {arrival, Draws ? line_.draw(position_ + count + 1) : DelayLine::middle_draw,
                 Record::describe(length, Record::Kind::packed, Store::priority(frames[count]))};
      copy_tiny_frame(record->body(0), bytes.data(), length);
      record += Record::size_with(length) / sizeof(Record);
      lengths += std::max(length, padded_length);
    }
    if (count == 0) return 0;
    log_.tail().end = record;
    position_ += uses_positions_ ? count : 0;
    store_.discard(frames.first(count));
    join_backlog({count, lengths + count * static_cast<std::uint64_t>(overhead_)}, arrival);
    return count;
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
    if (queue_.yields(queued(), log_.pool())) [[unlikely]] {
      ++accounts_.queue_cut;
      return drop(frame, Drop::queue);
    }
    Record* const record = pack<0>(store_, log_, frame, arrival, draw);
    if (record == nullptr) return drop(frame, Drop::memory);
    backlog_.bytes += charged;
    if (backlog_.frames++ != 0) return;
    // As serve_next(), without reading back what was just written.
    log_.serve_up_to(record);
    start_sending(arrival, charged, draw);
    advance(arrival);
  }

  void join_backlog(Amount amount, Time arrival) noexcept {
    backlog_.bytes += amount.bytes;
    if (std::exchange(backlog_.frames, backlog_.frames + amount.frames) == 0) {
      serve_next();
      advance(arrival);
    }
  }

  [[gnu::cold, gnu::noinline]] void drop(Frame frame, Drop reason) noexcept {
    ++accounts_.dropped(reason);
    store_.discard(frame);
  }

  std::uint32_t with_overhead(std::uint32_t length) const noexcept {
    return static_cast<std::uint32_t>(
        std::max(static_cast<std::int32_t>(std::max(length, padded_length_)) + overhead_, 1));
  }

  bool has_room(Time arrival, std::uint32_t charged) const noexcept {
    if (backlog_.frames == 0) return queue_.admits({}, charged) || rate_.takes_at_once(arrival, charged);
    return queue_.admits(queued(), charged);
  }

  void serve_next() noexcept {
    const Record& record = log_.next_to_serve();
    start_sending(record.time, with_overhead(record.length()), record.link);
  }

  void start_sending(Time arrival, std::uint32_t charged, std::uint32_t draw) noexcept {
    const Time start = std::max(arrival, changed_at_);
    const Time first_bit = rate_.serialises() ? rate_.ready(start, charged) : start;
    first_charged_ = charged;
    first_leaves_ = rate_.send(start, charged);
    if (draw != DelayLine::probe_draw)
      transit_.add((rate_.serialises() ? first_bit : first_leaves_) - arrival, line_.delay());
  }

  // Moves what has left the rate stage by `now` into the delay line. Only there does a frame get its
  // deadline.
  void advance(Time now) noexcept {
    while (backlog_.frames != 0 && first_leaves_ <= now) {
      Record& record = log_.serve();
      line_.add(record, first_leaves_);
      backlog_.bytes -= first_charged_;
      if (--backlog_.frames == 0) return;
      serve_next();
      if (backlog_.frames > 2 && rate_.serialises() &&
          log_.next_to_serve().length_and_kind == record.length_and_kind)
        line_.jitters() || line_.reorders() ? advance_alike<true>(now) : advance_alike<false>(now);
    }
  }

  // The same, right after serve_next(), for as long as a record is followed by one like it.
  template <bool Jitters>
  [[gnu::noinline, gnu::flatten]] void advance_alike(Time now) noexcept {
    RateStage::Cadence cadence = rate_.cadence(first_leaves_);
    DelayLine::Timer timer = line_.timer();
    TransitTimes::Tally tally = transit_.tally;
    const Duration delay = line_.delay();
    Record* record = &log_.next_to_serve();
    const std::uint32_t like = record->length_and_kind;
    const std::size_t extent = record->extent();
    Time leaves = first_leaves_;
    std::uint64_t behind = backlog_.frames - 1;
    for (; behind != 0 && leaves <= now && record[extent].length_and_kind == like; --behind) {
      timer.stamp<Jitters>(*record, leaves);
      record += extent;
      transit_.add(tally, leaves - record->time, delay);
      leaves = cadence.send(record->time);
    }
    const std::uint64_t count = backlog_.frames - 1 - behind;
    rate_.follow(cadence);
    transit_.tally = tally;
    log_.serve_up_to(record);
    line_.add(count, timer);
    backlog_.frames -= count;
    backlog_.bytes -= count * first_charged_;
    first_leaves_ = leaves;
  }

  // What each frame needs comes first.
  Store& store_;
  TransitTimes& transit_;
  RecordLog log_;
  RateStage rate_;
  DelayLine line_;
  bool uses_positions_ = false;
  std::int32_t overhead_;
  std::uint32_t padded_length_;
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
  LossStage loss_;
  Filter exempt_;

  const DirectionSettings& settings_;
  std::unique_ptr<Conditions> keys_;
  std::uint64_t given_away_ = 0;  // records that lie in the log behind the delay line
};

}  // namespace linksmith
