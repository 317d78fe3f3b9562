// The commands that need no DPDK, and how the program refuses bad input.
#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "support/frames.h"
#include "support/topologies.h"
#include "system/program.h"
#include "system/tcpdump.h"

namespace linksmith {
namespace {

std::string five_frames() {
  std::vector<Stamped> frames;
  for (std::uint32_t number = 1; number <= 5; ++number)
    frames.push_back({1'700'000'000'000'000'000, numbered_frame(number, 1000)});
  return capture_of(frames);
}

TEST(Program, APatternIsMadeShownAndReplayed) {
  const Scratch scratch;
  const std::string pattern = scratch.path("third.pat");
  output_of(linksmith({"pattern", "create", "--effect", "loss", "--driven", "data", "--length", "1000",
                       "--at", "3,7,20-22", "-o", pattern}));
  EXPECT_EQ(
      Json::parse(output_of(linksmith({"pattern", "show", pattern, "--json"}))),
      Json::parse(
          R"({"version": 1, "effect": "loss", "driven": "data", "length": 1000, "end": "stop", "hits": 5,
                            "positions": [3, 7, 20, 21, 22]})"));
  EXPECT_TRUE(contains(output_of(linksmith({"pattern", "show", pattern})), "positions  3,7,20-22\n"));

  const std::string in = scratch.write("in.pcap", five_frames());
  const Json result = result_in(
      outcome_of(linksmith({"replay", "--in", in, "--out", scratch.path("out.pcap"), "--rate", "3 Mbps",
                            "--delay", "20ms", "--queue", "2", "--pattern", pattern, "--json"})));
  EXPECT_EQ(frames_in(content_of(scratch.path("out.pcap"))),
            (std::vector<Stamped>{{1'700'000'000'022'666'667, numbered_frame(1, 1000)},
                                  {1'700'000'000'025'333'334, numbered_frame(2, 1000)},
                                  {1'700'000'000'028'000'000, numbered_frame(4, 1000)}}));
  EXPECT_EQ(result["directions"][0]["dropped"]["pattern"], 1);
  EXPECT_EQ(result["directions"][0]["dropped"]["queue"], 1);
  EXPECT_EQ(result["valid"], true);
  EXPECT_EQ(result["topology"]["directions"][0]["rate_bps"], 3'000'000);
  EXPECT_EQ(result["inputs"][1]["sha256"], output_of({"sha256sum", in}).substr(0, 64));
}

TEST(Program, TcpdumpReadsWhatReplayWrites) {
  const Scratch scratch;
  output_of(linksmith({"replay", "--in", scratch.write("in.pcap", five_frames()), "--out",
                       scratch.path("out"), "--delay", "7ns"}));
  EXPECT_TRUE(contains(output_of(tcpdump_reading({"--nano", "-tt", "-nr", scratch.path("out")})),
                       "1700000000.000000007 "));
}

TEST(Program, ReplayWorksInAPipe) {
  const Scratch scratch;
  const std::string out =
      output_of(Words{"sh", "-c", R"(cat "$0" | "$@" | cat)", scratch.write("in.pcap", five_frames())} +
                linksmith({"replay", "--in", "-", "--out", "-", "--delay", "1s"}));
  EXPECT_EQ(frames_in(out).at(4), (Stamped{1'700'000'001'000'000'000, numbered_frame(5, 1000)}));
}

TEST(Program, ReplayFitsItsBudgetToALimitOnAddressSpace) {
  const Scratch scratch;
  scratch.write("in.pcap", five_frames());
  const Json result = Json::parse(output_of(shell_in(
      scratch.path("."), "ulimit -v 1048576; linksmith replay --in in.pcap -o out.pcap --delay 1s --json")));
  EXPECT_EQ(result["directions"][0]["sent"], 5);
  EXPECT_LT(result["memory"]["budget_bytes"], 512 * mebibyte);
  EXPECT_GT(result["memory"]["budget_bytes"], 256 * mebibyte);
}

TEST(Program, EndlessInputAndTooLittleMemoryGetAMessage) {
  const Scratch scratch;
  const auto told = [&](const std::string& script) {
    return outcome_of(shell_in(scratch.path("."), script));
  };
  const Outcome endless = told("ulimit -v 1048576; linksmith pattern show <(yes)");
  EXPECT_EQ(endless.status, 2);
  EXPECT_TRUE(contains(endless.errors, "limit of 256"));
  scratch.write("plan.yaml", "client: [\"true\"]\nserver: [\"true\"]");
  const Outcome large =
      told(R"({ echo '{"cells": ['; sed 's/$/{},/;8000000q' <(yes ''); echo '{}]}'; } >results.json
    ulimit -v 600000; linksmith matrix plan.yaml --baseline . --out new)");
  EXPECT_EQ(large.status, 3);
  EXPECT_EQ(large.errors, "linksmith: out of memory\n");
}

TEST(Program, ADashIsStandardOutput) {
  const Scratch scratch;
  const std::string shown = output_of(shell_in(
      scratch.path("."), "linksmith pattern create --at 3 -o - | linksmith pattern show /dev/stdin --json"));
  EXPECT_EQ(Json::parse(shown)["positions"], Json::array({3}));
  EXPECT_TRUE(scratch.names().empty());
}

TEST(Program, ThePrintedSeedRepeatsARun) {
  const Scratch scratch;
  const Words replay = linksmith({"replay", "--in", scratch.write("in.pcap", five_frames()), "--delay", "9ms",
                                  "--jitter", "5ms", "--jitter-reorders", "--json", "--out"});
  const Json first = result_in(outcome_of(replay + Words{scratch.path("1")}));
  output_of(replay + Words{scratch.path("2"), "--seed", first["seed"].dump()});
  output_of(replay +
            Words{scratch.path("3"), "--seed", std::to_string(first["seed"].get<std::uint64_t>() + 1)});
  EXPECT_EQ(content_of(scratch.path("1")), content_of(scratch.path("2")));
  EXPECT_NE(content_of(scratch.path("1")), content_of(scratch.path("3")));
}

TEST(Program, ReplayTakesALinkAndADirectionFromATopology) {
  const Scratch scratch;
  const std::string net =
      scratch.write("net.yaml", one_link("") + "  far: {between: [b, c], reverse: {delay: 3s}}\n");
  const Words replay = linksmith(
      {"replay", net, "--in", scratch.write("in.pcap", five_frames()), "--out", scratch.path("out")});
  EXPECT_TRUE(contains(outcome_of(replay).errors, "has 2 links; choose one"));
  EXPECT_TRUE(contains(output_of(replay + Words{"--link", "far", "--reverse"}), "c->b"));
  EXPECT_EQ(frames_in(content_of(scratch.path("out"))).at(0).nanoseconds, 1'700'000'003'000'000'000);
}

TEST(Program, AReplayThatFailsOrIsInterruptedLeavesTheOldOutput) {
  const Scratch scratch;
  const std::string out = scratch.write("out.pcap", "old");
  EXPECT_EQ(outcome_of(linksmith({"replay", "--in",
                                  scratch.write("damaged.pcap", five_frames() + std::string(99, '\x7f')),
                                  "--out", out}))
                .status,
            2);

  ASSERT_EQ(mkfifo(scratch.path("pipe").c_str(), 0600), 0);
  Running replay(linksmith({"replay", "--in", scratch.path("pipe"), "--out", out}));
  std::ofstream pipe(scratch.path("pipe"));
  pipe << capture_of(std::vector(40, Stamped{0, numbered_frame(1, 1000)}))
       << std::flush;                                                    // more than a buffer
  ASSERT_TRUE(eventually([&] { return scratch.names().size() == 4; }));  // it has begun its draft
  kill(replay.id(), SIGINT);
  pipe.close();
  EXPECT_EQ(replay.finish().status, 3);
  EXPECT_EQ(content_of(out), "old");
  EXPECT_EQ(scratch.names(), (std::set<std::string>{"damaged.pcap", "out.pcap", "pipe"}));
}

TEST(Program, TopologyShowGivesTheEffectiveNetwork) {
  const Scratch scratch;
  const Words show = linksmith(
      {"topology", "show",
       scratch.write("net.yaml", one_link("rate: 8Mbit, delay: 5ms, reverse: {queue: bdp, loss: 1%}"))});
  EXPECT_EQ(output_of(show),
            "link  direction  rate   delay  jitter  loss  queue         more\n"
            "wan   a->b       8Mbit  5ms    0       0%    1000 packets\n"
            "wan   b->a       8Mbit  5ms    0       1%    10000B\n\n"
            "node  interface  link  addresses\na     eth0       wan   10.1.1.2/24\nb     eth0       wan   "
            "10.1.1.3/24\n");
  const Json reverse = Json::parse(output_of(show + Words{"--format", "json"}))["directions"][1];
  EXPECT_EQ(reverse["from"], "b");
  EXPECT_EQ(reverse["delay_s"], 0.005);
  EXPECT_EQ(reverse["queue_bytes"], 10'000);
  EXPECT_EQ(reverse["mtu"], 1500);
}

TEST(Program, BadInputGetsOneLineAndTheRightStatus) {
  const Scratch scratch;
  const std::string typo = scratch.write("typo.yaml", one_link("dealy: 1ms"));
  const std::string plain = scratch.write("plain.yaml", one_link(""));
  const std::string ported = scratch.write("ported.yaml", one_link("ports: {a: net_null0, b: absent0}"));
  const std::string in = scratch.write("in.pcap", five_frames());
  const Words nulls{"run", "--duration", "1s", "--port", "net_null0", "--port"};
  struct Row {
    Words arguments;
    int status;
    std::string start;
  };
  const std::vector<Row> rows{
      {{}, 2, "linksmith: give a command"},
      {{"verfy"}, 2, "linksmith: unknown command 'verfy'; the nearest is 'verify'"},
      {{"run", "--dealy", "1ms"}, 2, "linksmith: unknown option '--dealy'; the nearest is '--delay'"},
      {{"run", "--dur", "1s"}, 2, "linksmith: unknown option '--dur'; the nearest is '--duration'"},
      {{"run", "--port", "net_null0"}, 2, "linksmith: give a topology file, --port twice, or the keys"},
      {{"run", typo}, 2, typo + ":2: unknown key 'dealy'"},
      {{"run", plain, "--metrics", "http"}, 2, "--metrics: 'http' is not a port"},
      {{"ctl", "stats"}, 3, "linksmith: no network is running"},
      {{"exec", "a", "ping"}, 125, "linksmith: put '--' before the command"},
      {{"run", plain, "--rate", "1Mbit"}, 2, "linksmith: --rate describes a link of its own"},
      {{"run", ported}, 2, ported + ":2: there is no network interface 'absent0'"},
      {{"run", ported, "--", "true"}, 125, ported + ":2: "},
      {{"verify", ported}, 2, ported + ":2: the file names ports"},
      {{"verify", scratch.path("absent.yaml")},
       2,
       scratch.path("absent.yaml") + ": cannot read it: No such file"},
      {nulls + Words{"net_null0"}, 2, "--port: the port 'net_null0' is used twice"},
      {nulls + Words{"net_nothing0"}, 2, "--port: cannot make the virtual device 'net_nothing0'"},
      {nulls + Words{"net_null1,colour=red"}, 2, "--port: cannot make the virtual device"},
      {nulls + Words{"ffff:ff:1f.7"}, 2, "--port: there is no PCI device ffff:ff:1f.7"},
      {nulls + Words{"net_null1", "--delay", "-5ms"}, 2, "--delay: '-5ms' is negative"},
      {nulls + Words{"net_null1", "--rate", "100", "Mbit"}, 2, "linksmith: unexpected argument 'Mbit'"},
      {nulls + Words{"net_null1", "--cores", "1023"}, 2, "--cores: CPU 1023 is not available"},
      {nulls + Words{"net_null1", "--eal", "-l 999"}, 2, "--eal: choose CPUs with cores"},
      {nulls + Words{"net_null1", "--eal", "--no-such-option"}, 2,
       "--eal: DPDK does not accept '--no-such-option'"},
      {nulls + Words{"net_null1", "--rate", "400Gbit", "--delay", "60s"}, 3,
       "linksmith: the link 'link' needs "},
      {{"replay", "--in", in, "--out", "--json"}, 2, "linksmith: --out needs a value before --json"},
      {{"replay", "--in", in, "--out", in}, 2, in + ": the output would overwrite the input"},
      {{"replay", plain, "--in", in, "--out", plain}, 2, plain + ": the output would overwrite the input"},
      {{"pattern", "show", in}, 2, in + ": it is a packet capture; give a pattern"},
      {{"pattern", "create", "--length", "10", "--at", "11", "-o", scratch.path("p")},
       2,
       "--at: position 11 is past"},
      {{"pattern", "create", "--length", "10", "--exact", "0.2", "-o", scratch.path("p")},
       2,
       "--exact: '0.2' has no unit"}};
  for (const Row& row : rows) {
    const Outcome outcome = outcome_of(linksmith(row.arguments));
    EXPECT_EQ(outcome.status, row.status) << outcome.errors;
    EXPECT_TRUE(outcome.errors.starts_with(row.start)) << outcome.errors << "should start: " << row.start;
    EXPECT_EQ(std::ranges::count(outcome.errors, '\n'), 1) << outcome.errors;
    EXPECT_EQ(outcome.output, "");
  }
  EXPECT_EQ(content_of(in), five_frames());
  EXPECT_EQ(scratch.names().size(), 4U);
}

}  // namespace
}  // namespace linksmith
