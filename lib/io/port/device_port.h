// A DPDK Ethernet device as a port: a PCI NIC, a virtual device, or an end of an in-process wire.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "io/port/eal.h"
#include "io/port/interface.h"
#include "io/port/interrupt_thread.h"
#include "io/port/mbuf_pool.h"
#include "io/port/memif_calls.h"
#include "io/port/port.h"
#include "model/topology/port_name.h"

struct rte_ring;

namespace linksmith::inline port {

class DevicePort final : public Port {
 public:
  // The maximum number of mbufs that a device holds in its RX and TX rings.
  static std::uint32_t mbufs_kept(const PortName& name) noexcept {
    return name.kind == PortName::Kind::pci ? 8192 : 4096;
  }

  // The ring size of a memif, virtio-user or vhost device, whose peer drops frames when the ring is full
  // without any counter on this side showing it. Returns nullopt for other devices.
  static std::optional<std::size_t> shared_ring_size(const PortName& name);

  // Throws an error that quotes DPDK's message if the device cannot be found or configured.
  DevicePort(Eal& eal, const PortName& name, std::uint32_t mtu, const MbufPool& pool);
  // An in-process device that sends into the ring `outgoing`. Its mbufs keep their MbufMeta across the ring.
  DevicePort(Eal& eal, std::uint16_t id, const rte_ring* outgoing, const MbufPool& pool);
  ~DevicePort() override;

  void start() override;
  std::size_t receive(std::span<rte_mbuf*> frames) noexcept override;
  std::size_t send(std::span<rte_mbuf*> frames) noexcept override;
  std::optional<std::size_t> room() const noexcept override;
  bool mixes_channels() const noexcept override { return outgoing_ != nullptr; }
  bool fills_up() const noexcept override { return outgoing_ == nullptr; }
  bool makes_frames() const noexcept override { return makes_frames_; }
  bool connected() noexcept override;
  void reconnect() override;
  bool set_carrier(bool up) noexcept override;
  std::optional<BitRate> speed() noexcept override;
  std::vector<std::string> warnings() const override;
  bool has_meta() const noexcept override { return outgoing_ != nullptr; }
  PortLosses losses() noexcept override;
  // The total number of frames that send() has not accepted.
  std::uint64_t refused() const noexcept { return refused_; }

 private:
  void set_up(std::uint32_t mtu, const MbufPool& pool, std::size_t virtio_ring);
  void turn_off_pause_frames();
  void check(int result, std::string_view attempt);

  Eal& eal_;
  std::string name_;
  std::optional<InterfaceRestorer> interface_;
  std::uint16_t id_;
  const rte_ring* outgoing_ = nullptr;
  bool makes_frames_ = false;
  bool is_nic_ = false;
  bool needs_reconnect_ = false;  // a memif client gives up on a server that listens but has not started
  MemifConnection connection_;
  bool may_chain_ = false;
  bool dropped_carrier_ = false;
  std::unique_ptr<std::array<BurstGuard, 2>> guards_;  // for net_memif: RX, then TX
  std::function<void()> restore_pause_frames_;
  std::mutex control_;  // DPDK's control calls on a device are not thread-safe; RX and TX need no lock
  std::uint64_t refused_ = 0;
};

// Throws an InputError unless the machine has this PCI device and it is a network card.
void check_pci_device(const std::string& address);

}  // namespace linksmith::inline port
