// Parses a port name: a PCI address, a DPDK virtual device or a kernel interface.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace linksmith::inline topology {

struct PortName {
  enum class Kind : std::uint8_t { pci, virtual_device, kernel_interface };

  Kind kind;
  std::string device;     // "0000:3b:00.0" (always in full), "net_memif0" or "eth2"
  std::string arguments;  // DPDK devargs, such as "role=server"

  std::string text() const { return arguments.empty() ? device : device + ',' + arguments; }
};

// Throws InputError if `text` has none of the forms.
PortName parse_port_name(std::string_view text);

// Whether the port is a vdev (AF_PACKET, AF_XDP or pcap) bound to an existing kernel interface.
bool wraps_kernel_interface(const PortName& name);
// Whether the port generates its frames (net_null) or reads them from a pcap file.
bool is_synthetic(const PortName& name);
// Whether a NIC, the kernel or another process accesses the port's mbufs directly. Such mbufs must be in
// memory that DPDK manages.
bool shares_buffers(const PortName& name);

}  // namespace linksmith::inline topology
