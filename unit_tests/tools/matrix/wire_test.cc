#include "support/packets.h"
#include "support/refusal.h"
#include "support/scratch.h"
#include "tools/matrix/packet_tracker.h"

namespace linksmith::matrix {
namespace {

using namespace std::chrono_literals;

// A client at 10.10.10.10 and a server at 20.20.20.20. Each link takes 5 ms.
class MatrixWire : public testing::Test {
 protected:
  static FrameBytes segment(bool from_client, std::uint32_t sequence, std::size_t size,
                            std::uint32_t acknowledged, std::uint8_t flags = 0x10,
                            const FrameBytes& options = {}) {
    const FrameBytes header =
        big_endian(from_client ? 0x03e80050 : 0x005003e8, 4) + big_endian(sequence, 4) +
        big_endian(acknowledged, 4) +
        FrameBytes{static_cast<std::uint8_t>((20 + options.size()) * 4), flags, 1, 0, 0, 0, 0, 0} + options;
    static std::uint16_t id = 0;
    FrameBytes frame = ethernet({8, 0}) + ip_packet(false, ++id, tcp, header + FrameBytes(size));
    if (!from_client) std::swap_ranges(&frame[26], &frame[30], &frame[30]);
    return frame;
  }

  void report(Duration at, std::uint32_t direction, EventType type, const FrameBytes& frame,
              std::uint64_t value = 0) {
    events_.emplace(at, [=, this] {
      watch_.take({.time = Time(at),
                   .position = 3,
                   .value = value,
                   .direction = direction,
                   .length = static_cast<std::uint32_t>(frame.size()),
                   .type = type},
                  Bytes(frame).first(std::min<std::size_t>(frame.size(), 192)));
    });
  }

  void cross(Duration at, FrameBytes frame, bool is_lost = false, Duration queued = {}) {
    const std::uint32_t out = frame[26] == 10 ? 0 : 2;
    report(at, out, EventType::take_in, frame);
    if (is_lost) return report(at, out, EventType::drop, frame);
    report(at + 5ms, out, EventType::send, frame);
    --frame[22];
    ++frame[24];
    report(at + 5ms, 3 - out, EventType::take_in, frame);
    report(at + 5ms, 3 - out, EventType::enqueue, frame, queued == 0ms ? 0 : 3000);
    report(at + 10ms + queued, 3 - out, EventType::send, frame);
  }

  FlowOutcome outcome() {
    for (const auto& [at, take] : events_) take();
    FlowOutcome flow;
    watch_.report(0, Time{}, flow);
    log_.finish();
    return flow;
  }

  Scratch files;
  Time client_end = never;

 private:
  std::multimap<Duration, std::function<void()>> events_;
  LabConfig config_{"a:b",          "", "", {{"client", "10.10.10.10", 0}, {"server", "20.20.20.20", 1}}, {},
                    {{"a:b", 0, 1}}};
  LogSorter log_{files.path("log")};
  PacketTracker watch_{config_, [this](std::size_t, Time time) { return time <= client_end; }, log_,
                       1'700'000'000s};
};

TEST_F(MatrixWire, FollowsTcpThroughALossAndAWrapOfItsNumbers) {
  constexpr std::uint32_t first = 0xffffffff - 1500;
  cross(0ms, segment(true, first, 0, 0, 0x02));
  cross(10ms, segment(false, 500, 0, first + 1, 0x12));
  cross(20ms, segment(true, first + 1, 1000, 501), true);
  cross(21ms, segment(true, first + 1001, 1000, 501), false, 4ms);
  cross(35ms, segment(false, 501, 0, first + 1, 0x10,
                      FrameBytes{1, 1, 5, 10} + big_endian(first + 1001, 4) + big_endian(first + 2001, 4)));
  cross(50ms, segment(true, first + 1, 1000, 501));
  cross(51ms, segment(true, first + 1, 1000, 501));
  cross(70ms, segment(false, 501, 0, first + 2001));
  cross(80ms, segment(true, first + 2001, 1500, 501));
  const FlowOutcome flow = outcome();
  const DirectionStats& forward = flow.ways[0];
  EXPECT_EQ(forward.packets, 6U);
  EXPECT_EQ(forward.delivered, 5U);
  EXPECT_EQ(forward.payload_bytes, 3500U);
  EXPECT_EQ(forward.drops, (std::map<std::string, std::uint64_t>{{"loss", 1}}));
  EXPECT_EQ(forward.retransmissions, 2U);
  EXPECT_EQ(forward.most_in_flight, 2000U);
  EXPECT_EQ(forward.most_queued, 3000U);
  EXPECT_DOUBLE_EQ(forward.delay.mean, 0.0108);
  // The SYN, and the block that was acknowledged selectively; not the one that was sent three times.
  EXPECT_EQ(forward.round_trip.count, 2U);
  EXPECT_DOUBLE_EQ(forward.round_trip.least, 0.020);
  EXPECT_DOUBLE_EQ(forward.round_trip.most, 0.024);
  EXPECT_EQ(flow.ways[1].retransmissions, 0U);
  EXPECT_EQ(flow.ways[1].packets, 3U);
  const std::string log = content_of(files.path("log"));
  EXPECT_TRUE(contains(
      log,
      "1700000000.020000 client a:b drop cause=loss link=egress position=3 direction=forward length=1054\n"));
  EXPECT_TRUE(contains(log, "1700000000.035500 client a:b throughput direction=forward bps=8432000\n"));
}

TEST_F(MatrixWire, TellsApartPacketsThatLookAlikeAndCountsNoPayloadAfterTheEnd) {
  client_end = Time(115ms);
  cross(0ms, ip_frame({}));
  cross(1ms, ip_frame({}), true);
  cross(100ms, ip_frame({}));
  cross(110ms, ip_frame({}));
  const DirectionStats forward = outcome().ways[0];
  EXPECT_EQ(forward.delay.count, 3U);
  EXPECT_DOUBLE_EQ(forward.delay.least, 0.01);
  EXPECT_DOUBLE_EQ(forward.delay.most, 0.01);
  EXPECT_EQ(forward.payload_bytes, 200U);
  EXPECT_FALSE(forward.has_tcp);
}

TEST_F(MatrixWire, CopiesAndCorruptedPacketsAreNoGoodput) {
  const FrameBytes copied = ip_frame({.number = 1});
  report(0ms, 0, EventType::take_in, copied);
  report(0ms, 0, EventType::duplicate, copied);
  for (const Duration at : {5ms, 6ms}) {
    report(at, 0, EventType::send, copied);
    report(at, 3, EventType::take_in, copied);
    report(at + 5ms, 3, EventType::send, copied);
  }
  report(20ms, 0, EventType::take_in, ip_frame({.number = 2}));
  report(20ms, 0, EventType::corrupt, ip_frame({.number = 2}));
  report(30ms, 3, EventType::send, ip_frame({.number = 3}));
  const DirectionStats forward = outcome().ways[0];
  EXPECT_EQ(forward.delivered, 3U);
  EXPECT_EQ(forward.payload_bytes, 100U);
}

TEST(MatrixSeries, StaysSmallAndKeepsItsSum) {
  Series series;
  for (int i = 99'999; i >= 0; --i) series.add(1ms * (i * 7 % 100'000), 2);
  const Curve curve = series.curve("", "", Series::Summary::sum_a_second, 1s);
  EXPECT_DOUBLE_EQ(curve.step, 1.024);
  ASSERT_EQ(curve.points.size(), 98U);
  EXPECT_DOUBLE_EQ(curve.points[0][0], 1.512);
  EXPECT_DOUBLE_EQ(curve.points[50][1], 2000);
}

}  // namespace
}  // namespace linksmith::matrix
