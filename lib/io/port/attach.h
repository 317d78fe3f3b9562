// Finds the DPDK port that a name stands for, and makes it first if it is a virtual device.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/port/eal.h"
#include "model/topology/port_name.h"

namespace linksmith::inline port {

// Returns the port's id. Throws an error that quotes DPDK's message if there is no such port.
std::uint16_t attach(Eal& eal, const PortName& name);

// The value of one of the name's devargs.
std::optional<std::string> argument_of(const PortName& name, const char* key);
inline bool is_virtio_user(const PortName& name) {
  return name.device.find("virtio_user") != std::string::npos;
}
inline bool is_memif(const PortName& name) { return name.device.starts_with("net_memif"); }

}  // namespace linksmith::inline port
