#include "tools/matrix/wire_watch.h"

#include <netinet/in.h>

#include <algorithm>

#include <fmt/format.h>
#include "core/spelling.h"
#include "link/packet/ip_address.h"
#include "model/topology/topology.h"

namespace linksmith::matrix {
namespace {

constexpr std::size_t least_sweep = 100'000;

// Hashes the fields that stay the same along the path. A router changes the Ethernet header, the TTL and the
// checksum, and a link may set ECN bits.
std::uint64_t identity_of(Bytes frame) {
  const Bytes ip = frame.subspan(find_network_layer(frame).offset);
  const Bytes rest = ip.subspan(12);
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(rest.data()), rest.size()}) ^
         (std::uint64_t{load32(ip, 2)} << 16U | load16(ip, 6)) * 0x9e3779b97f4a7c15;
}

std::size_t payload_of(Bytes frame, const Datagram& datagram) {
  if (datagram.flow.protocol == IPPROTO_TCP) return 0;
  if (datagram.transport != 0) return datagram.payload_size;
  const Bytes ip = frame.subspan(find_network_layer(frame).offset);
  return static_cast<std::size_t>(std::max(load16(ip, 2) - 4 * (ip[0] & 0xf), 0));
}

}  // namespace

WireWatch::WireWatch(const Order& order, std::function<bool(std::size_t, Time)> is_running, LogSorter& log,
                     Duration to_log_time)
    : order_(order),
      is_running_(std::move(is_running)),
      log_(log),
      to_log_time_(to_log_time),
      flows_(order.flows.size()),
      sweep_at_(least_sweep) {
  for (std::size_t i = 0; i < order.nodes.size(); ++i)
    node_at_[static_cast<std::uint32_t>(parse_prefix(order.nodes[i].address).address.number)] = i;
  for (std::size_t i = 0; i < order.flows.size(); ++i)
    flow_between_[{order.flows[i].client, order.flows[i].server}] = i;
}

void WireWatch::take(const Event& event, Bytes frame) noexcept {
  try {
    if (!failure_) follow(event, frame);
  } catch (...) {
    failure_ = std::current_exception();
  }
}

// If two nodes are each other's clients, a connection belongs to the node that sent its first packet.
WireWatch::Stream* WireWatch::stream_of(const FlowKey& key) {
  if (const auto known = streams_.find(key); known != streams_.end()) return &known->second;
  const auto from = node_at_.find(load32(key.source, 0));
  const auto to = node_at_.find(load32(key.destination, 0));
  if (key.version != 4 || from == node_at_.end() || to == node_at_.end() || from == to) return nullptr;
  Stream& stream = streams_.emplace(key, Stream{from->second, to->second}).first->second;
  stream.opposite = &streams_.emplace(reversed(key), Stream{to->second, from->second}).first->second;
  stream.opposite->opposite = &stream;
  const auto join = [&](std::size_t client, std::size_t server, std::size_t way) {
    const auto flow = flow_between_.find({client, server});
    if (flow == flow_between_.end()) return false;
    stream.flows.emplace_back(flow->second, way);
    stream.opposite->flows.emplace_back(flow->second, 1 - way);
    return true;
  };
  if (!join(stream.sender, stream.receiver, 0) && !join(stream.receiver, stream.sender, 1)) {
    join(stream.sender, OrderedFlow::nobody, 0);
    join(stream.receiver, OrderedFlow::nobody, 1);
  }
  return &stream;
}

void WireWatch::enter(Leg leg, const Sighting& sighting, const Passage& passage) {
  under_way_[sighting.packet + static_cast<unsigned>(leg)].push_back(passage);
  if (under_way_.size() < sweep_at_) return;
  // Packets that the router drops or fragments are never seen again, so expire old entries.
  std::erase_if(under_way_, [&](const auto& entry) {
    return passage.origin - entry.second.back().origin > std::chrono::minutes(5);
  });
  sweep_at_ = std::max(least_sweep, 2 * under_way_.size());
}

std::optional<WireWatch::Passage> WireWatch::leave(Leg leg, const Sighting& sighting, bool last) {
  const auto found = under_way_.find(sighting.packet + static_cast<unsigned>(leg));
  if (found == under_way_.end()) return std::nullopt;
  std::vector<Passage>& alike = found->second;
  const auto chosen = last ? alike.end() - 1 : alike.begin();
  Passage passage = std::move(*chosen);
  alike.size() == 1 ? void(under_way_.erase(found)) : void(alike.erase(chosen));
  return passage;
}

void WireWatch::note(const Sighting& sighting, Kind kind, double value,
                     const std::function<void(WayFigures&)>& count) {
  for (const auto& [index, way] : sighting.stream.flows) {
    Flow& flow = flows_[index];
    if (flow.origin == never) flow.origin = sighting.event.time;
    flow.ways[way].series[kind].add(std::max(sighting.event.time - flow.origin, Duration{}), value);
    count(flow.ways[way].figures);
  }
}

void WireWatch::log(const Sighting& sighting, std::size_t node, const std::string& what) {
  for (const auto& [flow, way] : sighting.stream.flows) {
    flows_[flow].events.add(
        log_.add(sighting.event.time.time_since_epoch() + to_log_time_,
                 fmt::format("{} {} {} direction={} length={}", order_.nodes[node].name,
                             order_.flows[flow].name, what, side_names[way], sighting.event.length)));
  }
}

void WireWatch::set_out(const Sighting& sighting) {
  Stream& stream = sighting.stream;
  enter(Leg::egress, sighting, {sighting.event.time});
  for (const auto& [index, way] : stream.flows) {
    flows_[index].origin = std::min(flows_[index].origin, sighting.event.time);
    ++flows_[index].ways[way].figures.packets;
  }
  if (!sighting.segment) return;
  add_payload(*stream.opposite, stream.opposite->tcp.confirmed(*sighting.segment), sighting.event.time);
  const bool repeats = stream.tcp.sent(*sighting.segment, sighting.event.time);
  // A real host's packets have already crossed a real network, so they do not show the sender's TCP state.
  if (order_.nodes[stream.sender].is_real()) return;
  if (repeats) {
    note(sighting, retransmissions, 1, [](WayFigures& figures) { ++figures.retransmissions; });
    log(sighting, stream.sender, fmt::format("retransmit seq={}", sighting.segment->sequence));
  }
  note(sighting, in_flight, static_cast<double>(stream.tcp.in_flight()), [&](WayFigures& figures) {
    figures.has_tcp = true;
    figures.most_in_flight = std::max(figures.most_in_flight, stream.tcp.in_flight());
  });
}

void WireWatch::add_payload(const Stream& stream, std::uint64_t bytes, Time time) {
  for (const auto& [flow, way] : stream.flows)
    flows_[flow].ways[way].figures.payload_bytes += is_running_(flow, time) ? bytes : 0;
}

void WireWatch::arrive(const Sighting& sighting) {
  Stream& stream = sighting.stream;
  const Event& event = sighting.event;
  note(sighting, throughput, 8.0 * event.length, [&](WayFigures& figures) {
    ++figures.delivered;
    figures.delivered_bytes += event.length;
  });
  const std::optional<Passage> passage = leave(Leg::ingress, sighting, false);
  // A packet that was corrupted or fragmented on the way is not recognised. Only fragments count as payload.
  const bool is_new =
      passage ? !passage->has_arrived || !std::exchange(*passage->has_arrived, true) : sighting.is_fragment;
  if (is_new) add_payload(stream, sighting.payload, event.time);
  if (!passage) return;
  const bool is_real = order_.nodes[stream.receiver].is_real();
  if (const double seconds = to_seconds(event.time - passage->origin);
      !is_real && !order_.nodes[stream.sender].is_real())
    note(sighting, delay, seconds, [&](WayFigures& figures) { figures.delay.add(seconds); });
  if (!sighting.segment) return;
  add_payload(stream, stream.tcp.delivered(*sighting.segment), event.time);
  const std::optional<Duration> time = stream.opposite->tcp.answered(*sighting.segment, event.time);
  if (!time || is_real) return;
  note({event, *stream.opposite, {}, 0, 0}, round_trip, to_seconds(*time),
       [&](WayFigures& figures) { figures.round_trip.add(to_seconds(*time)); });
}

void WireWatch::follow(const Event& event, Bytes frame) {
  // The links after the nodes' own connect a node to its NAT, and are ignored.
  const std::size_t node = event.direction / 2;
  const std::optional<Datagram> datagram =
      node < order_.nodes.size() ? dissect(frame, event.length) : std::nullopt;
  Stream* const stream = datagram ? stream_of(datagram->flow) : nullptr;
  if (!datagram || stream == nullptr) return;
  const Sighting sighting{event,
                          *stream,
                          TcpSegment::in(frame, *datagram),
                          payload_of(frame, *datagram),
                          identity_of(frame),
                          datagram->fragment != Fragment::none};
  const Leg leg = event.direction % 2 == 0 ? Leg::egress : Leg::ingress;
  if (event.deed == EventType::take_in) {
    if (leg == Leg::egress) return set_out(sighting);
    if (const auto passage = leave(Leg::router, sighting, false)) enter(leg, sighting, *passage);
  } else if (event.deed == EventType::send) {
    if (leg == Leg::ingress) return arrive(sighting);
    if (const auto passage = leave(leg, sighting, false)) enter(Leg::router, sighting, *passage);
  } else if (event.deed == EventType::enqueue) {
    note(sighting, leg == Leg::egress ? egress_queue : ingress_queue, static_cast<double>(event.value),
         [&](WayFigures& figures) { figures.most_queued = std::max(figures.most_queued, event.value); });
  } else if (event.deed == EventType::drop) {
    leave(leg, sighting, true);
    const std::string reason(name_of(event.reason));
    note(sighting, drops, 1, [&](WayFigures& figures) { ++figures.drops[reason]; });
    log(sighting, node,
        fmt::format("drop cause={} link={} position={}", reason, leg == Leg::egress ? "egress" : "ingress",
                    event.position));
  } else if (event.deed == EventType::duplicate || event.deed == EventType::corrupt) {
    std::optional<Passage> passage = leave(leg, sighting, true);
    if (passage && !passage->has_arrived) passage->has_arrived = std::make_shared<bool>(false);
    for (int copy = 0; passage && event.deed == EventType::duplicate && copy < 2; ++copy)
      enter(leg, sighting, *passage);
  }
  if (event.deed == EventType::duplicate || event.deed == EventType::corrupt ||
      event.deed == EventType::reorder || event.deed == EventType::mark)
    log(sighting, node,
        fmt::format("{} link={} position={}", name_of(event.deed, deed_names),
                    leg == Leg::egress ? "egress" : "ingress", event.position));
}

void WireWatch::report(std::size_t index, Time start, FlowOutcome& outcome) {
  if (failure_) std::rethrow_exception(failure_);
  struct Look {
    const char* name;
    Series::Summary summary;
    const char* key;  // the key in the log; null if each event is logged separately
  };
  using enum Series::Summary;
  constexpr std::array<Look, kinds> looks{{{"throughput", sum_a_second, "bps"},
                                           {"delay", mean, "s"},
                                           {"egress_queue", most, "bytes"},
                                           {"ingress_queue", most, "bytes"},
                                           {"drops", count, nullptr},
                                           {"round_trip", mean, "s"},
                                           {"in_flight", most, "bytes"},
                                           {"retransmissions", count, nullptr}}};
  const Flow& flow = flows_[index];
  const OrderedFlow& ordered = order_.flows[index];
  for (std::size_t way = 0; way < 2; ++way) {
    outcome.ways[way] = flow.ways[way].figures;
    const std::string& sender =
        order_.nodes[way == 0 || ordered.server == OrderedFlow::nobody ? ordered.client : ordered.server]
            .name;
    for (std::size_t kind = 0; kind < kinds; ++kind) {
      const Look& look = looks[kind];
      if (flow.ways[way].series[kind].empty()) continue;
      const Curve& curve = outcome.curves.emplace_back(flow.ways[way].series[kind].curve(
          look.name, std::string(side_names[way]), look.summary, flow.origin - start));
      for (const auto& [time, value] :
           look.key == nullptr ? std::span<const std::array<double, 2>>() : curve.points)
        log_.add(start.time_since_epoch() + to_log_time_ + from_seconds(time),
                 fmt::format("{} {} {} direction={} {}={:.7g}", sender, ordered.name, look.name, curve.name,
                             look.key, value));
    }
  }
}

}  // namespace linksmith::matrix
