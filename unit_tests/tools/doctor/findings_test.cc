#include "support/refusal.h"
#include "support/scratch.h"
#include "tools/doctor/finding.h"

namespace linksmith::doctor {
namespace {

using namespace std::chrono_literals;

// A machine's /proc and /sys.
class Doctor : public testing::Test {
 protected:
  void add_nic(const std::string& address, const std::string& driver, const std::string& interface,
               int node = -1) {
    const std::string folder = "sys/bus/pci/devices/" + address;
    root.write(folder + "/class", "0x020000\n");
    root.write(folder + "/numa_node", std::to_string(node) + '\n');
    if (!interface.empty()) root.write(folder + "/net/" + interface + "/mtu", "1500\n");
    std::filesystem::create_symlink("../../drivers/" + driver, root.path(folder + "/driver"));
  }

  std::string on_nics() const { return diagnosis_as_text({nic_findings(root.path("")), {}}); }
  Diagnosis on_cpus(Duration gap) const {
    PollGaps gaps{3};
    for (int turn = 0; turn < 1000; ++turn) gaps.note(turn == 0 ? gap : 1us);
    return {cpu_findings(root.path(""), {&gaps, 1}), {gaps}};
  }

  Scratch root;
};

TEST_F(Doctor, NeverAdvisesTakingTheNicThatTheHostUses) {
  add_nic("0000:01:00.0", "igb", "eno1");
  add_nic("0000:02:00.0", "igb", "eno2");
  add_nic("0000:5e:00.0", "mlx5_core", "ens2");
  root.write("proc/net/route", "Iface\tDestination\neno1\t00000000\n");
  root.write("sys/bus/pci/devices/0000:02:00.0/net/eno2/upper_br0", "");
  EXPECT_FALSE(contains(on_nics(), "devbind"));
  EXPECT_TRUE(contains(on_nics(), "(ens2) has the driver mlx5_core; DPDK uses it as it is"));
  EXPECT_TRUE(contains(on_nics(), "no NIC here needs it"));
  add_nic("0000:3b:00.0", "ixgbe", "ens1");
  EXPECT_TRUE(contains(on_nics(), "sudo dpdk-devbind.py --bind vfio-pci 0000:3b:00.0\n"));
  EXPECT_TRUE(contains(on_nics(), "intel_iommu=on"));
}

TEST_F(Doctor, WantsHugePagesOnTheNicsNodeAndItsGroupFree) {
  add_nic("0000:3b:00.0", "vfio-pci", "", 1);
  root.write("sys/kernel/iommu_groups/7/type", "DMA\n");
  root.write("sys/devices/system/node/node0/hugepages/hugepages-2048kB/free_hugepages", "512\n");
  root.write("sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages", "100\n");  // all in use
  EXPECT_TRUE(
      contains(on_nics(),
               "echo 612 | sudo tee /sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages"));
  root.write("sys/devices/system/node/node1/hugepages/hugepages-1048576kB/free_hugepages", "1\n");
  EXPECT_TRUE(contains(on_nics(), "No problems."));
  add_nic("0000:3b:00.1", "ixgbe", "ens1", 1);
  root.write("sys/bus/pci/devices/0000:3b:00.0/iommu_group/devices/0000:3b:00.1", "");
  EXPECT_TRUE(contains(on_nics(), "its IOMMU group also has 0000:3b:00.1"));
}

TEST_F(Doctor, CallsNoNicReadyThatItsDriverWillRefuse) {
  const auto add_bound = [&](const std::string& address, const std::string& vendor,
                             const std::string& device) {
    add_nic(address, "vfio-pci", "");
    root.write("sys/bus/pci/devices/" + address + "/vendor", vendor + '\n');
    root.write("sys/bus/pci/devices/" + address + "/device", device + '\n');
  };
  add_bound("0000:01:00.0", "0x15b3", "0x101d");
  add_bound("0000:02:00.0", "0x8086", "0x1592");
  EXPECT_FALSE(contains(on_nics(), "it is ready"));
  EXPECT_TRUE(contains(on_nics(), "--bind mlx5_core 0000:01:00.0"));
  EXPECT_TRUE(contains(on_nics(), "DDP package"));
  root.write("lib/firmware/intel/ice/ddp/ice.pkg", "");
  EXPECT_TRUE(contains(on_nics(), "0000:02:00.0 has the driver vfio-pci; it is ready"));
  add_bound("0000:03:00.0", "0x1d0f", "0xec20");
  EXPECT_TRUE(
      contains(on_nics(), "echo 1 | sudo tee /sys/module/vfio/parameters/enable_unsafe_noiommu_mode"));
  EXPECT_FALSE(contains(on_nics(), "intel_iommu"));
}

TEST_F(Doctor, MendsIsolationTheGovernorAndTheClock) {
  const std::string clock = "sys/devices/system/clocksource/clocksource0/";
  root.write("sys/devices/system/cpu/cpu3/cpufreq/scaling_governor", "powersave\n");
  root.write(clock + "current_clocksource", "hpet\n");
  root.write(clock + "available_clocksource", "tsc hpet acpi_pm \n");
  const std::string text = diagnosis_as_text(on_cpus(1001us));
  for (const char* const part :
       {"isolcpus=3 nohz_full=3", "echo performance | sudo tee /sys/devices/system/cpu/cpu3/", "echo tsc |",
        "CPU 3 lost 50", "4 problems"})
    EXPECT_TRUE(contains(text, part));
  root.write("sys/devices/system/cpu/cpu3/cpufreq/scaling_governor", "performance\n");
  root.write(clock + "current_clocksource", "tsc\n");
  root.write("sys/devices/system/cpu/isolated", "5\n");
  EXPECT_TRUE(contains(diagnosis_as_text(on_cpus(9us)), "isolcpus=3,5 "));
  root.write("sys/devices/system/cpu/isolated", "1,2-5\n");
  root.write("sys/devices/system/cpu/nohz_full", "3\n");
  EXPECT_EQ(on_cpus(9us).problems(), 0U);
  root.write(clock + "current_clocksource", "arch_sys_counter\n");
  EXPECT_EQ(on_cpus(9us).problems(), 0U);
}

}  // namespace
}  // namespace linksmith::doctor
