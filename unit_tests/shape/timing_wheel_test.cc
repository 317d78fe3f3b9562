#include <gtest/gtest.h>

#include <queue>
#include <random>

#include "dataplane/agenda.h"
#include "shape/record_log.h"

namespace linksmith {
namespace {

// Any power of two is as likely as any other, so every level of the wheel is used.
Duration any_span(std::mt19937_64& random, std::uint64_t bits) {
  return Duration(random() % (std::uint64_t{1} << random() % bits));
}

TEST(TimingWheel, AgreesWithAPriorityQueue) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    const std::uint64_t bits = 4 + seed % 48;
    std::vector<Record> records(3000);
    const auto wheel = std::make_unique<TimingWheel<RecordList>>();
    using Entry = std::pair<Time, const Record*>;  // ties go by address, which is the order of insertion
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    Time now(any_span(random, 62));
    for (auto next = records.begin(); next != records.end() || !queue.empty();) {
      for (auto count = random() % 6; count > 0 && next != records.end(); --count, ++next) {
        next->time = now + any_span(random, bits);
        wheel->insert(*next);
        queue.emplace(next->time, &*next);
      }
      ASSERT_LE(wheel->next_deadline(), queue.empty() ? never : queue.top().first) << "seed " << seed;
      now = next == records.end() && !queue.empty() ? std::max(now, queue.top().first)
                                                    : now + any_span(random, bits - 2);
      for (; !queue.empty() && queue.top().first <= now; queue.pop()) {
        ASSERT_EQ(wheel->pop_due(now), queue.top().second) << "seed " << seed;
      }
      ASSERT_EQ(wheel->pop_due(now), nullptr) << "seed " << seed;
      ASSERT_GT(wheel->next_deadline(), now) << "seed " << seed;
    }
    EXPECT_TRUE(wheel->empty());
  }
}

TEST(Agenda, ItemsComeUpAtTheEarliestTimeThatWasAskedFor) {
  std::mt19937_64 random(1);
  std::vector<Appointment> items(50);
  std::vector<Time> asked(items.size(), never);
  const auto agenda = std::make_unique<Agenda<Appointment>>();
  Time now(std::chrono::hours(1));
  for (int step = 0; step < 50'000; ++step) {
    const std::size_t index = random() % items.size();
    const Time time = now + any_span(random, 30) - Duration(100);  // sometimes in the past
    agenda->by(time, items[index]);
    asked[index] = std::min(asked[index], time);
    now += any_span(random, 20);
    while (const Appointment* const due = agenda->pop_due(now)) {
      ASSERT_LE(std::exchange(asked[static_cast<std::size_t>(due - items.data())], never), now);
    }
    ASSERT_GT(std::ranges::min(asked), now);
  }
}

}  // namespace
}  // namespace linksmith
