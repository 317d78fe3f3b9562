#include "io/virtual_time/replay.h"

#include <zlib.h>

#include <boost/algorithm/string/join.hpp>

#include "model/result/lateness.h"
#include "support/packets.h"
#include "support/refusal.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

struct Replayed {
  RunResult result;
  std::vector<Stamped> frames;
};

Replayed replayed(const std::string& keys, const std::string& capture, std::uint32_t side = 0,
                  std::optional<std::uint64_t> memory = 64 * mebibyte) {
  const Scratch scratch;
  Topology topology = topology_of(one_link(keys));
  topology.use_seed(7);
  if (memory) topology.dataplane.memory = {*memory, {}};
  CaptureReader in(scratch.write("in.pcap", capture));
  OutputFile file(scratch.path("out.pcap"), {});
  CaptureWriter out(file, in.snapshot_length());
  const RunResult result = replay(topology, side, {}, in, out);
  out.commit();
  return {result, frames_in(content_of(scratch.path("out.pcap")))};
}

std::string numbered_capture(std::uint32_t count, std::int64_t spacing) {
  std::vector<Stamped> frames;
  for (std::uint32_t number = 1; number <= count; ++number)
    frames.push_back({number * spacing, numbered_frame(number, 64)});
  return capture_of(frames);
}

std::vector<std::uint32_t> lost_of_100(const std::string& keys, std::uint32_t side) {
  std::set<std::uint32_t> lost;
  for (std::uint32_t number = 1; number <= 100; ++number) lost.insert(number);
  for (const Stamped& frame : replayed(keys, numbered_capture(100, 1000), side).frames)
    lost.erase(number_of(frame.bytes));
  return {lost.begin(), lost.end()};
}

// Stored seeds must keep their meaning. The values are from a separate implementation of the draws.
TEST(Replay, RandomDecisionsAreFrozen) {
  EXPECT_EQ(lost_of_100("loss: 10%", 0),
            (std::vector<std::uint32_t>{9, 12, 21, 25, 30, 31, 48, 51, 54, 56, 63, 79, 92, 94}));
  EXPECT_EQ(lost_of_100("loss: 10%", 1), (std::vector<std::uint32_t>{9, 15, 41, 42, 57, 90}));
  const std::vector<Stamped> out =
      replayed("delay: 10ms, jitter: 1ms", numbered_capture(3, 1'000'000'000)).frames;
  EXPECT_EQ(out.at(0).nanoseconds, 1'009'357'107);
  EXPECT_EQ(out.at(1).nanoseconds, 2'009'435'778);
  EXPECT_EQ(out.at(2).nanoseconds, 3'010'972'843);
}

TEST(Replay, ACutFrameIsChargedItsWireLengthAndStaysCut) {
  const FrameBytes start = numbered_frame(1, 96);
  const Replayed run = replayed("rate: 8Mbit", capture_of({{5, start, 60'000}}));
  EXPECT_EQ(run.frames, (std::vector<Stamped>{{60'000'005, start, 60'000}}));
  EXPECT_EQ(run.result.duration, 60ms);
}

TEST(Replay, KeepsTimesAfter2038) {
  const std::int64_t time = 3'000'000'000'123'456'789;
  EXPECT_EQ(replayed("delay: 1ns", capture_of({{time, arp_frame()}})).frames.at(0).nanoseconds, time + 1);
}

TEST(Replay, TimesThatStepBackAreHeldAndReported) {
  const Replayed run =
      replayed("delay: 1us", capture_of({{500, numbered_frame(1, 64)}, {400, numbered_frame(2, 64)}}));
  EXPECT_EQ(run.frames, (std::vector<Stamped>{{1500, numbered_frame(1, 64)}, {1500, numbered_frame(2, 64)}}));
  EXPECT_TRUE(contains(run.result.warnings.at(0), "1 frames are stamped before"));
}

TEST(Replay, TheLargestLinkNeedsMemoryOnlyForWhatItHolds) {
  const Replayed run = replayed("rate: 400Gbit, delay: 60s", numbered_capture(10, 1), 0, std::nullopt);
  EXPECT_EQ(run.frames.size(), 10U);
  EXPECT_EQ(run.result.memory.peak, 16 * kibibyte);
  EXPECT_TRUE(replayed("", capture_of({})).frames.empty());
}

TEST(Replay, RunningOutOfMemorySpoilsTheRun) {
  const Replayed run = replayed("delay: 1s", numbered_capture(2000, 1), 0, 64 * kibibyte);
  EXPECT_FALSE(run.result.valid);
  EXPECT_TRUE(contains(run.result.warnings.at(0), "raise --memory"));
}

// Writes the numbers of a capture file in either byte order.
class CaptureBytes {
 public:
  explicit CaptureBytes(bool big) : big_(big) {}

  std::string number(std::uint64_t value, int size = 4) const {
    const FrameBytes bytes = big_endian(value, size);
    return big_ ? std::string(bytes.begin(), bytes.end()) : std::string(bytes.rbegin(), bytes.rend());
  }

  std::string pcap(const std::vector<Stamped>& frames, bool nanoseconds) const {
    std::string file = number(nanoseconds ? 0xa1b23c4d : 0xa1b2c3d4) + number(2, 2) + number(4, 2) +
                       number(0, 8) + number(65535) + number(1);
    for (const Stamped& frame : frames) {
      const auto time = static_cast<std::uint64_t>(frame.nanoseconds);
      file += number(time / 1'000'000'000) + number(time % 1'000'000'000 / (nanoseconds ? 1 : 1000)) +
              rest_of(frame);
    }
    return file;
  }

  std::string block(std::uint32_t type, std::string body) const {
    body.resize((body.size() + 3) / 4 * 4);
    return number(type) + number(body.size() + 12) + body + number(body.size() + 12);
  }

  std::string section() const {
    return block(0x0a0d0d0a, number(0x1a2b3c4d) + number(1, 2) + number(0, 2) + number(~0UL, 8));
  }

  // Its times are in nanoseconds.
  std::string interface(std::uint16_t link_type = 1, std::uint32_t snapshot = 65535) const {
    return block(1, number(link_type, 2) + number(0, 2) + number(snapshot) + number(9, 2) + number(1, 2) +
                        std::string("\x09\0\0\0", 4) + number(0));
  }

  std::string packets(const std::vector<Stamped>& frames, std::uint32_t on_interface = 0) const {
    std::string blocks;
    for (const Stamped& frame : frames) {
      const auto time = static_cast<std::uint64_t>(frame.nanoseconds);
      blocks += block(6, number(on_interface) + number(time >> 32U) + number(time) + rest_of(frame));
    }
    return blocks;
  }

 private:
  std::string rest_of(const Stamped& frame) const {
    return number(frame.bytes.size()) + number(frame.length) +
           std::string(frame.bytes.begin(), frame.bytes.end());
  }

  bool big_;
};

std::string gzipped(const std::string& bytes) {
  const Scratch scratch;
  gzFile file = gzopen(scratch.path("gz").c_str(), "wb");
  gzfwrite(bytes.data(), 1, bytes.size(), file);
  gzclose(file);
  return content_of(scratch.path("gz"));
}

TEST(Replay, ACaptureThatWasCutShortGivesItsWholeFramesAndAWarning) {
  const CaptureBytes bytes(false);
  const std::string next =
      bytes.section() + bytes.interface() + bytes.packets(std::vector(3, Stamped{0, arp_frame()}));
  for (const std::string& whole : {numbered_capture(3, 1), next}) {
    const Replayed run = replayed("", whole.substr(0, whole.size() - 9));
    EXPECT_EQ(run.frames.size(), 2U);
    EXPECT_TRUE(contains(run.result.warnings.at(0), "cut short"));
  }
}

TEST(Replay, ASimplePacketBlockIsCutToTheFirstInterfacesSnapshotLength) {
  const FrameBytes start = numbered_frame(1, 98);
  for (const bool big : {false, true}) {
    const CaptureBytes bytes(big);
    const std::string capture = bytes.section() + bytes.interface(1, 98) + bytes.interface(1, 65535) +
                                bytes.block(3, bytes.number(1514) + std::string(start.begin(), start.end())) +
                                bytes.packets({{5, numbered_frame(2, 500)}}, 1);
    EXPECT_EQ(replayed("", capture).frames,
              (std::vector<Stamped>{{0, start, 1514}, {5, numbered_frame(2, 500)}}));
  }
}

TEST(Replay, CapturesWithoutEthernetHeadersBecomeFramesOfTheSameLength) {
  for (const bool v6 : {false, true}) {
    const FrameBytes frame = ip_frame({.v6 = v6});
    const FrameBytes type(frame.begin() + 12, frame.begin() + 14);
    const FrameBytes packet(frame.begin() + 14, frame.end());
    const FrameBytes address{2, 0, 0, 0, 0, 1, 0, 0};
    for (const auto& [link_type, header] : {std::pair{113U, FrameBytes{0, 0, 0, 1, 0, 6} + address + type},
                                            {276U, type + FrameBytes{0, 0, 0, 0, 0, 2, 0, 1, 0, 6} + address},
                                            {101U, FrameBytes{}}}) {
      const Stamped out =
          replayed("flows: [{match: udp port 80, delay: 1us}]", capture_of({{0, header + packet}}, link_type))
              .frames.at(0);
      EXPECT_EQ(out.nanoseconds, 1000) << link_type;
      EXPECT_EQ(out.length, frame.size());
      EXPECT_EQ(FrameBytes(out.bytes.begin() + 12, out.bytes.end()), type + packet);
    }
  }
}

FrameBytes syn_with_mss(std::uint16_t mss, bool answers) {
  const FrameBytes header = big_endian(answers ? 0x005003e8 : 0x03e80050, 4) + FrameBytes(8) +
                            FrameBytes{0x60, 2, 1, 0, 0, 0, 0, 0, 2, 4} + big_endian(mss, 2);
  FrameBytes frame = ethernet({8, 0}) + ip_packet(false, 1, tcp, header);
  if (answers) std::swap_ranges(&frame[26], &frame[30], &frame[30]);
  return frame;
}

TEST(Replay, SegmentsAreCutByTheMssAndJumboFramesPassWhole) {
  const auto lengths = [](std::uint16_t mss, std::size_t payload) {
    std::vector<Stamped> in{{1, ip_frame({.protocol = tcp, .size = payload})}};
    if (mss != 0) in.insert(in.begin(), {{0, syn_with_mss(9000, false)}, {0, syn_with_mss(mss, true)}});
    std::vector<std::size_t> found;
    for (const Stamped& frame : replayed("", capture_of(in)).frames) {
      EXPECT_TRUE(checksums_hold(frame.bytes));
      if (frame.nanoseconds == 1) found.push_back(frame.length - 54);
    }
    return found;
  };
  using Sizes = std::vector<std::size_t>;
  EXPECT_EQ(lengths(1200, 3000), (Sizes{1200, 1200, 600}));
  EXPECT_EQ(lengths(8960, 8960), Sizes{8960});
  EXPECT_EQ(lengths(8960, 20'000), (Sizes{8960, 8960, 2080}));
  EXPECT_EQ(lengths(0, 64'240), Sizes(44, 1460));
  EXPECT_EQ(lengths(0, 8960), Sizes{8960});
  const auto count = [](const std::string& keys, const std::vector<FrameBytes>& frames) {
    std::vector<Stamped> in;
    in.reserve(frames.size());
    for (const FrameBytes& frame : frames) in.push_back({0, frame});
    return replayed(keys, capture_of(in)).frames.size();
  };
  const auto segment = [](std::size_t size) { return ip_frame({.protocol = tcp, .size = size}); };
  EXPECT_EQ(count("mtu: 1500", {segment(4096)}), 3U);
  EXPECT_EQ(count("", {segment(2920), segment(8960)}), 3U);
  EXPECT_EQ(count("", {syn_with_mss(8960, false), segment(14'600)}), 11U);
  EXPECT_FALSE(replayed("", capture_of({{0, ip_frame({.size = 12'000})}})).result.valid);
  EXPECT_EQ(replayed("", capture_of({{0, ip_frame({.size = 8000})}})).frames.size(), 1U);
  // One is sent at once, and sixteen wait.
  const Replayed burst =
      replayed("rate: 1Mbit, queue: 16", capture_of({{0, ip_frame({.protocol = tcp, .size = 64'240})}}));
  EXPECT_EQ(burst.result.directions[0].accounts.dropped(Drop::queue), 27U);
}

TEST(Replay, CountsThePacketsThatCameAfterAPatternRanOut) {
  const auto after_end = [](const std::string& pattern) {
    return replayed("patterns: [{effect: delay, values: 1=1ms, length: 30, " + pattern + "}]",
                    numbered_capture(100, 1'000'000))
        .result.directions[0]
        .patterns.at(0)
        .after_end;
  };
  EXPECT_EQ(after_end("driven: data"), 70U);
  EXPECT_EQ(after_end("driven: time"), 70U);
  EXPECT_EQ(after_end("driven: time, end: wrap"), 0U);
  EXPECT_EQ(after_end("end: hold"), 0U);
}

TEST(Replay, AFullTableOfConnectionsSpoilsIt) {
  std::vector<Stamped> in;
  for (std::uint16_t port = 1; port <= 50; ++port) in.push_back({port, ip_frame({.port = port})});
  EXPECT_TRUE(replayed("patterns: [{at: 1, per_flow: true}]", capture_of(in)).result.valid);
  EXPECT_FALSE(replayed("patterns: [{at: 1, per_flow: true, max_flows: 4}]", capture_of(in)).result.valid);
}

TEST(Replay, EachRuleHasItsCountsAndAnIdleOneIsPointedOut) {
  const RunResult result =
      replayed(
          "flows: [{name: web, match: tcp, loss: 100%}, {name: idle, match: icmp}, {name: voice, match: "
          "udp}]",
          capture_of(
              {{0, ip_frame({.protocol = tcp})}, {1, ip_frame({})}, {2, ip_frame({})}, {3, arp_frame()}}))
          .result;
  const auto rules = result.directions[0].named_rules();
  ASSERT_EQ(rules.size(), 3U);
  EXPECT_EQ(rules[0].accounts.dropped(Drop::loss), 1U);
  EXPECT_EQ(rules[1].accounts.received, 0U);
  EXPECT_EQ(rules[2].accounts.sent, 2U);
  ASSERT_EQ(result.warnings.size(), 1U);
  EXPECT_TRUE(contains(result.warnings[0], "idle"));
}

TEST(Replay, ADefaultQueueLeavesOthersTheMemoryThatTheyNeed) {
  std::vector<Stamped> in(20'000, {0, ip_frame({.port = 1, .size = 1400})});
  for (std::int64_t i = 1; i <= 8000; ++i) in.push_back({i * 20'000, ip_frame({.port = 2, .size = 1400})});
  const RunResult result =
      replayed("delay: 1s, flows: [{match: port 1, rate: 100Mbit}, {match: port 2, rate: 1Gbit}]",
               capture_of(in), 0, 24 * mebibyte)
          .result;
  EXPECT_EQ(result.directions[0].named_rules()[1].accounts.sent, 8000U);
  EXPECT_TRUE(contains(result.warnings.at(0), "the default queue was shorter"));
}

TEST(Replay, ShowsHowLongFramesWaited) {
  // Each takes 1 ms, and they come together.
  for (const std::string path : {"", ", flows: [{match: udp}]"}) {
    const Transit transit =
        replayed("rate: 512kbit" + path, numbered_capture(101, 0)).result.directions[0].transit;
    EXPECT_EQ(transit.longest_wait, 100ms);
    EXPECT_NEAR(to_seconds(transit.median_wait), 0.05, 0.002);
  }
}

TEST(Replay, EveryKindOfCaptureGivesTheSame) {
  constexpr std::int64_t start = 1'800'000'000'000'000'000;
  // The second is cut short, and the third steps back.
  const std::vector<Stamped> in{{start, numbered_frame(1, 125)},
                                {start + 5'000'000, numbered_frame(2, 61), 1000},
                                {start + 4'000'000, numbered_frame(3, 250)}};
  std::vector<Stamped> out = in;
  out[0].nanoseconds = start + 1'000'000;
  out[1].nanoseconds = start + 13'000'000;
  out[2].nanoseconds = start + 15'000'000;
  for (const CaptureBytes bytes : {CaptureBytes(false), CaptureBytes(true)}) {
    const std::string head = bytes.section() + bytes.interface();
    const std::string statistics = bytes.block(5, std::string(12, '\0'));
    const std::string first = head + bytes.packets({in[0]});
    const std::string rest = bytes.packets({in[1], in[2]});
    const std::vector<std::vector<std::string>> captures{
        {bytes.pcap(in, false)},
        {bytes.pcap(in, true)},
        {first, rest, statistics},
        {first, bytes.interface(), bytes.packets({in[1], in[2]}, 1)},
        {first, bytes.interface(1, 300), bytes.packets({in[1], in[2]}, 1)},
        {gzipped(first + rest)},
        {gzipped(bytes.pcap(in, true))},
        {first, head, rest}};
    for (const std::vector<std::string>& parts : captures)
      EXPECT_EQ(replayed("rate: 1Mbit", boost::join(parts, "")).frames, out);
  }
}

TEST(Replay, APcapngThatLibpcapCannotReadIsRefusedWithTheCause) {
  const auto told = [](const std::string& capture) { return refusal([&] { replayed("", capture); }); };
  const CaptureBytes little(false);
  const CaptureBytes big(true);
  const std::vector<Stamped> one{{0, arp_frame()}};
  const std::string sound = little.section() + little.interface() + little.packets(one);
  EXPECT_TRUE(contains(told(sound + little.interface(101)), "frame 2: the capture mixes interfaces"));
  EXPECT_TRUE(contains(told(sound + big.section() + big.interface()), "byte order"));
  EXPECT_TRUE(contains(told(sound + little.packets(one, 7)), "frame 2: a packet arrived on interface 7"));
}

TEST(Replay, BadCapturesAreRefusedWithTheCause) {
  const auto told = [](const std::string& capture) { return refusal([&] { replayed("", capture); }); };
  EXPECT_TRUE(contains(told(capture_of({}, 105)), "its link type is 802.11"));
  EXPECT_TRUE(contains(told("rate: 100Mbit\n"), "not a pcap or pcapng capture"));
  EXPECT_TRUE(contains(told(capture_of({{0, arp_frame(), 0xffffffff}})), "frame 1: it claims"));
}

TEST(RunResult, OnlyTheEmulatorsOwnFaultsSpoilIt) {
  const auto valid = [](std::optional<Drop> reason, Lateness lateness) {
    RunResult result;
    result.directions.push_back({{"wan", "a", "b"}, {}, lateness});
    if (reason) result.directions[0].accounts.dropped(*reason) = 1;
    check_run_validity(result, topology_of(one_link("")));
    check_lateness(result, lateness_limits(result, topology_of(one_link("")), {}));
    return result.valid;
  };
  for (const Drop reason :
       {Drop::loss, Drop::pattern, Drop::queue, Drop::aqm, drop_named("policer"), Drop::down, Drop::mtu})
    EXPECT_TRUE(valid(reason, {}));
  for (const Drop reason : {Drop::memory, Drop::tx_full, Drop::rx_missed}) EXPECT_FALSE(valid(reason, {}));
  EXPECT_TRUE(valid({}, {1ms, 1ms, 50ms}));
  EXPECT_FALSE(valid({}, {0ms, 1001us, 2ms}));
  EXPECT_FALSE(valid({}, {0ms, 0ms, 51ms}));
}

TEST(RunResult, LatenessIsJudgedByThePathAndToldOnce) {
  const auto judged = [](const std::string& keys, Lateness lateness) {
    RunResult result;
    for (const std::uint32_t index : {0U, 1U})
      result.directions.push_back({{"wan", "a", "b"}, {.sent = 100}, lateness, index});
    check_lateness(result, lateness_limits(result, topology_of(one_link(keys)), {}));
    EXPECT_EQ(result.warnings.size(), result.valid ? 0U : 1U);
    return result.valid;
  };
  EXPECT_FALSE(judged("delay: 10us", {55us, 60us, 60us}));
  EXPECT_TRUE(judged("delay: 10us", {1us, 15us, 60us}));
  EXPECT_TRUE(judged("delay: 50ms", {5us, 2ms, 2ms}));
  EXPECT_FALSE(judged("delay: 50ms", {5us, 6ms, 6ms}));
  EXPECT_TRUE(judged("", {900us, 1ms, 2ms}));
}

}  // namespace
}  // namespace linksmith
