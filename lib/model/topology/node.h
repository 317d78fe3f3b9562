// What a topology says about a node besides its links, and the traffic that nodes send by themselves.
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
  std::string link;  // or LAN; empty for the node's only one
  Prefix prefix;     // of length 0 if none was given; the address 0 asks for the next free one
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

// All that is given must hold.
struct Readiness {
  static constexpr Duration default_timeout = std::chrono::seconds(10);

  std::optional<std::uint16_t> port{};  // that something listens on
  std::string output{};                 // that the start command has printed
  std::vector<std::string> command{};   // that succeeds
  Duration timeout = default_timeout;
};

struct Node {
  std::string name;
  Place place;
  bool alone = false;  // it is meant to be on no link
  std::vector<GivenAddress> addresses{};
  std::vector<GivenRoute> routes{};
  std::optional<Placed<std::string>> nat{};  // the link or LAN on its outside
  std::optional<IpAddress> dmz{};            // to which its NAT forwards what is no answer
  std::vector<Sysctl> sysctls{};
  bool gro = true;
  std::vector<std::string> start{};
  std::optional<Readiness> ready{};
  std::filesystem::path directory{};  // in which its commands run
  std::vector<std::string> via{};     // put before a command, runs it on the real host of this name
  std::optional<Machine> machine{};
};

// Packets of one size at a steady pace.
struct TrafficSource {
  static constexpr std::uint32_t largest_size = 65507;
  static constexpr Duration shortest_interval = std::chrono::microseconds(10);

  // What changes at a time after the network is ready.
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
  std::uint32_t size = 1000;  // of the payload
  Duration interval{};
  bool running = true;
  std::vector<Step> steps{};
};

}  // namespace linksmith::inline topology
