// What a benchmark's trials send, when they send it, and how latencies are counted.
#include <gtest/gtest.h>

#include <numeric>
#include <set>

#include "io/traffic/frame_maker.h"
#include "io/traffic/latencies.h"
#include "io/traffic/pacer.h"
#include "support/packets.h"
#include "support/refusal.h"
#include "support/scratch.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

FrameBytes slice(const FrameBytes& frame, std::ptrdiff_t from, std::ptrdiff_t size = -1) {
  return {frame.begin() + from, size < 0 ? frame.end() : frame.begin() + from + size};
}

// Into a buffer that holds what an earlier frame left.
FrameBytes made_frame(const FrameMaker& maker, std::uint64_t number) {
  FrameMaker::Cursor cursor = maker.at(number);
  FrameBytes frame(9100, 0xa5);
  const std::uint32_t length = maker.length(cursor);
  maker.write(frame.data(), cursor, 7, Time(123'456'789'012ns * (number + 1)));
  frame.resize(length);
  return frame;
}

bool ipv6_checksum_holds(const FrameBytes& packet) {
  return plain_sum(FrameBytes{0, packet[6]} + slice(packet, 4, 2) + slice(packet, 8)) == 0xffff;
}

TEST(TrialFrames, AreUdpBetweenTheAddressesOfRfc2544) {
  TestTraffic traffic;
  traffic.sides[0].vlan = 100;
  const FrameBytes frame = made_frame({traffic, 0, {2, 0, 0, 0, 0, 9}}, 0);
  ASSERT_EQ(frame.size(), 60);
  EXPECT_EQ(slice(frame, 0, 6), (FrameBytes{2, 0, 0, 0, 0, 9}));
  EXPECT_EQ(slice(frame, 12, 10), (FrameBytes{0x81, 0, 0, 100, 8, 0, 0x45, 0, 0, 42}));
  EXPECT_EQ(plain_sum(slice(frame, 18, 20)), 0xffff);
  EXPECT_EQ(frame[27], udp);
  EXPECT_EQ(slice(frame, 30, 8), (FrameBytes{198, 18, 0, 2, 198, 19, 0, 2}));
  EXPECT_EQ(slice(frame, 42, 4), (FrameBytes{0, 22, 0, 0}));
}

TEST(TrialFrames, HaveTheChecksumThatIpv6Needs) {
  TestTraffic traffic{
      .lengths = {74, 75, 1513, 9014}, .flows = 70'001, .sides = TestTraffic::default_sides(true)};
  const FrameMaker maker(traffic, 1, {});
  for (std::uint64_t number = 0; number < 200'000; number += 97) {
    const FrameBytes frame = made_frame(maker, number);
    ASSERT_EQ(frame.size(), traffic.lengths[number % 4]);
    ASSERT_TRUE(ipv6_checksum_holds(slice(frame, 14))) << number;
  }
}

TEST(TrialFrames, AMillionFlowsAllDiffer) {
  const FrameMaker maker(TestTraffic{.flows = 1'000'000}, 0, {});
  FrameMaker::Cursor cursor = maker.at(0);
  std::vector<std::uint32_t> ports(1'000'001);
  std::array<std::uint8_t, 64> frame{};
  for (std::uint32_t& both : ports) {
    maker.write(frame.data(), cursor, 0, {});
    std::memcpy(&both, &frame[34], 4);
  }
  EXPECT_EQ(ports.front(), ports.back());
  std::ranges::sort(ports);
  EXPECT_EQ(std::ranges::unique(ports).size(), 1);
}

TEST(TrialFrames, TheNextTrialGoesOnWithTheNextFlow) {
  FrameMaker maker(TestTraffic{.flows = 10}, 0, {});
  maker.skip_flows(23);
  EXPECT_EQ(slice(made_frame(maker, 0), 34, 2), big_endian(1024 + 3, 2));
}

TEST(TrialFrames, AMarkHoldsOnlyIfEveryBitAndTheKeyDo) {
  std::array<std::uint8_t, TrialMark::size> bytes{};
  const Time sent(68'719'476'000ns);
  TrialMark::of(7, 42, sent).write(bytes.data());
  const TrialMark mark = TrialMark::read(bytes.data(), 7).value_or(TrialMark{});
  EXPECT_EQ(mark.number, 42);
  // Its clock wraps on the way.
  EXPECT_EQ(mark.age_at(sent + 60s), 60s);
  EXPECT_EQ(mark.age_at(sent - 1us), 0s);
  EXPECT_FALSE(TrialMark::read(bytes.data(), 8));
  for (unsigned bit = 0; bit < 8 * bytes.size(); ++bit) {
    auto damaged = bytes;
    damaged[bit / 8] ^= static_cast<std::uint8_t>(1U << bit % 8);
    EXPECT_FALSE(TrialMark::read(damaged.data(), 7)) << bit;
  }
}

TEST(TrialFrames, ACapturesKeepTheirHeadersAndTheirSpacing) {
  const std::vector<Stamped> recorded{{1000, ip_frame({.protocol = tcp, .size = 101})},
                                      {2000, ip_frame({.protocol = tcp, .size = 0})},
                                      {5000, ip_frame({.size = 300, .v6 = true})}};
  const Scratch scratch;
  TestTraffic traffic{.lengths = {155, 66, 362}, .pacing = Pacing::recorded};
  traffic.capture =
      std::make_shared<ReplayedCapture>(read_replayed_capture(scratch.write("a.pcap", capture_of(recorded))));
  EXPECT_EQ(traffic.capture->grown, 1);
  EXPECT_NEAR(traffic.capture->frames_a_second().value_or(0), 500'000, 1e-3);
  const FrameMaker maker(traffic, 0, {});
  for (std::size_t i = 0; i < 3; ++i) {
    const FrameBytes frame = made_frame(maker, i + 3);
    EXPECT_EQ(traffic.capture->frames[i].size(), traffic.lengths[i]);
    EXPECT_TRUE(checksums_hold(frame)) << i;
    EXPECT_EQ(slice(frame, 26, 22), slice(recorded[i].bytes, 26, 22));
  }
  const std::vector<double> gaps = gaps_of(traffic, 0);
  for (std::size_t i = 0; i < 3; ++i) EXPECT_NEAR(gaps.at(i), (std::array{0.5, 1.5, 1.0}[i]), 1e-9);
  EXPECT_TRUE(contains(refusal([&] { read_replayed_capture(scratch.write("b.pcap", capture_of({}))); }),
                       "b.pcap: it has no frame"));
  const std::string offloaded = scratch.write("c.pcap", capture_of({{0, ip_frame({.size = 20'000})}}));
  EXPECT_TRUE(contains(refusal([&] { read_replayed_capture(offloaded); }), "frame 1 has 20042 bytes"));
}

// In microseconds, of a sender that looks once in each but is kept away from `away` until `back`.
std::vector<int> sending_times(const TestTraffic& traffic, Duration duration, int away = 0, int back = 0) {
  const std::vector<double> gaps = gaps_of(traffic, 0);
  Pacer pacer(gaps, 1e5, duration, Time());
  std::vector<int> times;
  for (int now = 0; !pacer.finished(); now = now + 1 == away ? back : now + 1) {
    const std::size_t count = pacer.due(Time(now * 1us + 1ns), 32);
    times.insert(times.end(), count, now);
    pacer.note_sent(count);
  }
  return times;
}

TEST(Pacer, SendsEvenlyOrInBursts) {
  EXPECT_EQ(sending_times({}, 50us), (std::vector{0, 10, 20, 30, 40}));
  EXPECT_EQ(sending_times({.pacing = Pacing::bursts, .burst = 3}, 60us), (std::vector{0, 0, 0, 30, 30, 30}));
}

TEST(Pacer, PoissonGapsAreExponentialAndRepeat) {
  const TestTraffic traffic{.pacing = Pacing::poisson, .seed = 5};
  const std::vector<double> gaps = gaps_of(traffic, 0);
  for (const double length : {0.1, 1.0, 3.0}) {
    const auto longer = std::ranges::count_if(gaps, [&](double gap) { return gap > length; });
    EXPECT_NEAR(static_cast<double>(longer) / static_cast<double>(gaps.size()), std::exp(-length), 0.004);
  }
  EXPECT_EQ(gaps, gaps_of(traffic, 0));
  EXPECT_NE(gaps, gaps_of(traffic, 1));
  EXPECT_NEAR(static_cast<double>(sending_times(traffic, 100ms).size()), 10'000, 400);
}

TEST(Pacer, APauseNeitherLowersTheLoadNorBecomesABurst) {
  const std::vector<int> times = sending_times({}, 100ms, 10'000, 15'000);
  ASSERT_EQ(times.size(), 10'000);
  EXPECT_NEAR(times.back(), 99'990, 10);
  // A thousand frames take at least 10 ms / 1.125, less the few that may go at once.
  for (std::size_t i = 1000; i < times.size(); ++i) ASSERT_GE(times[i] - times[i - 1000], 8780) << i;
  // A pause of 0.2% of the trial raises the rate by less than 0.5%.
  const std::vector<int> gentle = sending_times({}, 1s, 100'000, 102'000);
  for (std::size_t i = 10'000; i < gentle.size(); ++i) ASSERT_GE(gentle[i] - gentle[i - 10'000], 99'500) << i;
}

TEST(Latencies, ResolveMicrosecondsOnALongPath) {
  Latencies latencies(200ms);
  for (int i = 1; i <= 100; ++i) {
    Duration value = 200ms + (i - 20) * 1us;
    latencies.add({&value, 1});
  }
  EXPECT_EQ(latencies.least(), 200ms - 19us);
  EXPECT_EQ(latencies.most(), 200ms + 80us);
  EXPECT_NEAR(static_cast<double>(latencies.mean().count()), 200'030'500, 1);
  for (const int percent : {5, 10, 50, 99}) {
    const Duration exact = 200ms + (percent - 20) * 1us;
    EXPECT_GE(latencies.quantile(percent / 100.0), exact);
    EXPECT_LE(latencies.quantile(percent / 100.0), exact + 3us);
  }
}

TEST(Neighbours, ArpIsAsInRfc826) {
  const auto [asker, host] = TestTraffic::default_sides(false);
  const NeighbourFrame question = neighbour_request(asker, host.address);
  const FrameBytes own{2, 0x4c, 0, 0, 1, 0};
  EXPECT_EQ(FrameBytes(question.bytes().begin(), question.bytes().begin() + 42),
            FrameBytes(6, 0xff) + own + (FrameBytes{8, 6, 0, 1, 8, 0, 6, 4, 0, 1}) + own +
                (FrameBytes{198, 18, 0, 2}) + FrameBytes(6) + (FrameBytes{198, 19, 0, 2}));
  EXPECT_EQ(read_neighbour_message(question.bytes()).value_or(NeighbourMessage{}).wanted, host.address);
}

TEST(Neighbours, MessagesReadBackAndNoPartOfOneDoes) {
  for (const bool v6 : {false, true}) {
    auto [asker, host] = TestTraffic::default_sides(v6);
    host.vlan = 7;
    const NeighbourFrame answer = neighbour_reply(host, asker);
    const NeighbourMessage read = read_neighbour_message(answer.bytes()).value_or(NeighbourMessage{});
    EXPECT_EQ(read.sender.mac, host.mac);
    EXPECT_EQ(read.sender.address, host.address);
    EXPECT_FALSE(read.wanted);
    const FrameBytes frame(answer.bytes().begin(), answer.bytes().end());
    EXPECT_TRUE(!v6 || ipv6_checksum_holds(slice(frame, 18)));
    for (std::ptrdiff_t size = 0; size < (v6 ? 82 : 46); ++size)
      EXPECT_FALSE(read_neighbour_message(slice(frame, 0, size))) << size;
  }
}

TEST(Pacer, KnowsHowFarItFellBehind) {
  const std::vector<double> gaps{1};
  Pacer pacer(gaps, 1000, 1s, Time());
  pacer.note_sent(pacer.due(Time(1ns), 32));
  pacer.due(Time(8ms), 32);
  EXPECT_NEAR(to_seconds(pacer.behind()), 0.007, 1e-8);
}

TEST(ReplayedCapture, NoFullSizeFrameGrows) {
  const FrameBytes ip = ip_frame({.size = 1468});
  const std::vector<Stamped> frames{
      {0, numbered_frame(1, 1514)},
      {1, ethernet({0x88, 0x47, 0, 1, 1, 64}) + FrameBytes(1496)},
      {2, ethernet({0x88, 0x47, 0, 1, 1, 64}) + FrameBytes(ip.begin() + 14, ip.end())}};
  const ReplayedCapture capture = read_replayed_capture(Scratch().write("a.pcap", capture_of(frames)));
  for (std::size_t i = 0; i < frames.size(); ++i) EXPECT_EQ(capture.frames.at(i).size(), 1514U) << i;
}

}  // namespace
}  // namespace linksmith
