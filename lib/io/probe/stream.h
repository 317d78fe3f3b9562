// A stream of probes from one end of a network to another: its plan and its result.
//
// After its `count` probes, a stream may send extra "closing" probes until one of them arrives. That proves,
// without relying on a timeout, that the missing probes are lost and not still in flight.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/quantities.h"
#include "io/probe/probe_frame.h"

namespace linksmith::inline probe {

inline constexpr std::uint32_t most_probes_in_a_stream = 50'000'000;
inline constexpr std::uint32_t longest_probe = 1514;

struct StreamPlan {
  EndId from = 0;
  EndId to = 1;  // or every_end, for broadcasts
  // Send to the IP address of `to` through the node's routing table, and stop at the first arrival.
  bool routed = false;
  std::uint32_t length = shortest_probe;
  std::uint32_t count = 1;
  Duration start{};     // offset from the start of the measurement
  double interval = 0;  // seconds between probes
  // A saturating stream catches up after the sender is delayed. Any other stream keeps its probes after the
  // lead at least `interval` apart, so that it cannot overflow a queue.
  bool saturates = false;
  std::uint32_t lead = 0;  // the number of initial probes sent back to back
  bool timed = false;      // record each probe's send and receive times
  bool one_way = false;    // the times must be exact and from one clock, for one-way delay
  bool inspected = false;  // record the arrival order, and count a corrupted probe as lost
  Duration opening{};      // extra gap after the first probe, unless the stream saturates
  Duration settle{};       // from the last counted probe to the first closing one
  std::uint32_t most_closing = 0;
  Duration closing_interval{};  // the initial gap between closing probes, which then grows
  Duration patience{};          // give up after this long without an arrival
};

struct ProbeTimes {
  Time sent;
  Time received;
  std::uint32_t sequence = 0;
  bool in_pause = false;  // arrived in a pause, so `received` may be late

  double transit() const noexcept { return to_seconds(received - sent); }
};

// The sender's part of a result.
struct Sending {
  std::uint64_t frames_sent = 0;   // including closing probes
  Duration sending_time{};         // from the first counted probe to the last
  double paused = 0;               // the fraction of `sending_time` spent descheduled
  bool held_back = false;          // the TX ring was full, so probes had to wait
  bool spilled = false;            // the port refused some probes
  int refusal = 0;                 // errno, if the host failed to send
  std::vector<Time> departures{};  // kernel TX timestamps by sequence number; `never` if none
};

// The receiver's part of a result.
struct Receiving {
  std::vector<bool> arrived{};         // by sequence number
  std::vector<ProbeTimes> times{};     // of the probes that arrived, in the order sent
  std::vector<std::uint32_t> order{};  // sequence numbers in arrival order, with duplicates
  bool heard = false;                  // at least one probe arrived
  bool settled = false;                // no counted probe can still be in flight
  bool overrun = false;                // the tester's own port lost frames
  std::uint32_t copies = 0;            // duplicates
  std::uint32_t overtaken = 0;         // probes that arrived right after a later one
};

struct StreamResult : Sending, Receiving {
  StreamResult() = default;
  StreamResult(Sending sending, Receiving receiving);

  std::vector<EndId> heard_at;  // for a broadcast: the ends that received it
  // In seconds: the maximum offset between the two ends' clocks, and how much it may vary between streams.
  double clock_error = 0;
  double clock_drift = 0;
  std::string absence;  // why there is no result, if the tester lost contact with one end
};

}  // namespace linksmith::inline probe
