#include "model/topology/port_name.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <net/if.h>

#include <algorithm>
#include <array>

#include "core/decimal_value.h"
#include "core/error.h"

namespace linksmith::inline topology {
namespace {

bool is_pci_address(const std::string& text) {
  return fnmatch("+([0-9a-f]):[0-9a-f][0-9a-f]:[01][0-9a-f].[0-7]", text.c_str(), FNM_EXTMATCH) == 0;
}

}  // namespace

PortName parse_port_name(std::string_view text) {
  const std::size_t comma = text.find(',');
  const std::string device = trimmed(text.substr(0, comma));
  const std::string arguments = comma == std::string_view::npos ? "" : trimmed(text.substr(comma + 1));
  for (const std::string& address : {lowered(device), "0000:" + lowered(device)}) {
    if (is_pci_address(address)) return {PortName::Kind::pci, address, arguments};
  }
  // DPDK's own aliases of its virtual drivers start with eth_, and take arguments.
  if (device.starts_with("net_") || device.starts_with("virtio_user") ||
      (device.starts_with("eth_") && !arguments.empty())) {
    return {PortName::Kind::virtual_device, device, arguments};
  }
  if (device.empty() || device.size() >= IFNAMSIZ || device.find_first_of(":/ \t") != std::string::npos ||
      comma != std::string_view::npos) {
    throw InputError(
        fmt::format("'{}' is not a port: give a PCI address (0000:3b:00.0), a kernel interface "
                    "(eth2) or a DPDK virtual device (net_memif0,role=server)",
                    text));
  }
  return {PortName::Kind::kernel_interface, device, ""};
}

bool wraps_kernel_interface(const PortName& name) {
  const bool can = name.device.starts_with("net_af_") || name.device.starts_with("net_pcap");
  return can && name.arguments.find("iface") != std::string::npos;
}

bool is_synthetic(const PortName& name) {
  return name.device.starts_with("net_null") ||
         (name.device.starts_with("net_pcap") && !wraps_kernel_interface(name));
}

bool shares_buffers(const PortName& name) {
  if (name.kind != PortName::Kind::virtual_device) return name.kind == PortName::Kind::pci;
  if (name.device.starts_with("net_memif")) return name.arguments.find("zero-copy") != std::string::npos;
  return std::ranges::none_of(std::array{"net_null", "net_pcap", "net_ring", "net_tap", "net_af_packet"},
                              [&](const char* driver) { return name.device.starts_with(driver); });
}

}  // namespace linksmith::inline topology
