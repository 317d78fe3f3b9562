// Patterns that pick their packets, and flow rules.
#include "link/rig.h"
#include "support/packets.h"
#include "support/scratch.h"

namespace linksmith {
namespace {

constexpr std::uint8_t syn_flag = 0x02;
constexpr std::uint8_t fin_flag = 0x11;

// Sends the packets a millisecond apart, and gives those that come out, by their places in the list.
Numbers passed(Rig& rig, const std::vector<Sketch>& sketches) {
  std::vector<FrameBytes> frames;
  for (const Sketch& sketch : sketches) {
    frames.push_back(ip_frame(sketch));
    frames.back().resize(
        std::max<std::size_t>(frames.back().size(), 60));  // Ethernet's padding is not payload
    frames.back()[5] = static_cast<std::uint8_t>(frames.size());
    rig.arrive(static_cast<std::int64_t>(frames.size() - 1) * ms, {frames.back()});
  }
  Numbers numbers;
  for (const Stamped& frame : rig.drain()) numbers.push_back(frame.bytes[5]);
  return numbers;
}

Sketch segment(std::uint16_t port, std::uint32_t sequence, std::size_t size, std::uint8_t flags = 0x10,
               bool v6 = false) {
  return {.protocol = tcp, .port = port, .size = size, .sequence = sequence, .flags = flags, .v6 = v6};
}

TEST(Flows, EachPatternCountsWhatItMatches) {
  Rig rig("patterns: [{at: 2, match: udp}, {at: 1, match: ip6 and tcp}]");
  EXPECT_EQ(passed(rig, {segment(1, 0, 9), {}, segment(1, 0, 9, 0x10, true), {.v6 = true}, {}}),
            (Numbers{1, 2, 5}));
}

TEST(Flows, TheThirdDataPacketOfEachConnectionIsLostOnce) {
  for (const bool v6 : {false, true}) {
    Rig rig("patterns: [{at: 3, per_flow: true, count: tcp-data}]");
    const auto a = [&](std::uint32_t offset, std::size_t size, std::uint8_t flags = 0x10) {
      return segment(1, 0xffffff00 + offset, size, flags, v6);
    };
    const auto b = [&](std::uint32_t offset) { return segment(2, offset, 100, 0x10, v6); };
    // A SYN, an ACK, a retransmission and UDP do not count, and the sequence numbers wrap.
    EXPECT_EQ(passed(rig, {a(0, 0, syn_flag),
                           a(1, 0),
                           a(1, 200),
                           b(0),
                           a(1, 200),
                           {.v6 = v6},
                           a(201, 200),
                           b(100),
                           a(401, 0),
                           a(401, 200),
                           b(200),
                           a(401, 200),
                           a(601, 200)}),
              (Numbers{1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13}));
    EXPECT_EQ(rig.pattern_result(0).flows, 2U);
    EXPECT_EQ(rig.pattern_result(0).reached, 4U);
  }
}

TEST(Flows, WithoutPerFlowDataOfAllConnectionsCountsTogether) {
  Rig rig("patterns: [{at: 3, count: tcp-data}]");
  EXPECT_EQ(passed(rig, {segment(1, 0, 9), segment(2, 0, 9), segment(1, 0, 9), segment(2, 9, 9)}),
            (Numbers{1, 2, 3}));
}

TEST(Flows, ARepeatedSynIsTheSameConnectionButAnotherIsNot) {
  Rig rig("patterns: [{at: 1, per_flow: true}]");
  EXPECT_EQ(passed(rig, {segment(1, 5, 0, syn_flag), segment(1, 5, 0, syn_flag), segment(1, 6, 9),
                         segment(1, 77, 0, syn_flag)}),
            (Numbers{2, 3}));
}

TEST(Flows, AFullTableCountsItsOverflowUntilAConnectionExpiresOrCloses) {
  Rig rig("patterns: [{at: 1, per_flow: true, max_flows: 2, flow_timeout: 4ms}]");
  // 3 finds no room twice, and then takes the place of 1; 4 takes that of 2, which has closed.
  EXPECT_EQ(passed(rig, {{.port = 1},
                         segment(2, 0, 9),
                         {.port = 3},
                         {.port = 3},
                         {.port = 3},
                         segment(2, 9, 0, fin_flag),
                         segment(2, 9, 0, fin_flag),
                         {.port = 4}}),
            (Numbers{3, 4, 7}));
  EXPECT_EQ(rig.pattern_result(0).flow_overflow, 2U);
}

TEST(Flows, EachConnectionHasItsOwnClock) {
  Rig rig("patterns: [{driven: time, at: 3, per_flow: true}]");
  EXPECT_EQ(passed(rig, {{.port = 1}, {.port = 2}, {.port = 1}, {.port = 2}, {.port = 1}}),
            (Numbers{1, 2, 5}));
}

TEST(Flows, OnlyItsOwnConnectionOvertakesAHeldPacket) {
  Rig rig("patterns: [{effect: reorder, values: 1=1, per_flow: true}]");
  EXPECT_EQ(passed(rig, {{.port = 1}, {.port = 2}, {.port = 2}, {.port = 2}, {.port = 1}}),
            (Numbers{3, 2, 4, 5, 1}));
}

TEST(Flows, ManyConnectionsEachWaitForTheirOwnFollower) {
  constexpr std::uint16_t connections = 20'000;
  Rig rig("patterns: [{effect: reorder, values: 1=1, per_flow: true}]");
  for (std::uint16_t port = 1; port <= connections; ++port)
    rig.arrive(0, {ip_frame({.port = port, .number = 1})});
  // Every other one gets its follower, and the rest time out in order.
  std::vector<Stamped> expected;
  for (std::uint16_t port = connections; port != 0; port -= 2) {
    rig.arrive(ms, {ip_frame({.port = port, .number = 2})});
    for (const std::uint32_t number : {2U, 1U})
      expected.push_back({ms, ip_frame({.port = port, .number = number})});
  }
  for (std::uint16_t port = 1; port < connections; port += 2)
    expected.push_back({100 * ms, ip_frame({.port = port, .number = 1})});
  EXPECT_TRUE(rig.drain() == expected);
}

TEST(Flows, ARuleHasItsOwnReorderTimeout) {
  Rig rig("reorder: 100%, flows: [{match: src port 2, reorder_timeout: 1ms}]");
  EXPECT_EQ(passed(rig, {{.port = 1}, {.port = 2}}), (Numbers{2, 1}));
  EXPECT_EQ(rig.departures(), (Times{2 * ms, 100 * ms}));
}

TEST(Flows, ARulesTraceStartsAtItsOwnFirstPacket) {
  const Scratch scratch;
  Rig rig("flows: [{match: src port 2, trace: " + scratch.write("trace", "10\n") + "}]");
  passed(rig, {{.port = 1}, {.port = 2}});
  EXPECT_EQ(rig.departures(), (Times{0, 11 * ms}));
}

TEST(Flows, TheFirstRuleWinsAndInheritsWhatItDoesNotSet) {
  Rig rig(
      "delay: 10ms, flows: [{match: src port 1, loss: 100%}, {match: ip6, delay: 2ms}, {match: udp, "
      "duplicate: 100%}]");
  EXPECT_EQ(passed(rig, {segment(2, 0, 9), {.port = 1, .v6 = true}, {.v6 = true}, {}}),
            (Numbers{3, 1, 4, 4}));
  EXPECT_EQ(rig.departures(), (Times{4 * ms, 10 * ms, 13 * ms, 13 * ms}));
}

TEST(Flows, ARuleSharesTheQueueUnlessItHasARate) {
  const auto departures = [](const std::string& keys) {
    Rig rig("rate: 8Mbit, flows: [{match: udp, " + keys + "}]");
    rig.arrive(0, {numbered_frame(1, 1000), ip_frame({.size = 58})});
    return rig.departures();
  };
  EXPECT_EQ(departures("delay: 1us"), (Times{1000 * us, 1101 * us}));
  // The rule has sent its frame by the time that the link is free for it.
  EXPECT_EQ(departures("rate: 4Mbit"), (Times{1000 * us, 1100 * us}));
  EXPECT_EQ(departures("bypass: true"), (Times{0, 1000 * us}));
}

TEST(Flows, TheDirectionsPatternsCountAllButABypass) {
  Rig rig(
      "patterns: [{at: 2}], flows: [{match: src port 1, bypass: true}, {match: src port 2, patterns: [{at: "
      "3}]}]");
  EXPECT_EQ(passed(rig, {{}, {.port = 1}, {.port = 2}, {.port = 2}, {}, {.port = 2}}), (Numbers{1, 2, 4, 5}));
}

TEST(Flows, ARulesOwnDelayOverridesTheDirectionsPattern) {
  Rig rig(
      "patterns: [{effect: delay, driven: time, values: 1=20ms}], flows: [{match: src port 1, delay: 1ms}, "
      "{match: udp, loss: 0}]");
  passed(rig, {{.port = 1}, {.port = 2}});
  EXPECT_EQ(rig.departures(), (Times{ms, 21 * ms}));
}

TEST(Flows, OtherTrafficDoesNotMoveARulesDecisions) {
  const auto survivors = [](bool busy) {
    Rig rig("loss: 50%, flows: [{match: udp}]");
    for (std::uint32_t number = 1; number <= 100; ++number) {
      if (busy) rig.arrive(0, {numbered_frame(0, 64)});
      rig.arrive(0, {ip_frame({.number = number})});
    }
    Numbers numbers = rig.survivors();
    std::erase(numbers, 0);
    return numbers;
  };
  EXPECT_EQ(survivors(true), survivors(false));
  EXPECT_NEAR(static_cast<double>(survivors(true).size()), 50, 20);
}

}  // namespace
}  // namespace linksmith
