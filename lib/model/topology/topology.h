// A network as its user describes it: nodes, the links between them, and what each direction does.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/files/input_file.h"
#include "core/quantities.h"
#include "link/shaping.h"
#include "model/topology/node.h"
#include "model/topology/size_limits.h"

namespace linksmith::inline topology {

inline constexpr unsigned topology_format_version = 1;
inline constexpr std::uint32_t default_mtu = ethernet_mtu;
inline constexpr std::uint32_t most_workers = 64;

// Index 0 is the first node, its port, and the forward direction, which leaves it. Each member of a LAN has a
// link too, to the LAN's switch: the name and the second node are the LAN's, and forward is the up leg.
struct Link {
  std::string name;
  Place place;
  std::array<std::string, 2> nodes;
  std::array<std::optional<Placed<std::string>>, 2> ports;
  std::array<Shaping, 2> directions;
  bool in_lan = false;
  std::array<std::optional<std::uint16_t>, 2> vlans{};  // at the ports
  std::array<std::uint32_t, 2> costs{1, 1};             // to a route, of leaving each node by it

  // By direction, from 1; 0 leaves the choice open.
  std::array<std::uint32_t, 2> workers{};
  bool passes_carrier = false;  // one port's link goes down while the other has none

  // No other has the same: "wan", or "office/a" for a member's.
  std::string id() const { return in_lan ? name + '/' + nodes[0] : name; }
  // How many of its ends are nodes.
  std::size_t node_count() const noexcept { return in_lan ? 1 : 2; }
};

inline constexpr auto leg_names = std::to_array<std::string_view>({"up", "down"});
inline constexpr auto side_names = std::to_array<std::string_view>({"forward", "reverse"});

struct DirectionName {
  std::string link;
  std::string from;
  std::string to;

  // Such as "wan client->server".
  std::string text() const { return link + ' ' + from + "->" + to; }
  auto operator<=>(const DirectionName&) const = default;
};

// One direction of a link, which must outlive this.
class LinkDirection {
 public:
  LinkDirection(const Link& link, std::size_t side) noexcept : link_(&link), side_(side) {}

  const Link& link() const noexcept { return *link_; }
  std::size_t side() const noexcept { return side_; }
  const Shaping& shaping() const noexcept { return link_->directions[side_]; }
  DirectionName name() const { return {link_->name, link_->nodes[side_], link_->nodes[1 - side_]}; }

  // The rate times the round trip, in bytes.
  std::uint64_t bdp() const noexcept { return keys().bdp(shaping().nominal_rate()); }
  // In packets or in bytes.
  QueueSize queue() const noexcept { return keys().queue_at(shaping().nominal_rate()); }
  // The direction's, with what they need to know of the other.
  Conditions keys() const noexcept;
  // As in Conditions, for the direction's queue or for that of a rule which has its own.
  Duration placed_round_trip(const FlowRule* rule) const noexcept;

 private:
  const Link* link_;
  std::size_t side_;
};

// How DPDK is started.
struct DataplaneOptions {
  std::optional<Placed<std::vector<unsigned>>> cores;
  std::optional<Placed<std::uint64_t>> memory;
  std::optional<Placed<std::vector<std::string>>> eal;
  std::optional<Placed<std::uint32_t>> workers;
};

// Changes links at a time after the network is ready.
struct ScheduledChange {
  Duration at;
  Action action;        // names its link, unless it rewinds them all
  bool rewind = false;  // patterns and random streams start again
};

// `session` is Emulab's dynamic routing, for which the same routes as for `computed` stand in.
enum class Routing : std::uint8_t { computed, manual, none, session };
inline constexpr auto routing_names =
    std::to_array<std::string_view>({"static", "manual", "none", "session"});

struct Topology {
  std::optional<std::uint64_t> seed;
  DataplaneOptions dataplane;
  std::vector<Link> links;
  std::optional<InputDigest> source;  // nothing if it came from flags
  std::shared_ptr<const std::string> source_text;
  // Only for an ltmap, which gives no queues: how far its delays may be from the true ones.
  std::optional<Duration> map_rounding;
  std::vector<Node> described;  // the nodes of which more is said than their names
  // By the name of a link or a LAN. The address 0 leaves the choice open, and gives only the length.
  std::multimap<std::string, Placed<Prefix>> subnets;
  bool ipv6 = false;
  Routing routing = Routing::computed;
  std::vector<ScheduledChange> events;  // in order of time
  std::vector<TrafficSource> traffic;
  std::vector<std::string> notes;  // on how the file was read
  // What the file asks of the network, and linksmith cannot do. No run of it is valid.
  std::vector<std::string> omissions;

  // Each link's forward direction, then its reverse.
  std::vector<LinkDirection> directions() const;
  // By an index into that list.
  const Shaping& shaping_at(std::size_t index) const { return links[index / 2].directions[index % 2]; }
  Shaping& shaping_at(std::size_t index) { return links[index / 2].directions[index % 2]; }
  // In order of first mention.
  std::vector<std::string> nodes() const;
  // Its own file and those that it names, each once.
  std::vector<InputDigest> inputs() const;
  // Sets the seed, and with it places the inline patterns that are drawn and have none of their own.
  void use_seed(std::uint64_t value);
};

// Calls `visit` with the direction's keys, and with the values of each flow rule and trigger. `AnyShaping` is
// Shaping, const or not.
template <class AnyShaping, class Visit>
void for_each_set_of_keys(AnyShaping& shaping, Visit visit) {
  const auto visit_triggers = [&](auto& patterns) {
    for (auto& use : patterns) {
      for (auto& action : use.actions) visit(action.change.values);
    }
  };
  visit(shaping);
  visit_triggers(shaping.patterns);
  for (auto& rule : shaping.flows) {
    visit(rule.change.values);
    visit_triggers(rule.patterns);
  }
}

}  // namespace linksmith::inline topology
