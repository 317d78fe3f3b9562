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
  bool has_login = false;  // the ssh connection that started the agent uses this interface
};

// The interfaces that have an IPv4 address, except loopback.
std::vector<HostInterface> host_interfaces();

// The local address of the ssh connection that started this process. Empty if there is none.
std::string login_address();

// The path of `name` in the folder of the running executable.
std::filesystem::path program_beside(const std::string& name);

// The host's name, kernel, CPU model, CPU count and memory size.
std::map<std::string, std::string> machine_facts();

// Identifies the clock behind machine_time(), by boot ID and time namespace. Note that clones of one running
// VM also have equal IDs.
std::string clock_name();

}  // namespace linksmith::inline agent
