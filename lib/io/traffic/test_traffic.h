// What a benchmark sends, whatever the rate: its frames, their addresses and their spacing.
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

// A capture's frames, each ending in room for a mark.
struct ReplayedCapture {
  std::vector<std::vector<std::uint8_t>> frames;
  std::vector<Time> times;  // they never fall
  std::size_t grown = 0;    // those that had too little payload
  std::vector<std::string> warnings;

  // Nothing if all have one time.
  std::optional<double> frames_a_second() const noexcept;
};

// Throws an InputError for a capture that cannot be sent.
ReplayedCapture read_replayed_capture(const std::filesystem::path& path);

// Sides are the tester's two ports. The first sends, and with `both` the second too.
struct TestTraffic {
  static constexpr std::uint32_t most_flows = 1U << 20U;

  std::vector<std::uint32_t> lengths{60};            // without the FCS; they are used in turn
  std::shared_ptr<const ReplayedCapture> capture{};  // whose lengths those then are
  std::uint32_t flows = 1;
  bool both = false;
  std::array<Identity, 2> sides = usual_sides(false);
  std::array<std::optional<IpAddress>, 2> gateways{};
  Pacing pacing = Pacing::constant;
  std::uint32_t burst = 32;
  std::uint64_t seed = 0;

  // In the ranges that RFC 2544 and RFC 5180 set aside.
  static std::array<Identity, 2> usual_sides(bool v6) noexcept;

  std::size_t directions() const noexcept { return both ? 2 : 1; }
  // Of a frame that holds its headers and a mark.
  std::uint32_t shortest_length() const noexcept;
  double mean_wire_bits() const noexcept;
};

}  // namespace linksmith::inline traffic
