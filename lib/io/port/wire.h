// Two in-process DPDK ports joined by rings. Frames keep their MbufMeta, and so their channel, across the
// wire. One wire can therefore carry any number of links, although DPDK allows only 32 ports.
#pragma once

#include <cstdint>
#include <memory>

#include "io/port/device_port.h"

namespace linksmith::inline port {

class Wire {
 public:
  // The ring towards the emulator is short, so that the tester soon notices when the emulator falls behind.
  static constexpr std::uint32_t inward_slots = 4096;
  static constexpr std::uint32_t outward_slots = 16384;

  Wire(Eal& eal, const MbufPool& pool);

  Port& tester_end() noexcept { return tester_end_; }
  Port& emulator_end() noexcept { return emulator_end_; }

  // Call these two only while no task is running.
  // tester_overruns() counts the frames that found the tester's ring full, like a NIC's `imissed`.
  std::uint64_t tester_overruns() const noexcept { return emulator_end_.refused(); }
  void empty() noexcept;

 private:
  // Also frees the frames that are still in the ring.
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
