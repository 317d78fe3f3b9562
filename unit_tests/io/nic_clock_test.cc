#include "io/port/nic_clock.h"

#include <gtest/gtest.h>

namespace linksmith {
namespace {

using namespace std::chrono_literals;

// A clock of 156.25 MHz, whose error and offset a test may change.
class NicClocks : public testing::Test {
 protected:
  NicClocks() {
    const NicClock::Sample first = read();
    pass(50ms);
    clock.emplace([this] { return read(); }, first, read());
  }

  NicClock::Sample read() const { return {static_cast<std::uint64_t>(ticks), now + misreading, width}; }
  void pass(Duration span) {
    for (const Time end = now + span; now < end;) {
      now += 1ms;
      ticks += 156'250 * (1 + ppm * 1e-6);
      if (clock) clock->follow(now);
    }
  }
  Duration error() const { return std::chrono::abs(clock->time_of(read().ticks) - now); }

  Time now{1h};
  double ticks = 7e12;
  double ppm = 80;
  Duration width = 500ns;
  Duration misreading{};
  std::optional<NicClock> clock;
};

TEST_F(NicClocks, ItConvertsBothWaysToWithinTwoTicksAndNeverSendsEarly) {
  for (int step = 0; step < 3000; ++step) {
    pass(1ms);
    ASSERT_LE(error(), 13ns);
    const Duration late = clock->time_of(clock->ticks_at(now + 250us)) - (now + 250us);
    ASSERT_GE(late, 0ns);
    ASSERT_LE(late, 7ns);
  }
}

TEST_F(NicClocks, ItFollowsAChangeOfRate) {
  pass(3s);
  ppm += 20;  // 100 ns in the time between two readings
  for (int step = 0; step < 3000; ++step) {
    pass(1ms);
    ASSERT_LE(error(), step < 2000 ? 113ns : 13ns) << step;
  }
}

TEST_F(NicClocks, AStepOfTheClockDoesNotSpoilItsRate) {
  for (const double step : {156.25e6 * 37, -156.25e3}) {
    pass(1500ms);
    ticks += step;
    pass(NicClock::interval);
    for (int turn = 0; turn < 100; ++turn) {
      ASSERT_LE(error(), 13ns) << step;
      pass(1ms);
    }
  }
}

TEST_F(NicClocks, AnInterruptedReadingIsIgnoredButALastinglySlowBusIsAccepted) {
  pass(1s);
  width = 40us;
  misreading = 15us;
  pass(10ms);
  EXPECT_LE(error(), 13ns);
  misreading = {};
  ticks += 1e6;
  pass(100ms);
  EXPECT_LE(error(), 13ns);
}

}  // namespace
}  // namespace linksmith
