// Tracks each IP packet across the sender's link and the receiver's link, and computes each pair's
// statistics.
#pragma once

#include <boost/container_hash/hash.hpp>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>

#include "link/events.h"
#include "tools/matrix/event_log.h"
#include "tools/matrix/lab_config.h"
#include "tools/matrix/series.h"
#include "tools/matrix/tcp_tracker.h"

namespace linksmith::matrix {

class PacketTracker final : public EventSink {
 public:
  // `is_running` says whether a pair's client was running at a given time. An event's time plus `to_log_time`
  // is its time in the log.
  PacketTracker(const LabConfig& config, std::function<bool(std::size_t flow, Time)> is_running,
                LogSorter& log, Duration to_log_time);

  // Unlike most sinks, this one allocates, so it must run behind a relay and not on a worker thread.
  void take(const Event& event, Bytes frame) noexcept override;

  // Call after the last event. Rethrows any exception that take() caught. Fills in `outcome` for pair
  // `index`, with curves whose times count from `start`, and also writes the curves to the log.
  void report(std::size_t index, Time start, FlowOutcome& outcome);
  const Excerpt& events(std::size_t flow) const { return flows_[flow].events; }

 private:
  enum Kind : std::uint8_t {
    throughput,
    delay,
    egress_queue,
    ingress_queue,
    drops,
    round_trip,
    in_flight,
    retransmissions,
    kinds
  };

  struct DirectionData {
    DirectionStats figures;
    std::array<Series, kinds> series;
  };

  struct Flow {
    Time origin = never;
    std::array<DirectionData, 2> ways;
    Excerpt events;
  };

  // One direction of a connection: the packets with one 5-tuple.
  struct Stream {
    std::size_t sender;
    std::size_t receiver;
    // The pairs that the stream counts for, each with its direction. If each node has one client for all its
    // peers, the stream counts for the clients at both ends.
    std::vector<std::pair<std::size_t, std::size_t>> flows{};
    Stream* opposite = nullptr;
    TcpTracker tcp{};
  };

  struct PacketObservation {
    const Event& event;
    Stream& stream;
    std::optional<TcpSegment> segment;
    std::size_t payload;   // 0 for TCP, which `tcp` counts; for a fragment, the IP payload
    std::uint64_t packet;  // a hash of the headers that is the same at every hop
    bool is_fragment = false;
  };

  struct TrackedPacket {
    Time origin;                          // when the sender sent it
    std::shared_ptr<bool> has_arrived{};  // shared by a packet and its duplicates
  };

  // Where a packet is: in its sender's link, in the router, or in its receiver's link.
  enum class Hop : std::uint8_t { egress, router, ingress };

  void follow(const Event& event, Bytes frame);
  Stream* stream_of(const FlowKey& key);
  void on_sent(const PacketObservation& observation);
  void add_payload(const Stream& stream, std::uint64_t bytes, Time time);
  void on_delivered(const PacketObservation& observation);
  void note(const PacketObservation& observation, Kind kind, double value,
            const std::function<void(DirectionStats&)>& count);
  void log(const PacketObservation& observation, std::size_t node, const std::string& what);

  void enter(Hop hop, const PacketObservation& observation, const TrackedPacket& tracked);
  // Among packets with the same hash, removes the newest if `last` (a drop), and otherwise the oldest.
  std::optional<TrackedPacket> leave(Hop hop, const PacketObservation& observation, bool last);

  const LabConfig& config_;
  std::function<bool(std::size_t, Time)> is_running_;
  LogSorter& log_;
  Duration to_log_time_;
  std::exception_ptr failure_;
  std::vector<Flow> flows_;
  std::unordered_map<std::uint32_t, std::size_t> node_at_;  // by address
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> flow_between_;
  std::unordered_map<FlowKey, Stream, boost::hash<FlowKey>> streams_;
  std::unordered_map<std::uint64_t, std::vector<TrackedPacket>> in_transit_;
  static constexpr std::size_t least_sweep = 100'000;
  std::size_t sweep_at_ = least_sweep;
};

}  // namespace linksmith::matrix
