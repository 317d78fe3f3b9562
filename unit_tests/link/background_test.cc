// Background load, which takes room and time but never leaves.
#include "link/changing_link.h"
#include "link/sources.h"

namespace linksmith {
namespace {

BackgroundCounts load_after(const std::string& keys, std::int64_t time, std::uint64_t seed = 7) {
  Rig rig(link_with(keys, seed));
  rig.scheduler().begin(at(0));
  rig.poll(at(time));
  EXPECT_TRUE(rig.out().empty());
  EXPECT_EQ(rig.accounts().received + rig.accounts().in_flight + rig.accounts().dropped(), 0U);
  return rig.accounts().background;
}

TEST(Background, OffersItsMeanRateUnderEachPacingAndFollowsTheSeed) {
  EXPECT_EQ(load_after("rate: 8Mbit, background: 4Mbit size 1000", 9 * ms),
            (BackgroundCounts{5, 5, 5000, 0}));
  for (const std::string load : {"30Mbit", "30Mbit pacing poisson", "30Mbit on_time 1ms off_time 3ms"}) {
    const std::string keys = "rate: 1Gbit, background: " + load;
    const BackgroundCounts counts = load_after(keys, 100'000 * ms);
    EXPECT_NEAR(static_cast<double>(counts.sent_bytes) * 8 / 100, 30e6, load == "30Mbit" ? 1e3 : 0.4e6)
        << load;
    EXPECT_NEAR(static_cast<double>(counts.sent_bytes) / static_cast<double>(counts.sent),
                (7 * 60 + 4 * 566 + 1514) / 12.0, 2)
        << load;
    EXPECT_EQ(load_after(keys, 900 * ms), load_after(keys, 900 * ms));
    EXPECT_NE(load_after(keys, 900 * ms), load_after(keys, 900 * ms, 8));
  }
}

// Pollaczek-Khinchine: an M/D/1 queue at load 0.6 has a mean wait of 0.75 service times.
TEST(Background, PoissonLoadDelaysOtherPacketsAsQueueingTheorySays) {
  ChangingLink link("rate: 80Mbit, background: {rate: 48Mbit, size: 1000, pacing: poisson}");
  const Times delays = offer(link, {{1, 0.1, 50}}, 200'000 * ms).delays(1);
  const double mean = static_cast<double>(std::accumulate(delays.begin(), delays.end(), std::int64_t{0})) /
                      static_cast<double>(delays.size());
  EXPECT_NEAR(mean - 5 * us, 75 * us, 2 * us);
}

TEST(Background, SharesAsItsClassDoesAndIsChangedLive) {
  ChangingLink link(
      "rate: 40Mbit, queue: 20, flows: [{name: other, match: port 9, weight: 3, background: 60Mbit}]",
      "events: [{at: 1s, link: wan/other, set: {background: 10Mbit}}]");
  const Offered offered =
      offer(link, {{1, 50}}, 3000 * ms,
            {{2000 * ms, [&](std::int64_t time) { link.set(time, "wan/other", {{"background", "off"}}); }}});
  EXPECT_NEAR(offered.mbit(1, 100 * ms, 1000 * ms), 10, 0.1);
  EXPECT_NEAR(offered.mbit(1, 1100 * ms, 2000 * ms), 30, 0.3);
  EXPECT_NEAR(offered.mbit(1, 2100 * ms, 3000 * ms), 40, 0.01);
  const Accounts other = link.direction().rule_results()[1].accounts;
  EXPECT_EQ(other.received, 0U);
  EXPECT_EQ(other.background, link.accounts().background);
  EXPECT_EQ(other.background.offered, other.background.sent + other.background.dropped);
  EXPECT_NEAR(static_cast<double>(other.background.sent_bytes), 40e6 / 8, 30e3);
}

TEST(Background, IsDroppedByTheAqmAndIsOneFlowToFqCodel) {
  for (const std::string aqm : {"pie", "dualpi2"}) {
    ChangingLink link("rate: 20Mbit, background: 22Mbit, aqm: " + aqm);
    const Times delays = offer(link, {{1, 0.1, 100}}, 8000 * ms).delays(1, 4000 * ms);
    EXPECT_NEAR(static_cast<double>(delays[delays.size() / 2]), 15 * ms, 2 * ms) << aqm;
  }
  ChangingLink fair("rate: 20Mbit, background: 50Mbit, aqm: fq_codel");
  EXPECT_NEAR(offer(fair, {{1, 15}}, 1000 * ms).mbit(1, 0, 1000 * ms), 10, 0.1);
}

}  // namespace
}  // namespace linksmith
