#include "tools/shadow/simulated_hosts.h"

#include <fmt/format.h>

namespace linksmith::shadow {
namespace {

std::size_t largest_payload(const FlowKey& key, std::uint32_t mtu) {
  return mtu - (key.version == 4 ? ipv4_header_size : ipv6_header_size) -
         (key.protocol == IPPROTO_TCP ? tcp_header_size : 8);
}

std::size_t size_of_packet(const Sketch& sketch, std::size_t way, std::uint64_t number, std::size_t largest) {
  const std::vector<std::uint16_t>& sizes = sketch.sizes[way];
  return sizes.empty() ? 0
                       : std::min<std::size_t>(sizes[number * sizes.size() / sketch.packets[way]], largest);
}

std::string padded(std::string text, std::size_t size) {
  return text.append(size - std::min(size, text.size()), '.');
}

constexpr std::string_view page_head = "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n";

}  // namespace

std::string first_words(const Sketch& sketch, const FlowKey& key, const std::string& carries,
                        std::uint32_t mtu) {
  const std::size_t size = size_of_packet(sketch, 0, 0, largest_payload(key, mtu));
  const bool has_method = is_http_request(carries);
  if (!sketch.is_web || (has_method && carries.find_first_of("\r\n") != std::string::npos))
    return padded(carries, size);
  const std::string line = has_method ? carries : "GET /";
  const std::string head = fmt::format(
      "{}{}\r\nHost: {}\r\nUser-Agent: {}", line, line.find(" HTTP/") == std::string::npos ? " HTTP/1.0" : "",
      fmt::format(fmt::runtime(key.version == 4 ? "{}" : "[{}]"), to_text(destination_of(key))),
      has_method || carries.empty() ? "linksmith" : carries);
  return padded(head, size - std::min<std::size_t>(size, 4)) + "\r\n\r\n";
}

SimulatedHosts::Party& SimulatedHosts::join(const Way& way, PlugId door, const Envelope& envelope,
                                            const FlowKey& key, Time now) {
  if (const auto earlier = parties_.find(reversed(key));
      earlier != parties_.end() && !earlier->second.way.backward)
    --clients_;
  clients_ += way.backward ? 0 : 1;
  Draft draft{envelope, key};
  draft.identification = static_cast<std::uint16_t>(draws_.at(++drawn_));
  return parties_.insert_or_assign(reversed(key), Party{way, door, draft, now}).first->second;
}

void SimulatedHosts::connect(Party& party, std::uint32_t first_sequence, bool has_called, Time now) {
  party.tcp.emplace(
      first_sequence, patience_ / 4,
      [this, &party](const TcpFields& fields, std::string_view payload) { send(party, fields, payload); },
      has_called, now);
}

void SimulatedHosts::send(Party& party, const TcpFields& fields, std::string_view payload) {
  ++party.draft.identification;
  Draft draft = party.draft;
  draft.tcp = fields;
  draft.payload = payload;
  if ((fields.flags & tcp_flag::syn) != 0)
    draft.largest_segment = static_cast<std::uint16_t>(largest_payload(draft.key, mtu_));
  inject_(party.door, make_frame(draft), party.way);
}

void SimulatedHosts::call(const FlowRef& flow, PlugId door, const Envelope& envelope, Time now) {
  Party& party = join({flow}, door, envelope, flow->key, now);
  party.allowed = 1;
  if (flow->key.protocol == IPPROTO_TCP)
    connect(party, static_cast<std::uint32_t>(draws_.at(++drawn_)), false, now);
  act(party, now);
}

void SimulatedHosts::take_over(const FlowRef& flow, PlugId door, Time now) {
  const std::optional<Packet> call =
      read_packet(flow->first_frame, static_cast<std::uint32_t>(flow->first_frame.size()));
  if (!call) return;
  Party& party = join({flow}, door, Envelope::of(flow->first_frame), flow->key, now);
  party.next_fed = call->sequence + 1;
  connect(party, call->sequence, true, now);
}

void SimulatedHosts::feed(const Flow& flow, const Packet& packet, Time now) {
  const auto found = parties_.find(reversed(flow.key));
  if (found == parties_.end() || packet.key != flow.key || packet.sequence != found->second.next_fed) return;
  Party& party = found->second;
  if (party.tcp && !packet.payload.empty()) party.tcp->write(std::string(packet.payload));
  party.next_fed += static_cast<std::uint32_t>(packet.payload.size());
  party.feed_has_ended = party.feed_has_ended || packet.has(tcp_flag::fin | tcp_flag::reset);
  party.heard = now;
  act(party, now);
}

void SimulatedHosts::answer(PlugId door, const Packet& packet, const Way& way, Time now) {
  const std::optional<Sketch>& script = way.flow->script;
  if (packet.is_tcp() ? !packet.opens() : !script && !packet.is_icmp()) return;
  Party& party =
      join({way.flow, true}, door, Envelope::of(packet.frame).returned(), reversed(packet.key), now);
  if (!packet.is_tcp()) return;
  if (!script || script->kind != Sketch::Kind::failed)
    return connect(party, static_cast<std::uint32_t>(draws_.at(++drawn_)), false, now);
  send(party, {tcp_flag::reset | tcp_flag::ack, 0, packet.sequence + 1}, "");
  parties_.erase(packet.key);
}

void SimulatedHosts::take(PlugId door, const Packet& packet, const Way& way, Time now) {
  auto found = parties_.find(packet.key);
  if (!way.backward && (found == parties_.end() || found->second.way.flow != way.flow)) {
    answer(door, packet, way, now);
    found = parties_.find(packet.key);
  }
  if (found == parties_.end()) return;
  Party& party = found->second;
  party.heard = now;
  if (party.tcp) {
    if (party.tcp->received() == 0) party.was_asked_for_page = is_http_request(packet.payload);
    party.tcp->take(packet, now);
  } else if (packet.is_icmp() && party.way.backward) {
    send(party, {tcp_flag::ack, packet.sequence}, packet.payload);
  } else if (const std::optional<Sketch>& script = way.flow->script; script && party.way.backward) {
    party.allowed += (script->packets[1] + script->packets[0] - 1) / script->packets[0];
  }
  act(party, now);
}

std::string SimulatedHosts::next_words(Party& party) const {
  const Flow& flow = *party.way.flow;
  const std::uint64_t number = party.said++;
  if (!party.way.backward && number == 0) return flow.request;
  const std::size_t size = flow.script ? size_of_packet(*flow.script, party.way.backward ? 1 : 0, number,
                                                        largest_payload(party.draft.key, mtu_))
                                       : 100;
  return padded(std::string(number == 0 && party.was_asked_for_page ? page_head : ""), size);
}

bool SimulatedHosts::converse(Party& party, TcpEnd& tcp, Time now) {
  const std::optional<Sketch>& script = party.way.flow->script;
  const bool is_server = party.way.backward;
  const std::uint64_t packets = std::max<std::uint64_t>(script ? script->packets[is_server ? 1 : 0] : 0,
                                                        is_server && party.was_asked_for_page ? 1 : 0);
  const bool has_floor = !is_server || tcp.received() != 0 || (script && script->packets[0] == 0);
  while (tcp.is_open() && has_floor && party.said < packets && tcp.has_room()) tcp.write(next_words(party));
  // A client that closes before its answer has come would change what a proxy does.
  const bool is_done = is_server
                           ? (has_floor && (script || party.was_asked_for_page)) || tcp.peer_has_closed()
                           : tcp.peer_has_closed() || (party.feed_has_ended && tcp.received() != 0) ||
                                 (script && script->packets[0] + script->packets[1] == 0);
  if (tcp.is_open() && is_done && (party.said >= packets || !has_floor)) tcp.close();
  if (now > party.heard + (script || party.feed_has_ended ? 3 : 30) * patience_) tcp.abort();
  tcp.flush(now);
  return tcp.has_ended();
}

bool SimulatedHosts::act(Party& party, Time now) {
  if (party.tcp) return converse(party, *party.tcp, now);
  const Flow& flow = *party.way.flow;
  const bool is_server = party.way.backward;
  const bool is_echo = party.draft.key.protocol != IPPROTO_UDP;
  const std::uint64_t packets =
      !flow.script || (is_echo && is_server) ? 0 : flow.script->packets[is_server ? 1 : 0];
  // If the first datagram gets through, the others follow, one for each call.
  if (!is_server && (flow.in(World::shadow).request.is_out() || flow.in(World::shadow).served))
    party.allowed = packets;
  if (party.said < std::min(packets, party.allowed)) {
    const auto number = static_cast<std::uint32_t>(party.said + 1);
    send(party, {0, number}, next_words(party));
    party.heard = now;
  }
  return is_server ? now > party.heard + patience_ : party.said >= packets || now > party.heard + patience_;
}

void SimulatedHosts::advance(Time now) {
  for (auto each = parties_.begin(); each != parties_.end();) {
    if (!act(each->second, now)) {
      ++each;
      continue;
    }
    clients_ -= each->second.way.backward ? 0 : 1;
    each = parties_.erase(each);
  }
}

bool SimulatedHosts::is_busy(const Flow& flow, Time now) const {
  const auto found = parties_.find(reversed(flow.key));
  const Trail& trail = flow.in(World::shadow);
  if (found == parties_.end())
    return !trail.request.is_out() && flow.key.protocol != IPPROTO_TCP && now < flow.heard + patience_ / 8;
  return now < flow.heard + (trail.taker && !trail.served && !trail.closed ? patience_ : patience_ / 8);
}

}  // namespace linksmith::shadow
