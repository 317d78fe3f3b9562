// Sets up and controls a DPDK Ethernet device: a NIC, a virtual device, or an end of an in-process wire.
// DevicePort moves its frames.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/prefetch.h"
#include "core/spin_lock.h"
#include "io/port/driver_traits.h"
#include "io/port/eal.h"
#include "io/port/interface.h"
#include "io/port/mbuf_pool.h"
#include "io/port/memif_calls.h"
#include "io/port/nic_clock.h"
#include "model/result/run_result.h"
#include "model/topology/port_name.h"

struct rte_eth_conf;
struct rte_eth_dev_info;

namespace linksmith::inline port {

// Port documents the methods that the two have in common.
class Device : Immovable {
 public:
  // How long before its sending time a frame is handed to a NIC that honours one.
  static constexpr Duration send_lead = std::chrono::microseconds(250);

  // The most mbufs that a device holds in one RX and one TX ring.
  static std::uint32_t mbufs_kept(const PortName& name) noexcept { return is_nic(name) ? 8192 : 4096; }

  // Throws an error that quotes DPDK's message if the device cannot be found.
  Device(Eal& eal, const PortName& name);
  // An in-process device.
  Device(Eal& eal, std::uint16_t id);
  ~Device();

  // The most queues up to `wanted` that the device can have each way, and that its top speed needs if
  // `speed_per_queue` is set.
  std::uint32_t queues_up_to(std::uint32_t wanted, BitRate speed_per_queue = {}) const;
  // Makes an RX queue and a TX queue for each pool. `may_stamp` allows RX timestamps.
  void set_up(std::uint32_t mtu, std::span<const MbufPool* const> pools, bool may_stamp);
  void start();

  std::uint16_t id() const noexcept { return id_; }
  const PortName& name() const noexcept { return name_; }
  const std::string& driver() const noexcept { return driver_; }
  const DriverTraits& traits() const noexcept { return *traits_; }
  std::uint16_t queues() const noexcept { return queues_; }
  std::uint16_t tx_descriptors() const noexcept { return tx_descriptors_; }
  bool may_chain() const noexcept { return may_chain_; }
  std::optional<std::size_t> uncounted_ring() const;
  bool stamps_arrivals() const noexcept { return stamps_arrivals_; }
  bool sends_on_time() const noexcept { return sends_on_time_; }
  // Set by start() if either of those two holds.
  const std::optional<NicClock>& clock() const noexcept { return clock_; }
  // Whether a memif's peer has not brought a ring for each queue. No burst may be tried then.
  bool lacks_rings() const noexcept {
    return !std::ranges::all_of(last_memif_queues_, &MemifQueue::has_ring);
  }
  // Whether connected() has seen such a peer. Thread-safe.
  bool peer_had_fewer_queues() const noexcept { return peer_had_fewer_queues_; }
  // The speed of the cable when the link was last seen up, in bit/s; 0 if it is not known. Thread-safe.
  std::uint64_t wire_speed() const noexcept { return wire_speed_.load(std::memory_order_relaxed); }
  // How long the longest frame takes at that speed. Thread-safe.
  Duration longest_frame_time() const noexcept { return longest_frame_time_.load(std::memory_order_relaxed); }
  // When the wire will have sent all queues' frames, unless they wait for timestamps. For DepartureTimes.
  std::atomic<Time>& wire_idle_at() noexcept { return wire_idle_at_; }

  bool connected() noexcept;
  void reconnect();
  bool set_carrier(bool up) noexcept;
  std::vector<std::string> warnings() const;
  PortLosses losses() noexcept;

 private:
  void choose_speed(rte_eth_conf& settings, const rte_eth_dev_info& limits) const;
  void choose_timestamps(rte_eth_conf& settings, const rte_eth_dev_info& limits, bool may_stamp);
  void set_mtu(std::uint16_t mtu, std::uint16_t before);
  void set_up_queues(std::span<const MbufPool* const> pools);
  void set_fec();
  void turn_off_pause_frames();
  NicClock::Sample read_clock() const noexcept;
  void calibrate_clock();
  std::vector<std::uint64_t> xstat_ids(std::span<const char* const> names) const;
  std::uint64_t sum_of_xstats(std::span<const std::uint64_t> ids) const noexcept;
  void check(int result, std::string_view attempt) const;

  Eal& eal_;
  PortName name_;
  bool is_nic_ = false;
  std::optional<InterfaceRestorer> interface_;
  std::uint16_t id_;
  std::string driver_;
  const DriverTraits* traits_ = &traits_of(is_nic_ ? driver_ : "");
  std::uint16_t queues_ = 1;
  std::uint16_t rx_descriptors_ = 0;
  std::uint16_t tx_descriptors_ = 0;
  bool may_chain_ = false;
  bool stamps_arrivals_ = false;
  bool sends_on_time_ = false;
  bool is_clock_stuck_ = false;
  std::optional<NicClock> clock_;
  std::vector<std::uint64_t> missed_xstats_;
  std::vector<std::uint64_t> error_xstats_;
  Time settles_at_{};  // until then, a link that is up may be about to restart
  std::atomic<std::uint64_t> wire_speed_ = 0;
  std::atomic<Duration> longest_frame_time_{};
  std::uint32_t mtu_ = 0;
  MemifConnection connection_;
  std::vector<MemifQueue> last_memif_queues_;  // RX and TX; empty with one queue
  std::atomic<bool> peer_had_fewer_queues_ = false;
  bool dropped_carrier_ = false;
  // A NIC that stays bound to its kernel driver would keep our settings after exit.
  std::vector<std::function<void()>> restorers_;
  std::mutex control_;         // DPDK's control calls on a device are not thread-safe; RX and TX need no lock
  mutable SpinLock ptp_lock_;  // reading the PTP clock updates the driver's state
  alignas(cache_line) std::atomic<Time> wire_idle_at_{};
};

}  // namespace linksmith::inline port
