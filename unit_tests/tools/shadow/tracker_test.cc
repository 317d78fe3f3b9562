#include "tools/shadow/model.h"

namespace linksmith::shadow {
namespace {

class Tracking : public testing::Test {
 protected:
  // The ifaces along client -- a -- b -- c -- server.
  enum Side : InterfaceId { a_front, a_back, b_front, b_back, c_front, c_back };

  void pass(bool reaches, Side iface, const FlowKey& key, const TcpFields& fields,
            std::string_view payload = "") {
    const Frame frame = make_frame({{}, key, fields, payload});
    const Packet packet = read_packet(frame, static_cast<std::uint32_t>(frame.size())).value_or(Packet{});
    const bool is_outer = iface == a_front || iface == c_back;
    reaches ? tracker.reach(iface, packet, is_outer, Time{}) : tracker.leave(iface, packet, is_outer, Time{});
  }

  std::string fate_of_flow(std::size_t number) const {
    return fate_text(fate_of(*flows.at(number), Deployment::shadow, model.setup), model.plan);
  }

  Model model{"chain: [a, b, c]"};
  std::vector<FlowRef> flows;
  Tracker tracker{model.setup, Deployment::shadow,
                  [this](const Packet& packet, std::optional<FunctionId> origin) {
                    Flow flow = flow_from(packet, false, origin);
                    flow.began_in_shadow = true;
                    return FlowDirection{flows.emplace_back(std::make_shared<Flow>(flow))};
                  }};
};

// A proxy in a, which serves its second client first and says so before it turns to the first.
TEST(Translation, LeavesAFrameThatEndsWithinItsIpOptions) {
  Frame frame(ethernet_header_size + ipv4_header_size);
  store16(frame, ether_type_offset, ether_type::ipv4);
  frame[ethernet_header_size] = 0x4f;
  const Frame before = frame;
  translate(frame, key_between({false, 1}, {false, 2}, 0));
  EXPECT_EQ(frame, before);
}

TEST_F(Tracking, AProxysConnectionsAreFoundWhateverTheirOrder) {
  const auto key = [](int port) { return Model::key(IPPROTO_TCP, static_cast<std::uint16_t>(port), 80); };
  for (const std::uint16_t port : std::to_array<std::uint16_t>({40000, 40001})) {
    pass(true, a_front, key(port), {tcp_flag::syn, port});
    pass(false, a_front, reversed(key(port)), {tcp_flag::syn | tcp_flag::ack, 80});
    pass(true, a_front, key(port), {tcp_flag::ack, port}, "GET /");
  }
  for (const std::uint16_t port : std::to_array<std::uint16_t>({40001, 40000})) {
    pass(false, a_back, key(port + 100), {tcp_flag::syn, port + 100U});
    pass(true, b_front, key(port + 100), {tcp_flag::syn, port + 100U});
    pass(false, a_front, reversed(key(port)), {tcp_flag::ack | tcp_flag::fin, 80},
         "HTTP/1.0 502 Bad Gateway");
  }
  ASSERT_EQ(flows.size(), 2U);
  for (const std::size_t flow : {0U, 1U}) EXPECT_EQ(fate_of_flow(flow), "a > b, stopped there");
}

// The second segment is followed step by step behind the first, or is the first one again.
TEST_F(Tracking, SegmentsWithTheSameBytesAreNotTakenForEachOther) {
  for (const std::uint32_t second : {5U, 1U}) {
    const FlowKey key = Model::key(IPPROTO_TCP, static_cast<std::uint16_t>(40000 + second), 80);
    pass(true, a_front, key, {tcp_flag::syn, 0});
    const auto step = [&](InterfaceId iface, std::uint32_t sequence) {
      if (iface <= c_back)
        pass(iface % 2 == 0, static_cast<Side>(iface), key, {tcp_flag::ack, sequence}, "same");
    };
    for (InterfaceId iface = a_front; iface <= c_back + 1; ++iface) {
      step(iface, 1);
      step(iface - 1, second);
    }
    EXPECT_EQ(fate_of_flow(flows.size() - 1), "a > b > c, arrived") << second;
  }
}

}  // namespace
}  // namespace linksmith::shadow
