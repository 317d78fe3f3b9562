// Changing and watching a running network.
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "core/parameter_list.h"
#include "support/frames.h"
#include "support/topologies.h"
#include "system/hosts.h"
#include "system/tcpdump.h"

namespace linksmith {
namespace {

using Control = Isolated;

std::string lab_socket() { return std::getenv("LINKSMITH_RUNTIME_DIR") + std::string("/lab.sock"); }

// A client that shares no code with the program's own.
class RawClient {
 public:
  RawClient() {
    sockaddr_un address{AF_UNIX, {}};
    lab_socket().copy(address.sun_path, sizeof address.sun_path - 1);
    EXPECT_EQ(connect(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  }

  // As much as the socket takes at once.
  ssize_t say(const std::string& text) const {
    return send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  }

  Json hear() const {
    std::string line;
    for (char c = 0; read(socket_.get(), &c, 1) == 1 && c != '\n';) line += c;
    return Json::parse(line);
  }

  Json call(const std::string& method, const Json& params) const {
    say(Json{{"jsonrpc", "2.0"}, {"id", 1}, {"method", method}, {"params", params}}.dump() + '\n');
    return hear();
  }

 private:
  Descriptor socket_{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
};

Json keys_of(const TestLab& lab, std::size_t direction) {
  return lab.stats().at("directions").at(direction).at("keys");
}

// The sequence numbers of the replies to `count` pings.
std::vector<double> answered(const TestLab& lab, int count) {
  return figures_after(
      "icmp_seq=",
      outcome_of(lab.in("a", {"ping", "-n", "-i", "0.01", "-W", "2", "-c", std::to_string(count), "b"}))
          .output);
}

TEST_F(Control, SetChangesKeysAndARefusalChangesNone) {
  TestLab lab(one_link("rate: 10Mbit, delay: 1ms"));
  output_of(lab.ctl({"set", "wan", "--delay", "80ms", "--forward"}));
  EXPECT_GE(std::ranges::min(lab.ping("a", {"b"})), 81);
  ASSERT_EQ(mkfifo(lab.files.path("pipe").c_str(), 0600), 0);
  const std::vector<std::tuple<Words, int, std::string>> refusals{
      {{"wan", "--trace", lab.files.path("pipe")}, 2, "a running network reads only plain files"},
      {{"wan", "--delay", "5ms", "--loss", "5"}, 2, "--loss: '5'"},
      {{"wna", "--delay", "5ms"}, 2, "there is no link 'wna'; the nearest is 'wan'"},
      {{"wan", "--delay", "60s", "--rate", "400Gbit"}, 3, "the link 'wan' needs"},
      {{"wan", "--delay", "5ms", "--mtu", "9000"}, 2, "were set up for an mtu of at most 1500"},
      {{"wan", "--delay", "5ms", "--pattern", "absent.pat"}, 2, "absent.pat: cannot read it"}};
  for (const auto& [arguments, status, message] : refusals) {
    const Outcome outcome = outcome_of(lab.ctl(Words{"set"} + arguments));
    EXPECT_EQ(outcome.status, status);
    EXPECT_TRUE(contains(outcome.errors, message));
  }
  EXPECT_EQ(keys_of(lab, 0), (Json{{"rate", "10Mbit"}, {"delay", "80ms"}}));
  EXPECT_EQ(keys_of(lab, 1), (Json{{"rate", "10Mbit"}, {"delay", "1ms"}}));
  output_of(lab.ctl({"set", "wan", "--delay", "0", "--rate", "off"}));
  EXPECT_EQ(keys_of(lab, 0), Json::object());
  const Json result = lab.stop();
  EXPECT_EQ(result.at("change_count"), 3);
  EXPECT_EQ(result.at("changes").at(0).at("change"), "{rate: 10Mbit, delay: 80ms}");
}

TEST_F(Control, AChangeBringsItsMemoryUnlessThatIsFixed) {
  const Words more{"set", "wan", "--rate", "1Gbit", "--delay", "300ms"};
  TestLab lab(one_link("rate: 1Mbit"));
  output_of(lab.ctl(more));
  EXPECT_GT(lab.stop().at("memory").at("budget_bytes"), 75'000'000);
  TestLab fixed(one_link("rate: 1Mbit"), {"--memory", "16MiB"});
  EXPECT_TRUE(contains(outcome_of(fixed.ctl(more)).errors, "the link 'wan' would need"));
}

TEST_F(Control, DownUpAndRewind) {
  TestLab lab(one_link("forward: {patterns: [{at: 2}]}"));
  const std::vector<double> without_second{1, 3, 4};
  EXPECT_EQ(answered(lab, 4), without_second);
  output_of(lab.ctl({"down", "wan", "--reverse"}));
  EXPECT_EQ(answered(lab, 1), std::vector<double>{});
  output_of(lab.ctl({"up", "wan"}));
  EXPECT_EQ(answered(lab, 2), (std::vector<double>{1, 2}));
  output_of(lab.ctl({"rewind"}));
  EXPECT_EQ(answered(lab, 4), without_second);
  output_of(lab.ctl({"set", "wan", "--reverse", "--pattern", "{at: 1, name: first}"}));
  EXPECT_EQ(answered(lab, 2), std::vector<double>{2});
  const Json reverse = direction_in(lab.stop(), "b", "a");
  EXPECT_EQ(reverse.at("dropped").at("down"), 1);
  EXPECT_EQ(reverse.at("patterns").at(0).at("name"), "first");
}

TEST_F(Control, SaveAndReload) {
  TestLab lab(one_link("rate: 10Mbit") +
                  "events: [{at: 0s, link: wan, set: {loss: 1%}}, {at: 1000s, link: wan, state: down}]",
              {"--seed", "5"});
  output_of(lab.ctl({"set", "wan", "--reverse", "--delay", "7ms"}));
  const Topology saved = topology_of(output_of(lab.ctl({"save"})));
  EXPECT_EQ(saved.seed, 5U);
  EXPECT_EQ(saved.shaping_at(1).delay, std::chrono::milliseconds(7));
  EXPECT_EQ(saved.shaping_at(0).loss.mean(), 0.01);
  EXPECT_EQ(saved.events.size(), 1U);
  EXPECT_TRUE(contains(outcome_of(lab.ctl({"save", lab.files.path("net.yaml")})).errors,
                       "would overwrite the input"));

  EXPECT_TRUE(contains(outcome_of(lab.ctl({"capture", "wan", lab.files.path("net.yaml")})).errors,
                       "would overwrite the input"));

  for (const std::string& bad : {one_link("delay: 3"), one_link("delay: 3ms") + "  new: {between: [a, c]}"}) {
    lab.files.write("net.yaml", bad);
    const Outcome outcome = outcome_of(lab.ctl({"reload"}));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(outcome.errors.starts_with(lab.files.path("net.yaml:"))) << outcome.errors;
  }
  EXPECT_EQ(keys_of(lab, 0), (Json{{"rate", "10Mbit"}, {"loss", "1%"}}));
  const double soon = lab.stats().at("duration_s").get<double>() + 1;
  lab.files.write("net.yaml",
                  one_link("delay: 30ms") +
                      fmt::format("events: [{{at: {:.3f}s, link: wan, set: {{rate: 2Mbit}}}}]", soon));
  output_of(lab.ctl({"reload"}));
  EXPECT_GE(std::ranges::min(lab.ping("a", {"b"})), 60);
  EXPECT_TRUE(eventually([&] { return keys_of(lab, 1) == Json{{"rate", "2Mbit"}, {"delay", "30ms"}}; }));
}

TEST_F(Control, AReloadMissesNoEventThatFallsDueWhileItWorks) {
  constexpr int count = 150;
  std::string links = "links:\n";
  for (int i = 0; i < count; ++i) links += fmt::format("  l{0}: {{between: [hub, n{0}]}}\n", i);
  TestLab lab(links);
  const RawClient client;
  const double now = client.call("status", Json::object()).at("result").at("duration_s");
  std::string events = "events:\n";
  for (int i = 0; i < count; ++i)
    events += fmt::format("  - {{at: {:.3f}s, link: l{}, state: down}}\n", now + 0.004 * i, i);
  lab.files.write("net.yaml", links + events);
  ASSERT_TRUE(client.call("reload", Json::object()).contains("result"));
  ASSERT_TRUE(eventually([&] { return keys_of(lab, 2 * count - 1).contains("state"); }));
  const Json stats = lab.stats();
  for (const Json& direction : stats.at("directions"))
    EXPECT_EQ(direction.at("state"), "down") << direction.at("link");
}

TEST_F(Control, AThousandChangesUnderLoadLoseDuplicateAndReorderNothing) {
  TestLab lab("lans: {wan: {members: [a, b], rate: 100Mbit, delay: 4ms, queue: 100000}}");
  lab.ping("a", {"b"});
  const std::string capture = lab.files.path("out.pcap");
  Running capturing(lab.ctl({"capture", "wan/b", capture, "--reverse"}));
  ASSERT_TRUE(capturing.wait_for("capturing"));
  Running load(lab.in("a", {"ping", "-q", "-f", "-l", "200", "-s", "600", "b"}));
  const std::vector<Json> changes{
      {{"delay", "9ms"}},         {{"rate", "30Mbit"}},         {{"delay", 0}},    {{"jitter", "1ms"}},
      {{"rate", nullptr}},        {{"jitter", "off"}},          {{"burst", 9000}}, {{"delay", "2ms"}},
      {{"overhead", "ethernet"}}, {{"patterns", Json::array()}}};
  const RawClient client;
  const auto sent = [&] {
    return client.call("stats", Json::object()).at("result").at("directions").at(3).at("sent").get<int>();
  };
  for (std::size_t i = 0; i < 1000; ++i) {
    if (i % 50 == 0) {
      ASSERT_TRUE(eventually([&, before = sent()] { return sent() > before + 200; }));
    }
    const Json answer =
        client.call("set", {{"link", "wan"}, {"set", changes[i % (i < 500 ? 8 : changes.size())]}});
    ASSERT_TRUE(answer.contains("result")) << answer;
  }
  load.interrupt();
  const Json result = lab.stop();
  for (const Json& direction : result.at("directions")) {
    for (const Json& count : direction.at("dropped")) EXPECT_EQ(count, 0) << direction;
  }
  EXPECT_EQ(capturing.finish().errors, "linksmith: capturing on wan/b\n");
  std::size_t requests = 0;
  for (const Stamped& frame : frames_in(content_of(capture))) {
    if (frame.bytes.size() != 642) continue;
    ASSERT_EQ(frame.bytes[40] * 256U + frame.bytes[41], ++requests % 65536);
  }
  EXPECT_GT(requests, 4000U);
}

TEST_F(Control, AClientThatStallsOrSendsRubbishHarmsNobody) {
  TestLab lab(one_link("") + "traffic: {t: {from: a, to: b, rate: 20Mbit}}");
  struct stat socket{};
  ASSERT_EQ(stat(lab_socket().c_str(), &socket), 0);
  EXPECT_EQ(socket.st_mode & 0777U, 0600U);
  const std::vector<RawClient> silent(300);
  const RawClient halfway;
  halfway.say(R"({"jsonrpc": "2.0", "me)");
  const RawClient deaf;
  for (int i = 0; i < 5000; ++i) deaf.say("{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"stats\"}\n");
  const RawClient stalled;
  EXPECT_TRUE(stalled.call("capture", {{"link", "wan"}}).contains("result"));
  const RawClient rude;
  rude.say(std::string("\x00\xff rubbish\n", 11));
  EXPECT_EQ(rude.hear().at("error").at("code"), -32700);
  EXPECT_EQ(rude.call("set", {{"link", "wan"}, {"set", {{"dealy", "1ms"}}}}).at("error").at("message"),
            "unknown key 'dealy'; the nearest valid key is 'delay'");
  const RawClient endless;
  std::size_t said = 0;
  ASSERT_TRUE(eventually([&] {
    return (said += static_cast<std::size_t>(std::max<ssize_t>(endless.say(std::string(100'000, 'x')), 0))) >=
           mebibyte;
  }));
  EXPECT_EQ(endless.hear().at("error").at("code"), -32600);

  output_of(lab.ctl({"set", "wan", "--delay", "5ms"}));
  EXPECT_GE(std::ranges::min(lab.ping("b", {"a"})), 10);
  EXPECT_EQ(direction_in(lab.stop(), "a", "b").at("dropped").at("memory"), 0);
}

TEST_F(Control, ACaptureGoesDownAPipeUntilItsReaderEnds) {
  TestLab lab(one_link("forward: {loss: 100%}"));
  Running ping(lab.in("a", {"ping", "-i", "0.02", "b"}));
  const Words pipeline{"sh", "-c", R"("$@" | )" + join_words(tcpdump_reading({"-n", "-c", "2", "-r", "-"})),
                       "sh"};
  EXPECT_TRUE(contains(output_of(pipeline + lab.ctl({"capture", "wan", "-", "--incoming"})),
                       "10.1.1.2 > 10.1.1.3: ICMP echo request"));
  EXPECT_EQ(frames_in(output_of(lab.ctl({"capture", "wan", "-", "--duration", "200ms"}))).size(), 0U);
}

TEST_F(Control, TopAndTheMetricsShowTheSame) {
  output_of({"ip", "link", "set", "lo", "up"});
  TestLab lab(
      "links: {'w\"an': {between: [a, b], rate: 1Mbit, queue: 7}}\ntraffic: {t: {from: a, to: b, rate: "
      "5Mbit}}",
      {"--metrics", "9477"});
  const auto near_the_rate = [](double rate) { return rate > 0.97e6 && rate < 1.03e6; };
  EXPECT_TRUE(eventually([&] {
    const Json forward = direction_in(lab.stats(), "a", "b");
    return near_the_rate(forward.at("recent").at("rate_bps")) &&
           forward.at("queue") == Json{{"packets", 7}, {"bytes", 7 * 1042}};
  }));
  Running slow(
      {"bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/9477; echo open; while printf G >&3; do sleep 0.2; done"});
  ASSERT_TRUE(slow.wait_for("open"));
  const std::string labels = R"({link="w\"an",from="a",to="b")";
  EXPECT_TRUE(eventually([&] {
    const std::string page = output_of({"curl", "-sf", "--noproxy", "*", "http://127.0.0.1:9477/metrics"});
    const auto value = [&](const std::string& series) {
      return std::stod(page.substr(page.find(series) + series.size()));
    };
    return near_the_rate(value("linksmith_rate_bits_per_second" + labels + "} ")) &&
           value("linksmith_queue_packets" + labels + "} ") == 7 &&
           value("linksmith_dropped_packets_total" + labels + ",reason=\"queue\"} ") > 0;
  }));
  EXPECT_TRUE(contains(output_of({"ss", "-Hltn"}), "127.0.0.1:9477"));
  const std::string table = output_of(linksmith({"top"}));
  EXPECT_TRUE(contains(table, "a->b") && contains(table, "bit/s") && contains(table, "  queue ")) << table;
  const Outcome taken = outcome_of(linksmith({"run", "--delay", "1ms", "--metrics", "9477"}));
  EXPECT_EQ(taken.status, 3);
  EXPECT_TRUE(contains(taken.errors, "--metrics: cannot listen on port 9477 of 127.0.0.1"));
  lab.stop();
}

TEST(Events, HappenInReplayAndItsRecording) {
  const Scratch scratch;
  std::vector<Stamped> frames;
  for (std::uint32_t number = 1; number <= 40; ++number)
    frames.push_back({5'000'000'000 + number * 1'000'000'000L, numbered_frame(number, 64)});
  const std::string in = scratch.write("in.pcap", capture_of(frames));
  const std::string file = scratch.write("net.yaml", R"(lans: {l: {members: [a, b]}}
events: [{at: 1s, link: l, set: {delay: 80ms}}, {at: 2s, link: l/b, state: down}, {at: 3s, link: l, state: up, set: {loss: 75%}}])");
  output_of(linksmith({"replay", file, "--link", "l/b", "--in", in, "--out", scratch.path("out"), "--record",
                       scratch.path("r")}));
  const std::vector<Stamped> out = frames_in(content_of(scratch.path("out")));
  EXPECT_EQ(out.at(0).nanoseconds, 6'000'000'000);
  EXPECT_EQ(out.at(1).nanoseconds, 7'040'000'000);
  EXPECT_GT(number_of(out.at(2).bytes), 3U);
  EXPECT_LT(out.size(), 39U);
  output_of(linksmith({"replay", scratch.path("r/topology.yaml"), "--link", "l/b", "--seed", "1", "--in", in,
                       "--out", scratch.path("again")}));
  EXPECT_EQ(frames_in(content_of(scratch.path("again"))), out);
}

}  // namespace
}  // namespace linksmith
