// Where a NIC's driver differs from what DPDK's interface suggests. The facts are from the drivers' source in
// DPDK 22.11; docs/bare-metal.md lists them for users.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/quantities.h"

namespace linksmith::inline port {

struct DriverTraits {
  std::string_view name{};  // as in rte_eth_dev_info

  // False if `imissed` stays 0, or comes too late to say which trial or run lost the frames.
  bool counts_missed = true;
  // False if `ierrors` includes frames with a bad IP or TCP checksum, which the driver delivers all the same.
  bool counts_errors = true;
  // The xstats with losses that the basic counters leave out.
  std::vector<const char*> missed_xstats{};
  std::vector<const char*> error_xstats{};

  bool has_cable = true;  // false if a hypervisor stands behind it: it then has no true speed or pause frames
  bool is_vf = false;
  bool fits_two_tags = true;  // whether its MTU leaves room for two VLAN tags
  // Whether rte_eth_tx_descriptor_status() is known to show which frames have left. The drivers of Intel's
  // faster NICs look at descriptors that the NIC never writes back.
  bool shows_tx_ring = false;
  bool lists_all_speeds = true;            // in `speed_capa`
  std::uint16_t most_queues = UINT16_MAX;  // that RSS is sure to reach
  bool needs_power_of_two_queues = false;
  std::uint16_t rx_rings = 1;        // for each queue, all of which it fills with mbufs
  bool stamps_by_ptp_clock = false;  // its RX timestamps count on the clock of rte_eth_timesync_read_time()
  Duration rx_hold{};                // how long it may keep a lone frame's descriptor from the host
};

// A driver that is not listed gets the defaults.
const DriverTraits& traits_of(std::string_view driver);

}  // namespace linksmith::inline port
