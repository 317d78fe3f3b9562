// What an agent finds out about the host that it runs on.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace linksmith::inline agent {

struct HostAddress {
  std::uint32_t address;  // IPv4
  unsigned length;        // of its subnet's prefix
};

struct HostInterface {
  int index = 0;
  std::string name;
  std::vector<HostAddress> addresses{};
  bool up = false;
  bool has_default_route = false;
  bool has_login = false;  // the ssh connection that started the agent came to it
};

// Those that have an IPv4 address, but for loopback.
std::vector<HostInterface> host_interfaces();

// The address to which the ssh connection that started this process came. Empty if there is none.
std::string login_address();

// Where a program of that name would be in this one's folder.
std::filesystem::path program_beside(const std::string& name);

// Its name, kernel, kind and number of CPUs, and memory.
std::map<std::string, std::string> machine_facts();

// Equal for processes whose machine_time() is the same, or that run on copies of one running machine.
std::string clock_name();

}  // namespace linksmith::inline agent
