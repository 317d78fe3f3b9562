// A stream of probes along one path: its plan, its result, and the networks that can carry it.
//
// After its counted probes a stream sends closing probes until one arrives. That proves, end to end and with
// no guess about timing, that the missing ones are lost and not still on their way.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/pinned.h"
#include "base/quantities.h"
#include "probe/probe_frame.h"
#include "topology/topology.h"

namespace linksmith {

struct StreamPlan {
  DirectionName path{};
  std::uint32_t length = shortest_probe;  // of a frame, without the FCS
  std::uint32_t count = 1;
  Duration start{};     // after the measurement begins
  double interval = 0;  // seconds from probe to probe
  // A saturating stream sends `lead` probes at once, and makes up for time that the sender lost. In any other
  // stream no two probes are closer than the interval, so that it cannot overflow a queue.
  bool saturates = false;
  std::uint32_t lead = 0;
  bool timed = false;           // keep each probe's times
  Duration settle{};            // from the last counted probe to the first closing one
  Duration closing_interval{};  // at first; it grows
  Duration patience{};          // give up after this long without an arrival
};

struct ProbeTimes {
  Time sent;
  Time received;
  bool blurred = false;  // the machine had paused, so `received` may be late
};

struct StreamResult {
  std::vector<bool> arrived;      // by sequence number
  std::vector<ProbeTimes> times;  // of the probes that arrived, in the order sent; only for a timed stream
  std::uint64_t frames_sent = 0;  // closing probes too
  Duration sending_time{};        // from the first counted probe to the last
  double paused = 0;       // the share of that time in which the machine had paused; only for a timed stream
  bool heard = false;      // something arrived
  bool settled = false;    // no counted probe can still be on its way
  bool held_back = false;  // the sender found its port full
  bool overrun = false;    // the receiver's own port lost frames
};

class ProbeNetwork : Pinned {
 public:
  virtual ~ProbeNetwork() = default;

  // The probes a second that the tester may offer in all.
  virtual double reach() const = 0;
  // Empties the links, and starts their patterns and random streams again.
  virtual void rewind() = 0;
  // Runs the streams together; at most one for each path.
  virtual std::vector<StreamResult> measure(std::span<const StreamPlan> plans) = 0;
};

}  // namespace linksmith
