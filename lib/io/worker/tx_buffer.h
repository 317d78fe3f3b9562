// Batches the frames that are due at one port into bursts, and records each frame's lateness.
//
// After a pause, a worker catches up faster than a NIC can send. Frames that find the TX ring full therefore
// wait here for up to 20 ms before they are dropped. Meanwhile, later frames stay in their directions.
#pragma once

#include <algorithm>
#include <array>

#include "io/port/mbuf_meta.h"
#include "io/worker/direction_context.h"
#include "io/worker/worker.h"

namespace linksmith::inline worker {

class TxBuffer : Immovable {
 public:
  TxBuffer(Port& port, const ChunkPool& chunks, ReadClock read_clock)
      : port_(port),
        chunks_(chunks),
        read_clock_(read_clock),
        has_meta_(port.needs_meta()),
        mixes_(port.mixes_channels()),
        waits_(port.fills_up()),
        has_wire_(port.has_wire()) {}
  ~TxBuffer() { rte_pktmbuf_free_bulk(due_.frames.data(), static_cast<unsigned>(due_.count)); }

  const Port& port() const noexcept { return port_; }
  bool empty() const noexcept { return due_.count == 0; }

  void add_direction(DirectionContext& context) {
    if (contexts_.size() <= context.out_channel) contexts_.resize(context.out_channel + 1);
    contexts_[context.out_channel] = &context;
  }

  // Takes up to one burst of due frames from the direction. Returns true if more may be due and the port has
  // room. Frames may stay buffered until flush().
  bool take_from(DirectionContext& context, Time now) noexcept {
    if (blocked_) {
      // The trunk's other links may leave by other ports, and must not wait for this one.
      if (context.direction.is_on_trunk()) context.direction.conditions(context.present(now));
      return false;
    }
    const std::size_t first = due_.count;
    context.direction.release(now, context.in.received_until, due_);
    if (context.tap != nullptr) [[unlikely]] {
      tap_departures(context, first, now);
    }
    for (std::size_t i = first; has_meta_ && i < due_.count; ++i) {
      meta_field_.of(due_.frames[i]) = {now, context.out_channel};
      owners_[i] = &context;
    }
    const bool full = due_.count == burst_size;
    if (full || !mixes_) flush();
    return full && !blocked_;
  }

  void flush() noexcept {
    if (empty()) return;
    const Time now = read_clock_();
    // The wait in a NIC's ring, behind earlier frames, is lateness too.
    const Time leaves = has_wire_ ? port_.next_departure(now) : now;
    std::size_t done =
        has_wire_ ? port_.send_at({due_.frames.data(), due_.count}, {due_.deadlines.data(), due_.count})
                  : port_.send({due_.frames.data(), due_.count});
    if (done != due_.count) done = drop_refused(done, now);
    note_lateness(done, leaves);
    due_.count -= done;
    blocked_ = !empty();
    if (!blocked_) return;
    const auto move_up = [&](auto& items) {
      std::shift_left(items.data(), items.data() + done + due_.count, static_cast<std::ptrdiff_t>(done));
    };
    move_up(due_.frames);
    move_up(due_.deadlines);
    move_up(owners_);
  }

  // Corrects `accounts` for the frames still buffered here, which the direction has already counted as sent.
  void correct(Accounts& accounts, const DirectionContext& context) const noexcept {
    for (std::size_t i = 0; i < due_.count; ++i) {
      if (has_meta_ && owners_[i] != &context) continue;
      --accounts.sent;
      accounts.sent_bytes -= MbufStore::length(due_.frames[i]);
      ++accounts.in_flight;
    }
  }

 private:
  static constexpr Duration timeout = std::chrono::milliseconds(20);

  [[gnu::noinline]] void tap_departures(DirectionContext& context, std::size_t first, Time now) noexcept {
    const std::size_t count = due_.count - first;
    context.tap->on_departure(tapped({due_.frames.data() + first, count}, views_),
                              {due_.deadlines.data() + first, count}, now);
  }

  // Drops the refused frames from index `first` on that cannot wait. Returns the index of the first one kept.
  [[gnu::cold]] std::size_t drop_refused(std::size_t first, Time now) noexcept {
    const bool can_wait = waits_ && !chunks_.is_nearly_full();
    for (; first < due_.count && !(can_wait && now - due_.deadlines[first] < timeout); ++first) {
      // send() may have reordered the frames, so find the direction by channel and not through `owners_`.
      DirectionContext& context = *contexts_[has_meta_ ? meta_field_.of(due_.frames[first]).channel : 0];
      context.direction.take_back({&due_.frames[first], 1}, now);
    }
    return first;
  }

  void note_lateness(std::size_t count, Time now) noexcept {
    if (count == 0) return;
    if (!has_meta_) return contexts_[0]->lateness.histogram().add_ages({due_.deadlines.data(), count}, now);
    for (std::size_t i = 0; i < count; ++i) owners_[i]->lateness.add(now - due_.deadlines[i]);
  }

  Port& port_;
  const ChunkPool& chunks_;
  ReadClock read_clock_;
  bool has_meta_;
  bool mixes_;
  bool waits_;
  bool has_wire_;
  bool blocked_ = false;  // the port refused the buffered frames
  MbufMetaField meta_field_;
  std::vector<DirectionContext*> contexts_;  // by channel
  Departures<rte_mbuf*> due_{};
  std::array<DirectionContext*, burst_size> owners_{};  // each frame's direction, if the port uses MbufMeta
  std::array<TappedFrame, burst_size> views_{};
};

}  // namespace linksmith::inline worker
