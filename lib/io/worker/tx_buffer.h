// Batches the frames that are due at one port into bursts, and records each frame's lateness.
//
// After a pause, a worker catches up faster than a NIC can send. Frames that find the TX ring full therefore
// wait here for up to 20 ms before they are dropped. Meanwhile, later frames stay in their directions.
#pragma once

#include <algorithm>
#include <array>

#include "io/port/label.h"
#include "io/worker/lane.h"
#include "io/worker/worker.h"

namespace linksmith::inline worker {

class TxBuffer : Immovable {
 public:
  TxBuffer(Port& port, const ChunkPool& chunks, ReadClock read_clock)
      : port_(port),
        chunks_(chunks),
        read_clock_(read_clock),
        labelled_(port.labelled()),
        mixes_(port.mixes_channels()),
        waits_(port.fills_up()) {}
  ~TxBuffer() { rte_pktmbuf_free_bulk(due_.frames.data(), static_cast<unsigned>(due_.count)); }

  const Port& port() const noexcept { return port_; }
  bool empty() const noexcept { return due_.count == 0; }

  void add_lane(Lane& lane) {
    if (lanes_.size() <= lane.out_channel) lanes_.resize(lane.out_channel + 1);
    lanes_[lane.out_channel] = &lane;
  }

  // Takes up to one burst of due frames from the direction. Returns true if more may be due and the port has
  // room. Frames may stay buffered until flush().
  bool take_from(Lane& lane, Time now) noexcept {
    if (blocked_) return false;
    const std::size_t first = due_.count;
    lane.direction.release(now, lane.in.received_until, due_);
    if (lane.tap != nullptr) [[unlikely]] {
      tap_departures(lane, first, now);
    }
    for (std::size_t i = first; labelled_ && i < due_.count; ++i) {
      label_.of(due_.frames[i]) = {now, lane.out_channel};
      owners_[i] = &lane;
    }
    const bool full = due_.count == burst_size;
    if (full || !mixes_) flush();
    return full && !blocked_;
  }

  void flush() noexcept {
    if (empty()) return;
    const Time now = read_clock_();
    std::size_t done = port_.send({due_.frames.data(), due_.count});
    if (done != due_.count) done = drop_refused(done, now);
    note_lateness(done, now);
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
  void correct(Accounts& accounts, const Lane& lane) const noexcept {
    for (std::size_t i = 0; i < due_.count; ++i) {
      if (labelled_ && owners_[i] != &lane) continue;
      --accounts.sent;
      accounts.sent_bytes -= MbufStore::length(due_.frames[i]);
      ++accounts.in_flight;
    }
  }

 private:
  static constexpr Duration patience = std::chrono::milliseconds(20);

  [[gnu::noinline]] void tap_departures(Lane& lane, std::size_t first, Time now) noexcept {
    const std::size_t count = due_.count - first;
    lane.tap->on_departure(tapped({due_.frames.data() + first, count}, views_),
                           {due_.deadlines.data() + first, count}, now);
  }

  // Drops the refused frames from index `first` on that cannot wait. Returns the index of the first one kept.
  [[gnu::cold]] std::size_t drop_refused(std::size_t first, Time now) noexcept {
    const bool can_wait = waits_ && !chunks_.is_nearly_full();
    for (; first < due_.count && !(can_wait && now - due_.deadlines[first] < patience); ++first) {
      // send() may have reordered the frames, so find the direction by channel and not through `owners_`.
      Lane& lane = *lanes_[labelled_ ? label_.of(due_.frames[first]).channel : 0];
      lane.direction.take_back({&due_.frames[first], 1}, now);
    }
    return first;
  }

  void note_lateness(std::size_t count, Time now) noexcept {
    if (count == 0) return;
    if (!labelled_) return lanes_[0]->lateness.histogram().add_ages({due_.deadlines.data(), count}, now);
    for (std::size_t i = 0; i < count; ++i) owners_[i]->lateness.add(now - due_.deadlines[i]);
  }

  Port& port_;
  const ChunkPool& chunks_;
  ReadClock read_clock_;
  bool labelled_;
  bool mixes_;
  bool waits_;
  bool blocked_ = false;  // the port refused the buffered frames
  LabelField label_;
  std::vector<Lane*> lanes_;  // by channel
  Departures<rte_mbuf*> due_{};
  std::array<Lane*, burst_size> owners_{};  // each frame's direction, if the port uses MbufMeta
  std::array<TappedFrame, burst_size> views_{};
};

}  // namespace linksmith::inline worker
