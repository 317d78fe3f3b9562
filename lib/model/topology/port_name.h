// The three ways to name a port, told apart by their form.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace linksmith::inline topology {

struct PortName {
  enum class Kind : std::uint8_t { pci, virtual_device, kernel_interface };

  Kind kind;
  std::string device;     // "0000:3b:00.0" (always in full), "net_memif0" or "eth2"
  std::string arguments;  // for DPDK's driver, such as "role=server"

  std::string text() const { return arguments.empty() ? device : device + ',' + arguments; }
};

// Throws InputError if `text` has none of the forms.
PortName parse_port_name(std::string_view text);

// Whether it is a virtual device on top of a kernel interface that exists already.
bool sits_on_interface(const PortName& name);
// Whether it makes up its frames, or reads them from a file.
bool is_synthetic(const PortName& name);
// Whether a NIC, the kernel or another process may reach into its buffers, which must then be in DPDK's own
// memory.
bool shares_buffers(const PortName& name);

}  // namespace linksmith::inline topology
