#include "io/worker/arrival_gate.h"

#include <gtest/gtest.h>

#include <vector>

namespace linksmith {
namespace {

using namespace std::chrono_literals;

// A frame is its arrival time in microseconds.
struct InMicroseconds {
  Time operator()(int frame) const noexcept { return Time(1h) + frame * 1us; }
};
using Frames = std::vector<int>;
constexpr InMicroseconds stamp;

class ArrivalGates : public testing::Test {
 protected:
  using Gate = ArrivalGate<int, InMicroseconds>;

  ArrivalGates() {
    for (Gate* const gate : {&a, &b}) {
      gate->set_least_delay(1ms);
      gate->publish(stamp(0));
    }
  }
  static Frames take(Gate& gate, int now) {
    const std::span taken = gate.take(stamp(now));
    gate.publish(stamp(now));
    return {taken.begin(), taken.end()};
  }
  static Frames evenly(int count, int per_microsecond) {
    Frames frames;
    frames.reserve(static_cast<std::size_t>(count));
    for (int i = 0; i < count; ++i) frames.push_back(1 + i / per_microsecond);
    return frames;
  }

  pipeline::Watermarks marks;
  Gate a{marks, {}};
  Gate b{marks, {}};
};

TEST_F(ArrivalGates, AfterAPauseOfOneShardFramesAreAdmittedInTheOrderOfTheirStamps) {
  a.hold(Frames{10, 30, 31, 90});
  EXPECT_EQ(take(a, 95), Frames{});
  b.hold(Frames{5, 20, 60});
  EXPECT_EQ(take(b, 100), Frames{5});
  EXPECT_EQ(take(a, 100), Frames{10});
  EXPECT_EQ(take(b, 100), Frames{20});
  EXPECT_EQ(take(a, 100), (Frames{30, 31}));
  EXPECT_EQ(take(b, 100), Frames{60});
  EXPECT_EQ(take(a, 100), Frames{90});
}

TEST_F(ArrivalGates, EqualStampsDoNotWaitForEachOther) {
  a.hold(Frames{10});
  b.hold(Frames{10});
  EXPECT_EQ(take(a, 11), Frames{});
  EXPECT_EQ(take(b, 11), Frames{10});
  EXPECT_EQ(take(a, 11), Frames{10});
}

TEST_F(ArrivalGates, AFrameWaitsForAtMost250usAndHalfTheDelay) {
  a.hold(Frames{10, 20, 300});
  EXPECT_EQ(take(a, 259), Frames{});
  EXPECT_EQ(take(a, 260), Frames{10});
  a.set_least_delay(100us);
  EXPECT_EQ(take(a, 349), Frames{20});
  EXPECT_EQ(take(a, 350), Frames{300});
}

TEST_F(ArrivalGates, AShardWithABacklogLeadsBy2usAndWaitsNoLongerThanItsRingLasts) {
  a.hold(evenly(64, 16));  // they span 3 us, so 2048 frames span 96 us
  EXPECT_EQ(take(a, 5).size(), 32U);
  EXPECT_EQ(take(a, 98).size(), 0U);
  EXPECT_EQ(take(a, 99).size(), 16U);
}

TEST(ArrivalGate, AShardThatHasNotStartedHoldsNobodyUp) {
  pipeline::Watermarks marks;
  marks.join();
  ArrivalGate<int, InMicroseconds> gate(marks, {});
  gate.set_least_delay(1ms);
  gate.hold(Frames{10, 20});
  EXPECT_EQ(gate.take(stamp(20)).size(), 2U);
}

}  // namespace
}  // namespace linksmith
