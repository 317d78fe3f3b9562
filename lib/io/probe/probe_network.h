// A network as a tester sees it: ends at which probes go in and come out, and nothing of what lies between.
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
    out_of_reach,  // the tester was given no way there
    unknown,       // it tried, and cannot tell
  };

  std::string node;
  std::string network;    // the link or LAN that it is meant for; empty if none
  std::string interface;  // for people
  State state = State::ready;
  std::string trouble{};  // if it is not ready
};

struct Abilities {
  double reach;           // the probes a second that the tester may offer in all
  double stream_reach;    // in one stream that fills a link
  double counting_reach;  // in one that must lose none by its own fault
  double sure_rate;       // the bit/s up to which it can measure a rate on any usual machine
  bool has_hosts;
  bool foreign;      // something else built the network, so it cannot be rewound or changed
  bool sees_pauses;  // it knows every time at which the machine may have delayed an arrival
};

class ProbeNetwork : Immovable {
 public:
  virtual ~ProbeNetwork() = default;

  virtual Abilities abilities() const = 0;
  virtual const std::vector<End>& ends() const = 0;
  // Runs the streams together. Their ends are ready.
  virtual std::vector<StreamResult> measure(std::span<const StreamPlan> plans) = 0;

  // These two are not for a foreign network.
  // After `rest`, starts the patterns and random streams again on the ways out of some ends and into others.
  virtual void rewind(std::span<const EndId> /*out_of*/, std::span<const EndId> /*into*/, Duration /*rest*/) {
  }
  // Empties it, and has its schedule make the changes up to this time.
  virtual void go_to(Duration /*time*/) {}
};

}  // namespace linksmith::inline probe
