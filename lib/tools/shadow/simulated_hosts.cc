#include "tools/shadow/simulated_hosts.h"

#include <fmt/format.h>

namespace linksmith::shadow {
namespace {

std::size_t largest_payload(const FlowKey& key, std::uint32_t mtu) {
  return mtu - (key.version == 4 ? ipv4_header_size : ipv6_header_size) -
         (key.protocol == IPPROTO_TCP ? tcp_header_size : 8);
}

std::size_t size_of_packet(const FlowProfile& profile, std::size_t way, std::uint64_t number,
                           std::size_t largest) {
  const std::vector<std::uint16_t>& sizes = profile.sizes[way];
  return sizes.empty() ? 0
                       : std::min<std::size_t>(sizes[number * sizes.size() / profile.packets[way]], largest);
}

std::string padded(std::string text, std::size_t size) {
  return text.append(size - std::min(size, text.size()), '.');
}

constexpr std::string_view page_head = "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n";

}  // namespace

std::string first_payload(const FlowProfile& profile, const FlowKey& key, const std::string& carries,
                          std::uint32_t mtu) {
  const std::size_t size = size_of_packet(profile, 0, 0, largest_payload(key, mtu));
  const bool has_method = is_http_request(carries);
  if (!profile.is_web || (has_method && carries.find_first_of("\r\n") != std::string::npos))
    return padded(carries, size);
  const std::string line = has_method ? carries : "GET /";
  const std::string head = fmt::format(
      "{}{}\r\nHost: {}\r\nUser-Agent: {}", line, line.find(" HTTP/") == std::string::npos ? " HTTP/1.0" : "",
      fmt::format(fmt::runtime(key.version == 4 ? "{}" : "[{}]"), to_text(destination_of(key))),
      has_method || carries.empty() ? "linksmith" : carries);
  return padded(head, size - std::min<std::size_t>(size, 4)) + "\r\n\r\n";
}

SimulatedHosts::HostEndpoint& SimulatedHosts::join(const FlowDirection& way, InterfaceId edge,
                                                   const L2Header& l2_header, const FlowKey& key, Time now) {
  if (const auto earlier = endpoints_.find(reversed(key));
      earlier != endpoints_.end() && !earlier->second.way.backward)
    --clients_;
  clients_ += way.backward ? 0 : 1;
  PacketSpec spec{l2_header, key};
  spec.identification = static_cast<std::uint16_t>(draws_.at(++drawn_));
  return endpoints_.insert_or_assign(reversed(key), HostEndpoint{way, edge, spec, now}).first->second;
}

void SimulatedHosts::connect(HostEndpoint& endpoint, std::uint32_t first_sequence, bool syn_sent, Time now) {
  endpoint.tcp.emplace(
      first_sequence, patience_ / 4,
      [this, &endpoint](const TcpFields& fields, std::string_view payload) {
        send(endpoint, fields, payload);
      },
      syn_sent, now);
}

void SimulatedHosts::send(HostEndpoint& endpoint, const TcpFields& fields, std::string_view payload) {
  ++endpoint.spec.identification;
  PacketSpec spec = endpoint.spec;
  spec.tcp = fields;
  spec.payload = payload;
  if ((fields.flags & tcp_flag::syn) != 0)
    spec.mss = static_cast<std::uint16_t>(largest_payload(spec.key, mtu_));
  inject_(endpoint.edge, make_frame(spec), endpoint.way);
}

void SimulatedHosts::call(const FlowRef& flow, InterfaceId edge, const L2Header& l2_header, Time now) {
  HostEndpoint& endpoint = join({flow}, edge, l2_header, flow->key, now);
  endpoint.allowed = 1;
  if (flow->key.protocol == IPPROTO_TCP)
    connect(endpoint, static_cast<std::uint32_t>(draws_.at(++drawn_)), false, now);
  act(endpoint, now);
}

void SimulatedHosts::take_over(const FlowRef& flow, InterfaceId edge, Time now) {
  const std::optional<Packet> call =
      read_packet(flow->first_frame, static_cast<std::uint32_t>(flow->first_frame.size()));
  if (!call) return;
  HostEndpoint& endpoint = join({flow}, edge, L2Header::of(flow->first_frame), flow->key, now);
  endpoint.next_fed = call->sequence + 1;
  connect(endpoint, call->sequence, true, now);
}

void SimulatedHosts::feed(const Flow& flow, const Packet& packet, Time now) {
  const auto found = endpoints_.find(reversed(flow.key));
  if (found == endpoints_.end() || packet.key != flow.key || packet.sequence != found->second.next_fed)
    return;
  HostEndpoint& endpoint = found->second;
  if (endpoint.tcp && !packet.payload.empty()) endpoint.tcp->write(std::string(packet.payload));
  endpoint.next_fed += static_cast<std::uint32_t>(packet.payload.size());
  endpoint.feed_has_ended = endpoint.feed_has_ended || packet.has(tcp_flag::fin | tcp_flag::reset);
  endpoint.heard = now;
  act(endpoint, now);
}

void SimulatedHosts::answer(InterfaceId edge, const Packet& packet, const FlowDirection& way, Time now) {
  const std::optional<FlowProfile>& script = way.flow->script;
  if (packet.is_tcp() ? !packet.opens() : !script && !packet.is_icmp()) return;
  HostEndpoint& endpoint =
      join({way.flow, true}, edge, L2Header::of(packet.frame).returned(), reversed(packet.key), now);
  if (!packet.is_tcp()) return;
  if (!script || script->kind != FlowProfile::Kind::failed)
    return connect(endpoint, static_cast<std::uint32_t>(draws_.at(++drawn_)), false, now);
  send(endpoint, {tcp_flag::reset | tcp_flag::ack, 0, packet.sequence + 1}, "");
  endpoints_.erase(packet.key);
}

void SimulatedHosts::take(InterfaceId edge, const Packet& packet, const FlowDirection& way, Time now) {
  auto found = endpoints_.find(packet.key);
  if (!way.backward && (found == endpoints_.end() || found->second.way.flow != way.flow)) {
    answer(edge, packet, way, now);
    found = endpoints_.find(packet.key);
  }
  if (found == endpoints_.end()) return;
  HostEndpoint& endpoint = found->second;
  endpoint.heard = now;
  if (endpoint.tcp) {
    if (endpoint.tcp->received() == 0) endpoint.was_asked_for_page = is_http_request(packet.payload);
    endpoint.tcp->take(packet, now);
  } else if (packet.is_icmp() && endpoint.way.backward) {
    send(endpoint, {tcp_flag::ack, packet.sequence}, packet.payload);
  } else if (const std::optional<FlowProfile>& script = way.flow->script; script && endpoint.way.backward) {
    endpoint.allowed += (script->packets[1] + script->packets[0] - 1) / script->packets[0];
  }
  act(endpoint, now);
}

std::string SimulatedHosts::next_payload(HostEndpoint& endpoint) const {
  const Flow& flow = *endpoint.way.flow;
  const std::uint64_t number = endpoint.said++;
  if (!endpoint.way.backward && number == 0) return flow.request;
  const std::size_t size = flow.script ? size_of_packet(*flow.script, endpoint.way.backward ? 1 : 0, number,
                                                        largest_payload(endpoint.spec.key, mtu_))
                                       : 100;
  return padded(std::string(number == 0 && endpoint.was_asked_for_page ? page_head : ""), size);
}

bool SimulatedHosts::run_tcp(HostEndpoint& endpoint, TcpEnd& tcp, Time now) {
  const std::optional<FlowProfile>& script = endpoint.way.flow->script;
  const bool is_server = endpoint.way.backward;
  const std::uint64_t packets = std::max<std::uint64_t>(script ? script->packets[is_server ? 1 : 0] : 0,
                                                        is_server && endpoint.was_asked_for_page ? 1 : 0);
  const bool may_send = !is_server || tcp.received() != 0 || (script && script->packets[0] == 0);
  while (tcp.is_open() && may_send && endpoint.said < packets && tcp.has_room())
    tcp.write(next_payload(endpoint));
  // A client that closes before its answer has come would change what a proxy does.
  const bool is_done = is_server
                           ? (may_send && (script || endpoint.was_asked_for_page)) || tcp.peer_has_closed()
                           : tcp.peer_has_closed() || (endpoint.feed_has_ended && tcp.received() != 0) ||
                                 (script && script->packets[0] + script->packets[1] == 0);
  if (tcp.is_open() && is_done && (endpoint.said >= packets || !may_send)) tcp.close();
  if (now > endpoint.heard + (script || endpoint.feed_has_ended ? 3 : 30) * patience_) tcp.abort();
  tcp.flush(now);
  return tcp.has_ended();
}

bool SimulatedHosts::act(HostEndpoint& endpoint, Time now) {
  if (endpoint.tcp) return run_tcp(endpoint, *endpoint.tcp, now);
  const Flow& flow = *endpoint.way.flow;
  const bool is_server = endpoint.way.backward;
  const bool is_echo = endpoint.spec.key.protocol != IPPROTO_UDP;
  const std::uint64_t packets =
      !flow.script || (is_echo && is_server) ? 0 : flow.script->packets[is_server ? 1 : 0];
  // If the first datagram gets through, the others follow, one for each call.
  if (!is_server && (flow.in(Deployment::shadow).request.is_out() || flow.in(Deployment::shadow).served))
    endpoint.allowed = packets;
  if (endpoint.said < std::min(packets, endpoint.allowed)) {
    const auto number = static_cast<std::uint32_t>(endpoint.said + 1);
    send(endpoint, {0, number}, next_payload(endpoint));
    endpoint.heard = now;
  }
  return is_server ? now > endpoint.heard + patience_
                   : endpoint.said >= packets || now > endpoint.heard + patience_;
}

void SimulatedHosts::advance(Time now) {
  for (auto each = endpoints_.begin(); each != endpoints_.end();) {
    if (!act(each->second, now)) {
      ++each;
      continue;
    }
    clients_ -= each->second.way.backward ? 0 : 1;
    each = endpoints_.erase(each);
  }
}

bool SimulatedHosts::is_busy(const Flow& flow, Time now) const {
  const auto found = endpoints_.find(reversed(flow.key));
  const FlowProgress& progress = flow.in(Deployment::shadow);
  if (found == endpoints_.end())
    return !progress.request.is_out() && flow.key.protocol != IPPROTO_TCP && now < flow.heard + patience_ / 8;
  return now < flow.heard +
                   (progress.responder && !progress.served && !progress.closed ? patience_ : patience_ / 8);
}

}  // namespace linksmith::shadow
