// A kernel network interface's settings.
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

// Throws an InputError, with the nearest name, if there is none.
Interface find_interface(const std::string& name);

// Puts an interface's flags and MTU back, after a DPDK driver that sits on it has changed them.
class InterfaceKeeper : Immovable {
 public:
  explicit InterfaceKeeper(std::string name);
  ~InterfaceKeeper();

 private:
  std::string name_;
  short flags_;
  int mtu_;
};

}  // namespace linksmith::inline port
