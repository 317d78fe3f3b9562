// Patterns, statistical effects, logs and recordings, through the built program.
#include <fcntl.h>
#include <sys/stat.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "support/packets.h"
#include "support/topologies.h"
#include "system/program.h"

namespace linksmith {
namespace {

std::string connections(std::uint32_t count, std::int64_t interval) {
  std::vector<Stamped> frames;
  for (std::uint32_t number = 1; number <= count; ++number) {
    frames.push_back(
        {number * interval, ip_frame({number % 3 == 0 ? udp : tcp, static_cast<std::uint16_t>(number % 5),
                                      8 + number * 37 % 1400, number, number * 2000, 0x10, number % 4 == 0,
                                      static_cast<std::uint8_t>(number % 2)})});
  }
  return capture_of(frames);
}

std::multiset<FrameBytes> contents_of(const std::string& path) {
  std::multiset<FrameBytes> frames;
  for (const Stamped& frame : frames_in(content_of(path))) frames.insert(frame.bytes);
  return frames;
}

// Without the times, which are those of each run's own clock.
std::multiset<std::string> log_lines(const std::string& path) {
  std::multiset<std::string> lines;
  std::istringstream text(content_of(path));
  for (std::string line; std::getline(text, line);) {
    Json json = Json::parse(line);
    json.erase("time");
    lines.insert(json.dump());
  }
  return lines;
}

TEST(Effects, ALiveRunDecidesAsReplayDoesAndItsRecordingRepeatsIt) {
  const Scratch scratch;
  const std::string in = scratch.write("in.pcap", connections(3000, 0));
  const Words link{
      "--netem",   "delay 20ms 5ms distribution normal loss gemodel 2% 30% ecn duplicate 3% reorder 5%",
      "--corrupt", "ber 1e-5 payload",
      "--pattern", "{at: 3, per_flow: true, count: tcp-data}",
      "--pattern", "{effect: trigger, values: '2000=1,2100=2', actions: {1: {state: down}, 2: {state: up}}}",
      "--flow",    "{match: ip6 and udp, loss: 20%, reorder: 10% distance 2}",
      "--seed",    "3",
      "--memory",  "64MiB"};
  const auto file = [&](const std::string& name) { return scratch.path(name); };
  const Json replayed = result_in(outcome_of(linksmith(
      Words{"replay", "--in", in, "--out", file("replayed"), "--packet-log", file("replay.log"), "--json"} +
      link)));

  Running run(linksmith(Words{"run", "--port", "net_pcap0,rx_pcap=" + in, "--port",
                              "net_pcap1,tx_pcap=" + file("live"), "--packet-log", file("live.log"),
                              "--capture", file("sent"), "--capture-incoming", file("taken"), "--record",
                              file("recording"), "--json"} +
                        link));
  ASSERT_TRUE(run.ready());
  EXPECT_TRUE(eventually([&] {
    return std::filesystem::file_size(file("live")) >= std::filesystem::file_size(file("replayed"));
  }));
  const Json live = result_in(run.interrupt());
  for (const char* key : {"dropped", "duplicated", "marked", "corrupted", "reordered", "patterns"}) {
    EXPECT_EQ(live["directions"][0][key], replayed["directions"][0][key]) << key;
    EXPECT_NE(live["directions"][0][key], 0) << key;
  }
  EXPECT_EQ(live["trigger_count"], 2);
  EXPECT_TRUE(contents_of(file("live")) == contents_of(file("replayed")));
  EXPECT_TRUE(contents_of(file("sent")) == contents_of(file("live")));
  EXPECT_TRUE(contents_of(file("taken")).size() == 3000);
  EXPECT_TRUE(log_lines(file("live.log")) == log_lines(file("replay.log")));

  output_of(linksmith(
      {"replay", file("recording/topology.yaml"), "--seed", "99", "--in", in, "--out", file("again")}));
  EXPECT_TRUE(content_of(file("again")) == content_of(file("replayed")));
}

TEST(Effects, ALiveRecordingKeepsTheMtuOfItsPorts) {
  const Scratch scratch;
  const std::string in =
      scratch.write("in.pcap", capture_of({{0, numbered_frame(1, 1515)}, {0, numbered_frame(2, 1514)}}));
  Running run(
      linksmith({"run", "--port", "net_pcap0,rx_pcap=" + in, "--port",
                 "net_pcap1,tx_pcap=" + scratch.path("live"), "--record", scratch.path("recording")}));
  ASSERT_TRUE(run.ready());
  EXPECT_TRUE(eventually([&] { return std::filesystem::file_size(scratch.path("live")) > 1514; }));
  EXPECT_EQ(run.interrupt().status, 0);
  output_of(linksmith(
      {"replay", scratch.path("recording/topology.yaml"), "--in", in, "--out", scratch.path("again")}));
  EXPECT_EQ(contents_of(scratch.path("again")), std::multiset{numbered_frame(2, 1514)});
}

TEST(Effects, ALogThatNobodyReadsStallsNothingAndWhatItLacksIsCounted) {
  const Scratch scratch;
  ASSERT_EQ(mkfifo(scratch.path("pipe").c_str(), 0600), 0);
  const Descriptor deaf(open(scratch.path("pipe").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const Outcome outcome =
      outcome_of(linksmith({"run", "--port", "net_null0", "--port", "net_null1", "--loss", "50%",
                            "--packet-log", scratch.path("pipe"), "--duration", "1s", "--json"}));
  const Json result = result_in(outcome);
  const auto number = [](const Json& value) { return value.get<std::uint64_t>(); };
  const Json& log = result["outputs"]["packet_log"];
  EXPECT_EQ(number(log["written"]) + number(log["lost"]),
            number(result["directions"][0]["dropped"]["loss"]) +
                number(result["directions"][1]["dropped"]["loss"]));
  // More than the pipe and the file's buffer could have taken before the worker had to wait.
  EXPECT_GT(number(log["lost"]), 10'000U);
  EXPECT_TRUE(contains(outcome.errors, "nothing was reading it"));
}

TEST(Effects, ATimeDrivenTriggerWakesAnotherLinkInALiveRun) {
  const Scratch scratch;
  const std::string net = scratch.write("net.yaml", R"(links:
  idle:
    between: [a, b]
    ports: {a: "net_null0,no-rx=1", b: "net_null1,no-rx=1"}
    forward: {patterns: [{effect: trigger, driven: time, start: run, values: 301=7, link: busy, state: up}]}
  busy: {between: [b, c], ports: {b: net_null2, c: "net_null3,no-rx=1"}, rate: 512kbit, state: down}
)");
  Running run(
      linksmith({"run", net, "--capture", scratch.path("sent"), "--capture-link", "busy/forward", "--json"}));
  ASSERT_TRUE(run.ready());
  EXPECT_TRUE(eventually([&] { return std::filesystem::file_size(scratch.path("sent")) > 1000; }));
  const Json result = result_in(run.interrupt());
  EXPECT_EQ(
      result["triggers"],
      Json::parse(
          R"([{"link": "idle", "from": "a", "to": "b", "pattern": "trigger #1", "position": 301, "value": 7, "time_s": 0.3}])"));
  EXPECT_LE(result["directions"][2]["sent"], (result["duration_s"].get<double>() - 0.3) * 1000);
}

TEST(Effects, StandardOutputKeepsItsPlaceInASharedFile) {
  const Scratch scratch;
  output_of({"sh", "-c",
             R"({ echo 1; "$0" replay --in "$1" --out /dev/null --loss 100% --packet-log -; echo 2; } >"$2")",
             linksmith({}).front(), scratch.write("in.pcap", connections(1, 1)), scratch.path("all")});
  EXPECT_EQ(output_of({"jq", "-cs", "map(.cause? // .)", scratch.path("all")}), "[1,\"loss\",2]\n");
  const std::string before = content_of(scratch.path("all"));
  output_of({"sh", "-c", R"("$0" replay --in "$1" --out - --loss 100% >>"$2")", linksmith({}).front(),
             scratch.path("in.pcap"), scratch.path("all")});
  EXPECT_EQ(content_of(scratch.path("all")).size(), before.size() + 24);  // a capture's header
}

TEST(Effects, ReplaySaysWhatItCouldNotDo) {
  const Scratch scratch;
  const std::string net = scratch.write(
      "net.yaml",
      one_link("loss: 50%, reverse: {patterns: [{effect: trigger, at: 1, link: wan, state: down}]}"));
  const Outcome outcome =
      outcome_of(linksmith({"replay", net, "--in", scratch.write("in.pcap", connections(99, 1)), "--out",
                            scratch.path("out"), "--packet-log", "/dev/full", "--strict"}));
  EXPECT_TRUE(contains(outcome.errors, "b->a: pattern trigger #1 never fires"));
  EXPECT_TRUE(contains(outcome.errors, "/dev/full lacks"));
  EXPECT_EQ(outcome.status, 3);
}

TEST(Effects, ASeriesIsImportedShownAndReplayed) {
  const Scratch scratch;
  const std::string csv = scratch.write(
      "drive.csv", "Time (ms);Rate (Mbit/s);Delay (ms)\r\n0;8;10\r\n2;0,8;20,5\r\n100;8;10\r\n");
  const std::string rate = scratch.path("drive.rate.pat");
  const std::string delay = scratch.path("drive.delay.pat");
  EXPECT_EQ(output_of(linksmith({"pattern", "import", csv, "-o", scratch.path("drive.pat")})),
            rate + '\n' + delay + '\n');
  EXPECT_EQ(Json::parse(output_of(linksmith({"pattern", "show", delay, "--json"})))["values"],
            Json::parse("[[1, 10000000], [3, 20500000], [101, 10000000]]"));
  // 2 ms at 8, 98 at 0.8, and 98 at 8 Mbit/s.
  const std::string shown = output_of(linksmith({"pattern", "show", rate}));
  EXPECT_TRUE(contains(shown, "mean       4.4364 Mbit/s\n"));
  EXPECT_TRUE(contains(shown, "8 Mbit/s |"));

  const std::string in =
      scratch.write("in.pcap", capture_of({{0, numbered_frame(1, 1000)}, {0, numbered_frame(2, 1100)}}));
  const std::string summary = output_of(
      linksmith({"replay", "--in", in, "--out", scratch.path("out"), "--pattern", rate, "--pattern", delay}));
  EXPECT_EQ(
      frames_in(content_of(scratch.path("out"))),
      (std::vector<Stamped>{{11'000'000, numbered_frame(1, 1000)}, {23'500'000, numbered_frame(2, 1100)}}));
  EXPECT_TRUE(contains(summary, "got to position 24; never reached: 101\n"));
}

TEST(Effects, ALinkThatStandsStillForGoodEndsTheReplay) {
  const Scratch scratch;
  const Outcome outcome = outcome_of(
      linksmith({"replay", "--in", scratch.write("in.pcap", connections(3, 5'000'000)), "--out",
                 scratch.path("out"), "--pattern", "{effect: rate, driven: time, values: 3=0}", "--json"}));
  EXPECT_EQ(result_in(outcome)["directions"][0]["in_flight"], 2);
  EXPECT_TRUE(contains(outcome.errors, "2 frames are still in the link"));
}

TEST(Effects, TheShippedPatternsAreWhatTheirCommandsMakeAndTheirExamplesRun) {
  const Scratch scratch;
  const std::string in = scratch.write("in.pcap", connections(2000, 5'000'000));
  std::istringstream page(content_of(LINKSMITH_SOURCE "/patterns/README.md"));
  int examples = 0;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("    linksmith "))
      output_of(
          {"sh", "-c", R"(cd "$1" && "$0" )" + line.substr(14), linksmith({}).front(), scratch.path(".")});
    if (line != "```yaml" || !std::getline(page, line)) continue;
    Words replay{"replay",       scratch.write("net.yaml", one_link(line)),
                 "--in",         in,
                 "--out",        scratch.path("out"),
                 "--packet-log", scratch.path("log")};
    if (line.starts_with("reverse")) replay.emplace_back("--reverse");
    output_of(linksmith(replay));
    EXPECT_FALSE(log_lines(scratch.path("log")).empty()) << line;
    ++examples;
  }
  EXPECT_EQ(examples, 6);
  for (const auto& file : std::filesystem::directory_iterator(LINKSMITH_SOURCE "/patterns")) {
    if (file.path().extension() != ".pat") continue;
    EXPECT_EQ(content_of(file.path()), content_of(scratch.path(file.path().filename()))) << file;
  }
}

TEST(Effects, TheComputedDistributionsAreThoseThatTcInstalls) {
  const Scratch scratch;
  std::vector<Stamped> frames;
  frames.reserve(2000);
  for (std::uint32_t number = 0; number < 2000; ++number)
    frames.push_back({number * 1'000'000'000L, numbered_frame(number, 64)});
  const std::string in = scratch.write("in.pcap", capture_of(frames));
  const auto departures = [&](const std::string& distribution) {
    output_of(linksmith({"replay", "--in", in, "--out", scratch.path("out"), "--seed", "1", "--netem",
                         "delay 50ms 10ms distribution " + distribution}));
    return frames_in(content_of(scratch.path("out")));
  };
  for (const std::string name : {"normal", "pareto", "paretonormal"}) {
    const std::vector<Stamped> ours = departures(name);
    const std::vector<Stamped> theirs = departures("/usr/lib/x86_64-linux-gnu/tc/" + name + ".dist");
    std::int64_t apart = 0;
    for (std::size_t i = 0; i < frames.size(); ++i)
      apart += std::abs(ours.at(i).nanoseconds - theirs.at(i).nanoseconds);
    // Their tables are four times as coarse. On average, a fifth of a percent of the jitter.
    EXPECT_LT(apart / 2000, 20'000) << name;
  }
  EXPECT_EQ(departures("experimental").size(), frames.size());
}

}  // namespace
}  // namespace linksmith
