// Jitter that keeps the order of packets must keep the mean and the spread too.
#include <cmath>

#include "link/rig.h"

namespace linksmith {
namespace {

struct Moments {
  double mean = 0;
  double deviation = 0;
};

// In milliseconds, of frames that come `interval` apart.
Moments delays_of(const std::string& keys, std::int64_t interval, std::int64_t count) {
  Rig rig(keys);
  rig.stream(0, interval, count);
  double sum = 0;
  double squares = 0;
  for (const Stamped& frame : rig.drain()) {
    const double delay =
        static_cast<double>(frame.nanoseconds - interval * (number_of(frame.bytes) - 1)) / 1e6;
    sum += delay;
    squares += delay * delay;
  }
  if (keys.find("reorders") == std::string::npos) {
    EXPECT_TRUE(std::ranges::is_sorted(rig.survivors())) << keys;
  }
  const double mean = sum / static_cast<double>(count);
  return {mean, std::sqrt(squares / static_cast<double>(count) - mean * mean)};
}

TEST(Jitter, KeepsTheMeanAndTheSpreadOfEveryDistributionAtAnySpacing) {
  for (const std::string shape : {"uniform", "normal", "pareto", "paretonormal"}) {
    const std::string keys = "delay: 20ms, jitter: 4ms, distribution: " + shape;
    // Independent draws are held against each distribution's quantiles elsewhere.
    const Moments right = delays_of(keys + ", jitter_reorders: true", ms, 100'000);
    for (const std::int64_t interval : {100 * ms, 10 * ms, ms, 200 * us}) {
      const Moments found = delays_of(keys, interval, 100'000);
      EXPECT_NEAR(found.mean, right.mean, 0.2) << shape << ' ' << interval;
      EXPECT_NEAR(found.deviation, right.deviation, 0.1 * right.deviation) << shape << ' ' << interval;
    }
  }
}

TEST(Jitter, HoldsAtTenMillionPacketsASecond) {
  const Moments found = delays_of("delay: 20us, jitter: 10us", 100, 200'000);
  EXPECT_NEAR(found.mean, 0.02, 0.0002);
  EXPECT_NEAR(found.deviation, 0.01 / std::sqrt(3), 0.0005);
}

TEST(Jitter, PacketsFurtherApartThanItsSpanHaveTheirOwnDraws) {
  const auto departures = [](const std::string& more) {
    Rig rig("delay: 20ms, jitter: 10ms" + more);
    rig.stream(0, 20 * ms, 200);
    return rig.departures();
  };
  EXPECT_EQ(departures(""), departures(", jitter_reorders: true"));
}

TEST(Jitter, WaitingBehindThePacketAheadIsTheRunningMaximumOfTheDraws) {
  Rig free("delay: 20ms, jitter: 10ms, jitter_reorders: true");
  Rig waiting("delay: 20ms, jitter: 10ms, jitter_waits: true");
  for (Rig* const rig : {&free, &waiting}) rig->stream(0, 100 * us, 1000);
  Times expected(1000);
  for (const Stamped& frame : free.drain()) expected.at(number_of(frame.bytes) - 1) = frame.nanoseconds;
  for (std::size_t i = 1; i < expected.size(); ++i) expected[i] = std::max(expected[i], expected[i - 1]);
  EXPECT_EQ(waiting.departures(), expected);
}

TEST(Jitter, ExemptFramesDoNotHoldTheOthersBack) {
  for (const std::string more : {"", ", ecn: true"}) {
    Rig rig("delay: 20ms, jitter: 10ms" + more);
    constexpr std::uint32_t count = 100'000;
    for (std::uint32_t number = 0; number < count; ++number) {
      rig.drain(at(100 * us * number));
      rig.arrive(100 * us * number,
                 {numbered_frame(number, 64, {8, static_cast<std::uint8_t>(number % 2 * 6)})});
    }
    std::array<double, 2> sums{};
    for (const Stamped& frame : rig.drain())
      sums[number_of(frame.bytes) % 2] +=
          static_cast<double>(frame.nanoseconds - 100 * us * number_of(frame.bytes));
    for (const double sum : sums) EXPECT_NEAR(sum / (count * 0.5), 20e6, 0.2e6) << more;
    EXPECT_TRUE(std::ranges::is_sorted(rig.survivors()));
  }
}

}  // namespace
}  // namespace linksmith
