// The test driver's model of a NIC. It has no thread: each call works out what a real NIC would have done by
// then, so frames keep their true times however late they are polled for.
#pragma once

#include <rte_ethdev.h>
#include <rte_spinlock.h>

#include <boost/circular_buffer.hpp>
#include <vector>

#include "driver/cable.h"
#include "driver/quirks.h"

namespace linksmith::test_driver {

std::int64_t now_ns();

class Nic {
 public:
  struct Queue {
    Nic* nic = nullptr;
    std::size_t number = 0;

    rte_mempool* pool = nullptr;
    std::size_t rx_size = 0;
    std::vector<rte_mbuf*> blanks;  // what the driver keeps in its rings, as real ones do
    boost::circular_buffer<rte_mbuf*> received;
    std::int64_t polled_at = 0;
    std::int64_t paused_at = 0;

    boost::circular_buffer<std::pair<rte_mbuf*, std::int64_t>> sending;  // each with the time of its last bit
    double idle_at = 0;
    std::vector<std::array<std::int64_t, 4>> departures;
    std::vector<std::array<std::int64_t, 2>> pauses;
  };

  Nic(Quirks its_quirks, std::size_t end);

  // Returns 0 or a negative errno.
  int start(const rte_eth_conf& settings, std::size_t queue_count);
  void stop();
  bool has_link() const;
  std::uint64_t ticks_at(std::int64_t time) const;

  std::uint16_t receive(Queue& queue, std::span<rte_mbuf*> frames);
  std::uint16_t send(Queue& queue, std::span<rte_mbuf*> frames);
  static std::size_t unsent(const Queue& queue);

  const Quirks quirks;
  std::array<Queue, most_queues> queues;
  std::uint32_t mtu = RTE_ETHER_MTU;
  std::uint32_t fec = 0;
  bool is_promiscuous = false;
  bool takes_multicast = false;
  bool knows_speeds = !quirks.learns_speeds_late;
  rte_eth_fc_mode flow_control = RTE_ETH_FC_FULL;
  std::atomic<std::int64_t> flaps_at = 0;
  std::atomic<std::uint64_t> missed = 0;
  std::atomic<std::uint64_t> too_long = 0;
  std::atomic<std::uint64_t> bad_checksums = 0;

 private:
  double tick_ns() const;
  double time_on_wire(std::size_t length) const;
  void take_arrivals(std::int64_t now);
  void arrive(std::span<const std::uint8_t> bytes, std::int64_t time);
  void write_log() const;

  std::size_t end_;
  Cable* cable_ = nullptr;
  std::int64_t origin_ = now_ns();
  std::size_t queue_count_ = 0;
  bool is_started_ = false;
  bool is_speed_fixed_ = false;
  bool hashes_ = false;
  int stamp_offset_ = 0;
  std::uint64_t rx_stamp_flag_ = 0;
  std::uint64_t tx_stamp_flag_ = 0;
  rte_spinlock_t rx_lock_{};
  std::int64_t first_arrival_ = 0;
  std::int64_t generated_ = 0;
  std::int64_t arrivals_ = 0;
  rte_spinlock_t tx_lock_{};
  double wire_idle_at_ = 0;
};

}  // namespace linksmith::test_driver
