// The objects that an NS script creates, and their conversion to a Topology.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/topology/topology.h"

namespace linksmith::inline emulab {

using NsWords = std::span<const std::string>;

// Checks the argument count against the usage string `form`, in which [bracketed] words are optional. Throws
// an InputError on a mismatch.
void require_form(std::string_view command, NsWords words, std::string_view form);

// Whether a method, a variable or a class only traces, draws or ends a simulation.
bool is_ns_instrumentation(std::string_view word);

// The variables of a queue, with Emulab's defaults.
struct NsQueue {
  // Returns false for an unknown variable. Throws an InputError for a bad value.
  bool set(const std::string& variable, const std::string& value);
  // The link keys that are equivalent to the variables.
  Change change() const;

  std::map<std::string, double, std::less<>> variables{
      {"limit_", 50}, {"thresh_", 5},         {"maxthresh_", 15}, {"q_weight_", 0.002}, {"linterm_", 10},
      {"gentle_", 0}, {"queue-in-bytes_", 0}, {"red_", 0},        {"setbit_", 0}};
  Place place;  // where a variable was last set
};

// The variables of a CBR source, with Emulab's defaults.
struct NsCbrParams {
  bool set(const std::string& variable, const std::string& value);
  Duration interval() const;

  std::uint32_t size = 210;
  BitRate rate{100'000'000};
  Duration given_interval{};
};

struct NsObject {
  enum class Kind : std::uint8_t {
    simulator,
    node,
    link,
    lan,
    direction,
    queue,
    agent,
    source,
    group,
    timeline,
    sequence,
    ignored
  };

  struct Event {
    Duration at;
    NsObject* target;
    std::vector<std::string> words;  // the method name, then its arguments
    Place place;
  };

  struct Address {
    NsObject* network;
    Prefix prefix;
    Place place;
  };

  struct Route {
    NsObject* to;
    NsObject* via;
    Place place;
  };

  Kind kind;
  std::string name;
  Place place;
  std::vector<NsObject*> members{};  // of a link, a LAN or a group; a node's links and LANs
  std::uint32_t direction = 0;       // direction index; for a link or a LAN, its first
  NsObject* attached_to = nullptr;   // an agent's node, or a source's agent
  NsObject* peer = nullptr;          // the agent that this agent is connected to
  bool tcp = false;
  NsCbrParams cbr{};
  std::optional<Placed<unsigned>> prefix_length{};
  std::vector<Address> addresses{};
  std::vector<Route> routes{};
  std::vector<Event> events{};
};

struct NsModel {
  NsObject& add(NsObject::Kind kind, std::string name, const Place& place);
  // Finds an object by Tcl handle or by name. Throws an InputError unless it is of one of `kinds` (any, if
  // empty); `what` names those kinds in the message.
  NsObject& find(const std::string& word, std::initializer_list<NsObject::Kind> kinds, std::string_view what);
  // The direction from `node` into `network`. Throws an InputError if the node is not a member.
  static std::uint32_t direction_from(const NsObject& node, const NsObject& network);

  // Gives the links their names and queues, and adds the nodes, the events and the traffic.
  Topology finish();

  Topology topology;
  std::deque<NsObject> objects;
  std::map<std::string, NsObject*> by_word;
  std::vector<NsQueue> queues;  // by direction
  std::uint64_t aliases = 0;
  std::set<std::string> ignored;             // commands that do not affect the network
  std::map<std::string, Place> unsupported;  // commands that might affect it, and their first use
};

// Adds the simulator's events, and the sources that they start.
void schedule_ns_events(NsModel& model);

}  // namespace linksmith::inline emulab
