// The packet log and captures, and the ring that keeps them from stalling a worker.
#include <atomic>

#include "core/machine.h"
#include "runtime/journal/async_sink.h"
#include "runtime/journal/journaled.h"
#include "support/packets.h"
#include "support/refusal.h"

namespace linksmith {
namespace {

std::vector<Stamped> datagrams(std::uint32_t count) {
  std::vector<Stamped> frames;
  for (std::uint32_t number = 1; number <= count; ++number)
    frames.push_back(
        {1'700'000'000'000'000'000 + number, ip_frame({.size = 58, .number = number, .v6 = number == 2})});
  return frames;
}

TEST(PacketLog, HasALineForEachEffectAndKeepsNamesAsText) {
  const Scratch scratch;
  JournalOptions options;
  options.packet_log = scratch.write("log", "an old log, which is longer than nothing\n");
  const Topology topology = topology_of(one_link(
      R"(patterns: [{at: 2, name: 'say "x"\'}, {effect: trigger, values: 3=42, name: t}], flows: [{match: ip, patterns: [{effect: reorder, values: 1=1}]}])"));
  const Journaled run = replay_with(topology, 1, datagrams(4), options);
  const std::string where = R"("link":"wan","direction":"forward","from":"a","to":"b",)";
  const std::string v4 = R"("flow":"udp 10.10.10.10:1000 > 20.20.20.20:80","length":100,)";
  EXPECT_EQ(
      content_of(scratch.path("log")),
      R"({"version":1,"time":1700000000.000000001,)" + where + R"("position":1,)" + v4 +
          R"("cause":"reorder","action":"reorder","value":1,"pattern":"reorder #1","rule":"ip"})"
          "\n"
          R"({"version":1,"time":1700000000.000000002,)" +
          where +
          R"("position":2,"flow":"udp [a0a:a0a:a0a:a0a:a0a:a0a:a0a:a0a]:1000 > [1414:1414:1414:1414:1414:1414:1414:1414]:80","length":120,)"
          R"("cause":"pattern","action":"drop","value":null,"pattern":"say \"x\"\\","rule":null})"
          "\n"
          R"({"version":1,"time":1700000000.000000003,)" +
          where + R"("position":3,)" + v4 +
          R"("cause":"trigger","action":"trigger","value":42,"pattern":"t","rule":"ip"})"
          "\n");
  EXPECT_EQ(run.result.outputs.at(0).written, 3U);
}

TEST(Capture, HoldsWhatWasTakenInAndWhatWasSent) {
  const Scratch scratch;
  JournalOptions options;
  options.capture_taken_in = scratch.path("in");
  options.capture_sent = scratch.path("out");
  for (const char* keys :
       {"rate: 1Mbit, delay: 1ms, loss: 20%", "rate: 1Mbit, delay: 1ms, corrupt: 20%, duplicate: 20%"}) {
    const Journaled run = replay_with(topology_of(one_link(keys)), 1, datagrams(200), options);
    EXPECT_TRUE(frames_in(content_of(scratch.path("in"))) == datagrams(200));
    EXPECT_TRUE(frames_in(content_of(scratch.path("out"))) == run.frames);
  }
}

TEST(Capture, RotatesIntoWholeFilesAndKeepsTheLast) {
  const Scratch scratch;
  JournalOptions options;
  options.capture_sent = scratch.path("c");
  options.rotation = {24 + 10 * 116 + 20, 2};
  const std::vector<Stamped> traffic = datagrams(35);
  replay_with(topology_of(one_link("")), 1, traffic, options);
  ASSERT_EQ(scratch.names(), (std::set<std::string>{"c.2", "c.3"}));
  EXPECT_TRUE(frames_in(content_of(scratch.path("c.2"))) ==
              std::vector(traffic.begin() + 20, traffic.begin() + 30));
  EXPECT_TRUE(frames_in(content_of(scratch.path("c.3"))) == std::vector(traffic.begin() + 30, traffic.end()));
  EXPECT_TRUE(contains(refusal([&] { replay_with(topology_of(one_link("")), 1, traffic, options); }),
                       "remove the old parts"));
}

TEST(Journal, AFullDiskEndsTheFileButNotTheRun) {
  JournalOptions options;
  options.packet_log = "/dev/full";
  const Journaled run =
      replay_with(topology_of(one_link("patterns: [{every: 2}]")), 1, datagrams(10), options);
  EXPECT_EQ(run.frames.size(), 5U);
  EXPECT_EQ(run.result.outputs.at(0).lost, 5U);
  EXPECT_EQ(run.result.warnings.at(0),
            "/dev/full lacks 5 entries: it could not be written: No space left on device");
}

TEST(Journal, ARefusalLeavesEveryFileAsItWas) {
  const Scratch scratch;
  const Topology topology = read_topology(scratch.write("net.yaml", one_link("")));
  JournalOptions options;
  options.record = scratch.path("recording");
  options.packet_log = scratch.write("log", "old");
  options.capture_sent = scratch.path("new");
  for (const char* taken : {"./net.yaml", "log", "./new"}) {
    options.capture_taken_in = scratch.path(taken);
    EXPECT_TRUE(
        contains(refusal([&] { const Journal journal(topology, options, {}); }), "already uses this file"));
  }
  EXPECT_EQ(scratch.names(), (std::set<std::string>{"log", "net.yaml"}));
  EXPECT_EQ(content_of(scratch.path("log")), "old");
}

// Takes nothing until it is let go.
class StuckSink final : public EventSink {
 public:
  void take(const Event& event, Bytes frame) noexcept override {
    go_.wait(false);
    whole = whole && event.position > last &&
            FrameBytes(frame.begin(), frame.end()) ==
                numbered_frame(static_cast<std::uint32_t>(event.position), 100);
    last = event.position;
    ++taken;
  }
  void let_go() {
    go_ = true;
    go_.notify_all();
  }

  bool whole = true;
  std::uint64_t last = 0;
  std::uint64_t taken = 0;

 private:
  std::atomic<bool> go_ = false;
};

TEST(AsyncSink, NeverWaitsAndCountsWhatItCouldNotCarry) {
  for (const bool all_or_nothing : {false, true}) {
    StuckSink sink;
    AsyncSink async_sink(sink, [] {}, {10'000, 100, all_or_nothing, allowed_cpus()});
    for (std::uint32_t number = 1; number <= 20'000; ++number) {
      if (number == 1000) sink.let_go();
      async_sink.sink_for(0).take({.position = number}, numbered_frame(number, 100));
    }
    const std::uint64_t lost = async_sink.finish();
    EXPECT_GT(lost, 900U);
    EXPECT_EQ(sink.taken + lost, 20'000U);
    EXPECT_TRUE(sink.whole);
    EXPECT_TRUE(!all_or_nothing || sink.last == sink.taken);
  }
}

}  // namespace
}  // namespace linksmith
