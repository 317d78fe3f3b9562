#include "io/port/attach.h"

#include <fmt/format.h>
#include <rte_dev.h>
#include <rte_ethdev.h>
#include <rte_kvargs.h>
#include <unistd.h>

#include "core/error.h"
#include "io/port/pci_device.h"
#include "io/port/vhost_wait.h"

namespace linksmith::inline port {
namespace {

// Drivers name their ports as they like, such as "mlx4_0 port 1", so this goes by the devices' names.
std::vector<std::uint16_t> ports_at(const std::string& address) {
  std::vector<std::uint16_t> ids;
  for (std::uint16_t id = rte_eth_find_next(0); id < RTE_MAX_ETHPORTS; id = rte_eth_find_next(id + 1)) {
    rte_eth_dev_info about{};
    if (rte_eth_dev_info_get(id, &about) == 0 && rte_dev_name(about.device) == address) ids.push_back(id);
  }
  return ids;
}

void make_virtual_device(Eal& eal, const PortName& name) {
  if (rte_eth_dev_count_total() == RTE_MAX_ETHPORTS)
    throw InputError(fmt::format("DPDK has only {} ports, and all are taken", RTE_MAX_ETHPORTS));
  eal.last_error();
  const OutputCapture captured = eal.capture_output();
  std::optional<VhostWait> wait;
  if (is_virtio_user(name) && argument_of(name, "server").value_or("0") != "0")
    wait.emplace(argument_of(name, "path").value_or(""));
  if (rte_dev_probe(name.text().c_str()) == 0 && !ports_at(name.address()).empty()) return;
  if (wait) wait->throw_if_ended();
  if (geteuid() != 0 && (wraps_kernel_interface(name) || name.device.starts_with("net_tap"))) {
    throw RunError(
        fmt::format("cannot make the virtual device '{}', which needs privilege; run as root", name.text()));
  }
  throw InputError(fmt::format("cannot make the virtual device '{}'{}; check its name and arguments",
                               name.text(), eal.last_error()));
}

}  // namespace

std::optional<std::string> argument_of(const PortName& name, const char* key) {
  const std::unique_ptr<rte_kvargs, decltype(&rte_kvargs_free)> arguments(
      rte_kvargs_parse(name.arguments.c_str(), nullptr), rte_kvargs_free);
  const char* const value = rte_kvargs_get(arguments.get(), key);
  return value == nullptr ? std::nullopt : std::make_optional<std::string>(value);
}

std::uint16_t attach(Eal& eal, const PortName& name) {
  const std::string address = name.address();
  if (ports_at(address).empty()) {
    if (name.kind == PortName::Kind::pci) {
      const PciDevice device(address);
      throw RunError(fmt::format("DPDK cannot use {}, which is bound to {}{}. {}; -v shows DPDK's log",
                                 address, device.driver.empty() ? "no driver" : device.driver,
                                 eal.probe_error(address), device.remedy()));
    }
    make_virtual_device(eal, name);
  }
  const std::vector<std::uint16_t> ids = ports_at(address);
  if (name.number <= ids.size()) return ids[name.number - 1];
  throw InputError(fmt::format("there is no port {}: {} has only {}", name.device, address, ids.size()));
}

}  // namespace linksmith::inline port
