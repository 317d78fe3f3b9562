// The mix of a traffic's flows: their protocols, lengths and sizes.
#pragma once

#include <filesystem>
#include <unordered_map>

#include "tools/shadow/packet.h"

namespace linksmith::shadow {

// As much of a flow as it takes to make another like it. Arrays are forward and back.
struct Sketch {
  enum class Kind : std::uint8_t { tcp, failed, udp, icmp };

  std::uint8_t protocol() const noexcept {
    return kind == Kind::udp ? IPPROTO_UDP : kind == Kind::icmp ? IPPROTO_ICMP : IPPROTO_TCP;
  }

  Kind kind = Kind::tcp;
  std::uint16_t port = 0;
  bool is_web = false;
  std::array<std::uint64_t, 2> packets{};             // with a payload, if it is TCP
  std::array<std::vector<std::uint16_t>, 2> sizes{};  // of the payloads: an even sample, in their order
};

inline constexpr auto sketch_kind_names = std::to_array<std::string_view>({"tcp", "failed", "udp", "icmp"});

bool is_http_request(std::string_view payload);

// By Sketch::Kind.
struct MixFigures {
  struct Share {
    std::uint64_t flows = 0;
    std::uint64_t packets = 0;
    double bytes = 0;
  };

  void add(const Sketch& sketch);
  std::uint64_t flows() const noexcept;

  std::array<Share, sketch_kind_names.size()> kinds{};
};

class Mix {
 public:
  // Throws an InputError for a file that cannot be read, or has no flow.
  static Mix of_capture(const std::filesystem::path& path);

  // Each frame of a flow once.
  void take(std::uint64_t flow, bool backward, const Packet& packet);

  bool has(std::uint64_t flow) const { return places_.contains(flow); }

  // Of the first 100,000 flows, in their order.
  std::vector<Sketch> sketches() const;
  // Of all.
  std::uint64_t flows() const noexcept { return flows_; }

 private:
  struct Learning {
    Sketch sketch;
    std::array<std::uint64_t, 2> strides{1, 1};
  };

  std::unordered_map<std::uint64_t, std::size_t> places_;
  std::vector<Learning> learning_;
  std::uint64_t flows_ = 0;
  std::uint64_t last_flow_ = 0;
};

}  // namespace linksmith::shadow
