// FQ-CoDel, DualPI2, step marking and CoDel's ce_threshold, against the laws in their RFCs.
#include <cmath>

#include "link/changing_link.h"
#include "link/sources.h"

namespace linksmith {
namespace {

constexpr std::uint8_t ect1 = 1;
constexpr std::uint8_t ect0 = 2;

bool has_ce(const Stamped& frame) { return (frame.bytes[15] & 3U) == 3; }

// Of a source's frames that left from `from` until `to`.
double marked_share(const Offered& offered, std::uint16_t port, std::int64_t from, std::int64_t to) {
  std::vector<Stamped> frames = offered.of(port);
  std::erase_if(frames,
                [&](const Stamped& frame) { return frame.nanoseconds < from || frame.nanoseconds > to; });
  return static_cast<double>(std::ranges::count_if(frames, has_ce)) / static_cast<double>(frames.size());
}

std::vector<FrameBytes> burst_from(std::uint16_t port, std::uint32_t first, std::uint32_t count,
                                   std::uint8_t ecn = 0, std::size_t length = 1000) {
  std::vector<FrameBytes> frames;
  frames.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i)
    frames.push_back(ip_frame({.port = port, .size = length - 42, .number = first + i, .ecn = ecn}));
  return frames;
}

Numbers marked_in(Rig& rig) {
  Numbers numbers;
  for (const Stamped& frame : rig.drain()) {
    if (has_ce(frame)) numbers.push_back(number_of(frame.bytes));
  }
  return numbers;
}

TEST(FqCodel, BusyFlowsGetEqualBytesAndASparseOneWaitsForOneFrame) {
  for (const std::string keys :
       {"rate: 31Mbit, aqm: fq_codel", "rate: 1Gbit, flows: [{rate: 31Mbit, aqm: fq_codel}]",
        "rate: 31Mbit, flows: [{aqm: fq_codel}]"}) {
    Rig rig(keys);
    const Offered offered = offer(rig, {{1, 40, 1514}, {2, 12, 200}, {3, 15, 700}, {4, 1, 125}}, 2000 * ms);
    for (std::uint16_t port = 1; port <= 3; ++port)
      EXPECT_NEAR(offered.mbit(port, 500 * ms, 2000 * ms), 10, 0.1) << port;
    const Times sparse = offered.delays(4, 100 * ms);
    EXPECT_EQ(sparse.size(), 1900U);
    // It stays a new flow only if it has left the list of old ones by its next frame.
    EXPECT_LE(sparse[sparse.size() / 2], (1514 + 125) * 8000 / 31) << keys;
    EXPECT_LE(sparse.back(), (6 * 1514 + 125) * 8000 / 31) << keys;
  }
}

// RFC 8290, section 4.2: a new flow goes first for one quantum, and then joins the old ones.
TEST(FqCodel, ServesNewFlowsFirstAndTheOthersByDeficit) {
  Rig rig("rate: 8Mbit, aqm: fq_codel quantum 2000 target 1s");
  rig.arrive(0, burst_from(1, 10, 6));
  rig.arrive(2500 * us, burst_from(2, 20, 5));
  EXPECT_EQ(rig.survivors(), (Numbers{10, 11, 12, 20, 21, 13, 22, 23, 14, 15, 24}));
}

TEST(FqCodel, OneFlowIsDroppedAsByCodelAndMarkedByDefault) {
  Rig codel("rate: 8Mbit, queue: 10240, aqm: codel");
  Rig fair("rate: 8Mbit, aqm: fq_codel");
  EXPECT_TRUE(offer(codel, {{1, 9}}, 5000 * ms).out == offer(fair, {{1, 9}}, 5000 * ms).out);
  EXPECT_GT(fair.accounts().dropped(Drop::aqm), 400U);
  for (const bool ecn : {true, false}) {
    Rig rig(ecn ? "rate: 8Mbit, aqm: fq_codel" : "rate: 8Mbit, aqm: {type: fq_codel, ecn: false}");
    rig.arrive(0, burst_from(1, 0, 400, ect0));
    // The sojourn time reaches 5 ms with frame 5. An interval later, the gaps are 100 ms / sqrt(count).
    EXPECT_EQ(marked_in(rig), ecn ? (Numbers{105, 205, 276, 334, 384}) : Numbers{});
    EXPECT_EQ(rig.accounts().dropped(Drop::aqm), ecn ? 0U : 5U);
  }
}

// RFC 8290, section 4.1.
TEST(FqCodel, AFullQueueDropsHalfOfTheLongestFlowFromItsHead) {
  Rig rig("rate: 8Mbit, aqm: fq_codel limit 20 target 1s");
  rig.arrive(0, burst_from(1, 0, 17));
  rig.arrive(0, burst_from(2, 100, 5));
  Numbers survivors = rig.survivors();
  std::ranges::sort(survivors);
  EXPECT_EQ(survivors, (Numbers{0, 9, 10, 11, 12, 13, 14, 15, 16, 100, 101, 102, 103, 104}));
  EXPECT_EQ(rig.accounts().dropped(Drop::queue), 8U);
}

TEST(FqCodel, AnEventTurnsItOnAndOffWithoutLosingAFrame) {
  ChangingLink link("rate: 10Mbit, queue: 9000",
                    "events: [{at: 100ms, link: wan, set: {aqm: fq_codel target 9s}}, {at: 300ms, link: wan, "
                    "set: {aqm: off}}]");
  const Offered offered = offer(link, {{1, 24}, {2, 8}}, 400 * ms);
  EXPECT_EQ(offered.out.size(), offered.arrivals.size());
  EXPECT_NEAR(offered.mbit(2, 0, 100 * ms), 2.5, 0.1);
  EXPECT_NEAR(offered.mbit(2, 100 * ms, 300 * ms), 5, 0.1);
}

TEST(Marking, AStepOrACeThresholdMarksExactlyThePacketsAboveIt) {
  const auto marked = [](const std::string& aqm, std::uint8_t ecn = ect0) {
    Rig rig("rate: 8Mbit, aqm: " + aqm);
    rig.arrive(0, burst_from(1, 0, 8, ecn));
    EXPECT_EQ(rig.drain().size(), 8U);
    EXPECT_TRUE(std::ranges::all_of(rig.out(), checksums_hold, &Stamped::bytes));
    return marked_in(rig);
  };
  // Frame n finds n - 1 frames in the queue, and waits for n ms.
  EXPECT_EQ(marked("step 4 packets"), (Numbers{6, 7}));
  EXPECT_EQ(marked("{type: step, threshold: 3500B}"), (Numbers{5, 6, 7}));
  for (const std::string aqm : {"step 3ms", "codel ce_threshold 3ms", "fq_codel ce_threshold 3ms noecn",
                                "dualpi2 step_thresh 3ms any_ect"}) {
    EXPECT_EQ(marked(aqm), (Numbers{4, 5, 6, 7})) << aqm;
    EXPECT_EQ(marked(aqm, 0), Numbers{}) << aqm;
  }
  EXPECT_EQ(marked("dualpi2 step_thresh 3ms"), Numbers{});
  EXPECT_EQ(marked("dualpi2 step_thresh 3ms", ect1), (Numbers{4, 5, 6, 7}));
}

// RFC 9332, equation 1: the classic probability is (p_L / k)^2. An unresponsive flow fixes the former.
TEST(DualPi2, HoldsTheTargetAndCouplesTheTwoProbabilities) {
  for (const auto& [aqm, k] : {std::pair{"dualpi2", 2.0}, {"dualpi2 coupling_factor 1", 1.0}}) {
    Rig rig(std::string("rate: 50Mbit, aqm: ") + aqm);
    const Offered offered = offer(rig, {{1, 40 / 0.96, 500}, {2, 10, 500, ect1}}, 8000 * ms);
    EXPECT_NEAR(marked_share(offered, 2, 3000 * ms, 8000 * ms), k * std::sqrt(0.04), 0.015);
    const Times classic = offered.delays(1, 3000 * ms);
    EXPECT_NEAR(static_cast<double>(classic[classic.size() / 2]), 15 * ms, 0.5 * ms);
    EXPECT_LE(offered.delays(2, 3000 * ms).back(), 3 * (80 * us));
    EXPECT_NEAR(offered.mbit(2, 3000 * ms, 8000 * ms), 10, 0.01);
  }
}

// RFC 9332, section 4.2.3.
TEST(DualPi2, UnderOverloadDropsFromBothQueuesUnlessToldToOverflow) {
  Rig rig("rate: 20Mbit, aqm: dualpi2");
  const Offered offered = offer(rig, {{1, 20, 500, ect0}, {2, 20, 500, ect1}}, 8000 * ms);
  for (std::uint16_t port = 1; port <= 2; ++port)
    EXPECT_NEAR(offered.mbit(port, 3000 * ms, 8000 * ms), 10, 0.2);
  const Times classic = offered.delays(1, 3000 * ms);
  EXPECT_NEAR(static_cast<double>(classic[classic.size() / 2]), 15 * ms, 1.5 * ms);
  Rig overflowing("rate: 20Mbit, aqm: dualpi2 overflow limit 500");
  offer(overflowing, {{2, 40, 500, ect1}}, 2000 * ms);
  EXPECT_EQ(overflowing.accounts().dropped(Drop::aqm), 0U);
  EXPECT_GT(overflowing.accounts().dropped(Drop::queue), 9000U);
}

// RFC 9332, section 4.2.2.
TEST(DualPi2, TheClassicQueueKeepsItsShareOfTheBytes) {
  for (const auto& [aqm, mbit] : {std::pair{"", 2.0}, {"classic_protection 25%", 5.0}}) {
    Rig rig(std::string("rate: 20Mbit, aqm: dualpi2 overflow ") + aqm);
    const Offered offered = offer(rig, {{1, 20, 1400, ect0}, {2, 30, 500, ect1}}, 1000 * ms);
    EXPECT_NEAR(offered.mbit(1, 0, 1000 * ms), mbit, 0.02);
  }
}

// RFC 9332, figure 6. While the link stands still, the delay is known at each update.
TEST(DualPi2, TheControllerFollowsItsFormula) {
  ChangingLink link(
      "aqm: dualpi2 limit 90000 step_thresh 60s, patterns: [{effect: rate, driven: time, values: "
      "'1=0,51=400Gbit', end: hold}]");
  link.arrive(0, burst_from(2, 0, 40'000, ect1, 100));
  double base = 0;
  for (const double delay : {0.016, 0.032, 0.048}) base += 0.16 * (delay - 0.015) + 3.2 * 0.016;
  EXPECT_NEAR(static_cast<double>(marked_in(link).size()) / 40'000, 2 * base, 0.007);
}

}  // namespace
}  // namespace linksmith
