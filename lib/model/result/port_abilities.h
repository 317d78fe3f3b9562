// How far a port's counts and times can be trusted.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/quantities.h"

namespace linksmith::inline result {

enum class TimeSource : std::uint8_t { software, nic };
inline constexpr auto time_source_names = std::to_array<std::string_view>({"software", "nic"});

struct PortAbilities {
  std::uint32_t queues = 1;
  bool counts_losses = true;
  TimeSource rx_time = TimeSource::software;  // `nic` only if the NIC has stamped every frame
  TimeSource tx_time = TimeSource::software;
  Duration rx_hold{};  // how long the NIC may keep a frame before software sees it and stamps it
  bool is_nic = false;
  std::string driver{};  // DPDK's name for it; empty for other ports
  bool peer_had_fewer_queues = false;

  // A sentence for the user, without the port's name. Empty if there is nothing to say.
  std::string text() const;
};

}  // namespace linksmith::inline result
