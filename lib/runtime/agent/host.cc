#include "runtime/agent/host.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <memory>
#include <set>
#include <sstream>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/machine.h"
#include "core/units.h"

namespace linksmith::inline agent {
namespace {

std::uint32_t number_in(const sockaddr* address) {
  return ntohl(reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr);
}

std::set<std::string> default_route_interfaces() {
  std::set<std::string> names;
  std::ifstream table("/proc/self/net/route");
  for (std::string name, destination, rest; table >> name >> destination && std::getline(table, rest);) {
    if (destination == "00000000") names.insert(name);
  }
  return names;
}

}  // namespace

std::string login_address() {
  const char* const connection = std::getenv("SSH_CONNECTION");
  std::istringstream words(connection == nullptr ? "" : connection);
  std::string word;
  return words >> word >> word >> word ? word : "";
}

std::filesystem::path program_beside(const std::string& name) {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path() / name;
}

std::vector<HostInterface> host_interfaces() {
  ifaddrs* first = nullptr;
  checked(getifaddrs(&first), "list the interfaces");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> list(first, freeifaddrs);
  const std::set<std::string> by_default = default_route_interfaces();
  in_addr login{};
  const bool has_login = inet_aton(login_address().c_str(), &login) != 0;
  std::vector<HostInterface> all;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET ||
        (entry->ifa_flags & IFF_LOOPBACK) != 0)
      continue;
    // An alias is listed as "eth0:1".
    const std::string name(entry->ifa_name, std::strcspn(entry->ifa_name, ":"));
    auto interface = std::ranges::find(all, name, &HostInterface::name);
    if (interface == all.end()) {
      interface = all.insert(interface, {static_cast<int>(if_nametoindex(name.c_str())),
                                         name,
                                         {},
                                         (entry->ifa_flags & IFF_UP) != 0,
                                         by_default.contains(name)});
    }
    const std::uint32_t address = number_in(entry->ifa_addr);
    interface->addresses.push_back(
        {address, static_cast<unsigned>(std::popcount(number_in(entry->ifa_netmask)))});
    interface->has_login = interface->has_login || (has_login && address == ntohl(login.s_addr));
  }
  return all;
}

std::map<std::string, std::string> machine_facts() {
  std::map<std::string, std::string> facts{
      {"host", kernel_setting("/proc/sys/kernel/hostname")},
      {"kernel", kernel_name()},
      {"cpus", std::to_string(sysconf(_SC_NPROCESSORS_ONLN))},
      {"memory", rounded_bytes(static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)))}};
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; !facts.contains("cpu") && std::getline(lines, line);) {
    if (line.starts_with("model name")) facts["cpu"] = trimmed(line.substr(line.find(':') + 1));
  }
  return facts;
}

std::string clock_name() {
  std::ostringstream name;
  for (const char* const file : {"/proc/sys/kernel/random/boot_id", "/proc/self/timens_offsets"}) {
    std::ifstream words(file);
    for (std::string word; words >> word;) name << word << ' ';
  }
  return name.str();
}

}  // namespace linksmith::inline agent
