// Which ports a topology uses, what each carries, and what their MTUs allow.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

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
    // By channel: the direction that comes in at it, and its VLAN or 0.
    std::vector<std::uint32_t> directions{};
    std::vector<std::uint16_t> vlans{};

    bool is_nic() const noexcept { return name.kind == PortName::Kind::pci; }
    bool goes_through_kernel() const;
    // Nothing unless it is a NIC, and the firmware says.
    std::optional<unsigned> numa_node() const;
  };

  // Throws an Error, with the place, for a port that is not there or does not suit. The topology has its
  // seed.
  PortPlan(const Topology& topology, Polling polling);

  const std::vector<NamedPort>& ports() const noexcept { return ports_; }
  // A direction's, where it has none. An interface can lower it.
  std::uint32_t usual_mtu(std::size_t direction) const { return usual_mtus_[direction]; }
  // By direction: that of the interface or device at which it comes in.
  const std::vector<InterfaceMtu>& interface_mtus() const noexcept { return interface_mtus_; }

  // For this topology or a changed one, by direction. Throws an InputError for an mtu that a port cannot
  // carry.
  std::vector<DirectionSettings> settings(const Topology& topology, std::span<const Taps> taps = {}) const;

  // Throws an InputError where the topology's choice of workers cannot be followed.
  WorkerPlan plan_workers(const Topology& topology, Polling polling) const;
  ResourceNeeds needs(WorkerPlan workers) const;
  // Of links that are too fast for the kernel.
  std::vector<std::string> advice(const Topology& topology) const;
  // In the order of ports(), and not yet started. Notes where each direction that has a port comes in.
  std::vector<std::unique_ptr<Port>> open(Resources& resources, const WorkerPlan& workers,
                                          std::span<Endpoint> inlets) const;
  // Starts those that open() gave. Any that follow them are left alone.
  void start(std::span<const std::unique_ptr<Port>> opened) const;

 private:
  std::unique_ptr<Port> open(const NamedPort& named, Eal& eal, const MbufPool& pool) const;

  std::vector<NamedPort> ports_;
  std::vector<std::uint32_t> usual_mtus_;
  std::vector<InterfaceMtu> interface_mtus_;
  std::vector<std::uint32_t> largest_mtus_;
};

// The frames that they have had no room for, so far.
std::uint64_t frames_missed_by(std::span<const std::unique_ptr<Port>> ports);

}  // namespace linksmith::inline emulator
