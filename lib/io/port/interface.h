// Reads and restores the settings of a kernel network interface.
#pragma once

#include <cstdint>
#include <string>

#include "core/immovable.h"

namespace linksmith::inline port {

struct Interface {
  std::string name;
  int index = 0;
  std::uint32_t mtu = 0;
  bool up = false;
  bool ethernet = false;
};

// Throws an InputError that suggests the closest name if there is no such interface.
Interface find_interface(const std::string& name);

// Restores an interface's flags and MTU on destruction, since a DPDK driver that uses it may change them.
class InterfaceRestorer : Immovable {
 public:
  explicit InterfaceRestorer(std::string name);
  ~InterfaceRestorer();

 private:
  std::string name_;
  short flags_;
  int mtu_;
};

}  // namespace linksmith::inline port
