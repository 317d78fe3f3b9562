// Each statistical model against its closed form. A tolerance is about four standard deviations.
#include <bit>
#include <cmath>
#include <numbers>

#include "link/rig.h"
#include "link/stage_hits.h"
#include "support/packets.h"

namespace linksmith {
namespace {

struct Hits {
  double share = 0;
  double burst = 0;
};

// Of a million packets' draws.
Hits hits_of(const std::string& keys, const std::string& effect = "loss") {
  const DirectionSettings settings = link_with(keys);
  double hits = 0;
  double bursts = 0;
  std::uint32_t before = 0;
  for (const std::uint32_t position : hits_of_stage(effect, settings.shaping, settings.draws, 1'000'000)) {
    bursts += ++hits == 1 || position != before + 1 ? 1 : 0;
    before = position;
  }
  return {hits / 1e6, hits / bursts};
}

// In units of the jitter, for packets that are far apart.
std::vector<double> offsets_of(const std::string& keys) {
  Rig rig("delay: 5ms, jitter: 1ms, " + keys);
  rig.stream(0, 10 * ms, 50'000);
  std::vector<double> offsets;
  for (const std::int64_t time : rig.departures())
    offsets.push_back(static_cast<double>(time % (10 * ms) - 5 * ms) / ms);
  return offsets;
}

double share_below(const std::vector<double>& values, double bound) {
  return static_cast<double>(std::ranges::count_if(values, [&](double value) { return value <= bound; })) /
         static_cast<double>(values.size());
}

std::uint64_t bits_apart(const FrameBytes& a, const FrameBytes& b) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    bits += static_cast<unsigned>(std::popcount(static_cast<unsigned>(a[i] ^ b.at(i))));
  return bits;
}

TEST(Models, GilbertElliottHasItsMeanLossAndBurst) {
  for (const char* keys :
       {"loss: p 1% r 25%", "loss: {mean: 3.84615384615%, burst: 4}", "netem: loss gemodel 1% 25%"}) {
    const Hits hits = hits_of(keys);
    EXPECT_NEAR(hits.share, 0.01 / 0.26, 0.002) << keys;
    EXPECT_NEAR(hits.burst, 4, 0.15) << keys;
    EXPECT_NEAR(link_with(keys).shaping.loss.mean(), 0.01 / 0.26, 1e-12);
  }
  const std::string partial = "loss: gilbert-elliott p 2% r 18% bad 60% good 1%";
  EXPECT_NEAR(hits_of(partial).share, 0.1 * 0.6 + 0.9 * 0.01, 0.0025);
  EXPECT_NEAR(link_with(partial).shaping.loss.mean(), 0.069, 1e-12);
}

TEST(Models, GilbertElliottLosesByTheStateBeforeAMoveAndFourStateByTheOneAfter) {
  Rig gilbert("loss: p 100% r 100%");
  gilbert.stream(0, us, 5);
  EXPECT_EQ(gilbert.lost(), (Numbers{2, 4}));
  Rig four("loss: p13 100% p31 100%");
  four.stream(0, us, 5);
  EXPECT_EQ(four.lost(), (Numbers{1, 3, 5}));
}

TEST(Models, FourStateLossHasItsMeanLossAndBurst) {
  // The chain spends time in its states as 1 : 0.05 : 0.1 : 0.01. Bursts start from 1 to 3, 1 to 4 and 2
  // to 3.
  const std::string keys = "loss: four-state p13 2% p31 20% p32 25% p23 50% p14 1%";
  const Hits hits = hits_of(keys);
  EXPECT_NEAR(hits.share, 0.11 / 1.16, 0.003);
  EXPECT_NEAR(hits.burst, 0.11 / (0.02 + 0.01 + 0.05 * 0.5), 0.03);
  EXPECT_NEAR(link_with(keys).shaping.loss.mean(), 0.11 / 1.16, 1e-12);
}

TEST(Models, CorrelationKeepsTheMeanAndLengthensBursts) {
  for (const std::string key : {"loss", "duplicate", "corrupt", "reorder"}) {
    const Hits alone = hits_of(key + ": 2%", key);
    EXPECT_NEAR(alone.share, 0.02, 0.0006) << key;
    EXPECT_NEAR(alone.burst, 1 / 0.98, 0.005) << key;
    const Hits correlated = hits_of(key + ": 2% correlation 50%", key);
    EXPECT_NEAR(correlated.share, 0.02, 0.001) << key;
    EXPECT_NEAR(correlated.burst, 1 / (0.5 * 0.98), 0.06) << key;
  }
}

TEST(Models, NetemsReorderingWaitsOutItsGap) {
  Rig rig("netem: delay 10ms reorder 100% gap 3");
  rig.stream(0, us, 7);
  EXPECT_EQ(rig.survivors(), (Numbers{3, 6, 1, 2, 4, 5, 7}));
  // A cycle is 4 packets and then a geometric wait with a mean of 4.
  EXPECT_NEAR(hits_of("netem: delay 10ms reorder 25% gap 5", "reorder").share, 1.0 / 8, 0.0007);
}

TEST(Models, JitterHasTheQuantilesOfItsDistribution) {
  const std::vector<double> uniform = offsets_of("distribution: uniform, ecn: true");
  const std::vector<double> normal = offsets_of("distribution: normal");
  const std::vector<double> pareto = offsets_of("distribution: pareto");
  const std::vector<double> mixed = offsets_of("distribution: paretonormal");
  for (const double z : {-2.5, -1.0, -0.3, 0.0, 0.6, 1.5, 2.2}) {
    const double share = std::erfc(-z / std::numbers::sqrt2) / 2;
    const double tolerance = 4 * std::sqrt(share * (1 - share) / 50'000);
    const double pareto_quantile = (std::pow(1 - share, -1.0 / 3) - 1.5) * 4 / 3;
    EXPECT_NEAR(share_below(uniform, 2 * share - 1), share, tolerance) << z;
    EXPECT_NEAR(share_below(normal, z), share, tolerance) << z;
    EXPECT_NEAR(share_below(pareto, pareto_quantile), share, tolerance) << z;
    EXPECT_NEAR(share_below(mixed, (z + 3 * pareto_quantile) / 4), share, tolerance) << z;
  }
}

// Stored seeds must keep their meaning. The sums are from Python's statistics.NormalDist.
TEST(Models, TheComputedTablesAreFrozen) {
  for (const auto& [name, expected] :
       {std::pair{"normal", 620322070007L}, {"pareto", 367562622105L}, {"paretonormal", 430752112103L}}) {
    std::int64_t sum = 0;
    std::int64_t weight = 0;
    for (const std::int16_t value : computed_distribution(name)->table) sum += ++weight * value;
    EXPECT_EQ(sum, expected) << name;
  }
}

TEST(Models, AUsersTableGivesItsValues) {
  const Scratch scratch;
  const std::vector<double> offsets = offsets_of(
      "distribution: '" + scratch.write("two.dist", "# mine\r\n-8192 4096\r\n4096\t4096\r\n") + "'");
  EXPECT_EQ(std::set(offsets.begin(), offsets.end()), (std::set{-1.0, 0.5}));
  EXPECT_NEAR(share_below(offsets, 0), 0.25, 0.008);
}

TEST(Models, CorrelatedJitterKeepsItsSpread) {
  const std::vector<double> offsets = offsets_of("distribution: normal, jitter_correlation: 60%");
  double squares = 0;
  double products = 0;
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    squares += offsets[i] * offsets[i];
    products += offsets[i] * offsets[i - 1];
  }
  EXPECT_NEAR(squares / 50'000, 1, 0.05);
  EXPECT_NEAR(products / squares, 0.6, 0.025);
}

TEST(Models, SlotGapsAreUniformOrFollowTheirDistribution) {
  const auto gaps = [](const std::string& slot) {
    Rig rig("queue: 20000, slot: " + slot + " packets 1");
    rig.stream(0, 0, 20'000);
    const Times times = rig.departures();
    std::vector<double> all;
    for (std::size_t i = 1; i < times.size(); ++i)
      all.push_back(static_cast<double>(times[i] - times[i - 1]) / ms);
    return all;
  };
  const std::vector<double> uniform = gaps("2ms max 6ms");
  EXPECT_EQ(share_below(uniform, 1.999999), 0);
  EXPECT_NEAR(share_below(uniform, 3), 0.25, 0.013);
  EXPECT_EQ(share_below(uniform, 6), 1);
  EXPECT_NEAR(share_below(gaps("5ms jitter 1ms distribution normal"), 4), 0.1587, 0.011);
}

TEST(Models, CorruptionFlipsOneBitAnywhere) {
  Rig rig("corrupt: 50%");
  const FrameBytes frame = numbered_frame(1, 32);
  rig.arrive(0, std::vector(20'000, frame));
  std::set<FrameBytes> kinds;
  std::uint64_t flipped = 0;
  for (const Stamped& out : rig.drain()) {
    ASSERT_LE(bits_apart(frame, out.bytes), 1U);
    flipped += bits_apart(frame, out.bytes);
    kinds.insert(out.bytes);
  }
  EXPECT_NEAR(static_cast<double>(flipped), 10'000, 283);
  EXPECT_EQ(rig.accounts().corrupted, flipped);
  EXPECT_EQ(kinds.size(), 257U);
}

TEST(Models, ABitErrorRateIsBinomial) {
  Rig rig("corrupt: ber 1e-3");
  const FrameBytes frame = numbered_frame(1, 125);
  rig.arrive(0, std::vector(40'000, frame));
  std::vector<double> errors;
  for (const Stamped& out : rig.drain()) errors.push_back(static_cast<double>(bits_apart(frame, out.bytes)));
  const double none = std::pow(0.999, 1000);
  EXPECT_NEAR(share_below(errors, 0), none, 0.01);
  EXPECT_NEAR(share_below(errors, 1), none * (1 + 1 / 0.999), 0.009);
  EXPECT_NEAR(std::accumulate(errors.begin(), errors.end(), 0.0) / 40'000, 1, 0.02);
}

TEST(Models, CorruptionOfThePayloadReachesTheApplication) {
  for (const Sketch& sketch : {Sketch{tcp}, Sketch{.size = 33},
                               Sketch{.protocol = tcp, .size = 901, .v6 = true}, Sketch{.v6 = true}}) {
    Rig rig("corrupt: ber 0.05 payload");
    const FrameBytes frame = ip_frame(sketch);
    const auto payload_of = [&](const FrameBytes& bytes) {
      return FrameBytes(bytes.end() - static_cast<std::ptrdiff_t>(sketch.size), bytes.end());
    };
    rig.arrive(0, std::vector(300, frame));
    for (const Stamped& out : rig.drain()) {
      ASSERT_TRUE(checksums_hold(out.bytes));
      ASSERT_NE(payload_of(out.bytes), payload_of(frame));
      ASSERT_LE(bits_apart(frame, out.bytes) - bits_apart(payload_of(frame), payload_of(out.bytes)), 16U);
    }
  }
  Rig rig("corrupt: 100% payload");
  const std::vector frames{ip_frame({.protocol = tcp, .size = 0}) + FrameBytes(6), numbered_frame(1, 64)};
  rig.arrive(0, frames);
  EXPECT_EQ(rig.drain(), (std::vector<Stamped>{{0, frames[0]}, {0, frames[1]}}));
}

}  // namespace
}  // namespace linksmith
