// Two in-process DPDK ports joined by rings. Frames keep their labels across it, so one wire carries any
// number of links, though DPDK has only 32 ports.
#pragma once

#include <cstdint>
#include <memory>

#include "io/port/device_port.h"

namespace linksmith::inline port {

class Wire {
 public:
  // Short towards the emulator, so that the tester soon notices when that falls behind.
  static constexpr std::uint32_t inward_slots = 4096;
  static constexpr std::uint32_t outward_slots = 16384;

  Wire(Eal& eal, const MbufPool& pool);

  Port& tester_end() noexcept { return tester_end_; }
  Port& emulator_end() noexcept { return emulator_end_; }

  // These are for when no role runs.
  // The frames that did not fit into the tester's ring: what a tester's NIC would count as missed.
  std::uint64_t tester_overruns() const noexcept { return emulator_end_.refused(); }
  void empty() noexcept;

 private:
  // Frees the frames that are still in it, too.
  struct FreeRing {
    void operator()(rte_ring* ring) const noexcept;
  };
  using Ring = std::unique_ptr<rte_ring, FreeRing>;

  Ring inward_;
  Ring outward_;
  DevicePort tester_end_;
  DevicePort emulator_end_;
};

}  // namespace linksmith::inline port
