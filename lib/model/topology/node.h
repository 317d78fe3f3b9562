// A node's settings (addresses, routes, NAT, commands), and the background traffic sources between nodes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/quantities.h"
#include "link/packet/ip_address.h"
#include "model/topology/machine.h"

namespace linksmith::inline topology {

struct GivenAddress {
  std::string link;  // link or LAN name; may be empty if the node has only one
  Prefix prefix;     // length 0 means unspecified; address 0 means the next free address
  Place place;
};

struct GivenRoute {
  std::string to;   // a node, a link, a LAN, a prefix or "default"
  std::string via;  // a neighbour, or its address
  Place place;
};

struct Sysctl {
  std::string name;
  std::string value;
  Place place;
};

// A node's readiness check. Every condition that is set must hold.
struct Readiness {
  static constexpr Duration default_timeout = std::chrono::seconds(10);

  std::optional<std::uint16_t> port{};  // a process listens on this port
  std::string output{};                 // the start command has printed this text
  std::vector<std::string> command{};   // this command succeeds
  Duration timeout = default_timeout;
};

struct Node {
  std::string name;
  Place place;
  bool alone = false;  // the node is deliberately on no link
  std::vector<GivenAddress> addresses{};
  std::vector<GivenRoute> routes{};
  std::optional<Placed<std::string>> nat{};  // the link or LAN on the NAT's outside
  std::optional<IpAddress> dmz{};            // gets the NAT's unsolicited inbound traffic
  std::vector<Sysctl> sysctls{};
  bool gro = true;
  std::vector<std::string> start{};
  std::optional<Readiness> ready{};
  std::filesystem::path directory{};  // working directory of the node's commands
  std::vector<std::string> via{};     // command prefix, such as ssh, to reach the real host
  std::optional<Machine> machine{};
};

// A constant-bit-rate (CBR) source.
struct TrafficSource {
  static constexpr std::uint32_t largest_size = 65507;
  static constexpr Duration shortest_interval = std::chrono::microseconds(10);

  // A change to the source, `at` after the network is ready.
  struct Step {
    Duration at;
    std::optional<bool> running{};
    std::optional<std::uint32_t> size{};
    std::optional<Duration> interval{};
  };

  void take(const Step& step) noexcept {
    running = step.running.value_or(running);
    size = step.size.value_or(size);
    interval = step.interval.value_or(interval);
  }

  std::string name;
  Place place;
  std::string from{};
  std::string to{};
  bool tcp = false;
  std::uint32_t size = 1000;  // payload bytes
  Duration interval{};
  bool running = true;
  std::vector<Step> steps{};
};

}  // namespace linksmith::inline topology
