#include "fabric/replay.h"

#include "support/frames.h"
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

TEST(Replay, BadCapturesAreRefusedWithTheCause) {
  const auto told = [](const std::string& capture) { return refusal([&] { replayed("", capture); }); };
  const std::string sound = numbered_capture(3, 1);
  EXPECT_TRUE(contains(told(sound.substr(0, sound.size() - 1)), "in.pcap: frame 3: truncated"));
  EXPECT_TRUE(contains(told(capture_of({}, 113)), "Linux cooked v1, not Ethernet"));
  EXPECT_TRUE(contains(told("rate: 100Mbit\n"), "not a pcap or pcapng capture"));
  EXPECT_TRUE(contains(told(capture_of({{0, arp_frame(), 0xffffffff}})), "frame 1: it claims"));
}

TEST(RunResult, OnlyTheEmulatorsOwnFaultsSpoilIt) {
  const auto valid = [](std::optional<Drop> reason, Lateness lateness) {
    RunResult result;
    result.directions.push_back({{"wan", "a", "b"}, {}, lateness});
    if (reason) result.directions[0].accounts.dropped(*reason) = 1;
    judge_run(result, topology_of(one_link("")), 1ms);
    return result.valid;
  };
  for (const Drop reason :
       {Drop::loss, Drop::pattern, Drop::queue, Drop::aqm, Drop::policer, Drop::down, Drop::mtu})
    EXPECT_TRUE(valid(reason, {}));
  for (const Drop reason : {Drop::memory, Drop::tx_full, Drop::rx_missed}) EXPECT_FALSE(valid(reason, {}));
  EXPECT_TRUE(valid({}, {1ms, 1ms, 50ms}));
  EXPECT_FALSE(valid({}, {0ms, 1001us, 2ms}));
  EXPECT_FALSE(valid({}, {0ms, 0ms, 51ms}));
}

}  // namespace
}  // namespace linksmith
