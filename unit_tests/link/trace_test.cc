// Mahimahi's rules for a trace.
#include <deque>
#include <random>

#include "link/rig.h"
#include "support/refusal.h"

namespace linksmith {
namespace {

DirectionSettings traced(const std::string& trace, const std::string& keys = "") {
  return link_with("trace: '" + Scratch().write("in.trace", trace) + "', " + keys);
}

// Steps through every chance, as the format describes it.
Times chance_by_chance(const Times& opportunities, const std::vector<Stamped>& traffic) {
  Times departures;
  std::deque<std::int64_t> unsent;
  auto next = traffic.begin();
  for (std::size_t i = 0; departures.size() < traffic.size(); ++i) {
    const auto laps = static_cast<std::int64_t>(i / opportunities.size());
    const std::int64_t time = traffic.front().nanoseconds +
                              (laps * opportunities.back() + opportunities[i % opportunities.size()]) * ms;
    for (; next != traffic.end() && next->nanoseconds < time; ++next) unsent.push_back(next->length - 14 + 4);
    for (std::int64_t room = 1504; room > 0 && !unsent.empty();) {
      const std::int64_t part = std::min(room, unsent.front());
      room -= part;
      unsent.front() -= part;
      if (unsent.front() != 0) continue;
      unsent.pop_front();
      departures.push_back(time);
    }
  }
  return departures;
}

TEST(Trace, AFullFrameTakesOneChanceAndSmallOnesShareOne) {
  Rig rig(traced("1\n", "delay: 10ms"));
  rig.arrive(0, {arp_frame()});
  rig.arrive_sized(us, {1514, 762, 762, 1515, 64});
  rig.arrive_sized(5 * ms + us, {64});  // the chance at this very time is spent first
  EXPECT_EQ(rig.departures(), (Times{10 * ms, 11 * ms + us, 12 * ms + us, 12 * ms + us, 14 * ms + us,
                                     14 * ms + us, 16 * ms + us}));
}

TEST(Trace, AFrameIsQueuedUntilItsFirstChance) {
  Rig rig(traced("5\n", "queue: 2"));
  rig.arrive_sized(0, {2000, 64, 64});
  rig.arrive_sized(5 * ms, {64, 64});
  EXPECT_EQ(rig.survivors(), (Numbers{1, 2, 4}));
}

TEST(Trace, AgreesWithAWalkThroughEveryChance) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    Times opportunities;
    std::string text;
    for (std::int64_t time = 0; time == 0 || random() % 8 != 0;) {
      opportunities.push_back(time += static_cast<std::int64_t>(random() % 3));
      text += std::to_string(time) + '\n';
    }
    Rig rig(traced(text));
    std::vector<Stamped> traffic;
    for (std::int64_t time = 123; traffic.size() < 200;
         time += static_cast<std::int64_t>(random() % (random() % 9 == 0 ? 90 : 3)) * ms / 2) {
      traffic.push_back({time, numbered_frame(1, 42 + random() % (random() % 2 == 0 ? 200 : 3000))});
      rig.drain(at(time));
      rig.arrive(time, {traffic.back().bytes});
    }
    ASSERT_EQ(rig.departures(), chance_by_chance(opportunities, traffic)) << "seed " << seed;
  }
}

TEST(Trace, ReadsTheSameHoweverItWasSaved) {
  for (const char* text :
       {"0\n2\n2\n5\n", "0\r\n2\r\n2\r\n5\r\n\r\n", "\ufeff0\n2 \n\n2\n5", "0\r2\r2\r5\r"}) {
    const std::shared_ptr<const Trace> trace = traced(text).shaping.trace;
    EXPECT_EQ(trace->opportunities, (Numbers{0, 2, 2, 5}));
    EXPECT_EQ(trace->mean_rate.bits_per_second, 4U * 1504 * 8 * 200);
  }
}

TEST(Trace, ABadOneIsRefusedWithItsLine) {
  const auto told = [](const std::string& text) { return refusal([&] { traced(text); }); };
  EXPECT_TRUE(contains(told("5\n4\n"), "in.trace:2: 4 comes after 5"));
  EXPECT_TRUE(contains(told("1\n1.5\n"), "in.trace:2: '1.5' is not a whole number"));
  EXPECT_TRUE(contains(told("0\n0\n"), "cannot be 0"));
  EXPECT_TRUE(contains(told("\n"), "empty"));
}

}  // namespace
}  // namespace linksmith
