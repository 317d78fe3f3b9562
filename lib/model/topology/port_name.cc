#include "model/topology/port_name.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <net/if.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/split.hpp>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/spelling.h"
#include "core/units.h"

namespace linksmith::inline topology {
namespace {

bool is_pci_address(const std::string& text) {
  return fnmatch("+([0-9a-f]):[0-9a-f][0-9a-f]:[01][0-9a-f].[0-7]", text.c_str(), FNM_EXTMATCH) == 0;
}

constexpr auto own_options = std::to_array<std::string_view>({"speed", "fec", "timestamps"});

// Some drivers ignore a devarg that they do not know.
void refuse_near_miss(const std::string& key) {
  if (key == "queues")
    throw InputError("'queues' is not a port's option: give it to the link, or use --queues");
  const std::optional<std::string_view> nearest = nearest_word(key, own_options);
  if (nearest && *nearest != key && std::abs(std::ssize(*nearest) - std::ssize(key)) <= 1)
    throw InputError(fmt::format("unknown port option '{}'; the nearest is '{}'", key, *nearest));
}

// Takes the port's number off its device, and a NIC's own options out of its devargs.
PortName with_options(PortName name, std::string_view number) {
  constexpr auto fec_names = std::to_array<std::string_view>({"off", "auto", "baser", "rs"});
  if (!number.empty())
    name.number = static_cast<std::uint32_t>(parse_count_within(number.substr(1), 1, 32, "a port's number"));
  if (name.number != 1) name.device += fmt::format("/{}", name.number);
  if (name.arguments.empty()) return name;
  std::vector<std::string> arguments;
  boost::split(arguments, name.arguments, [](char letter) { return letter == ','; });
  std::erase_if(arguments, [&](const std::string& argument) {
    const std::string key = trimmed(argument.substr(0, argument.find('=')));
    const std::string value = trimmed(argument.substr(std::min(argument.find('='), argument.size() - 1) + 1));
    // virtio has a devarg "speed", whose value has no unit.
    const bool is_number = !value.empty() && value.find_first_not_of("0123456789") == std::string::npos;
    if (std::ranges::count(own_options, key) == 0 || (key == "speed" && is_number)) {
      if (name.kind == PortName::Kind::pci) refuse_near_miss(key);
      return false;
    }
    if (!is_nic(name))
      throw InputError(fmt::format("'{}' is only for a NIC, which {} is not", key, name.device));
    if (key == "fec") name.fec = static_cast<PortName::Fec>(choose_word(value, fec_names));
    if (key == "timestamps") name.uses_timestamps = parse_switch(value);
    if (key == "speed") name.speed = parse_link_rate(value);
    return true;
  });
  name.arguments = fmt::format("{}", fmt::join(arguments, ","));
  return name;
}

}  // namespace

PortName parse_port_name(std::string_view text) {
  const std::size_t comma = text.find(',');
  const std::string whole = trimmed(text.substr(0, comma));
  const std::string device = whole.substr(0, whole.find('/'));
  const std::string number = whole.substr(device.size());
  const std::string arguments = comma == std::string_view::npos ? "" : trimmed(text.substr(comma + 1));
  for (const std::string& address : {lowered(device), "0000:" + lowered(device)}) {
    if (is_pci_address(address)) return with_options({PortName::Kind::pci, address, arguments}, number);
  }
  // DPDK's own aliases of its virtual drivers start with eth_, and take arguments.
  if (device.starts_with("net_") || device.starts_with("virtio_user") ||
      (device.starts_with("eth_") && !arguments.empty())) {
    return with_options({PortName::Kind::virtual_device, device, arguments}, number);
  }
  if (device.empty() || device.size() >= IFNAMSIZ || whole.find_first_of(":/ \t") != std::string::npos ||
      comma != std::string_view::npos) {
    throw InputError(
        fmt::format("'{}' is not a port: give a PCI address (0000:3b:00.0), a kernel interface "
                    "(eth2) or a DPDK virtual device (net_memif0,role=server)",
                    text));
  }
  return {PortName::Kind::kernel_interface, device, ""};
}

bool is_nic(const PortName& name) {
  constexpr std::array software{"eth_",     "net_af_",     "net_bonding",     "net_failsafe",
                                "net_kni",  "net_memif",   "net_null",        "net_pcap",
                                "net_ring", "net_softnic", "net_tap",         "net_tun",
                                "net_vdev", "net_vhost",   "net_virtio_user", "virtio_user"};
  if (name.kind != PortName::Kind::virtual_device) return name.kind == PortName::Kind::pci;
  return std::ranges::none_of(software, [&](const char* driver) { return name.device.starts_with(driver); });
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
