// A switch's and a gate's clocks and counts, from just short of each place where they could wrap.
#include <gtest/gtest.h>

#include "io/virtual_time/heap_store.h"
#include "io/worker/learning_switch.h"
#include "support/edges.h"
#include "support/frames.h"
#include "tools/shadow/tap/gate.h"

namespace linksmith::shadow {
namespace {

using namespace std::chrono_literals;

TEST(LongRun, ASwitchForgetsAnAddressAfterExactlyFiveMinutes) {
  const FrameBytes question = big_endian(0xb, 6) + big_endian(0xa, 6) + FrameBytes{8, 0};
  const FrameBytes answer = big_endian(0xa, 6) + big_endian(0xb, 6) + FrameBytes{8, 0};
  for (const std::int64_t edge : clock_edges) {
    const Time heard = Time(Duration(edge)) - 1s;
    LearningSwitch fabric(2);
    fabric.forward(question, 1, heard);
    EXPECT_EQ(fabric.forward(answer, 2, heard + 300s - 1ns), 1U) << edge;
    EXPECT_EQ(fabric.forward(answer, 2, heard + 300s), std::nullopt) << edge;
    EXPECT_EQ(fabric.forward(answer, 2, heard + 300s + Duration(edge) - 1s), std::nullopt) << edge;
  }
}

TEST(LongRun, AGateKnowsHowLongAndHowMuchItHeld) {
  MirrorWriter mirror;
  for (const std::int64_t edge : clock_edges) {
    for (const std::uint64_t received : counter_edges) {
      for (const std::uint64_t room : {9U, 10U}) {
        const Time start = Time(Duration(edge)) - 10ms;
        Gate gate(mirror, 0, false, true);
        gate.hold(start, received - 5, {20ms, room});
        EXPECT_TRUE(gate.holds(start + 20ms - 1ns, received + 5, false));
        EXPECT_FALSE(gate.holds(start + 20ms, received + 5, false));
        EXPECT_EQ(gate.figures().longest, 20ms);
        // Ten frames came. If that is too many, they are paced for five times the hold.
        EXPECT_EQ(gate.may_hold(start + 120ms - 1ns), room < 10);
        EXPECT_FALSE(gate.may_hold(start + 120ms));
      }
    }
  }
}

TEST(LongRun, AMirrorCarriesWholeTimes) {
  MirrorWriter writer;
  MirrorReader reader(writer.ring());
  const std::vector<std::uint8_t> frame = numbered_frame(1, 1514);
  std::vector<Time> written;
  for (const std::int64_t edge : clock_edges) {
    for (const std::int64_t time : {edge - 1, edge})
      writer.write(std::array{TappedFrame{frame, 1514}}, written.emplace_back(Duration(time)), 0, true,
                   0xffff);
  }
  std::vector<Time> times;
  reader.read([&](const MirroredFrame& copy) { times.push_back(copy.time); });
  EXPECT_EQ(times, written);
}

}  // namespace
}  // namespace linksmith::shadow
