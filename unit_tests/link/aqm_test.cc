// RED against Floyd and Jacobson's formulas, CoDel against RFC 8289, and PIE against RFC 8033.
#include <cmath>

#include "link/effects/pie.h"
#include "link/rig.h"
#include "support/packets.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

// The share of arrivals that RED signals while the queue stands at this length, and the longest gap between
// them.
std::pair<double, int> red_at(const std::string& aqm, std::uint64_t queued) {
  const effects::Aqm settings = link_with("aqm: " + aqm + " min 10 max 30 weight 1").shaping.aqm;
  const DrawStream draws(1, {});
  pipeline::DisciplineSlot red;
  settings.discipline->make(red, settings, {});
  const pipeline::Arrival frame{};
  const FrameCost frame_cost;
  double signals = 0;
  int longest = 0;
  int gap = 0;
  for (std::uint64_t position = 1; position <= 200'000; ++position) {
    longest = std::max(longest, ++gap);
    if (red->on_enqueue({{&frame, 1}, {}, {queued, 0}, frame_cost, draws, position, {}, {}, {}}).passed == 1)
      continue;
    ++signals;
    gap = 0;
  }
  return {signals / 200'000, longest};
}

// Of frames that take a millisecond to send, from `first` on: their mean time in the queue, in milliseconds.
double mean_wait(Rig& rig, std::int64_t interval, std::uint32_t first) {
  double sum = 0;
  double count = 0;
  for (const Stamped& frame : rig.drain()) {
    const std::uint32_t number = number_of(frame.bytes);
    if (number < first) continue;
    sum += static_cast<double>(frame.nanoseconds - ms - (number - 1) * interval) / ms;
    ++count;
  }
  return sum / count;
}

TEST(Red, SpacesItsSignalsUniformly) {
  EXPECT_EQ(red_at("red", 10).first, 0);
  // With a chance p of 5%, the gaps are uniform on 1 to 1/p - 1, so one packet in 10 is hit.
  const auto [share, longest] = red_at("red", 20);
  EXPECT_NEAR(share, 0.1, 0.002);
  EXPECT_EQ(longest, 19);
  EXPECT_EQ(red_at("red", 30).first, 1);
}

TEST(Red, TheGentleKindRisesOnToTwiceItsMax) {
  // A sixth of the way from 10% to 100% is 25%.
  EXPECT_NEAR(red_at("gentle-red", 35).first, 0.5, 0.003);
  EXPECT_EQ(red_at("gentle-red", 60).first, 1);
}

TEST(Red, ItsAverageLagsAndFadesWhileTheLinkIsIdle) {
  // Queues of 0, 0, 1, 2, 3, 4 and 5 give averages of 0, 0, 0.5, 1.25, 2.125, 3.06 and 4.03.
  Rig rig("rate: 8Mbit, aqm: red min 3 max 4 probability 0 weight 0.5");
  rig.arrive_sized(0, std::vector<std::size_t>(9, 1000));
  rig.arrive_sized(20 * ms, std::vector<std::size_t>(7, 1000));
  EXPECT_EQ(rig.lost(), (Numbers{7, 8, 9, 16}));
  EXPECT_EQ(rig.accounts().dropped(Drop::aqm), 4U);
}

TEST(Red, HoldsAnOverloadedQueueWhereItsDropsMatchTheExcess) {
  // A tenth must go, which takes a chance of 5%: half-way between the thresholds.
  Rig rig("rate: 8Mbit, aqm: red min 20 max 60 weight 0.02");
  rig.stream(0, 900 * us, 20'000, 1000);
  EXPECT_NEAR(mean_wait(rig, 900 * us, 5000), 40, 2);
  EXPECT_EQ(rig.accounts().dropped(Drop::queue), 0U);
}

TEST(Codel, LetsABurstThroughThatDrainsWithinAnInterval) {
  Rig rig("rate: 8Mbit, aqm: codel");
  rig.stream(0, 0, 107, 1000);  // the one that is taken at 105 ms has only one behind it
  rig.stream(200 * ms, 0, 108, 1000);
  EXPECT_EQ(rig.lost(), (Numbers{107 + 106}));
}

TEST(Codel, DropsByTheControlLaw) {
  Rig rig("rate: 8Mbit, aqm: codel");
  rig.stream(0, 0, 900, 1000);
  // The wait reaches the target at 5 ms. The n-th drop is then interval / sqrt(n - 1) after the one before,
  // at the first dequeue from then on. Each drop brings the later frames forward by one.
  Numbers expected;
  double time = 105;
  while (time < 850) {
    expected.push_back(static_cast<std::uint32_t>(std::ceil(time)) + 1 +
                       static_cast<std::uint32_t>(expected.size()));
    time += 100 / std::sqrt(static_cast<double>(expected.size()));
  }
  Numbers lost = rig.lost();
  ASSERT_GE(lost.size(), 15U);
  lost.resize(expected.size());
  EXPECT_EQ(lost, expected);
  EXPECT_EQ(rig.departures().back(), static_cast<std::int64_t>(rig.accounts().sent) * ms);
}

TEST(Codel, ResumesNearItsLastRateOnlySoonAfterAnEpisode) {
  const auto second_gap = [](std::int64_t pause) {
    Rig rig("rate: 8Mbit, aqm: codel");
    rig.stream(0, 0, 400, 1000);  // five drops
    rig.stream(400 * ms + pause, 0, 400, 1000);
    const Numbers lost = rig.lost();
    EXPECT_EQ(lost.at(5), 506U);
    return lost.at(6) - lost.at(5) - 1;
  };
  EXPECT_EQ(second_gap(100 * ms), 50U);  // 100 / sqrt(5 - 1)
  EXPECT_EQ(second_gap(2000 * ms), 100U);
}

TEST(Codel, MarksAtTheTimesAtWhichItWouldDrop) {
  Rig rig("rate: 8Mbit, aqm: codel, ecn: true");
  for (std::uint32_t number = 1; number <= 340; ++number)
    rig.arrive(0, {ip_frame({.size = 958, .number = number, .ecn = 2})});
  Numbers marked;
  for (const Stamped& frame : rig.drain()) {
    ASSERT_TRUE(checksums_hold(frame.bytes));
    if (frame.bytes[15] == 3) marked.push_back(number_of(frame.bytes));
  }
  EXPECT_EQ(marked, (Numbers{106, 206, 277, 335}));
  EXPECT_EQ(rig.accounts().sent, 340U);
}

TEST(Pie, UpdatesItsProbabilityAsTheRfcSays) {
  const effects::Aqm aqm = link_with("aqm: pie").shaping.aqm;
  effects::Pie pie(aqm);
  pie.on_dequeue({at(0), 35ms, 0ms});
  pie.on_dequeue({at(15 * ms), 35ms, 35ms});
  const double first = (0.125 * 0.020 + 1.25 * 0.035) / 2048;
  EXPECT_DOUBLE_EQ(pie.probability(), first);
  pie.on_empty(at(45 * ms), 35ms);
  const double third = first + 2 * 0.125 * 0.020 / 128;
  EXPECT_DOUBLE_EQ(pie.probability(), third);
  pie.on_empty(at(1'000'000'000 * ms), 0ms);
  EXPECT_EQ(pie.probability(), 0);
}

TEST(Pie, AllowsABurstFor150Milliseconds) {
  Rig rig("rate: 8Mbit, aqm: pie alpha 100 beta 100");
  rig.stream(0, 500 * us, 400, 1000);
  EXPECT_EQ(rig.lost().at(0), 301U);
}

TEST(Pie, HoldsTheDelayAtItsTargetWhateverTheLoad) {
  for (const auto& [target, interval] : {std::pair{15, 900 * us}, {15, 500 * us}, {40, 800 * us}}) {
    Rig rig("rate: 8Mbit, aqm: pie target " + std::to_string(target) + "ms");
    rig.stream(0, interval, 40'000, 1000);
    EXPECT_NEAR(mean_wait(rig, interval, 15'000), target, 1.5) << interval;
    EXPECT_EQ(rig.accounts().dropped(Drop::queue), 0U);
    // The link stays busy.
    EXPECT_NEAR(static_cast<double>(rig.accounts().sent), 40'000 * static_cast<double>(interval) / ms, 200);
  }
}

TEST(Pie, MarksOnlyBelowATenthAndThenDrops) {
  Rig rig("rate: 8Mbit, aqm: pie, ecn: true");
  for (std::int64_t time = 0; time < 5000 * ms; time += 500 * us)
    rig.arrive(time, {ip_frame({.size = 958, .ecn = 1})});
  EXPECT_GT(rig.accounts().marked, 0U);
  EXPECT_LT(rig.accounts().marked, 100U);
  EXPECT_NEAR(static_cast<double>(rig.accounts().dropped(Drop::aqm)), 5000, 100);
}

}  // namespace
}  // namespace linksmith
