// On the plain path, holds records from the end of the rate stage to their deadlines. Deadlines that only
// rise stay in the log's own order; with jitter that reorders, the records go through a timing wheel.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "base/draw.h"
#include "shape/record_log.h"
#include "shape/settings.h"
#include "shape/timing_wheel.h"

namespace linksmith {

class DelayLine {
 public:
  // The draw that gives the plain delay.
  static constexpr std::uint32_t middle_draw = 0x8000'0000;

  DelayLine(const DirectionSettings& settings, RecordLog& log)
      : log_(log),
        draws_(settings.draws.named("").named("jitter")),
        wheel_(reorders_with(settings.shaping) ? std::make_unique<TimingWheel<RecordList>>() : nullptr) {
    tune(settings.shaping);
  }

  static bool reorders_with(const Conditions& keys) noexcept {
    return keys.jitter_reorders && keys.jitter > Duration::zero();
  }

  // For the records that it takes from now on.
  void tune(const Conditions& keys) noexcept {
    shortest_ = keys.delay - keys.jitter;
    choices_ = 2 * static_cast<std::uint64_t>(keys.jitter.count()) + 1;
  }

  // How much more than the least delay a draw gives.
  Duration spread(std::uint32_t draw) const noexcept {
    return Duration(static_cast<std::int64_t>((Wide{draw} * choices_) >> 32U));
  }
  Time latest_deadline() const noexcept { return latest_; }

  bool jitters() const noexcept { return choices_ > 1; }
  bool reorders() const noexcept { return wheel_ != nullptr; }
  std::uint64_t size() const noexcept { return size_; }
  Duration shortest() const noexcept { return std::max(shortest_, Duration::zero()); }

  std::uint32_t draw(std::uint64_t position) const noexcept {
    return jitters() ? static_cast<std::uint32_t>(draws_.at(position) >> 32U) : middle_draw;
  }

  // Takes the record that the log has just served, which left the rate stage at `start`.
  void add(Record& record, Time start) noexcept {
    Duration delay = shortest_;
    if (jitters()) delay = std::max(delay + spread(record.link), Duration::zero());
    ++size_;
    latest_ = std::max(latest_, start + delay);
    if (wheel_) {
      record.time = start + delay;
      RecordLog::pin(log_.oldest());
      log_.remove_oldest();
      wheel_->insert(record);
    } else {
      record.time = latest_;
    }
  }

  // Calls `take(record)` for up to `most` records that are due, earliest first.
  template <class Take>
  void release(Time now, std::uint64_t most, Take take) noexcept {
    most = std::min(most, size_);
    std::uint64_t count = 0;
    if (wheel_) {
      for (Record* record = nullptr; count < most && (record = wheel_->pop_due(now)) != nullptr; ++count) {
        take(*record);
        log_.unpin(*record);
      }
    } else {
      for (Record* record = nullptr; count < most && (record = &log_.oldest())->time <= now; ++count) {
        take(*record);
        log_.remove_oldest();
      }
    }
    size_ -= count;
  }

  // No later than the earliest deadline.
  Time next_deadline() noexcept {
    if (size_ == 0) return never;
    return wheel_ ? wheel_->next_deadline() : log_.oldest().time;
  }

 private:
  RecordLog& log_;
  Duration shortest_{};        // delay - jitter, which may be negative
  std::uint64_t choices_ = 1;  // of delay, a nanosecond apart
  DrawStream draws_;
  std::unique_ptr<TimingWheel<RecordList>> wheel_;
  Time latest_{};
  std::uint64_t size_ = 0;
};

}  // namespace linksmith
