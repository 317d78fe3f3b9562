// Tells every shard of a spread direction about the triggers and clock starts that a packet caused in one of
// them. All shards read the notices in one order, so they end up with the same keys.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "core/prefetch.h"
#include "core/spin_lock.h"
#include "link/settings.h"

namespace linksmith::inline link {

struct Firing {
  Time time;
  PatternId trigger;
  std::uint64_t position;  // in the pattern
  std::uint64_t value;
};

struct Notice {
  Firing firing;      // for a clock start, only `time` and `trigger` are set
  bool starts_clock;  // or else it fires a trigger
  Time time{};        // when it takes effect: after earlier notices, and events that a shard has applied
};

// Thread-safe. Writers never wait for readers, so a reader that falls far behind misses notices.
class alignas(cache_line) NoticeBoard : Immovable {
 public:
  static constexpr std::size_t capacity = 16384;

  struct Reader {
    std::uint64_t next = 0;
    std::uint64_t missed = 0;
  };

  bool has_news_for(const Reader& reader) const noexcept {
    return count_.load(std::memory_order_relaxed) != reader.next;
  }

  void post(Notice notice) noexcept {
    const std::scoped_lock lock(lock_);
    notice.time = latest_ = std::max(notice.firing.time, latest_);
    const std::uint64_t count = count_.load(std::memory_order_relaxed);
    notices_[count % capacity] = notice;
    count_.store(count + 1, std::memory_order_relaxed);
  }

  // Returns the reader's next notice without consuming it. If there is none, no later one will take effect
  // before `closes`.
  std::optional<Notice> peek(Reader& reader, Time closes) noexcept {
    const std::scoped_lock lock(lock_);
    const std::uint64_t unread = count_.load(std::memory_order_relaxed) - reader.next;
    if (unread == 0) {
      latest_ = std::max(latest_, closes);
      return std::nullopt;
    }
    const std::uint64_t overwritten = unread - std::min<std::uint64_t>(unread, capacity);
    reader.missed += overwritten;
    reader.next += overwritten;
    return notices_[reader.next % capacity];
  }

  // No notice so far takes effect after this time.
  Time latest() noexcept {
    const std::scoped_lock lock(lock_);
    return latest_;
  }

 private:
  std::atomic<std::uint64_t> count_ = 0;
  SpinLock lock_;
  Time latest_{};
  std::vector<Notice> notices_{capacity};
};

}  // namespace linksmith::inline link
