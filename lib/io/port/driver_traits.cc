#include "io/port/driver_traits.h"

#include <algorithm>

namespace linksmith::inline port {

const DriverTraits& traits_of(std::string_view driver) {
  using std::chrono::microseconds;
  static const DriverTraits usual;
  static const std::vector<DriverTraits> known{
      {.name = "mlx5_pci",
       .missed_xstats = {"rx_phy_discard_packets"},
       .error_xstats = {"rx_phy_crc_errors", "rx_phy_in_range_len_errors"},
       .fits_two_tags = false,
       .shows_tx_ring = true},
      {.name = "net_mlx4", .counts_missed = false},
      {.name = "net_mana", .counts_missed = false, .has_cable = false},
      {.name = "net_bnxt",
       .missed_xstats = {"rx_stat_discard"},
       .error_xstats = {"rx_fcs_err_frames", "rx_align_err_frames", "rx_ovrsz_frames", "rx_undrsz_frames"},
       .shows_tx_ring = true},
      {.name = "net_ice", .stamps_by_ptp_clock = true, .rx_hold = microseconds(4)},
      {.name = "net_i40e", .lists_all_speeds = false, .rx_hold = microseconds(32)},
      {.name = "net_iavf", .is_vf = true, .most_queues = 16, .rx_hold = microseconds(32)},
      {.name = "net_ixgbe",
       .counts_errors = false,
       .error_xstats = {"rx_crc_errors", "rx_illegal_byte_errors", "rx_error_bytes", "rx_length_errors",
                        "rx_undersize_errors", "rx_oversize_errors", "rx_fragment_errors",
                        "rx_mac_short_packet_dropped"},
       .fits_two_tags = false,
       .most_queues = 16},
      {.name = "net_ixgbe_vf", .counts_missed = false, .is_vf = true, .fits_two_tags = false},
      {.name = "net_e1000_em", .fits_two_tags = false},
      {.name = "net_e1000_igb", .fits_two_tags = false},
      {.name = "net_e1000_igb_vf", .counts_missed = false, .is_vf = true, .fits_two_tags = false},
      {.name = "net_igc", .fits_two_tags = false},
      {.name = "net_ena", .counts_missed = false, .counts_errors = false, .has_cable = false},
      {.name = "net_virtio", .counts_missed = false, .has_cable = false},
      {.name = "net_vmxnet3", .has_cable = false, .needs_power_of_two_queues = true, .rx_rings = 2},
  };
  const auto found = std::ranges::find(known, driver, &DriverTraits::name);
  return found == known.end() ? usual : *found;
}

}  // namespace linksmith::inline port
