#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "core/machine.h"
#include "core/units.h"
#include "io/port/pci_device.h"
#include "tools/doctor/finding.h"

namespace linksmith::doctor {
namespace {

namespace fs = std::filesystem;

// Enough for two NICs with jumbo frames, and the default share of large frames.
constexpr std::uint64_t huge_bytes_wanted = gibibyte;

// The names of the folder's entries. Empty if the folder does not exist.
std::set<std::string> names_in(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent))
    names.insert(entry.path().filename());
  return names;
}

std::string target_of(const fs::path& link) {
  std::error_code absent;
  return fs::read_symlink(link, absent).filename();
}

struct Nic : PciDevice {
  std::set<std::string> interfaces;
  std::string numa_node;  // empty if the NIC has no NUMA node
  bool in_use = false;    // the host has routes through it, or it is in a bridge or a bond

  bool needs_no_rebinding() const { return !shared_driver.empty(); }
};

std::set<std::string> routed_interfaces(const fs::path& root) {
  std::set<std::string> names;
  std::ifstream routes(root / "proc/net/route");
  for (std::string line; std::getline(routes, line);) names.insert(line.substr(0, line.find('\t')));
  // Every interface that is up has a link-local IPv6 address, so count only global scope (00).
  std::ifstream addresses(root / "proc/net/if_inet6");
  for (std::string skipped, scope, name;
       addresses >> skipped >> skipped >> skipped >> scope >> skipped >> name;) {
    if (scope == "00") names.insert(name);
  }
  return names;
}

std::vector<Nic> nics_under(const fs::path& root) {
  const std::set<std::string> routed = routed_interfaces(root);
  std::vector<Nic> nics;
  for (const std::string& address : names_in(root / "sys/bus/pci/devices")) {
    const fs::path folder = root / "sys/bus/pci/devices" / address;
    if (!kernel_setting(folder / "class").starts_with("0x0200")) continue;
    const std::string node = kernel_setting(folder / "numa_node");
    Nic& nic = nics.emplace_back(Nic{PciDevice(address, root), {}, node == "-1" ? "" : node});
    // A virtio NIC's interface is one level deeper in sysfs.
    std::set<std::string> parents = names_in(folder);
    std::erase_if(parents, [](const std::string& name) { return !name.starts_with("virtio"); });
    parents.insert(".");
    for (const std::string& parent : parents) {
      for (const std::string& name : names_in(folder / parent / "net")) {
        const auto is_upper = [](const std::string& entry) { return entry.starts_with("upper_"); };
        nic.in_use = nic.in_use || routed.contains(name) ||
                     std::ranges::any_of(names_in(folder / parent / "net" / name), is_upper);
        nic.interfaces.insert(name);
      }
    }
  }
  return nics;
}

std::uint64_t number_in(const fs::path& file) {
  std::uint64_t number = 0;
  std::istringstream(kernel_setting(file)) >> number;
  return number;
}

std::uint64_t free_huge_bytes(const fs::path& folder) {
  std::uint64_t bytes = 0;
  for (const std::string& name : names_in(folder)) {
    std::uint64_t kibibytes = 0;
    std::istringstream(name.substr(name.find('-') + 1)) >> kibibytes;
    bytes += number_in(folder / name / "free_hugepages") * kibibytes * kibibyte;
  }
  return bytes;
}

void add_huge_pages(const fs::path& root, const std::vector<Nic>& nics, std::vector<Finding>& findings) {
  std::set<std::string> nodes;
  for (const Nic& nic : nics) {
    if (!nic.in_use) nodes.insert(nic.numa_node);
  }
  if (nodes.empty()) nodes.insert("");
  for (const std::string& node : nodes) {
    const fs::path folder =
        fs::path(node.empty() ? "sys/kernel/mm" : "sys/devices/system/node/node" + node) / "hugepages";
    const std::uint64_t bytes = free_huge_bytes(root / folder);
    Finding& finding = findings.emplace_back(Finding{
        "huge pages", fmt::format("{} free{}", bytes == 0 ? "none are" : rounded_bytes(bytes) + " are",
                                  node.empty() ? "" : " on NUMA node " + node)});
    if (bytes >= huge_bytes_wanted) continue;
    finding.text += "; PCI ports need them, and nothing else does";
    // Avoid dpdk-hugepages.py, which first releases the pages of other NUMA nodes and other programs.
    const fs::path count = folder / "hugepages-2048kB/nr_hugepages";
    finding.commands = {fmt::format("echo {} | sudo tee /{}",
                                    number_in(root / count) + (huge_bytes_wanted - bytes) / (2 * mebibyte),
                                    count.string())};
  }
  const std::string transparent = kernel_setting(root / "sys/kernel/mm/transparent_hugepage/enabled");
  if (transparent.find("[never]") != std::string::npos) {
    findings.push_back({"huge pages",
                        "transparent ones are off, which slows long delays",
                        {"echo madvise | sudo tee /sys/kernel/mm/transparent_hugepage/enabled"}});
  } else {
    findings.push_back({"huge pages", transparent.empty() ? "this kernel has no transparent ones"
                                                          : "transparent ones are on"});
  }
}

Finding iommu_finding(const fs::path& root, const std::vector<Nic>& nics) {
  if (const std::size_t groups = names_in(root / "sys/kernel/iommu_groups").size(); groups != 0)
    return {"IOMMU", fmt::format("it is on, with {} groups", groups)};
  if (std::ranges::all_of(nics, [](const Nic& nic) { return nic.in_use || nic.needs_no_rebinding(); }))
    return {"IOMMU", "it is off, and no NIC here needs it"};
  const fs::path no_iommu = "sys/module/vfio/parameters/enable_unsafe_noiommu_mode";
  if (kernel_setting(root / no_iommu) == "Y")
    return {"IOMMU", "it is off, and vfio-pci is set to do without it"};
  if (std::ranges::any_of(nics, &Nic::is_ena)) {
    return {"IOMMU",
            "it is off, as on most EC2 instances; vfio-pci can do without, if its users may reach all memory",
            {"sudo modprobe vfio-pci", "echo 1 | sudo tee /" + no_iommu.string()}};
  }
  return {"IOMMU", "it is off, and vfio-pci needs it; turn on VT-d or AMD-Vi in the firmware too",
          boot_with("iommu", "intel_iommu=on iommu=pt")};
}

// The other devices in the NIC's IOMMU group whose drivers keep vfio-pci from opening the group.
std::vector<std::string> iommu_group_conflicts(const fs::path& root, const Nic& nic) {
  std::vector<std::string> rivals;
  const fs::path devices = root / "sys/bus/pci/devices";
  for (const std::string& address : names_in(devices / nic.address / "iommu_group/devices")) {
    const std::string driver = target_of(devices / address / "driver");
    if (address != nic.address && !driver.empty() && driver != "vfio-pci" && driver != "pcieport" &&
        driver != "pci-stub")
      rivals.push_back(address);
  }
  return rivals;
}

Finding nic_finding(const fs::path& root, const Nic& nic) {
  Finding finding{
      "NIC", fmt::format("{}{} has {}{}", nic.address,
                         nic.interfaces.empty() ? "" : fmt::format(" ({})", fmt::join(nic.interfaces, ", ")),
                         nic.driver.empty() ? "no driver" : "the driver " + nic.driver,
                         nic.numa_node.empty() ? "" : ", on NUMA node " + nic.numa_node)};
  if (nic.in_use) {
    finding.text += "; the host uses it, so leave it alone";
  } else if (nic.needs_no_rebinding() && nic.driver != nic.shared_driver) {
    finding.text += "; DPDK needs it to keep " + nic.shared_driver;
    finding.commands = {fmt::format("sudo dpdk-devbind.py --bind {} {}", nic.shared_driver, nic.address)};
  } else if (nic.lacks_ddp_package) {
    finding.text += "; DPDK needs its DDP package, as /lib/firmware/intel/ice/ddp/ice.pkg";
    finding.commands = {"sudo apt-get install firmware-misc-nonfree"};
  } else if (nic.needs_no_rebinding()) {
    finding.text += "; DPDK uses it as it is";
  } else if (!nic.is_handed_over()) {
    finding.text += "; DPDK cannot use it so";
    if (names_in(root / "sys/module/vfio_pci").empty()) finding.commands = {"sudo modprobe vfio-pci"};
    finding.commands.push_back("sudo dpdk-devbind.py --bind vfio-pci " + nic.address);
  } else if (const std::vector<std::string> rivals = iommu_group_conflicts(root, nic);
             nic.driver == "vfio-pci" && !rivals.empty()) {
    finding.text += fmt::format("; its IOMMU group also has {}, which the host must give up too",
                                fmt::join(rivals, " and "));
    finding.commands = {fmt::format("sudo dpdk-devbind.py --bind vfio-pci {}", fmt::join(rivals, " "))};
  } else {
    finding.text += "; it is ready";
  }
  return finding;
}

}  // namespace

std::vector<Finding> nic_findings(const fs::path& root) {
  const std::vector<Nic> nics = nics_under(root);
  std::vector<Finding> findings;
  add_huge_pages(root, nics, findings);
  findings.push_back(iommu_finding(root, nics));
  if (nics.empty())
    findings.push_back(
        {"NIC", "there is none on PCI; labs, kernel interfaces and virtual devices need none"});
  for (const Nic& nic : nics) findings.push_back(nic_finding(root, nic));
  return findings;
}

}  // namespace linksmith::doctor
