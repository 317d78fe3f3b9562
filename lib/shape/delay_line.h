// On the plain path, holds records from the end of the rate stage to their deadlines. They wait in the log's
// own order. With jitter that reorders, each is sorted among its neighbours only when the first of them may
// be due, so the length of the delay costs nothing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "base/draw.h"
#include "shape/calendar.h"
#include "shape/jitter_drift.h"
#include "shape/record_log.h"
#include "shape/settings.h"

namespace linksmith {

class DelayLine {
 public:
  // These stand in for a draw where a frame takes none. They give the plain delay, and the least.
  static constexpr std::uint32_t middle_draw = 0x8000'0000;
  static constexpr std::uint32_t probe_draw = 0;
  static constexpr bool is_drawn(std::uint32_t draw) noexcept {
    return draw != middle_draw && draw != probe_draw;
  }

  // Gives the deadlines. A loop works on a copy, which can stay in registers.
  struct Timer {
    Duration shortest{};        // delay - jitter, which may be negative
    std::uint64_t choices = 1;  // of delay, a nanosecond apart
    Time latest{};
    bool reorders = false;
    JitterDrift* drift = nullptr;  // null unless the jitter drifts

    Duration jitter() const noexcept { return Duration(static_cast<std::int64_t>(choices / 2)); }

    // How much more than the least delay a draw gives.
    Duration spread(std::uint32_t draw) const noexcept {
      return Duration(static_cast<std::int64_t>((Wide{draw} * choices) >> 32U));
    }

    // For a record that left the rate stage at `start`.
    template <bool Jitters>
    void stamp(Record& record, Time start) noexcept {
      Duration extra = Jitters ? spread(record.link) : Duration::zero();
      if (Jitters && drift != nullptr && is_drawn(record.link)) {
        extra = jitter() + drift->at(start, extra - jitter());
        drift->note(start, extra - jitter());
      } else if (Jitters && drift != nullptr && record.link == middle_draw) {
        extra += drift->for_exempt(start);
      }
      const Time own = start + (Jitters ? std::max(shortest + extra, Duration::zero()) : shortest);
      latest = own > latest ? own : latest;
      record.time = Jitters && reorders ? own : latest;
    }
  };

  DelayLine(const DirectionSettings& settings, RecordLog& log)
      : log_(log),
        calendar_(reorders_with(settings.shaping)
                      ? std::make_unique<Calendar>(2 * settings.shaping.jitter, log.pool_start())
                      : nullptr),
        draws_(settings.draws.named("").named("jitter")),
        drift_(std::make_unique<JitterDrift>(settings.draws.named(""))) {
    timer_.reorders = reorders();
    tune(settings.shaping, {});
  }

  static bool reorders_with(const Conditions& keys) noexcept {
    return keys.jitter_reorders && keys.jitter > Duration::zero();
  }

  // For the records that leave the rate stage from `now` on.
  void tune(const Conditions& keys, Time now) noexcept {
    timer_.shortest = keys.delay - keys.jitter;
    timer_.choices = 2 * static_cast<std::uint64_t>(keys.jitter.count()) + 1;
    drift_->tune(keys);
    timer_.drift = keys.jitter_drifts() ? drift_.get() : nullptr;
    disorder_ = std::max(
        {unsorted_ == 0 ? Duration::zero() : disorder_, 2 * keys.jitter, timer_.latest - (now + shortest())});
    settled_at_ = timer_.latest;
  }

  const Timer& timer() const noexcept { return timer_; }
  JitterDrift& drift() noexcept { return *drift_; }
  Duration delay() const noexcept { return timer_.shortest + timer_.jitter(); }
  bool jitters() const noexcept { return timer_.choices > 1; }
  bool reorders() const noexcept { return calendar_ != nullptr; }
  std::uint64_t size() const noexcept { return unsorted_ + sorted_; }
  Duration shortest() const noexcept { return std::max(timer_.shortest, Duration::zero()); }

  std::uint32_t draw(std::uint64_t position) const noexcept {
    if (!jitters()) return middle_draw;
    const auto drawn = static_cast<std::uint32_t>(draws_.at(position) >> 32U);
    return is_drawn(drawn) ? drawn : drawn + 1;
  }

  // Takes the record that the log has just served, which left the rate stage at `start`.
  void add(Record& record, Time start) noexcept {
    jitters() || reorders() ? timer_.stamp<true>(record, start) : timer_.stamp<false>(record, start);
    ++unsorted_;
  }

  // The same for several, which this copy of its timer has stamped.
  void add(std::uint64_t count, const Timer& timer) noexcept {
    unsorted_ += count;
    timer_.latest = timer.latest;
  }

  // Calls `take(run)` with up to `most` records that are due, earliest first.
  template <class Take>
  void release(Time now, std::uint64_t most, Take take) noexcept {
    if (calendar_) return release_sorted(now, most, take);
    unsorted_ -= log_.remove_until(now, std::min(most, unsorted_), take);
  }

  // The record that is due, if it is easy to see that there is only one, as there mostly is among many links.
  Record* release_lone(Time now) noexcept {
    Record* const record = unsorted_ < 2 || calendar_ ? nullptr : log_.remove_lone(now);
    if (record != nullptr) --unsorted_;
    return record;
  }

  // No later than the earliest deadline.
  [[gnu::always_inline]] Time next_deadline() noexcept {
    if (calendar_) return next_sorted_deadline();
    return unsorted_ == 0 ? never : log_.oldest().time;
  }

 private:
  template <class Take>
  [[gnu::noinline, gnu::flatten]] void release_sorted(Time now, std::uint64_t most, Take take) noexcept {
    Calendar& calendar = *calendar_;
    for (Time first; most != 0 && size() != 0 && (first = next_sorted_deadline()) <= now;) {
      const Time until = std::min(now, first + calendar.margin());
      sort(first, until);
      for (Record* record = nullptr; most != 0 && (record = calendar.pop_due(until)) != nullptr;
           --most, --sorted_) {
        take(RecordRun{record, 0});
        log_.unpin(*record);
      }
    }
  }

  [[gnu::noinline]] Time next_sorted_deadline() noexcept {
    const Time sorted = calendar_->next_deadline();
    return unsorted_ == 0 ? sorted : std::min(sorted, std::max(log_.oldest().time - disorder_, Time{}));
  }

  // Gives the calendar every record that may be due by `until`. None is due before `first`.
  void sort(Time first, Time until) noexcept {
    if (first > settled_at_) disorder_ = Duration(timer_.choices - 1);
    Calendar& calendar = *calendar_;
    calendar.skip_to(first);
    const std::uint64_t count = log_.remove_until(until + disorder_, unsorted_, [&](const RecordRun& run) {
      Chunk::around(run.first).users += static_cast<std::uint32_t>(run.count);  // pins them all
      run.for_each([&](Record& record, std::size_t) { calendar.insert(record); });
    });
    unsorted_ -= count;
    sorted_ += count;
  }

  RecordLog& log_;
  std::unique_ptr<Calendar> calendar_;
  Timer timer_;
  std::uint64_t unsorted_ = 0;  // those that are still in the log
  std::uint64_t sorted_ = 0;
  DrawStream draws_;
  Duration disorder_{};  // no record is due more than this before an older one
  Time settled_at_{};    // by then, those from before the last change have left
  std::unique_ptr<JitterDrift> drift_;
};

}  // namespace linksmith
