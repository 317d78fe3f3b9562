// A production network and its shadow in virtual time, with functions that are a few lines each.
#pragma once

#include <map>

#include "link/packet/checksum.h"
#include "support/topologies.h"
#include "tools/shadow/results.h"

namespace linksmith::shadow {

using namespace std::chrono_literals;

// What a function sends for a frame that comes in at its interface 0 or 1: frames, by interface.
using Sendings = std::vector<std::pair<std::size_t, Frame>>;
using Behaviour = std::function<Sendings(std::size_t interface, const Packet&)>;

inline Frame bytes_of(const Packet& packet) { return {packet.frame.begin(), packet.frame.end()}; }

inline Behaviour dropping(const std::function<bool(std::size_t, const Packet&)>& drops) {
  return [drops](std::size_t in, const Packet& packet) {
    return drops(in, packet) ? Sendings{} : Sendings{{1 - in, bytes_of(packet)}};
  };
}

inline Behaviour passing() {
  return dropping([](std::size_t, const Packet&) { return false; });
}

// From interface 0 to 1. It gives out ports from `port` on.
inline Behaviour translating(const std::string& address, std::uint16_t port) {
  return [=, known = std::unordered_map<FlowKey, FlowKey, HashKey>()](std::size_t in,
                                                                      const Packet& packet) mutable {
    if (in == 0 && !known.contains(packet.key)) {
      FlowKey outer = packet.key;
      outer.source = ip_address_in(address).value_or(IpAddress{}).bytes();
      outer.source_port = port++;
      if (packet.is_icmp()) outer.destination_port = outer.source_port;
      known.insert({{packet.key, outer}, {reversed(outer), reversed(packet.key)}});
    }
    if (!known.contains(packet.key)) return Sendings{};
    Frame frame = bytes_of(packet);
    translate(frame, known[packet.key]);
    return Sendings{{1 - in, frame}};
  };
}

inline bool checksums_hold(const Packet& packet) {
  const bool v4 = packet.key.version == 4;
  const Bytes ip = packet.frame.subspan(ethernet_header_size);
  const Bytes transport = ip.subspan(v4 ? ipv4_header_size : ipv6_header_size);
  const std::uint64_t pseudo =
      ones_complement_sum(v4 ? ip.subspan(12, 8) : ip.subspan(8, 32), transport.size() + packet.key.protocol);
  return (!v4 || ones_complement_sum(ip.first(ipv4_header_size)) == 0xffff) &&
         ones_complement_sum(transport, packet.key.protocol == IPPROTO_ICMP ? 0 : pseudo) == 0xffff;
}

// client (10.1.1.2) -- a -- b -- c -- server (10.1.4.3). Each function takes a millisecond, and its clone
// three.
class Model : Immovable {
 public:
  explicit Model(const std::string& plan_text, const std::string& more_topology = "")
      : plan(read_plan(files.write("plan.yaml", "seed: 1\nduration: 10s\n" + plan_text))),
        setup(
            plan,
            topology_of(
                "links: {in: {between: [client, a]}, ab: {between: [a, b]}, bc: {between: "
                "[b, c]}, out: {between: [c, server]}}\nnodes: {a: &vm {vm: {kernel: k}}, b: *vm, c: *vm}\n" +
                more_topology)),
        shadow_run(
            setup, std::bind_front(&Model::reach_clone, this),
            [this](const Violation& violation, bool stands) {
              told.emplace_back(now, stands ? violation_text(violation, setup) : "taken back");
            },
            plan.capture ? std::optional(Mix::of_capture(*plan.capture)) : std::nullopt, now) {}

  // The clones get the functions' state. They are ready a second later.
  void clone(const std::map<std::string, Behaviour>& changes = {}) {
    shadow_run.hold_back();
    clones = changes;
    clones.insert(functions.begin(), functions.end());
    std::vector<Time> points;
    points.reserve(plan.functions.size());
    for (const Function& function : plan.functions) points.push_back(function.new_function ? never : now);
    at(1s, [this, points] {
      shadow_run.cut(points);
      shadow_run.begin(now);
    });
  }

  void wait(Duration time) {
    for (const Time end = now + time; now < end; now += 1ms) {
      while (!agenda_.empty() && agenda_.begin()->first <= now) agenda_.extract(agenda_.begin()).mapped()();
      shadow_run.advance(now);
    }
  }

  const Findings& finish() {
    for (int i = 0; i < 3000 && !shadow_run.is_over(); ++i) wait(100ms);
    EXPECT_TRUE(shadow_run.is_over());
    return shadow_run.findings();
  }

  static FlowKey key(std::uint8_t protocol, std::uint16_t from, std::uint16_t to) {
    FlowKey made = key_between({false, 0x0a010102}, {false, 0x0a010403}, protocol);
    std::tie(made.source_port, made.destination_port) = std::pair(from, to);
    return made;
  }

  void client_sends(const FlowKey& key, TcpFields fields, std::string_view payload = "") {
    carry(0, make_frame({{}, key, fields, payload, ++identification_}));
  }

  // As if it had come that far before the shadow was attached. Direction 2 leaves a, and 4 leaves b.
  void is_on_its_way(std::uint32_t direction, const Frame& frame) { carry(direction, frame); }

  // The client answers the server's SYN with `request`, and the server a request with 500 bytes. Ports from
  // 1000 on refuse.
  void connect(std::uint16_t from, std::uint16_t to, const std::string& request = "GET / HTTP/1.0\r\n\r\n") {
    requests_[from] = request;
    client_sends(key(IPPROTO_TCP, from, to), {tcp_flag::syn, 1000U * from});
    wait(20ms);
  }

  Scratch files;
  Time now{100s};
  Plan plan;
  ShadowSetup setup;
  ShadowRun shadow_run;
  std::map<std::string, Behaviour> functions{{"a", passing()}, {"b", passing()}, {"c", passing()}};
  std::map<std::string, Behaviour> clones;
  Duration clone_time = 3ms;
  std::vector<std::pair<Time, std::string>> told;
  std::map<std::string, std::vector<Frame>> reached;  // the frames that each clone was given

 private:
  void at(Duration later, std::function<void()> work) { agenda_.emplace(now + later, std::move(work)); }

  static Packet packet_in(const Frame& frame) {
    return read_packet(frame, static_cast<std::uint32_t>(frame.size())).value_or(Packet{});
  }

  void mirror(std::uint32_t direction, bool sent, const Frame& frame) {
    const std::string& node =
        setup.topology.links[direction / 2].nodes[sent ? 1 - direction % 2 : direction % 2];
    if (std::ranges::count(plan.functions, node, &Function::name) != 0)
      shadow_run.take_mirrored({now, direction, sent, static_cast<std::uint32_t>(frame.size()), frame});
  }

  // In production. Even directions lead towards the server.
  void carry(std::uint32_t direction, const Frame& frame) {
    mirror(direction, false, frame);
    at(1ms, [=, this] {
      mirror(direction, true, frame);
      const std::uint32_t node = direction / 2 + 1 - direction % 2;
      if (node == 0 || node == 4) return host_takes(node == 4, packet_in(frame));
      for (const auto& [out, sent] :
           functions.at(std::string(1, static_cast<char>('a' + node - 1)))(direction % 2, packet_in(frame)))
        carry(out == 1 ? 2 * node : 2 * node - 1, sent);
    });
  }

  void host_takes(bool is_server, const Packet& packet) {
    const auto answer = [&](std::uint8_t flags, std::uint32_t sequence, std::string_view payload) {
      const auto next =
          packet.sequence + static_cast<std::uint32_t>(packet.has(tcp_flag::syn) ? 1 : packet.payload_size);
      carry(
          is_server ? 7 : 0,
          make_frame({{}, reversed(packet.key), {flags, sequence, next, 1000}, payload, ++identification_}));
    };
    if (!is_server && packet.accepts())
      answer(tcp_flag::ack, packet.acknowledged, requests_[packet.key.destination_port]);
    if (is_server && packet.opens())
      answer(tcp_flag::ack | (packet.key.destination_port < 1000 ? tcp_flag::syn : tcp_flag::reset), 77, "");
    if (is_server && packet.payload_size != 0)
      answer(tcp_flag::ack, packet.acknowledged, std::string(500, 'x'));
  }

  bool reach_clone(InterfaceId iface, Bytes bytes) {
    const FunctionId function = setup.shadow.ifaces[iface].function;
    const std::vector<std::uint32_t>& own = setup.host_of(function).attachments;
    const Frame& frame = reached[plan.functions[function].name].emplace_back(bytes.begin(), bytes.end());
    EXPECT_TRUE(checksums_hold(packet_in(frame)));
    for (const auto& [out, sent] : clones.at(plan.functions[function].name)(
             setup.shadow.ifaces[iface].attachment == own[0] ? 0 : 1, packet_in(frame))) {
      const auto from = static_cast<InterfaceId>(
          std::ranges::find(setup.shadow.ifaces, own[out], &FunctionInterface::attachment) -
          setup.shadow.ifaces.begin());
      at(clone_time, [this, from, leaving = sent] { shadow_run.take_from_clone(from, leaving, now); });
    }
    return true;
  }

  std::multimap<Time, std::function<void()>> agenda_;
  std::map<std::uint16_t, std::string> requests_;
  std::uint16_t identification_ = 0;
};

}  // namespace linksmith::shadow
