// The NICs of the guest that `boot` starts. The box's two are cabled to the tester's.
#pragma once

#include <fstream>

#include "system/checks.h"

namespace linksmith {

inline constexpr const char* tester_a = "0000:01:00.0";
inline constexpr const char* box_a = "0000:00:10.0";
inline constexpr const char* box_b = "0000:81:00.0";
inline constexpr const char* tester_b = "0000:02:00.0";

inline void shell(const std::string& script) { output_of({"sh", "-ec", script}); }

inline std::filesystem::path folder_of(const std::string& address) {
  return "/sys/bus/pci/devices/" + address;
}

inline void set_driver(const std::string& address, const std::string& driver) {
  std::ofstream(folder_of(address) / "driver/unbind") << address;
  std::ofstream(folder_of(address) / "driver_override") << driver;
  std::ofstream("/sys/bus/pci/drivers_probe") << address;
}

// Gives the NIC to the kernel, as an interface that is up and has a carrier.
inline void give_to_kernel(const std::string& address, const std::string& name) {
  set_driver(address, address == box_a ? "e1000" : "e1000e");
  const std::string given =
      std::filesystem::directory_iterator(folder_of(address) / "net")->path().filename();
  shell("ip link set " + given + " name " + name + " mtu 9000 up");
  EXPECT_TRUE(eventually([&] { return content_of("/sys/class/net/" + name + "/operstate") == "up\n"; }));
}

inline Words box(const Words& options) {
  return linksmith(
      Words{"run", "--port", box_a, "--port", box_b, "--json", "--memory", "64MiB", "--max-lateness", "10s"} +
      options);
}

inline Json load(const Words& options) {
  return Json::parse(output_of(
      linksmith(Words{"load", "--port", "ta", "--port", "tb", "--json", "--drain", "2s", "--rate", "1kpps"} +
                options)));
}

class Nics : public testing::Test {
 protected:
  void SetUp() override {
    for (const std::string node : {"0", "1"})
      std::ofstream("/sys/devices/system/node/node" + node + "/hugepages/hugepages-2048kB/nr_hugepages")
          << 512;
    for (const char* const address : {box_a, box_b}) set_driver(address, "vfio-pci");
    give_to_kernel(tester_a, "ta");
    give_to_kernel(tester_b, "tb");
  }
};

}  // namespace linksmith
