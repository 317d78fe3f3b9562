// Works out which ports a topology uses, which directions each port carries, and which MTUs the ports allow.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "io/port/device.h"
#include "io/port/hub.h"
#include "io/port/interface.h"
#include "io/worker/worker.h"
#include "model/topology/port_name.h"
#include "runtime/emulator/resources.h"

namespace linksmith::inline emulator {

enum class Polling : std::uint8_t { automatic, busy, sleep };
inline constexpr auto polling_names = std::to_array<std::string_view>({"auto", "busy", "sleep"});

class PortPlan {
 public:
  struct NamedPort {
    PortName name;
    Place place;
    std::optional<Interface> interface;
    // Both are indexed by channel: the direction that enters there, and its VLAN ID (0 for untagged).
    std::vector<std::uint32_t> directions{};
    std::vector<std::uint16_t> vlans{};
    bool is_trunk = false;

    bool is_nic() const noexcept { return linksmith::is_nic(name); }
    bool goes_through_kernel() const;
    // nullopt unless the port is a NIC whose NUMA node the firmware reports.
    std::optional<unsigned> numa_node() const;
  };

  // Throws an Error, with the location in the topology, for a missing or unsuitable port. The topology's seed
  // must already be set.
  PortPlan(const Topology& topology, Polling polling);

  // Adds the next direction of `topology`, which is between two of the trunks. Returns the index of the port
  // at which it enters. Throws an InputError if a port is not running, or is no trunk.
  std::size_t add_direction(const Topology& topology);

  const std::vector<NamedPort>& ports() const noexcept { return ports_; }
  // The MTU of a direction that sets none. An egress interface with a small MTU lowers it.
  std::uint32_t usual_mtu(std::size_t direction) const { return usual_mtus_[direction]; }
  // By direction: the MTU of its ingress interface or device.
  const std::vector<InterfaceMtu>& interface_mtus() const noexcept { return interface_mtus_; }

  // Each direction's settings, for the original topology or a changed one. Throws an InputError for an MTU
  // that a port cannot carry.
  std::vector<DirectionSettings> settings(const Topology& topology, std::span<const Taps> taps = {}) const;

  // Throws an InputError if the topology's assignment of workers is impossible.
  WorkerPlan plan_workers(const Topology& topology, Polling polling, bool is_recorded = false) const;
  ResourceNeeds needs(WorkerPlan workers) const;
  // Warnings about links that are too fast for a port that goes through the kernel.
  std::vector<std::string> advice(const Topology& topology) const;
  // Opens the ports in the order of ports(), without starting them. Fills in `rx_endpoints` for each
  // direction that enters at a port.
  std::vector<std::unique_ptr<Port>> open(Resources& resources, const WorkerPlan& workers,
                                          std::span<Endpoint> rx_endpoints) const;
  // Starts the ports that open() returned. Ignores any further ports at the end of `opened`.
  void start(std::span<const std::unique_ptr<Port>> opened) const;

 private:
  std::unique_ptr<Port> open(const NamedPort& named, const std::shared_ptr<Device>& device,
                             std::uint32_t queues, std::span<const MbufPool* const> pools) const;

  std::vector<NamedPort> ports_;
  std::vector<std::uint32_t> usual_mtus_;
  std::vector<InterfaceMtu> interface_mtus_;
  std::vector<std::uint32_t> largest_mtus_;
};

// The total number of frames that the ports dropped because an RX ring was full. A NIC that cannot count
// them adds one for each time that it may have.
std::uint64_t frames_missed_by(std::span<const std::unique_ptr<Port>> ports);

}  // namespace linksmith::inline emulator
