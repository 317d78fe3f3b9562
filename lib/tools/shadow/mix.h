// The traffic mix: the protocols, lengths and packet sizes of the connections seen.
#pragma once

#include <filesystem>
#include <unordered_map>

#include "tools/shadow/packet.h"

namespace linksmith::shadow {

// Enough about a connection to generate a similar one. The arrays are indexed forward, backward.
struct FlowProfile {
  enum class Kind : std::uint8_t { tcp, failed, udp, icmp };

  std::uint8_t protocol() const noexcept {
    return kind == Kind::udp ? IPPROTO_UDP : kind == Kind::icmp ? IPPROTO_ICMP : IPPROTO_TCP;
  }

  Kind kind = Kind::tcp;
  std::uint16_t port = 0;
  bool is_web = false;
  std::array<std::uint64_t, 2> packets{};             // for TCP, only those with a payload
  std::array<std::vector<std::uint16_t>, 2> sizes{};  // payload sizes, sampled evenly, in order
};

inline constexpr auto profile_kind_names = std::to_array<std::string_view>({"tcp", "failed", "udp", "icmp"});

bool is_http_request(std::string_view payload);

// Totals for each FlowProfile::Kind.
struct MixFigures {
  struct Share {
    std::uint64_t flows = 0;
    std::uint64_t packets = 0;
    double bytes = 0;
  };

  void add(const FlowProfile& profile);
  std::uint64_t flows() const noexcept;

  std::array<Share, profile_kind_names.size()> kinds{};
};

class Mix {
 public:
  // Throws an InputError if the capture cannot be read or has no connection.
  static Mix of_capture(const std::filesystem::path& path);

  // Call once for each frame of a connection.
  void take(std::uint64_t flow, bool backward, const Packet& packet);

  bool has(std::uint64_t flow) const { return places_.contains(flow); }

  // The profiles of the first 100,000 connections, in order.
  std::vector<FlowProfile> profiles() const;
  // The number of all connections, including those without a profile.
  std::uint64_t flows() const noexcept { return flows_; }

 private:
  struct Learning {
    FlowProfile profile;
    std::array<std::uint64_t, 2> strides{1, 1};
  };

  std::unordered_map<std::uint64_t, std::size_t> places_;
  std::vector<Learning> learning_;
  std::uint64_t flows_ = 0;
  std::uint64_t last_flow_ = 0;
};

}  // namespace linksmith::shadow
