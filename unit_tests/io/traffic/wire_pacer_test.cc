#include "io/traffic/wire_pacer.h"

#include <gtest/gtest.h>

#include "io/traffic/pacer.h"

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

TEST(WirePacer, MixedSizesAt95PercentOfASlowWireAreAllSent) {
  constexpr std::array<std::uint32_t, 12> imix{60, 590, 60, 60, 590, 60, 1514, 60, 590, 60, 60, 590};
  constexpr double rate = 95e6 / 8 / (4294 + 12 * 24) * 12;
  const std::array gaps{1.0};
  Pacer pacer(gaps, rate, 1s, Time(1h), CatchUp::promptly);
  WirePacer wire({100'000'000}, 1, 0us);
  std::size_t sent = 0;
  Time idle{};
  for (Time now{1h}; now < Time(1h + 1s); now += 1us) {
    const std::size_t count = wire.room(now, std::max(now, idle), pacer.due(now, 64, wire.longest_hold()));
    for (const std::size_t end = sent + count; sent < end; ++sent) {
      const std::uint32_t length = imix.at(sent % imix.size());
      idle = wire.take(length) + (length + 24) * 80ns;
    }
    pacer.note_sent(count);
  }
  EXPECT_NEAR(static_cast<double>(sent), rate, 10);
}

}  // namespace
}  // namespace linksmith
