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

// In each array, index 0 is the first node, its port, and the forward direction, which leaves that node. Each
// LAN member also has a Link, to the LAN's switch: `name` and `nodes[1]` are then the LAN's name, and forward
// is the up leg.
struct Link {
  std::string name;
  Place place;
  std::array<std::string, 2> nodes;
  std::array<std::optional<Placed<std::string>>, 2> ports;
  std::array<Shaping, 2> directions;
  bool in_lan = false;
  std::array<std::optional<std::uint16_t>, 2> vlans{};  // VLAN ID at each port
  std::array<std::uint32_t, 2> costs{1, 1};             // routing cost out of each node

  // The worker of each direction, numbered from 1; 0 means automatic.
  std::array<std::uint32_t, 2> workers{};
  bool passes_carrier = false;  // carrier loss on one port takes the other port down
  std::uint32_t queues = 0;     // at each of its ports; 0 leaves it to the run

  // A running network keeps a link that was removed, so that indices do not change. No name selects it.
  bool is_removed = false;

  // A unique id: "wan" for a link, or "office/a" for a LAN member.
  std::string id() const { return in_lan ? name + '/' + nodes[0] : name; }
  // How many ends of the link are nodes; a LAN's switch is not one.
  std::size_t node_count() const noexcept { return in_lan ? 1 : 2; }
};

// A port that carries VLAN links, and the rates that they share there.
struct Trunk {
  std::string device;  // as in PortName
  Place place;
  std::array<Shaping, 2> ways{};  // in and out; they have only a rate, a burst and an overhead
};

inline constexpr auto way_names = std::to_array<std::string_view>({"in", "out"});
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

// A view of one direction of a link. The link must outlive the view.
class LinkDirection {
 public:
  LinkDirection(const Link& link, std::size_t side) noexcept : link_(&link), side_(side) {}

  const Link& link() const noexcept { return *link_; }
  std::size_t side() const noexcept { return side_; }
  const Shaping& shaping() const noexcept { return link_->directions[side_]; }
  DirectionName name() const { return {link_->name, link_->nodes[side_], link_->nodes[1 - side_]}; }

  // The bandwidth-delay product (rate x RTT), in bytes.
  std::uint64_t bdp() const { return keys().bdp(shaping().nominal_rate()); }
  // The effective queue limit, in packets or in bytes.
  QueueSize queue() const { return keys().queue_at(shaping().nominal_rate()); }
  // The direction's keys, plus the RTT fields that depend on the opposite direction.
  Conditions keys() const;
  // The RTTs, including delays from rules and patterns, that size the default queues; 0 where those add none.
  // The first is for the direction's queue, and one for each rule follows.
  std::vector<Duration> placed_round_trips() const;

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
  std::optional<Placed<std::uint32_t>> queues{};  // for the links that do not say
};

// An event that changes links, `at` after the network is ready.
struct ScheduledChange {
  Duration at;
  Action action;        // names a link, unless the event rewinds all links
  bool rewind = false;  // patterns and random streams start again
  Duration every{};     // 0 unless it repeats

  // The last time at which it has happened by `time`.
  std::optional<Duration> latest_by(Duration time) const noexcept {
    if (at > time) return std::nullopt;
    return every == Duration::zero() ? at : time - (time - at) % every;
  }
};

// `session` is Emulab's dynamic routing. linksmith approximates it with the static routes of `computed`.
enum class Routing : std::uint8_t { computed, manual, none, session };
inline constexpr auto routing_names =
    std::to_array<std::string_view>({"static", "manual", "none", "session"});

struct Topology {
  std::optional<std::uint64_t> seed;
  DataplaneOptions dataplane;
  std::vector<Link> links;
  std::vector<Trunk> trunks;
  std::optional<InputDigest> source;  // unset if the topology came from flags
  std::shared_ptr<const std::string> source_text;
  // The maximum rounding error of the delays. Set only for an Emulab link map (ltmap), which also lacks queue
  // sizes.
  std::optional<Duration> map_rounding;
  std::vector<Node> node_settings;  // only for the nodes that have settings
  // Keyed by link or LAN name. An address of 0 fixes only the prefix length, and the subnet is then
  // allocated.
  std::multimap<std::string, Placed<Prefix>> subnets;
  bool ipv6 = false;
  Routing routing = Routing::computed;
  std::vector<ScheduledChange> events;  // in order of time
  std::vector<TrafficSource> traffic;
  std::vector<std::string> notes;  // remarks on how the file was interpreted
  // Features that the file uses and linksmith does not support. Any entry makes every run invalid.
  std::vector<std::string> unsupported_features;

  // Each link's forward direction, then its reverse.
  std::vector<LinkDirection> directions() const;
  // `index` is a position in directions().
  const Shaping& shaping_at(std::size_t index) const { return links[index / 2].directions[index % 2]; }
  Shaping& shaping_at(std::size_t index) { return links[index / 2].directions[index % 2]; }
  // The node names, in order of first mention.
  std::vector<std::string> nodes() const;
  // The topology file and every file that it refers to, without duplicates.
  std::vector<InputDigest> inputs() const;
  // Sets the seed, and regenerates the random inline patterns that have no seed of their own.
  void use_seed(std::uint64_t value);
};

// Calls `visit` with the direction's keys, and with the keys that each rule and trigger sets. `AnyShaping` is
// Shaping or const Shaping.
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
