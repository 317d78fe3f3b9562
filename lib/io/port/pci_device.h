// What sysfs says about a PCI NIC, and what the NIC needs from the host before DPDK can use it.
#pragma once

#include <filesystem>
#include <string>

namespace linksmith::inline port {

struct PciDevice {
  // `root` is the root of the file system in which to look.
  explicit PciDevice(std::string its_address, const std::filesystem::path& root = "/");

  // Throws an InputError unless the device exists and is a network card.
  void require_nic() const;
  // Whether it is bound to a driver that passes it to DPDK whole.
  bool is_handed_over() const;
  // What to do if DPDK has refused the device.
  std::string remedy() const;

  std::string address;
  std::string device_class;  // empty if there is no such device
  std::string driver;        // the kernel's; empty if it has none
  // The kernel driver with which DPDK shares the NIC, and which must stay bound. Empty for most NICs.
  std::string shared_driver;
  bool lacks_ddp_package = false;  // it is an Intel 800 series NIC, and DPDK will not find that firmware file
  bool is_ena = false;             // most EC2 instances have no IOMMU
};

}  // namespace linksmith::inline port
