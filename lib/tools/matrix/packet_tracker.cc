#include "tools/matrix/packet_tracker.h"

#include <fmt/format.h>
#include <netinet/in.h>

#include <algorithm>

#include "core/spelling.h"
#include "link/packet/ip_address.h"
#include "model/topology/topology.h"

namespace linksmith::matrix {
namespace {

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

PacketTracker::PacketTracker(const LabConfig& config, std::function<bool(std::size_t, Time)> is_running,
                             LogSorter& log, Duration to_log_time)
    : config_(config),
      is_running_(std::move(is_running)),
      log_(log),
      to_log_time_(to_log_time),
      flows_(config.flows.size()) {
  for (std::size_t i = 0; i < config.nodes.size(); ++i)
    node_at_[static_cast<std::uint32_t>(parse_prefix(config.nodes[i].address).address.number)] = i;
  for (std::size_t i = 0; i < config.flows.size(); ++i)
    flow_between_[{config.flows[i].client, config.flows[i].server}] = i;
}

void PacketTracker::take(const Event& event, Bytes frame) noexcept {
  try {
    if (!failure_) follow(event, frame);
  } catch (...) {
    failure_ = std::current_exception();
  }
}

// If two nodes are each other's clients, a connection belongs to the node that sent its first packet.
PacketTracker::Stream* PacketTracker::stream_of(const FlowKey& key) {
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
    join(stream.sender, PairConfig::no_index, 0);
    join(stream.receiver, PairConfig::no_index, 1);
  }
  return &stream;
}

void PacketTracker::enter(Hop hop, const PacketObservation& observation, const TrackedPacket& tracked) {
  in_transit_[observation.packet + static_cast<unsigned>(hop)].push_back(tracked);
  if (in_transit_.size() < sweep_at_) return;
  // Packets that the router drops or fragments are never seen again, so expire old entries.
  std::erase_if(in_transit_, [&](const auto& entry) {
    return tracked.origin - entry.second.back().origin > std::chrono::minutes(5);
  });
  sweep_at_ = std::max(least_sweep, 2 * in_transit_.size());
}

std::optional<PacketTracker::TrackedPacket> PacketTracker::leave(Hop hop,
                                                                 const PacketObservation& observation,
                                                                 bool last) {
  const auto found = in_transit_.find(observation.packet + static_cast<unsigned>(hop));
  if (found == in_transit_.end()) return std::nullopt;
  std::vector<TrackedPacket>& alike = found->second;
  const auto chosen = last ? alike.end() - 1 : alike.begin();
  TrackedPacket tracked = std::move(*chosen);
  alike.size() == 1 ? void(in_transit_.erase(found)) : void(alike.erase(chosen));
  return tracked;
}

void PacketTracker::note(const PacketObservation& observation, Kind kind, double value,
                         const std::function<void(DirectionStats&)>& count) {
  for (const auto& [index, way] : observation.stream.flows) {
    Flow& flow = flows_[index];
    if (flow.origin == never) flow.origin = observation.event.time;
    flow.ways[way].series[kind].add(std::max(observation.event.time - flow.origin, Duration{}), value);
    count(flow.ways[way].figures);
  }
}

void PacketTracker::log(const PacketObservation& observation, std::size_t node, const std::string& what) {
  for (const auto& [flow, way] : observation.stream.flows) {
    flows_[flow].events.add(
        log_.add(observation.event.time.time_since_epoch() + to_log_time_,
                 fmt::format("{} {} {} direction={} length={}", config_.nodes[node].name,
                             config_.flows[flow].name, what, side_names[way], observation.event.length)));
  }
}

void PacketTracker::on_sent(const PacketObservation& observation) {
  Stream& stream = observation.stream;
  enter(Hop::egress, observation, {observation.event.time});
  for (const auto& [index, way] : stream.flows) {
    flows_[index].origin = std::min(flows_[index].origin, observation.event.time);
    ++flows_[index].ways[way].figures.packets;
  }
  if (!observation.segment) return;
  add_payload(*stream.opposite, stream.opposite->tcp.confirmed(*observation.segment), observation.event.time);
  const bool repeats = stream.tcp.sent(*observation.segment, observation.event.time);
  // A real host's packets have already crossed a real network, so they do not show the sender's TCP state.
  if (config_.nodes[stream.sender].is_real()) return;
  if (repeats) {
    note(observation, retransmissions, 1, [](DirectionStats& figures) { ++figures.retransmissions; });
    log(observation, stream.sender, fmt::format("retransmit seq={}", observation.segment->sequence));
  }
  note(observation, in_flight, static_cast<double>(stream.tcp.in_flight()), [&](DirectionStats& figures) {
    figures.has_tcp = true;
    figures.most_in_flight = std::max(figures.most_in_flight, stream.tcp.in_flight());
  });
}

void PacketTracker::add_payload(const Stream& stream, std::uint64_t bytes, Time time) {
  for (const auto& [flow, way] : stream.flows)
    flows_[flow].ways[way].figures.payload_bytes += is_running_(flow, time) ? bytes : 0;
}

void PacketTracker::on_delivered(const PacketObservation& observation) {
  Stream& stream = observation.stream;
  const Event& event = observation.event;
  note(observation, throughput, 8.0 * event.length, [&](DirectionStats& figures) {
    ++figures.delivered;
    figures.delivered_bytes += event.length;
  });
  const std::optional<TrackedPacket> tracked = leave(Hop::ingress, observation, false);
  // A packet that was corrupted or fragmented on the way is not recognised. Only fragments count as payload.
  const bool is_new = tracked ? !tracked->has_arrived || !std::exchange(*tracked->has_arrived, true)
                              : observation.is_fragment;
  if (is_new) add_payload(stream, observation.payload, event.time);
  if (!tracked) return;
  const bool is_real = config_.nodes[stream.receiver].is_real();
  if (const double seconds = to_seconds(event.time - tracked->origin);
      !is_real && !config_.nodes[stream.sender].is_real())
    note(observation, delay, seconds, [&](DirectionStats& figures) { figures.delay.add(seconds); });
  if (!observation.segment) return;
  add_payload(stream, stream.tcp.delivered(*observation.segment), event.time);
  const std::optional<Duration> time = stream.opposite->tcp.answered(*observation.segment, event.time);
  if (!time || is_real) return;
  note({event, *stream.opposite, {}, 0, 0}, round_trip, to_seconds(*time),
       [&](DirectionStats& figures) { figures.round_trip.add(to_seconds(*time)); });
}

void PacketTracker::follow(const Event& event, Bytes frame) {
  // The links after the nodes' own connect a node to its NAT, and are ignored.
  const std::size_t node = event.direction / 2;
  const std::optional<Datagram> datagram =
      node < config_.nodes.size() ? dissect(frame, event.length) : std::nullopt;
  Stream* const stream = datagram ? stream_of(datagram->flow) : nullptr;
  if (!datagram || stream == nullptr) return;
  const PacketObservation observation{event,
                                      *stream,
                                      TcpSegment::in(frame, *datagram),
                                      payload_of(frame, *datagram),
                                      identity_of(frame),
                                      datagram->fragment != Fragment::none};
  const Hop hop = event.direction % 2 == 0 ? Hop::egress : Hop::ingress;
  if (event.type == EventType::take_in) {
    if (hop == Hop::egress) return on_sent(observation);
    if (const auto tracked = leave(Hop::router, observation, false)) enter(hop, observation, *tracked);
  } else if (event.type == EventType::send) {
    if (hop == Hop::ingress) return on_delivered(observation);
    if (const auto tracked = leave(hop, observation, false)) enter(Hop::router, observation, *tracked);
  } else if (event.type == EventType::enqueue) {
    note(observation, hop == Hop::egress ? egress_queue : ingress_queue, static_cast<double>(event.value),
         [&](DirectionStats& figures) { figures.most_queued = std::max(figures.most_queued, event.value); });
  } else if (event.type == EventType::drop) {
    leave(hop, observation, true);
    const std::string reason(name_of(event.reason));
    note(observation, drops, 1, [&](DirectionStats& figures) { ++figures.drops[reason]; });
    log(observation, node,
        fmt::format("drop cause={} link={} position={}", reason, hop == Hop::egress ? "egress" : "ingress",
                    event.position));
  } else if (event.type == EventType::duplicate || event.type == EventType::corrupt) {
    std::optional<TrackedPacket> tracked = leave(hop, observation, true);
    if (tracked && !tracked->has_arrived) tracked->has_arrived = std::make_shared<bool>(false);
    for (int copy = 0; tracked && event.type == EventType::duplicate && copy < 2; ++copy)
      enter(hop, observation, *tracked);
  }
  if (event.type == EventType::duplicate || event.type == EventType::corrupt ||
      event.type == EventType::reorder || event.type == EventType::mark)
    log(observation, node,
        fmt::format("{} link={} position={}", name_of(event.type, event_type_names),
                    hop == Hop::egress ? "egress" : "ingress", event.position));
}

void PacketTracker::report(std::size_t index, Time start, FlowOutcome& outcome) {
  if (failure_) std::rethrow_exception(failure_);
  struct CurveStyle {
    const char* name;
    Series::Summary summary;
    const char* key;  // the key in the log; null if each event is logged separately
  };
  using enum Series::Summary;
  constexpr std::array<CurveStyle, kinds> styles{{{"throughput", sum_a_second, "bps"},
                                                  {"delay", mean, "s"},
                                                  {"egress_queue", most, "bytes"},
                                                  {"ingress_queue", most, "bytes"},
                                                  {"drops", count, nullptr},
                                                  {"round_trip", mean, "s"},
                                                  {"in_flight", most, "bytes"},
                                                  {"retransmissions", count, nullptr}}};
  const Flow& flow = flows_[index];
  const PairConfig& pair_config = config_.flows[index];
  for (std::size_t way = 0; way < 2; ++way) {
    outcome.ways[way] = flow.ways[way].figures;
    const std::string& sender =
        config_
            .nodes[way == 0 || pair_config.server == PairConfig::no_index ? pair_config.client
                                                                          : pair_config.server]
            .name;
    for (std::size_t kind = 0; kind < kinds; ++kind) {
      const CurveStyle& style = styles[kind];
      if (flow.ways[way].series[kind].empty()) continue;
      const Curve& curve = outcome.curves.emplace_back(flow.ways[way].series[kind].curve(
          style.name, std::string(side_names[way]), style.summary, flow.origin - start));
      for (const auto& [time, value] :
           style.key == nullptr ? std::span<const std::array<double, 2>>() : curve.points)
        log_.add(start.time_since_epoch() + to_log_time_ + from_seconds(time),
                 fmt::format("{} {} {} direction={} {}={:.7g}", sender, pair_config.name, style.name,
                             curve.name, style.key, value));
    }
  }
}

}  // namespace linksmith::matrix
