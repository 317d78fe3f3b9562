// Describes a benchmark's traffic apart from its rate: the frames, their addresses and their pacing.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "link/packet/neighbour.h"

namespace linksmith::inline traffic {

enum class Pacing : std::uint8_t { constant, poisson, bursts, recorded };
inline constexpr auto pacing_names =
    std::to_array<std::string_view>({"constant", "poisson", "bursts", "recorded"});

// The frames of a pcap file, each with room for a TrialMark at its end.
struct ReplayedCapture {
  std::vector<std::vector<std::uint8_t>> frames;
  std::vector<Time> times;  // non-decreasing
  std::size_t grown = 0;    // how many frames were lengthened to hold the mark
  std::vector<std::string> warnings;

  // The capture's mean rate; nullopt if all its frames have the same timestamp.
  std::optional<double> frames_a_second() const noexcept;
};

// Throws an InputError for a capture that cannot be sent.
ReplayedCapture read_replayed_capture(const std::filesystem::path& path);

// The "sides" are the tester's two ports. Side 0 always sends, and side 1 also sends if `both` is set.
struct TestTraffic {
  static constexpr std::uint32_t most_flows = 1U << 20U;

  std::vector<std::uint32_t> lengths{60};            // without the FCS; used round-robin
  std::shared_ptr<const ReplayedCapture> capture{};  // if set, `lengths` are its frames' lengths
  std::uint32_t flows = 1;
  bool both = false;
  std::array<HostIdentity, 2> sides = default_sides(false);
  std::array<std::optional<IpAddress>, 2> gateways{};
  Pacing pacing = Pacing::constant;
  std::uint32_t burst = 32;
  std::uint64_t seed = 0;

  // The default addresses, from the benchmarking ranges of RFC 2544 and RFC 5180.
  static std::array<HostIdentity, 2> default_sides(bool v6) noexcept;

  std::size_t directions() const noexcept { return both ? 2 : 1; }
  // The length of the shortest frame that holds the headers and a mark.
  std::uint32_t shortest_length() const noexcept;
  double mean_wire_bits() const noexcept;
};

}  // namespace linksmith::inline traffic
