// `run` between two veth pairs that are left at their default offloads.
#include <pcap/pcap.h>

#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "core/statistics/hypothesis_tests.h"
#include "io/capture/capture_file.h"
#include "support/frames.h"
#include "system/hosts.h"

namespace linksmith {
namespace {

Words between_the_veths(const Words& arguments) {
  return linksmith(Words{"run", "--port", "left", "--port", "right", "--json"} + arguments);
}

class Hosts : public Isolated {
 protected:
  void SetUp() override {
    Isolated::SetUp();
    if (IsSkipped()) return;
    client_ = std::make_unique<Host>("left", 1);
    server_ = std::make_unique<Host>("right", 2);
  }

  const Host& client() const { return *client_; }
  const Host& server() const { return *server_; }

  // Pings until `count` replies have come, however late, and gives this figure of each.
  std::vector<double> ping(std::size_t count, const std::string& figure, const Words& arguments) const {
    const Words command{"ping", "-n", "-i", "0.02", "-w", "100", "-c", std::to_string(count)};
    std::vector<double> figures = figures_after(figure, output_of(client().in(command + arguments)));
    figures.resize(count);
    return figures;
  }

  static std::string settings() {
    return output_of(
        {"sh", "-c", "for port in left right; do ip -d link show $port; ethtool -k $port; done"});
  }

 private:
  std::unique_ptr<Host> client_;
  std::unique_ptr<Host> server_;
};

TEST_F(Hosts, PingsCrossAndAreNeverEarly) {
  for (const char* polling : {"sleep", "busy"}) {
    Running run(between_the_veths({"--rate", "100Mbit", "--delay", "20ms", "--poll", polling}));
    ASSERT_TRUE(run.ready());
    for (const char* address : {"192.0.2.2", "2001:db8::2"}) {
      EXPECT_EQ(ping(5, "icmp_seq=", {"-s", "8000", address}), (std::vector<double>{1, 2, 3, 4, 5}))
          << address;
      const std::vector<double> times = ping(21, "time=", {address});
      EXPECT_GE(std::ranges::min(times), 40);
      EXPECT_LT(median(times), 45);
      // Six fragments each way, which together take 0.65 ms to send.
      EXPECT_GE(std::ranges::min(ping(3, "time=", {"-s", "8000", address})), 41.3);
    }
    EXPECT_GE(result_in(run.interrupt())["directions"][0]["sent"], 2 * (21 + 3 * 6));
  }
}

TEST_F(Hosts, APatternCountsTheUsersPacketsNotArpOrDiscovery) {
  const Scratch scratch;
  output_of(linksmith({"pattern", "create", "--length", "10", "--at", "3,7", "-o", scratch.path("p")}));
  const std::string net = scratch.write(
      "net.yaml", "links:\n  wan: {between: [c, s], ports: {c: left, s: right}, forward: {patterns: [p]}}\n");
  for (const char* address : {"192.0.2.2", "2001:db8::2"}) {
    Running run(linksmith({"run", net}));
    ASSERT_TRUE(run.ready());
    EXPECT_EQ(ping(7, "icmp_seq=", {address}), (std::vector<double>{1, 2, 4, 5, 6, 8, 9})) << address;
  }
}

TEST_F(Hosts, EachRealConnectionLosesItsThirdDataSegmentAndSendsItAgain) {
  const Scratch scratch;
  for (const std::string address : {"192.0.2.2", "2001:db8::2"}) {
    // The filter leaves out the last round's connections, which may still be closing.
    const std::string net =
        scratch.write("net.yaml",
                      "links:\n  wan: {between: [c, s], ports: {c: left, s: right}, delay: 2ms, "
                      "forward: {patterns: [{at: 3, per_flow: true, count: tcp-data, match: 'host " +
                          address + "'}]}}\n");
    Running run(linksmith({"run", net, "--packet-log", scratch.path("log"), "--json"}));
    ASSERT_TRUE(run.ready());
    Running listener(server().in({"iperf3", "--server", "--one-off", "--forceflush"}));
    ASSERT_TRUE(listener.wait_for("listening"));
    output_of(client().in({"iperf3", "--client", address, "--bytes", "400K", "--parallel", "3"}));
    const Json forward = result_in(run.interrupt())["directions"][0];
    // Three streams and the control connection.
    EXPECT_EQ(forward["patterns"][0]["flows"], 4) << address;
    EXPECT_EQ(forward["dropped"]["pattern"], 4) << address;
    EXPECT_EQ(output_of({"jq", "-s", "map(.flow) | unique | length", scratch.path("log")}), "4\n");
  }
}

TEST_F(Hosts, ACorruptedPayloadGetsPastTheKernelsChecksums) {
  Running run(between_the_veths(
      {"--flow", "{match: 'icmp[0] = 8 or icmp6[0] = 128', corrupt: 100% payload}", "--seed", "1"}));
  ASSERT_TRUE(run.ready());
  for (const char* address : {"192.0.2.2", "2001:db8::2"}) {
    // ping compares all but the first 16 bytes with what it sent.
    const std::string text =
        output_of(client().in({"ping", "-n", "-w", "100", "-c", "1", "-s", "1000", address}));
    EXPECT_TRUE(contains(text, "wrong data byte")) << text;
  }
}

TEST_F(Hosts, TcpFillsTheLinkWithFramesOfTheMtu) {
  ASSERT_TRUE(contains(output_of(client().in({"ethtool", "-k", "eth0"})), "tcp-segmentation-offload: on"));
  Running run(between_the_veths({"--rate", "50Mbit", "--delay", "2ms", "--queue", "50ms"}));
  ASSERT_TRUE(run.ready());
  // The payload of a 1514-byte frame with TCP timestamps.
  for (const auto& [address, payload] : {std::pair{"192.0.2.2", 1448.0}, {"2001:db8::2", 1428.0}}) {
    Running listener(server().in({"iperf3", "--server", "--one-off", "--forceflush", "--interval", "0.2"}));
    ASSERT_TRUE(listener.wait_for("listening"));
    const Json report =
        Json::parse(output_of(client().in({"iperf3", "--client", address, "--time", "3", "--json"})));
    const double goodput = report["end"]["sum_received"]["bits_per_second"];
    EXPECT_LT(goodput, 50e6 * payload / 1514 * 1.01) << address;
    EXPECT_GT(goodput, 50e6 * payload / 1514 * 0.8) << address;
  }
  const Json forward = result_in(run.interrupt())["directions"][0];
  EXPECT_EQ(forward["dropped"]["mtu"], 0);
  EXPECT_LE(forward["sent_bytes"].get<double>() / forward["sent"].get<double>(), 1514);
}

TEST_F(Hosts, InterfacesAreLeftAsTheyWere) {
  output_of({"ip", "link", "set", "right", "promisc", "on"});
  ASSERT_TRUE(eventually(
      [] { return !contains(settings(), "state DOWN") && !contains(settings(), "LOWERLAYERDOWN"); }));
  const std::string before = settings();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGKILL}) {
    Running run(between_the_veths({}));
    ASSERT_TRUE(run.ready());
    EXPECT_NE(settings(), before);  // promiscuous while it runs
    kill(run.id(), signal);
    run.finish();
    EXPECT_TRUE(eventually([&] { return settings() == before; })) << signal << settings();
  }
  result_in(outcome_of(linksmith({"run", "--port", "net_af_packet0,iface=left", "--port",
                                  "net_af_packet1,iface=right", "--duration", "100ms", "--json"})));
  EXPECT_EQ(settings(), before);
}

TEST_F(Hosts, UnusableInterfacesAreNamedWithTheRemedy) {
  const auto told = [](const Words& command, int status) {
    const Outcome outcome = outcome_of(command);
    EXPECT_EQ(outcome.status, status) << outcome.errors;
    return outcome.errors;
  };
  EXPECT_TRUE(
      contains(told(linksmith({"run", "--port", "left", "--port", "rihgt"}), 2), "the nearest is 'right'"));
  EXPECT_TRUE(
      contains(told(linksmith({"run", "--port", "left", "--port", "lo"}), 2), "not an Ethernet interface"));
  EXPECT_TRUE(contains(told(between_the_veths({"--mtu", "9000"}), 2), "ip link set left mtu 9000"));
  EXPECT_TRUE(
      contains(told(Words{"setpriv", "--bounding-set=-net_raw"} + between_the_veths({}), 3), "CAP_NET_RAW"));
  output_of({"ip", "link", "set", "left", "down"});
  EXPECT_TRUE(contains(told(between_the_veths({}), 3), "ip link set left up"));
}

// A veth pair with both ends here: linksmith takes `port`, and the test sends and captures on the other end.
class Cable {
 public:
  explicit Cable(const std::string& port) : end_(port + "-end") {
    output_of({"ip", "link", "add", port, "up", "mtu", "9000", "type", "veth", "peer", "name", end_, "mtu",
               "9000"});
    output_of({"ip", "link", "set", end_, "addrgenmode", "none"});  // or the kernel sends frames of its own
    output_of({"ip", "link", "set", end_, "up"});
    std::array<char, PCAP_ERRBUF_SIZE> error{};
    handle_.reset(pcap_create(end_.c_str(), error.data()));
    pcap_set_immediate_mode(handle_.get(), 1);
    EXPECT_GE(pcap_activate(handle_.get()), 0);
    pcap_setnonblock(handle_.get(), 1, error.data());
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): without a scratch folder, no test can run
  ~Cable() { outcome_of({"ip", "link", "delete", end_}); }
  Cable(const Cable&) = delete;
  Cable& operator=(const Cable&) = delete;

  void send(const FrameBytes& frame) {
    EXPECT_EQ(pcap_inject(handle_.get(), frame.data(), frame.size()), static_cast<int>(frame.size()));
  }

  // The next frame from the test's own address; the kernel sends others.
  FrameBytes receive() {
    FrameBytes frame;
    eventually([&] {
      pcap_pkthdr* header = nullptr;
      for (const u_char* data = nullptr; frame.empty() && pcap_next_ex(handle_.get(), &header, &data) == 1;) {
        if (FrameBytes(data, data + 12) == ethernet({})) frame.assign(data, data + header->caplen);
      }
      return !frame.empty();
    });
    return frame;
  }

 private:
  std::string end_;
  Pcap handle_;
};

using Cables = Isolated;

TEST_F(Cables, TaggedShortAndJumboFramesCrossUnchanged) {
  Cable left("left");
  Cable right("right");
  Running run(between_the_veths({"--rate", "100Mbit", "--delay", "1ms", "--mtu", "9000"}));
  ASSERT_TRUE(run.ready());
  for (const FrameBytes& frame : {numbered_frame(1, 64, {0x81, 0, 0xa0, 100, 0x88, 0xb5}),
                                  numbered_frame(2, 9018, {0x81, 0, 0, 0, 0x88, 0xb5}),
                                  numbered_frame(3, 1522, {0x88, 0xa8, 0, 5, 0x81, 0, 0, 6, 0x88, 0xb5}),
                                  numbered_frame(4, 26), numbered_frame(5, 9014)}) {
    left.send(frame);
    ASSERT_EQ(right.receive(), frame);
    right.send(frame);
    ASSERT_EQ(left.receive(), frame);
  }
  result_in(run.interrupt());
}

TEST_F(Cables, AFrameOverTheMtuIsDroppedAndCounted) {
  Cable left("left");
  Cable right("right");
  Running run(between_the_veths({}));
  ASSERT_TRUE(run.ready());
  for (const std::size_t length : {9014U, 1515U, 1514U}) left.send(numbered_frame(1, length));
  EXPECT_EQ(right.receive(), numbered_frame(1, 1514));
  EXPECT_EQ(result_in(run.interrupt())["directions"][0]["dropped"]["mtu"], 2);
}

TEST_F(Cables, AStallDoesNotLetMoreIntoTheQueue) {
  Cable left("left");
  Cable right("right");
  Running run(between_the_veths({"--rate", "25kbit", "--queue", "2"}));
  ASSERT_TRUE(run.ready());
  kill(run.id(), SIGSTOP);
  // Each takes 0.4 s to send, and they arrive in far less. Then the link has time to fall idle.
  for (std::uint32_t number = 1; number <= 100; ++number) left.send(numbered_frame(number, 1250));
  std::this_thread::sleep_for(std::chrono::milliseconds(1300));
  left.send(numbered_frame(101, 1250));
  kill(run.id(), SIGCONT);
  int admitted = 0;
  for (FrameBytes frame; !(frame = right.receive()).empty() && number_of(frame) != 101;) ++admitted;
  EXPECT_EQ(admitted, 3);  // one being sent, and two waiting
}

TEST_F(Cables, AnInterfaceThatGoesDownSpoilsTheRun) {
  const Cable left("left");
  const Cable other("net_like");
  const Outcome outcome = outcome_of(linksmith({"run", "--port", "left", "--port", "net_like", "--json", "--",
                                                "ip", "link", "set", "net_like", "down"}));
  EXPECT_EQ(result_in(outcome)["valid"], false);
  EXPECT_TRUE(contains(outcome.errors, "net_like went down"));
}

TEST_F(Cables, AnInterfaceLowersTheDefaultMtu) {
  const Cable left("left");
  const Cable right("right");
  output_of({"ip", "link", "set", "right", "mtu", "1400"});
  const Json directions =
      result_in(outcome_of(between_the_veths({"--duration", "10ms"})))["topology"]["directions"];
  EXPECT_EQ(directions[0]["mtu"], 1400);
  EXPECT_EQ(directions[1]["mtu"], 1500);
}

TEST_F(Cables, WhatTheKernelDropsDuringAStallIsCounted) {
  Cable left("left");
  const Cable right("right");
  Running run(between_the_veths({"--mtu", "9000"}));
  ASSERT_TRUE(run.ready());
  kill(run.id(), SIGSTOP);
  const FrameBytes frame = numbered_frame(1, 9000);
  for (int i = 0; i < 20'000; ++i) left.send(frame);  // far more than the socket holds
  kill(run.id(), SIGCONT);
  const Json result = result_in(run.interrupt());
  EXPECT_GT(result["directions"][0]["dropped"]["rx_missed"], 0);
  EXPECT_EQ(result["valid"], false);
}

}  // namespace
}  // namespace linksmith
