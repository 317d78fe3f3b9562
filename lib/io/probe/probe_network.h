// A network as the tester sees it: a black box with ends (node interfaces) that send and receive probes.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/immovable.h"
#include "io/probe/stream.h"

namespace linksmith::inline probe {

struct End {
  enum class State : std::uint8_t {
    ready,
    missing,       // the node has no such interface
    out_of_reach,  // the tester has no port or agent there
    unknown,       // the tester tried, but could not determine the state
  };

  std::string node;
  std::string network;    // the link or LAN that the end should be on; empty if none
  std::string interface;  // a name for messages
  State state = State::ready;
  std::string trouble{};  // why the end is not ready
};

struct TesterCapabilities {
  double max_pps;              // probes per second, over all streams
  double max_stream_pps;       // probes per second in one stream that saturates a link
  double max_lossless_pps;     // probes per second in one stream, with no loss in the tester
  double max_measurable_rate;  // the highest rate, in bit/s, that it can measure on any ordinary machine
  bool has_hosts;
  bool foreign;      // linksmith did not build the network, so cannot rewind or change it
  bool sees_pauses;  // the tester detects every pause that may have delayed an arrival
};

class ProbeNetwork : Immovable {
 public:
  virtual ~ProbeNetwork() = default;

  virtual TesterCapabilities capabilities() const = 0;
  virtual const std::vector<End>& ends() const = 0;
  // Runs the streams concurrently. All of their ends must be ready.
  virtual std::vector<StreamResult> measure(std::span<const StreamPlan> plans) = 0;

  // Do not call rewind() or go_to() on a foreign network.
  // rewind() waits for `rest`, then restarts the patterns and random streams of the directions that leave the
  // ends `out_of` or enter the ends `into`.
  virtual void rewind(std::span<const EndId> /*out_of*/, std::span<const EndId> /*into*/, Duration /*rest*/) {
  }
  // Drains the network, and applies its scheduled events up to `time`.
  virtual void go_to(Duration /*time*/) {}
};

}  // namespace linksmith::inline probe
