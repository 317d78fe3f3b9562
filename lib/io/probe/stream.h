// A stream of probes from one end of a network to another: its plan, and what came of it.
//
// After its counted probes a stream may send closing probes until one arrives. That proves, end to end and
// with no guess about timing, that the missing ones are lost and not still on their way.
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
  // It goes to that end's address however its node routes that, and is over when one probe has arrived.
  bool routed = false;
  std::uint32_t length = shortest_probe;
  std::uint32_t count = 1;
  Duration start{};     // after the measurement begins
  double interval = 0;  // seconds from probe to probe
  // A saturating stream makes up for time that the sender lost. In any other, no two probes after the lead
  // are closer than the interval, so that it cannot overflow a queue.
  bool saturates = false;
  std::uint32_t lead = 0;  // probes that go at once
  bool timed = false;      // keep each probe's times
  bool one_way = false;    // those times must be exact, and by one clock
  bool inspected = false;  // keep the order of arrivals, and take a probe with any damage for lost
  Duration opening{};      // more time after the first probe, in a stream that does not saturate
  Duration settle{};       // from the last counted probe to the first closing one
  std::uint32_t most_closing = 0;
  Duration closing_interval{};  // at first; it grows
  Duration patience{};          // give up after this long without an arrival
};

struct ProbeTimes {
  Time sent;
  Time received;
  std::uint32_t sequence = 0;
  bool blurred = false;  // the machine had paused, so `received` may be late

  double transit() const noexcept { return to_seconds(received - sent); }
};

// What the sender knows.
struct Sending {
  std::uint64_t frames_sent = 0;   // closing probes too
  Duration sending_time{};         // from the first counted probe to the last
  double paused = 0;               // the share of that time in which the machine had paused
  bool held_back = false;          // its port was full
  bool spilled = false;            // its port did not take some probes
  int refusal = 0;                 // the errno value, if its host would not send
  std::vector<Time> departures{};  // by sequence number, where its kernel stamped them; otherwise never
};

// What the receiver knows.
struct Receiving {
  std::vector<bool> arrived{};         // by sequence number
  std::vector<ProbeTimes> times{};     // of the probes that arrived, in the order sent
  std::vector<std::uint32_t> order{};  // their sequence numbers as they arrived, with copies
  bool heard = false;                  // something arrived
  bool settled = false;                // no counted probe can still be on its way
  bool overrun = false;                // the tester's own port lost frames
  std::uint32_t copies = 0;            // of probes that had already arrived
  std::uint32_t overtaken = 0;         // probes that came right after one that was sent later
};

struct StreamResult : Sending, Receiving {
  StreamResult() = default;
  StreamResult(Sending sending, Receiving receiving);

  std::vector<EndId> heard_at;  // for broadcasts
  // In seconds: how far the two ends' clocks may be apart, and how much of that may differ between streams.
  double clock_error = 0;
  double clock_drift = 0;
  std::string absence;  // why there is no result, if the tester at one end is gone
};

}  // namespace linksmith::inline probe
