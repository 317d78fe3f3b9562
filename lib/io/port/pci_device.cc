#include "io/port/pci_device.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/machine.h"

namespace linksmith::inline port {
namespace {

namespace fs = std::filesystem;

bool is_intel_800_series(const std::string& id) {
  return std::ranges::any_of(
      std::array{"0x124c", "0x124d", "0x124e", "0x124f", "0x151d", "0x159", "0x188a", "0x188b", "0x188c",
                 "0x188d", "0x188e", "0x189", "0x579c", "0x579d", "0x579e", "0x579f"},
      [&](const char* start) { return id.starts_with(start); });
}

// A package that is named for the NIC's serial number would do too.
bool has_ddp_package(const fs::path& root) {
  std::error_code absent;
  for (const char* const folder : {"lib/firmware/updates/intel/ice/ddp", "lib/firmware/intel/ice/ddp"}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(root / folder, absent)) {
      const std::string name = entry.path().filename();
      if (name == "ice.pkg" || name == "ice.pkg.xz" || name.size() == sizeof "ice-0123456789abcdef.pkg" - 1)
        return true;
    }
  }
  return false;
}

}  // namespace

PciDevice::PciDevice(std::string its_address, const fs::path& root) : address(std::move(its_address)) {
  const fs::path folder = root / "sys/bus/pci/devices" / address;
  std::error_code unbound;
  device_class = kernel_setting(folder / "class");
  driver = fs::read_symlink(folder / "driver", unbound).filename();
  const std::string vendor = kernel_setting(folder / "vendor");
  const std::string id = kernel_setting(folder / "device");
  if (driver == "mlx5_core" || driver == "mlx4_core" || driver == "mana") {
    shared_driver = driver;
  } else if (vendor == "0x15b3") {
    shared_driver = id == "0x1003" || id == "0x1004" || id == "0x1007" ? "mlx4_core" : "mlx5_core";
  } else if (vendor == "0x1414") {
    shared_driver = "mana";
  }
  lacks_ddp_package = vendor == "0x8086" && is_intel_800_series(id) && !has_ddp_package(root);
  is_ena = vendor == "0x1d0f";
}

void PciDevice::require_nic() const {
  if (device_class.empty())
    throw InputError(
        fmt::format("there is no PCI device {}; 'dpdk-devbind.py --status' lists them", address));
  if (!device_class.starts_with("0x02"))
    throw InputError(fmt::format("the PCI device {} is not a network card", address));
}

bool PciDevice::is_handed_over() const {
  return driver == "vfio-pci" || driver == "igb_uio" || driver == "uio_pci_generic";
}

std::string PciDevice::remedy() const {
  if (!shared_driver.empty() && driver != shared_driver)
    return fmt::format("This NIC must keep its kernel driver: 'dpdk-devbind.py --bind {} {}'", shared_driver,
                       address);
  if (!shared_driver.empty()) return "It needs root, and the packages rdma-core and ibverbs-providers";
  if (!is_handed_over())
    return fmt::format("Most NICs need root and 'dpdk-devbind.py --bind vfio-pci {}'", address);
  if (lacks_ddp_package) return "This NIC needs its DDP package, as /lib/firmware/intel/ice/ddp/ice.pkg";
  return "It needs root, and no other program may be using it; 'linksmith doctor' checks the rest";
}

}  // namespace linksmith::inline port
