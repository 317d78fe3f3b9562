// Parses a port name: a PCI address, a DPDK virtual device or a kernel interface.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/quantities.h"

namespace linksmith::inline topology {

struct PortName {
  enum class Kind : std::uint8_t { pci, virtual_device, kernel_interface };
  enum class Fec : std::uint8_t { off, automatic, base_r, reed_solomon };

  Kind kind;
  std::string device;        // "0000:3b:00.0" (always in full), "0000:3b:00.0/2", "net_memif0" or "eth2"
  std::string arguments;     // DPDK devargs, such as "role=server"
  std::uint32_t number = 1;  // among the ports at one address
  // A NIC's own options, which stand among the devargs.
  std::optional<BitRate> speed{};
  std::optional<Fec> fec{};
  bool uses_timestamps = true;

  // The device without the port's number.
  std::string address() const { return device.substr(0, device.find('/')); }
  // What DPDK is to be given.
  std::string text() const { return arguments.empty() ? address() : address() + ',' + arguments; }
};

// Throws InputError if `text` has none of the forms.
PortName parse_port_name(std::string_view text);

// Whether the port is hardware. Besides PCI devices, that is the virtual devices of all drivers that are not
// known to be software: DPDK reaches the NICs of several systems on a chip that way.
bool is_nic(const PortName& name);
// Whether the port is a vdev (AF_PACKET, AF_XDP or pcap) bound to an existing kernel interface.
bool wraps_kernel_interface(const PortName& name);
// Whether the port generates its frames (net_null) or reads them from a pcap file.
bool is_synthetic(const PortName& name);
// Whether a NIC, the kernel or another process accesses the port's mbufs directly. Such mbufs must be in
// memory that DPDK manages.
bool shares_buffers(const PortName& name);

}  // namespace linksmith::inline topology
