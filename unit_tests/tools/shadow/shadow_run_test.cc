#include "io/capture/capture_file.h"
#include "support/refusal.h"
#include "tools/shadow/model.h"

namespace linksmith::shadow {
namespace {

using Texts = std::vector<std::string>;

constexpr const char* all_pass =
    "chain: [a, b, c]\ntraffic: mirrored\npolicies: {all: {path: chain, arrives: true}}";

// Held, violated and unclear.
std::array<std::uint64_t, 3> tally_of(const Findings& findings, std::size_t policy) {
  const PolicyCounts& counts = findings.policies.at(policy);
  return {counts.of(PolicyResult::Kind::held), counts.of(PolicyResult::Kind::violated),
          counts.of(PolicyResult::Kind::unclear)};
}
using Tallied = std::array<std::uint64_t, 3>;

Texts deeds_in(const Model& model) {
  std::set<std::string> actions;
  for (const auto& [number, violation] : model.shadow_run.findings().violations)
    actions.insert(model.plan.functions[violation.policy_result.function].name + ' ' +
                   violation.policy_result.action);
  return {actions.begin(), actions.end()};
}

std::vector<Packet> packets_at(const Model& model, const std::string& clone) {
  std::vector<Packet> packets;
  for (const Frame& frame : model.reached.at(clone))
    packets.push_back(read_packet(frame, static_cast<std::uint32_t>(frame.size())).value_or(Packet{}));
  return packets;
}

Behaviour dropping_port(std::uint16_t port) {
  return dropping([port](std::size_t, const Packet& packet) { return packet.key.destination_port == port; });
}

// It diverts nothing, but stops a host once it has been refused so often.
Behaviour counting_refusals(int threshold) {
  return dropping([threshold, refusals = 0](std::size_t in, const Packet& packet) mutable {
    refusals += in == 1 && packet.has(tcp_flag::reset) ? 1 : 0;
    return in == 0 && refusals >= threshold;
  });
}

TEST(ShadowRun, FollowsFlowsThroughANatThatChoosesOtherPortsThanProduction) {
  Model model(all_pass);
  model.functions["b"] = translating("10.1.3.2", 5000);
  model.clone({{"b", translating("10.1.3.2", 6000)}});
  model.connect(40000, 80);
  model.connect(40001, 80);
  model.client_sends(Model::key(IPPROTO_UDP, 40002, 53), {}, "question");
  model.client_sends(Model::key(IPPROTO_ICMP, 9, 9), {}, "ping");
  const Findings& findings = model.finish();
  EXPECT_EQ(tally_of(findings, 0), (Tallied{4, 0, 0}));
  EXPECT_EQ(findings.difference_count, 0U);
  // Every answer has found its way back through the clone's own table.
  EXPECT_EQ(std::ranges::count(packets_at(model, "a"), 500U, &Packet::payload_size), 4);
}

TEST(ShadowRun, AnswersWaitForASlowShadow) {
  Model model(all_pass);
  model.clone_time = 100ms;
  model.clone();
  model.connect(40000, 80);
  model.finish();
  std::vector<std::pair<int, std::size_t>> order;
  for (const Packet& packet : packets_at(model, "b")) order.emplace_back(packet.flags, packet.payload_size);
  EXPECT_EQ(order, (std::vector<std::pair<int, std::size_t>>{{2, 0}, {18, 0}, {16, 18}, {16, 500}}));
}

TEST(ShadowRun, AFlowThatIsStoppedIsToldAsItHappensAndGetsNoAnswer) {
  Model model(all_pass);
  model.clone({{"b", dropping_port(80)}});
  model.connect(40000, 80);
  model.connect(40001, 81);
  const Findings& findings = model.finish();
  EXPECT_EQ(tally_of(findings, 0), (Tallied{1, 1, 0}));
  // The lag, the 11 links until its request has left c in production, and the patience.
  EXPECT_EQ(
      model.told,
      (decltype(model.told){{Time(100s + 1s + 11ms + 2s),
                             "b stopped it: tcp 10.1.1.2:40000 > 10.1.4.3:80 (a > b, stopped there)"}}));
  EXPECT_EQ(std::ranges::count_if(packets_at(model, "a"),
                                  [](const Packet& packet) { return packet.key.source_port == 40000; }),
            1);
  ASSERT_EQ(findings.difference_count, 1U);
  EXPECT_EQ(fate_text(findings.differences.begin()->second.production, model.plan), "a > b > c, arrived");
}

TEST(ShadowRun, ItIsTheDataAndTheAnswerThatMustGetThrough) {
  Model model(all_pass);
  model.clone(
      {{"b", dropping([](std::size_t, const Packet& packet) { return packet.payload.starts_with("evil"); })},
       {"c", dropping([](std::size_t in, const Packet& packet) {
          return in == 1 && packet.key.source_port == 22;
        })}});
  model.connect(40000, 80, "evil");
  model.connect(40001, 22);
  model.connect(40002, 80);
  EXPECT_EQ(tally_of(model.finish(), 0), (Tallied{1, 2, 0}));
  EXPECT_EQ(deeds_in(model), (Texts{"b stopped it", "c stopped its answer"}));
}

TEST(ShadowRun, AViolationIsTakenBackIfItsFlowWasOnlySlow) {
  Model model(all_pass);
  model.clone_time = 2500ms;
  model.clone();
  model.client_sends(Model::key(IPPROTO_UDP, 40000, 53), {}, "question");
  EXPECT_EQ(tally_of(model.finish(), 0)[1], 0U);
  EXPECT_EQ(model.told.back().second, "taken back");
  EXPECT_EQ(deeds_in(model), Texts{});
}

TEST(ShadowRun, SilenceProvesNothingWhileTheShadowLosesFrames) {
  Model model(all_pass);
  model.clone({{"b", dropping_port(80)}});
  model.connect(40000, 80);
  model.shadow_run.note_loss(true, model.now);
  model.wait(8s);
  model.connect(40001, 80);
  EXPECT_EQ(tally_of(model.finish(), 0), (Tallied{0, 1, 1}));
}

TEST(ShadowRun, AConnectionThatWasOpenAtTheCloneIsJudgedByWhatFollows) {
  for (const bool has_state : {true, false}) {
    Model model(all_pass);
    const Behaviour fresh =
        dropping([opened = std::set<int>()](std::size_t in, const Packet& packet) mutable {
          if (packet.opens()) opened.insert(packet.key.source_port);
          return in == 0 && !opened.contains(packet.key.source_port);
        });
    model.functions["a"] = fresh;
    model.functions["b"] = translating("10.1.3.2", 5000);
    model.connect(40000, 80);
    has_state ? model.clone() : model.clone({{"a", fresh}});
    model.wait(5ms);
    model.client_sends(Model::key(IPPROTO_TCP, 40000, 80), {tcp_flag::ack, 40'000'019, 578}, "more");
    EXPECT_EQ(tally_of(model.finish(), 0), (has_state ? Tallied{1, 0, 0} : Tallied{0, 1, 0}));
  }
}

TEST(ShadowRun, ATransferThatIsFirstSeenBetweenTwoFunctionsIsStillItsClients) {
  for (const bool is_dropped : {false, true}) {
    Model model(
        "chain: [a, b, c]\ntraffic: mirrored\npolicies: {bulk: {from: client, path: chain, arrives: true}}");
    const FlowKey key = Model::key(IPPROTO_TCP, 40000, 5201);
    model.functions["b"] = translating("10.1.3.2", 50000);
    const Frame earlier = make_frame({{}, key, {tcp_flag::ack, 0}, "data"});
    model.is_on_its_way(4, model.functions["b"](0, read_packet(earlier, 58).value_or(Packet{}))[0].second);
    model.is_on_its_way(2, make_frame({{}, key, {tcp_flag::ack, 4}, "data"}));
    for (std::uint32_t i = 2; i < 20; ++i) {
      if (i == 10) is_dropped ? model.clone({{"a", dropping_port(5201)}}) : model.clone();
      model.client_sends(key, {tcp_flag::ack, 4 * i}, "data");
      model.wait(2ms);
    }
    EXPECT_EQ(tally_of(model.finish(), 0), (is_dropped ? Tallied{0, 1, 0} : Tallied{1, 0, 0}));
  }
}

TEST(ShadowRun, AStrangerSendsFromItsSubnetToTheFiltersPort) {
  Model model(
      "chain: [a, b, c]\ntraffic: {scale: 30}\npolicies: {all: {from: 10.1.1.77, match: tcp port 5201, path: "
      "chain, arrives: true}}");
  model.clone();
  EXPECT_EQ(tally_of(model.finish(), 0), (Tallied{30, 0, 0}));
  for (const Packet& packet : packets_at(model, "b"))
    EXPECT_TRUE(!packet.opens() || to_text(packet.key).ends_with("> 10.1.4.3:5201")) << to_text(packet.key);
}

TEST(ShadowRun, OnlyTheChosenFlowsAreMirroredWithTheirAnswers) {
  Model model("chain: [a, b, c]\ntraffic: {match: dst port 80, synthetic: false}\n");
  model.clone();
  model.connect(40000, 80);
  model.connect(40001, 81);
  EXPECT_EQ(model.finish().without_policy, 1U);
  EXPECT_EQ(model.reached["b"].size(), 4U);
}

TEST(ShadowRun, AFunctionAfterOneThatIsNotTestedTakesTheMirror) {
  Model model(
      "chain: [a, c]\npolicies: {web: {match: port 80, path: chain, arrives: true}, mail: {match: tcp port "
      "25, path: chain, arrives: true}}");
  model.functions["b"] = translating("10.1.3.2", 5000);
  model.clone();
  model.connect(40000, 80);
  const Findings& findings = model.finish();
  EXPECT_EQ(tally_of(findings, 0), (Tallied{1, 0, 0}));
  EXPECT_EQ(tally_of(findings, 1), (Tallied{1, 0, 0}));
  EXPECT_EQ(packets_at(model, "c").at(0).key.source_port, 5000);
  EXPECT_EQ(findings.difference_count, 0U);
}

TEST(ShadowRun, NewFunctionsGoWhereTheChainHasThem) {
  Model model(
      "chain: [w, a, x, y, b, z]\ntraffic: mirrored\nchanges: {w: {new: , link: in}, x: {new: }, y: {new: }, "
      "z: {new: , link: bc}}\n"
      "policies: {named: {match: port 81, path: chain, arrives: true}, others: {path: [a, b], arrives: "
      "true}}");
  model.clone({{"w", passing()},
               {"x", passing()},
               {"y", dropping([](std::size_t in, const Packet& packet) {
                  return in == 0 && packet.key.destination_port == 82;
                })},
               {"z", passing()}});
  for (const int port : {80, 81, 82})
    model.connect(static_cast<std::uint16_t>(40000 + port), static_cast<std::uint16_t>(port));
  const Findings& findings = model.finish();
  EXPECT_EQ(tally_of(findings, 0), (Tallied{1, 0, 0}));
  EXPECT_EQ(tally_of(findings, 1), (Tallied{1, 1, 0}));
  EXPECT_EQ(deeds_in(model), Texts{"y stopped it"});
  EXPECT_EQ(findings.difference_count, 1U);
}

TEST(ShadowRun, TheGeneratorFindsAThresholdThatIsOneOff) {
  for (const int threshold : {9, 10, 11}) {
    Model model(
        "chain: [a, b, c]\nclone: {after: 1s}\npolicies:\n  suspects: {after: 10 failed connections, path: "
        "[a, b], arrives: false}\n"
        "  others: {path: chain, arrives: true}");
    model.functions["b"] = counting_refusals(threshold);
    for (std::uint16_t port = 1000; port < 1004; ++port) model.connect(port + 30000, port);
    model.clone();
    model.connect(40000, 2000);
    const Findings& findings = model.finish();
    EXPECT_TRUE(findings.policies[0].is_exercised() || threshold == 9)
        << model.shadow_run.figures().unexercised_reasons[0];
    EXPECT_EQ(deeds_in(model),
              threshold == 10 ? Texts{} : Texts{threshold == 9 ? "b stopped it" : "b let it pass"})
        << threshold;
  }
}

TEST(ShadowRun, ConnectionsThatAreStoppedFirstStillCountThoseBeforeThem) {
  Model model(
      "chain: [a, b, c]\ntraffic: mirrored\npolicies:\n  greedy: {after: 3 connections, path: [a], arrives: "
      "false}\n"
      "  others: {path: chain, arrives: true}");
  model.clone_time = 50ms;
  model.clone({{"a", dropping([count = 0](std::size_t, const Packet& packet) mutable {
                  return packet.opens() && ++count > 3;
                })}});
  for (std::uint16_t port = 40000; port < 40005; ++port) model.connect(port, 80);
  const Findings& findings = model.finish();
  EXPECT_EQ(tally_of(findings, 0)[0], 2U);
  EXPECT_EQ(deeds_in(model), Texts{});
}

TEST(ShadowRun, BlockedConnectionsAreMadeForAPolicyThatAsksForThem) {
  Model model(
      "chain: [a, b, c]\npolicies:\n  telnet: {match: tcp dst port 23, path: [a], arrives: false}\n"
      "  banned: {from: client, after: 4 blocked connections, path: [a], arrives: false}");
  model.clone({{"a", dropping([ports = std::set<int>()](std::size_t, const Packet& packet) mutable {
                  if (packet.key.destination_port == 23) ports.insert(packet.key.source_port);
                  return packet.key.destination_port == 23 || ports.size() >= 4;
                })}});
  EXPECT_EQ(tally_of(model.finish(), 1), (Tallied{1, 0, 0}));
}

TEST(ShadowRun, AFunctionsOwnAnswerMustGetBackToo) {
  Model model("chain: [a, b, c]\ntraffic: mirrored\npolicies: {all: {path: [a, b], arrives: true}}");
  model.functions["b"] = [](std::size_t, const Packet& packet) {
    return Sendings{{0, make_frame({{}, reversed(packet.key), {}, "pong"})}};
  };
  model.clone({{"a", dropping([](std::size_t in, const Packet& packet) {
                  return in == 1 && packet.key.source_port == 54;
                })}});
  for (const int port : {53, 54})
    model.client_sends(Model::key(IPPROTO_UDP, 40000, static_cast<std::uint16_t>(port)), {}, "ping");
  EXPECT_EQ(tally_of(model.finish(), 0), (Tallied{1, 1, 0}));
  EXPECT_EQ(deeds_in(model), Texts{"a stopped its answer"});
}

// The proxy's clone turns to a client that it had at the clone just as it serves another from its cache.
TEST(ShadowRun, WhatAProxyDoesForAnEarlierClientIsNotLaidAtALaterOnesDoor) {
  Model model("chain: [a, b, c]\ntraffic: mirrored\npolicies: {all: {path: [a], arrives: true}}");
  model.functions["a"] = [](std::size_t, const Packet& packet) {
    const auto answer = [&](std::uint8_t flags, std::string_view payload) {
      const auto next =
          packet.sequence + static_cast<std::uint32_t>(packet.opens() ? 1 : packet.payload_size);
      return make_frame({{}, reversed(packet.key), {flags, packet.acknowledged, next, 1000}, payload});
    };
    if (packet.opens()) return Sendings{{0, answer(tcp_flag::syn | tcp_flag::ack, "")}};
    if (packet.key.source_port != 40001 || packet.payload_size == 0) return Sendings{};
    return Sendings{{1, make_frame({{}, Model::key(IPPROTO_TCP, 50000, 80), {tcp_flag::syn}})},
                    {0, answer(tcp_flag::ack, "HTTP/1.0 200 OK")}};
  };
  model.functions["b"] = dropping_port(80);
  model.connect(40000, 80);
  model.clone();
  model.connect(40001, 80);
  EXPECT_EQ(tally_of(model.finish(), 0)[0], 1U);
  EXPECT_EQ(deeds_in(model), Texts{});
}

TEST(ShadowRun, AnAnswerThatNobodyAskedForIsAFlow) {
  Model model(
      "chain: [a, b, c]\ntraffic: mirrored\npolicies: {holes: {match: udp src port 53, path: [a], arrives: "
      "false}}");
  model.clone();
  model.client_sends(Model::key(IPPROTO_UDP, 53, 40000), {}, "surprise");
  EXPECT_EQ(tally_of(model.finish(), 0), (Tallied{0, 1, 0}));
}

TEST(ShadowRun, TimeInWhichTheShadowItselfStoodStillDoesNotCount) {
  Model model(all_pass);
  model.clone();
  model.wait(2s);
  model.connect(40000, 80);
  model.now += 1min;
  EXPECT_EQ(tally_of(model.finish(), 0), (Tallied{1, 0, 0}));
  EXPECT_TRUE(model.told.empty());
}

TEST(ShadowRun, AHistoryRunsOut) {
  Model model(
      "chain: [a, b, c]\ntraffic: mirrored\npolicies:\n  busy: {after: 2 connections within 5s, path: chain, "
      "arrives: true}\n"
      "  others: {path: chain, arrives: true}");
  model.clone();
  for (std::uint16_t port = 40000; port < 40003; ++port) model.connect(port, 80);
  model.wait(6s);
  model.connect(40003, 80);
  const Findings& findings = model.finish();
  EXPECT_EQ(tally_of(findings, 0), (Tallied{1, 0, 0}));
  EXPECT_EQ(tally_of(findings, 1), (Tallied{3, 0, 0}));
}

TEST(ShadowRun, SyntheticFlowsHaveTheLearntMixTimesTheScale) {
  Model model(
      "chain: [a, b, c]\ntraffic: {mirrored: false, scale: 64}\npolicies: {all: {from: client, to: server, "
      "path: chain, arrives: true}}");
  model.functions["b"] = translating("10.1.3.2", 5000);
  model.clone();
  for (std::uint16_t port = 40000; port < 40005; ++port)
    model.connect(port, 80, "GET /" + std::string(195, 'x'));
  for (std::uint16_t port = 41000; port < 41002; ++port) model.connect(port, 2000);
  for (std::uint16_t port = 42000; port < 42002; ++port)
    model.client_sends(Model::key(IPPROTO_UDP, port, 53), {}, "question");
  model.client_sends(Model::key(IPPROTO_ICMP, 9, 9), {}, "ping");
  EXPECT_EQ(tally_of(model.finish(), 0), (Tallied{640, 0, 0}));
  std::map<std::string, int> seen;
  for (const Packet& packet : packets_at(model, "a")) {
    const std::string kind = packet.is_tcp() ? "tcp " : packet.is_icmp() ? "icmp " : "udp ";
    ++seen[kind + (packet.accepts()              ? "accept"
                   : packet.has(tcp_flag::reset) ? "reset"
                   : packet.has(tcp_flag::fin)   ? "fin"
                                                 : std::to_string(packet.payload_size))];
  }
  // Four standard deviations of the draws.
  EXPECT_NEAR(seen["tcp accept"], 320, 51);
  EXPECT_NEAR(seen["tcp reset"], 128, 41);
  EXPECT_NEAR(seen["udp 8"], 128, 41);
  EXPECT_NEAR(seen["icmp 4"], 2 * 64, 2 * 31);
  EXPECT_EQ((std::array{seen["tcp 200"], seen["tcp 500"], seen["tcp fin"] / 2, seen["udp 500"]}),
            (std::array{seen["tcp accept"], seen["tcp accept"], seen["tcp accept"], seen["udp 8"]}));
}

TEST(ShadowRun, WhatIsStoppedInACrowdCountsOnlyIfItIsStoppedAloneToo) {
  for (const bool has_fault : {false, true}) {
    Model model(
        "chain: [a, b, c]\ntraffic: {scale: 200}\npolicies: {some: {match: tcp dst portrange 6000-6009, "
        "path: chain, arrives: true}}");
    // It refuses for good a call that comes within 5 ms of the last. The fault spares the first flow.
    model.clone({{"b", dropping([&, last = Time{}, refused = std::set<int>(), first = 0](
                                    std::size_t, const Packet& packet) mutable {
                    if (!packet.opens()) return false;
                    if (first == 0) first = packet.key.destination_port;
                    if (model.now < std::exchange(last, model.now) + 5ms)
                      refused.insert(packet.key.source_port);
                    return refused.contains(packet.key.source_port) ||
                           (has_fault && packet.key.destination_port != first);
                  })}});
    const auto [held, violated, unclear] = tally_of(model.finish(), 0);
    EXPECT_GT(unclear, 0U);
    EXPECT_EQ(violated != 0, has_fault);
  }
}

TEST(ShadowRun, LearnsFromACaptureAndSpeaksIpv6) {
  const Scratch files;
  OutputFile file(files.path("day.pcap"), {});
  CaptureWriter writer(file, 100);
  for (std::uint32_t i = 0; i < 300; ++i) {
    const Frame frame = make_frame({{},
                                    reversed(Model::key(IPPROTO_TCP, 40000, 443)),
                                    {tcp_flag::ack, i * 1200},
                                    std::string(1200, 'x')});
    writer.write({Time(1s), Bytes(frame).first(100), static_cast<std::uint32_t>(frame.size())});
  }
  writer.commit();
  Model model("chain: [a, b, c]\ntraffic: {scale: 3, capture: " + files.path("day.pcap") +
                  "}\npolicies: {six: {match: ip6 and tcp, path: chain, arrives: true}}",
              "ipv6: true");
  model.clone();
  EXPECT_EQ(tally_of(model.finish(), 0), (Tallied{3, 0, 0}));
  // The first flow is a question and its answer.
  EXPECT_EQ(std::ranges::count(packets_at(model, "b"), 1200U, &Packet::payload_size), 2 * 300);
}

TEST(ShadowRun, AFilterIsMetWhateverItNamesOrElseThePolicySaysWhyNot) {
  Model model(R"(chain: [a, b, c]
traffic: synthetic
policies:
  range: {match: tcp dst portrange 6000-6010 and not port 6000, path: chain, arrives: true}
  source: {match: udp src port 123, path: chain, arrives: true}
  strangers: {from: 203.0.113.0/24, to: client, match: icmp, path: [c, b, a], arrives: true}
  word: {carries: secret, match: udp, path: [a, b], arrives: false}
  hidden: {match: tcp dst port 6005, path: chain, arrives: true}
  tunnels: {match: ip proto 47, path: chain, arrives: true}
)");
  model.clone({{"b", dropping([](std::size_t, const Packet& packet) {
                  return packet.payload.starts_with("secret");
                })}});
  const Findings& findings = model.finish();
  for (std::size_t policy = 0; policy < 6; ++policy) {
    EXPECT_EQ(tally_of(findings, policy), (Tallied{policy < 4 ? 1U : 0U, 0, 0})) << policy;
    EXPECT_EQ(model.shadow_run.figures().unexercised_reasons.at(policy).empty(), policy < 4) << policy;
  }
}

TEST(Crossings, AreTheFramesThatLeftBeforeOnePointAndCameAfterTheOther) {
  const Model model(all_pass);
  const auto record = [](int milliseconds, bool reaches, std::uint8_t byte) {
    return MirrorRecord{Time(1ms * milliseconds), reaches ? 2U : 1U, reaches, 60, Frame(60, byte)};
  };
  // 2 is lost, 3 is sent twice, and 4 overtakes it.
  const std::deque<MirrorRecord> backlog{record(1, false, 1), record(2, false, 2),  record(3, false, 3),
                                         record(4, true, 1),  record(11, false, 3), record(12, false, 4),
                                         record(13, true, 4), record(21, true, 3),  record(22, true, 3)};
  const Crossings crossings =
      find_crossings(backlog, model.setup.production, std::vector{Time(10ms), Time(20ms), never});
  EXPECT_EQ(crossings.copies, std::vector{&backlog[7]});
  EXPECT_EQ(crossings.inconsistent, 1U);
}

}  // namespace
}  // namespace linksmith::shadow
