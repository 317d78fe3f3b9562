// A network as its user describes it: nodes, the links between them, and what each direction does.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/input_file.h"
#include "base/quantities.h"
#include "packet/filter.h"
#include "pattern/pattern_file.h"

namespace linksmith {

inline constexpr unsigned topology_format_version = 1;
inline constexpr std::uint32_t default_mtu = 1500;

struct QueueSize {
  enum class Unit : std::uint8_t { packets, bytes, nanoseconds, thousandths_of_bdp };

  Unit unit = Unit::packets;
  std::uint64_t amount = 1000;

  bool operator==(const QueueSize&) const = default;
};

// The link keys of one direction. docs/topology.md says what each does.
struct Shaping {
  BitRate rate;
  std::uint64_t burst = 0;
  std::int32_t overhead = 0;
  std::optional<QueueSize> queue;
  Duration delay{};
  Duration jitter{};
  bool jitter_reorders = false;
  Probability loss;
  std::vector<PatternFile> patterns;
  std::optional<std::uint32_t> mtu;
  Filter exempt;
};

// A value with the place where it was given, for errors that come to light only later.
template <class Value>
struct Placed {
  Value value;
  Place place;
};

// Index 0 is the first node, its port, and the forward direction, which leaves it.
struct Link {
  std::string name;
  Place place;
  std::array<std::string, 2> nodes;
  std::array<std::optional<Placed<std::string>>, 2> ports;
  std::array<Shaping, 2> directions;
};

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
  std::uint64_t bdp() const noexcept;
  // In packets or in bytes.
  QueueSize queue() const noexcept;

 private:
  const Link* link_;
  std::size_t side_;
};

// How DPDK is started.
struct DataplaneOptions {
  std::optional<Placed<std::vector<unsigned>>> cores;
  std::optional<Placed<std::uint64_t>> memory;
  std::optional<Placed<std::vector<std::string>>> eal;
};

struct Topology {
  std::optional<std::uint64_t> seed;
  DataplaneOptions dataplane;
  std::vector<Link> links;
  std::optional<InputDigest> source;  // nothing if it came from flags

  // Each link's forward direction, then its reverse.
  std::vector<LinkDirection> directions() const;
  // In order of first mention.
  std::vector<std::string> nodes() const;
  // Its own file and the pattern files, each once.
  std::vector<InputDigest> inputs() const;
};

// Throws an InputError if two ends of links name the same port.
void check_ports_differ(const Topology& topology);

// Settings of this direction that are legal but probably not what was meant.
std::vector<std::string> advice_on(const LinkDirection& direction);
std::vector<std::string> advice_on(const Topology& topology);

}  // namespace linksmith
