// Coordinates the directions that one thread runs. It fires time-driven triggers and scheduled events in time
// order, delivers their changes to the target directions, and keeps the clocks and trunks that directions
// share.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "core/immovable.h"
#include "link/notice_board.h"
#include "link/settings.h"

namespace linksmith::pipeline {
class PatternRun;
class Pipeline;
class Trunk;
}  // namespace linksmith::pipeline

namespace linksmith::inline link {

// The scheduler must outlive its directions. They must be destroyed together.
class EventScheduler : Immovable {
 public:
  static constexpr std::size_t most_firings_kept = 1000;

  EventScheduler();
  ~EventScheduler();

  // Call when the network is ready. The times of scheduled events count from `now`.
  void begin(Time now) noexcept;

  // Calls `wake` with the index of each direction whose next deadline may have been moved by an event or a
  // trigger since the last call.
  template <class Wake>
  void for_each_wakeup(Wake wake) noexcept {
    for (; !wakeups_.empty(); wakeups_.pop_back()) {
      members_[wakeups_.back()].needs_wakeup = false;
      wake(wakeups_.back());
    }
  }

  std::span<const Firing> first_firings() const noexcept { return firings_; }
  std::uint64_t firing_count() const noexcept { return firing_count_; }

  // Applies the triggers and clock starts that other workers' shards have announced.
  void read_notices(Time now) noexcept {
    if (board_ != nullptr && board_->has_news_for(reader_)) fire_until(now);
  }
  void read_all_notices() noexcept {
    if (board_ != nullptr) read_notices(board_->latest());
  }
  std::uint64_t missed_notices() const noexcept { return reader_.missed; }

  // The remaining methods are for the directions to call. A direction joins again when its settings change;
  // events scheduled at or before `past` are then skipped.
  void join(pipeline::Pipeline& direction, const DirectionSettings& settings,
            std::span<pipeline::PatternRun> patterns, Time past);
  bool has_begun() const noexcept { return origin_ != never; }
  Time latest_post() const noexcept { return latest_post_; }
  // Call after a direction's patterns have been rewound.
  void refresh_next_firing() noexcept { find_next_firing(); }
  Time next_firing() const noexcept { return next_firing_; }
  void run_until(Time now) noexcept {
    if (next_firing_ <= now) fire_until(now);
  }
  void fire(const Firing& firing) noexcept;
  // A clock that a packet has started is announced to the other shards. They all start the others themselves.
  void start_clock(PatternId clock, Time now, bool is_by_packet = true) noexcept;
  // Sends a frame out of a direction at once. Returns false if this thread does not run it, or has no memory.
  bool send_out(std::uint32_t direction, Bytes frame, std::uint32_t priority, Time now) noexcept;
  // Has for_each_wakeup() name this direction.
  void wake(std::uint32_t direction) noexcept;
  // `id` is as in TrunkRate.
  pipeline::Trunk& trunk(std::uint32_t id);

 private:
  struct Listener {
    const ScheduledEvent* scheduled;
    std::uint32_t direction;
    Duration at{};  // in the schedule: when it comes next

    // Events with the same time keep their order.
    static bool is_later(const Listener& a, const Listener& b) noexcept {
      return std::tuple(a.at, a.direction, a.scheduled) > std::tuple(b.at, b.direction, b.scheduled);
    }
  };
  struct Member {
    pipeline::Pipeline* pipeline = nullptr;
    std::span<const ScheduledEvent> scheduled_events{};  // the events that change this direction
    std::vector<Listener> listeners{};                   // the events that this direction's triggers cause
    bool needs_wakeup = false;
  };
  struct Timer {
    pipeline::PatternRun* pattern;
    std::uint32_t direction;
  };

  Member& member(std::uint32_t index);
  void leave(std::uint32_t index);
  bool has_member(std::uint32_t index) const noexcept {
    return index < members_.size() && members_[index].pipeline != nullptr;
  }
  void fire_until(Time now) noexcept;
  void fire_next(const Timer* timer) noexcept;
  void record(const Firing& firing) noexcept;
  void deliver(const Notice& notice) noexcept;
  const Timer* find_next_firing() noexcept;
  void post(std::uint32_t direction, const ScheduledEvent* event, Time time) noexcept;

  std::vector<Member> members_;
  std::map<std::uint32_t, std::unique_ptr<pipeline::Trunk>> trunks_;
  std::vector<Timer> timers_;
  std::vector<Listener> schedule_;  // sorted so that the next event is at the back
  Time origin_ = never;
  Time latest_post_{};
  std::vector<std::uint32_t> wakeups_;
  Time next_firing_ = never;
  std::vector<Firing> firings_;
  std::uint64_t firing_count_ = 0;
  NoticeBoard* board_ = nullptr;  // null unless a direction is spread
  NoticeBoard::Reader reader_;
};

}  // namespace linksmith::inline link
