// A DPDK Ethernet device as a port. With several queues, each worker has a shard of the port, which receives
// from some of the RX queues and sends on one TX queue.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/prefetch.h"
#include "io/port/device.h"
#include "io/port/interrupt_thread.h"
#include "io/port/port.h"

struct rte_ring;

namespace linksmith::inline port {

class ArrivalStamps;
class DepartureTimes;

class DevicePort final : public Port {
 public:
  // Sets the device up, with one shard for each pool. Shard n has the queues n, n + shards and so on, and so
  // none if there are too few. Throws an error that quotes DPDK's message if the device refuses.
  DevicePort(const std::shared_ptr<Device>& device, std::uint32_t mtu, std::uint32_t queues,
             std::span<const MbufPool* const> pools);
  // An in-process device that sends into the ring `outgoing`. Its mbufs keep their MbufMeta across the ring.
  DevicePort(Eal& eal, std::uint16_t id, const rte_ring* outgoing, const MbufPool& pool);
  ~DevicePort() override;

  std::size_t shard_count() const noexcept override { return others_.size() + 1; }
  Port& shard(std::size_t number) noexcept override { return number == 0 ? *this : *others_[number - 1]; }

  void start() override { device_->start(); }
  std::size_t receive(std::span<rte_mbuf*> frames) noexcept override;
  std::size_t send(std::span<rte_mbuf*> frames) noexcept override;
  std::size_t send_at(std::span<rte_mbuf*> frames, std::span<const Time> times) noexcept override;
  Duration send_lead() const noexcept override {
    return device_->sends_on_time() ? Device::send_lead : Duration::zero();
  }
  bool has_wire() const noexcept override { return departures_ != nullptr; }
  Time next_departure(Time now) noexcept override;
  std::optional<std::size_t> room() const noexcept override;
  bool mixes_channels() const noexcept override { return outgoing_ != nullptr; }
  bool fills_up() const noexcept override { return outgoing_ == nullptr; }
  bool makes_frames() const noexcept override { return makes_frames_; }
  bool connected() noexcept override { return device_->connected(); }
  void reconnect() override { device_->reconnect(); }
  bool set_carrier(bool up) noexcept override { return device_->set_carrier(up); }
  std::optional<BitRate> speed() noexcept override;
  std::vector<std::string> warnings() const override { return device_->warnings(); }
  bool has_meta() const noexcept override { return outgoing_ != nullptr || arrivals_; }
  bool needs_meta() const noexcept override { return outgoing_ != nullptr; }
  Duration stamp_lag() const noexcept override;
  PortLosses losses() noexcept override;
  std::optional<std::size_t> uncounted_ring() const override { return device_->uncounted_ring(); }
  PortAbilities abilities() const override;
  // The total number of frames that send() has not accepted.
  std::uint64_t refused() const noexcept { return refused_; }

 private:
  DevicePort(std::shared_ptr<Device> device, std::uint16_t number, std::uint16_t shards);

  void take_queues(std::uint16_t number, std::uint16_t shards);
  std::size_t guarded(BurstGuard& guard, auto burst) const noexcept;
  void finish_receiving(std::span<rte_mbuf*> frames, std::uint16_t queue) noexcept;
  std::size_t hand_over(std::span<rte_mbuf*> frames) noexcept;

  // The two ways may belong to different threads, so each has its own cache lines.
  alignas(cache_line) std::uint16_t next_rx_queue_ = 0;
  std::vector<std::size_t> backlogs_;  // by queue: the frames read since its ring was last empty
  std::size_t full_burst_ = 32;        // the largest so far; some drivers never return more than 32
  std::atomic<std::uint64_t> full_rings_ = 0;
  std::unique_ptr<ArrivalStamps> arrivals_;

  alignas(cache_line) std::uint64_t refused_ = 0;
  std::unique_ptr<DepartureTimes> departures_;

  alignas(cache_line) std::shared_ptr<Device> device_;
  std::uint16_t id_ = device_->id();
  std::uint16_t first_queue_ = 0;
  std::uint16_t shards_ = 1;
  std::uint16_t queues_ = 1;
  bool finishes_receiving_ = false;
  bool makes_frames_ = false;
  bool is_nic_ = false;
  std::size_t nearly_full_ = 0;  // a backlog that may mean a loss; 0 if the driver counts its losses
  const rte_ring* outgoing_ = nullptr;
  std::unique_ptr<std::array<BurstGuard, 2>> guards_;  // for net_memif: RX, then TX
  std::vector<std::unique_ptr<DevicePort>> others_;
};

}  // namespace linksmith::inline port
