#include <gtest/gtest.h>

#include <queue>
#include <random>
#include <span>

#include "link/pipeline/timer_queue.h"
#include "link/sorters.h"

namespace linksmith {
namespace {

using pipeline::Calendar;
using pipeline::Record;
using pipeline::RecordList;

// Any power of two is as likely as any other, so every level of the wheel is used.
Duration any_span(std::mt19937_64& random, std::uint64_t bits) {
  return Duration(random() % (std::uint64_t{1} << random() % bits));
}

// `records` are taken in turn, and due within 2^`bits` ns.
template <class Sorter>
void compare_with_a_priority_queue(Sorter& sorter, std::span<Record> records, std::uint64_t bits,
                                   std::uint64_t seed) {
  std::mt19937_64 random(seed);
  using Entry = std::pair<Time, const Record*>;  // ties go by address, which is the order of insertion
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  Time now(any_span(random, 62));
  for (auto next = records.begin(); next != records.end() || !queue.empty();) {
    for (auto count = random() % (random() % 50 == 0 ? 200 : 6); count > 0 && next != records.end();
         --count, ++next) {
      next->time = now + any_span(random, bits);
      sorter.insert(*next);
      queue.emplace(next->time, &*next);
    }
    ASSERT_LE(sorter.next_deadline(), queue.empty() ? never : queue.top().first) << "seed " << seed;
    now = next == records.end() && !queue.empty() ? std::max(now, queue.top().first)
                                                  : now + any_span(random, bits - 2);
    for (; !queue.empty() && queue.top().first <= now; queue.pop()) {
      ASSERT_EQ(pop_due(sorter, now), queue.top().second) << "seed " << seed;
    }
    ASSERT_EQ(pop_due(sorter, now), nullptr) << "seed " << seed;
    ASSERT_GT(sorter.next_deadline(), now) << "seed " << seed;
  }
  EXPECT_EQ(sorter.next_deadline(), never);
}

TEST(TimingWheel, AgreesWithAPriorityQueue) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::vector<Record> records(3000);
    compare_with_a_priority_queue(*std::make_unique<TimingWheel<RecordList>>(), records, 4 + seed % 48, seed);
  }
}

TEST(Calendar, AgreesWithAPriorityQueueWhetherOrNotItsSpanFits) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::vector<Record> records(3000);
    const std::uint64_t bits = 6 + seed % 30;
    const Duration span(std::int64_t{1} << (bits - 4 + seed % 7));
    const auto calendar =
        std::make_unique<Calendar>(span, seed * 1000, reinterpret_cast<std::byte*>(records.data()));
    compare_with_a_priority_queue(*calendar, std::span(records).subspan(1), bits, seed);
  }
}

template <std::int64_t Tick>
void schedule_at_random() {
  std::mt19937_64 random(1);
  std::vector<pipeline::TimerEntry> items(50);
  std::vector<Time> asked(items.size(), never);
  const auto timer_queue = std::make_unique<pipeline::TimerQueue<pipeline::TimerEntry, Tick>>();
  Time now(std::chrono::hours(1));
  for (int step = 0; step < 50'000; ++step) {
    const std::size_t index = random() % items.size();
    const Time time = now + any_span(random, 30) - Duration(100);  // sometimes in the past
    timer_queue->by(time, items[index]);
    asked[index] = std::min(asked[index], time);
    now += any_span(random, 20);
    while (const pipeline::TimerEntry* const due =
               step % 2 == 0 ? timer_queue->pop_due(now) : timer_queue->pop_roughly(now)) {
      ASSERT_LE(std::exchange(asked[static_cast<std::size_t>(due - items.data())], never), now);
    }
    ASSERT_GT(std::ranges::min(asked), now - now.time_since_epoch() % Tick);
    ASSERT_GT(timer_queue->next_deadline(), now);
    ASSERT_LE(timer_queue->next_deadline() - Duration(Tick - 1), std::ranges::min(asked));
  }
}

TEST(TimerQueue, ItemsComeUpAtTheEarliestTimeThatWasAskedFor) { schedule_at_random<1>(); }
TEST(TimerQueue, OrAtTheNextTick) { schedule_at_random<16>(); }

}  // namespace
}  // namespace linksmith
