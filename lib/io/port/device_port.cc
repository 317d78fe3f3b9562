#include "io/port/device_port.h"

#include <rte_ethdev.h>

#include <algorithm>

#include "io/port/attach.h"
#include "io/port/nic_timing.h"

namespace linksmith::inline port {
namespace {

// In one call, ixgbe returns at most 32 frames, and i40e and iavf refill only 32 descriptors. Asking for 32
// at a time keeps the ring full of buffers, and makes a short burst mean that it is empty.
std::size_t receive_from_nic(std::uint16_t port, std::uint16_t queue, std::span<rte_mbuf*> frames) noexcept {
  constexpr std::size_t most = 32;
  std::size_t count = 0;
  for (std::size_t step = most; step == most && count < frames.size(); count += step)
    step = rte_eth_rx_burst(port, queue, &frames[count],
                            static_cast<std::uint16_t>(std::min(most, frames.size() - count)));
  return count;
}

}  // namespace

DevicePort::DevicePort(const std::shared_ptr<Device>& device, std::uint32_t mtu, std::uint32_t queues,
                       std::span<const MbufPool* const> pools)
    : device_(device) {
  const auto shards = static_cast<std::uint16_t>(pools.size());
  std::vector<const MbufPool*> by_queue(queues);
  for (std::size_t queue = 0; queue < queues; ++queue) by_queue[queue] = pools[queue % shards];
  // The stamps of two queues that one worker polls in turn would not be in order.
  device->set_up(mtu, by_queue, queues <= shards);
  take_queues(0, shards);
  for (std::uint16_t number = 1; number < shards; ++number)
    others_.emplace_back(
        new DevicePort(device, number, shards));  // NOLINT(modernize-make-unique): it is private
}

DevicePort::DevicePort(std::shared_ptr<Device> device, std::uint16_t number, std::uint16_t shards)
    : device_(std::move(device)) {
  take_queues(number, shards);
}

DevicePort::DevicePort(Eal& eal, std::uint16_t id, const rte_ring* outgoing, const MbufPool& pool)
    : device_(std::make_shared<Device>(eal, id)), outgoing_(outgoing) {
  device_->set_up(RTE_ETHER_MTU, std::array{&pool}, false);
}

DevicePort::~DevicePort() = default;

void DevicePort::take_queues(std::uint16_t number, std::uint16_t shards) {
  const PortName& name = device_->name();
  next_rx_queue_ = first_queue_ = number;
  shards_ = shards;
  queues_ = device_->queues();
  is_nic_ = is_nic(name);
  makes_frames_ = is_synthetic(name);
  if (is_memif(name)) guards_ = std::make_unique<std::array<BurstGuard, 2>>();
  if (device_->stamps_arrivals()) arrivals_ = std::make_unique<ArrivalStamps>(*device_);
  if (is_nic_ && number < queues_ && (device_->traits().has_cable || device_->sends_on_time()))
    departures_ = std::make_unique<DepartureTimes>(*device_, number);
  if (!device_->traits().counts_missed) nearly_full_ = device_->uncounted_ring().value_or(0) / 4 * 3;
  backlogs_.resize(queues_);
  finishes_receiving_ = device_->may_chain() || arrivals_ || nearly_full_ != 0;
}

std::size_t DevicePort::guarded(BurstGuard& guard, auto burst) const noexcept {
  return guard.during([&]() -> std::size_t { return device_->lacks_rings() ? 0 : burst(); });
}

std::size_t DevicePort::receive(std::span<rte_mbuf*> frames) noexcept {
  const std::uint16_t queue = next_rx_queue_;
  if (queues_ != shards_) [[unlikely]] {
    if (queue >= queues_) return 0;
    next_rx_queue_ = queue + shards_ < queues_ ? static_cast<std::uint16_t>(queue + shards_) : first_queue_;
  }
  const auto burst = [&] {
    return rte_eth_rx_burst(id_, queue, frames.data(), static_cast<std::uint16_t>(frames.size()));
  };
  const std::size_t count = is_nic_   ? receive_from_nic(id_, queue, frames)
                            : guards_ ? guarded(guards_->front(), burst)
                                      : burst();
  if (finishes_receiving_) finish_receiving(frames.first(count), queue);
  return count;
}

void DevicePort::finish_receiving(std::span<rte_mbuf*> frames, std::uint16_t queue) noexcept {
  // A chain too long for one mbuf exceeds every link's MTU, so the link drops it later.
  for (std::size_t i = 0; device_->may_chain() && i < frames.size(); ++i) rte_pktmbuf_linearize(frames[i]);
  if (arrivals_ && !frames.empty()) arrivals_->convert(frames);
  if (nearly_full_ == 0) return;
  std::size_t& backlog = backlogs_[queue];
  backlog += frames.size();
  if (backlog >= nearly_full_) full_rings_.fetch_add(1, std::memory_order_relaxed);
  full_burst_ = std::max(full_burst_, frames.size());
  if (backlog >= nearly_full_ || frames.size() < full_burst_) backlog = 0;
}

[[gnu::always_inline]] inline std::size_t DevicePort::hand_over(std::span<rte_mbuf*> frames) noexcept {
  std::size_t taken = 0;
  const auto burst = [&] {
    return rte_eth_tx_burst(id_, first_queue_, &frames[taken],
                            static_cast<std::uint16_t>(frames.size() - taken));
  };
  for (std::size_t step = 1; step != 0 && taken < frames.size(); taken += step)
    step = guards_ ? guarded(guards_->back(), burst) : burst();
  refused_ += frames.size() - taken;
  return taken;
}

[[gnu::flatten]] std::size_t DevicePort::send(std::span<rte_mbuf*> frames) noexcept {
  return send_at(frames, {});
}

std::size_t DevicePort::send_at(std::span<rte_mbuf*> frames, std::span<const Time> times) noexcept {
  if (!departures_ || frames.empty()) return hand_over(frames);
  departures_->prepare(frames, times);
  const std::size_t taken = hand_over(frames);
  departures_->note_sent(taken);
  return taken;
}

Time DevicePort::next_departure(Time now) noexcept {
  return departures_ ? departures_->next_departure(now) : now;
}

std::optional<std::size_t> DevicePort::room() const noexcept {
  return outgoing_ != nullptr ? rte_ring_free_count(outgoing_) : Port::room();
}

std::optional<BitRate> DevicePort::speed() noexcept {
  if (!device_->connected() || device_->wire_speed() == 0) return std::nullopt;
  return BitRate{device_->wire_speed()};
}

// A NIC stamps a frame's first bit, and passes the frame on after its last. DMA takes a microsecond or two.
Duration DevicePort::stamp_lag() const noexcept {
  if (!arrivals_) return {};
  return device_->longest_frame_time() + device_->traits().rx_hold + std::chrono::microseconds(5);
}

PortLosses DevicePort::losses() noexcept {
  PortLosses all = device_->losses();
  all.full_rings = full_rings_.load(std::memory_order_relaxed);
  for (const auto& other : others_) all.full_rings += other->full_rings_.load(std::memory_order_relaxed);
  return all;
}

PortAbilities DevicePort::abilities() const {
  const auto has_missed_stamps = [](const auto& port) {
    return port->arrivals_ && port->arrivals_->has_missed_any();
  };
  const bool is_stamped =
      arrivals_ && !has_missed_stamps(this) && std::ranges::none_of(others_, has_missed_stamps);
  const PortName& name = device_->name();
  return {.queues = queues_,
          .counts_losses =
              !uncounted_ring() && !wraps_kernel_interface(name) && !name.device.starts_with("net_tap"),
          .rx_time = is_stamped ? TimeSource::nic : TimeSource::software,
          .tx_time = device_->sends_on_time() ? TimeSource::nic : TimeSource::software,
          .rx_hold = is_stamped ? Duration::zero() : device_->traits().rx_hold,
          .is_nic = is_nic_,
          .driver = device_->driver(),
          .peer_had_fewer_queues = device_->peer_had_fewer_queues()};
}

}  // namespace linksmith::inline port
