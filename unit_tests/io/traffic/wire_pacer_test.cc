#include "io/traffic/wire_pacer.h"

#include <gtest/gtest.h>

namespace linksmith {
namespace {

using namespace std::chrono_literals;

// Offers frames of 1226 bytes, which take 1 us at 10 Gbit/s, for a second. Returns the longest time between
// a frame's hand-over and its departure, and the number of frames.
std::pair<Duration, int> flood(std::size_t senders, Duration lead, Duration true_frame_time) {
  WirePacer pacer({10'000'000'000}, senders, lead);
  Duration longest{};
  int frames = 0;
  Time idle{};
  for (Time now{1h}; now < Time(1h + 1s); now += 700ns) {
    for (std::size_t left = pacer.room(now, std::max(now, idle), 64); left != 0; --left, ++frames) {
      const Time leaves = std::max(pacer.take(1226), idle);
      longest = std::max(longest, leaves - now);
      idle = leaves + true_frame_time;
    }
  }
  return {longest, frames};
}

TEST(WirePacer, ItStays200PpmUnderItsShareOfTheWire) {
  EXPECT_NEAR(flood(1, 0us, 1us).second, 999'800, 10);
  EXPECT_NEAR(flood(4, 0us, 1us).second, 249'950, 10);
  EXPECT_NEAR(flood(1, 250us, 1us).second, 999'800 + 225, 10);  // with those that the NIC still holds
}

TEST(WirePacer, NoBacklogFormsOnAWireThatIsSlowerThanItClaims) {
  const auto [longest, frames] = flood(1, 0us, 1100ns);
  EXPECT_NEAR(frames, 1e9 / 1100, 10);
  EXPECT_LE(longest, 6us);
}

}  // namespace
}  // namespace linksmith
