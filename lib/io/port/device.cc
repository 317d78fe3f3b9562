#include "io/port/device.h"

#include <fmt/format.h>
#include <rte_ethdev.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <thread>

#include "core/error.h"
#include "core/machine.h"
#include "core/units.h"
#include "io/port/attach.h"
#include "io/port/interrupt_thread.h"
#include "link/packet/headers.h"

namespace linksmith::inline port {
namespace {

using namespace std::chrono_literals;

// The RX ring absorbs arrivals while the worker is descheduled: 4096 frames of 64 bytes are 275 us at 10
// Gbit/s. A driver with a lower limit gets its maximum.
constexpr std::uint16_t nic_rx_descriptors = 4096;
constexpr std::uint16_t nic_tx_descriptors = 2048;
constexpr std::uint16_t virtual_descriptors = 1024;
constexpr std::size_t virtio_free_batch = 32;  // transmitted mbufs to free at a time
constexpr std::uint64_t megabit = 1'000'000;

std::optional<InterfaceRestorer> restorer_for(const PortName& name) {
  const std::optional<std::string> interface =
      wraps_kernel_interface(name) ? argument_of(name, "iface") : std::nullopt;
  if (!interface) return std::nullopt;
  return std::make_optional<InterfaceRestorer>(*interface);
}

rte_eth_dev_info limits_of(std::uint16_t id) {
  rte_eth_dev_info limits{};
  if (const int result = rte_eth_dev_info_get(id, &limits); result != 0)
    throw RunError(fmt::format("cannot read the limits of a port: {}", rte_strerror(-result)));
  return limits;
}

}  // namespace

Device::Device(Eal& eal, const PortName& name)
    : eal_(eal),
      name_(name),
      is_nic_(is_nic(name)),
      interface_(restorer_for(name)),
      id_(attach(eal, name)),
      driver_(limits_of(id_).driver_name) {
  // Only one of a card's ports can start the clock that they share, so this comes before any is set up.
  const OutputCapture captured = eal_.capture_output();
  if (traits_->stamps_by_ptp_clock && name.uses_timestamps) rte_eth_timesync_enable(id_);
  if (rte_eth_fc_conf unused{}; is_nic_)
    rte_eth_dev_flow_ctrl_get(id_, &unused);  // bnxt learns its speeds so
}

Device::Device(Eal& eal, std::uint16_t id)
    : eal_(eal), name_{PortName::Kind::virtual_device, "the in-process port", ""}, id_(id) {}

Device::~Device() {
  const OutputCapture captured = eal_.capture_output();
  if (sends_on_time_) std::this_thread::sleep_for(2 * send_lead);  // the NIC still holds the last frames
  if (dropped_carrier_) rte_eth_dev_set_link_up(id_);
  const auto close = [this] {
    for (const auto& restore : restorers_) restore();
    rte_eth_dev_stop(id_);
    rte_eth_dev_close(id_);
  };
  // The interrupt thread may be closing the same memif connection, if the peer has just disconnected.
  is_memif(name_) ? run_on_interrupt_thread(close) : close();
}

std::uint32_t Device::queues_up_to(std::uint32_t wanted, BitRate speed_per_queue) const {
  const rte_eth_dev_info limits = limits_of(id_);
  if (speed_per_queue.limited()) {
    std::uint64_t top = 0;
    // iavf lists no speeds.
    if (rte_eth_link link{}; limits.speed_capa == 0 && rte_eth_link_get_nowait(id_, &link) == 0 &&
                             link.link_speed != RTE_ETH_SPEED_NUM_UNKNOWN)
      top = link.link_speed * megabit;
    for (const std::uint32_t megabits :
         {10'000U, 20'000U, 25'000U, 40'000U, 50'000U, 100'000U, 200'000U, 400'000U}) {
      if ((rte_eth_speed_bitflag(megabits, RTE_ETH_LINK_FULL_DUPLEX) & limits.speed_capa) != 0)
        top = megabits * megabit;
    }
    const std::uint64_t each = speed_per_queue.bits_per_second;
    top = name_.speed.value_or(BitRate{top}).bits_per_second;
    wanted = std::min(wanted, static_cast<std::uint32_t>((top + each - 1) / each));
  }
  wanted =
      std::min<std::uint32_t>({wanted, limits.max_rx_queues, limits.max_tx_queues, traits_->most_queues});
  return std::max(traits_->needs_power_of_two_queues ? std::bit_floor(wanted) : wanted, 1U);
}

std::optional<std::size_t> Device::uncounted_ring() const {
  const auto number = [&](const char* key, const char* usual) {
    return std::strtoul(argument_of(name_, key).value_or(usual).c_str(), nullptr, 0);
  };
  if (is_memif(name_)) return std::size_t{1} << std::min(number("rsize", "10"), 14UL);
  if (is_virtio_user(name_) || name_.device.starts_with("net_vhost")) return number("queue_size", "256");
  if (traits_->counts_missed) return std::nullopt;
  // A virtio ring has the hypervisor's size, which DPDK does not always pass on, and is at least 256 long.
  return traits_->name == "net_virtio" ? 256 : rx_descriptors_;
}

void Device::set_up(std::uint32_t mtu, std::span<const MbufPool* const> pools, bool may_stamp) {
  const OutputCapture captured = eal_.capture_output();
  eal_.last_error();
  const rte_eth_dev_info limits = limits_of(id_);
  mtu_ = mtu;
  queues_ = static_cast<std::uint16_t>(pools.size());
  if (is_nic_ && mtu > limits.max_mtu)
    throw InputError(
        fmt::format("the link's mtu is {}, but {} takes at most {}", mtu, name_.device, limits.max_mtu));
  if (const std::uint32_t most = queues_up_to(queues_); most != queues_)
    throw InputError(
        fmt::format("{} cannot have {} queues each way; it can have {}", name_.device, queues_, most));
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): DPDK takes zero for "not used"
  rte_eth_conf settings{};
  settings.rxmode.mtu = std::max<std::uint32_t>(mtu, RTE_ETHER_MTU);
  // At the usual MTU, a VF's request for more would fail unless its host allows jumbo frames.
  if (!traits_->fits_two_tags && !(traits_->is_vf && mtu <= RTE_ETHER_MTU))
    settings.rxmode.mtu = std::min<std::uint32_t>(settings.rxmode.mtu + 2 * vlan_tag_size, limits.max_mtu);
  // An mbuf has room for any frame, so scattering is not asked for: bnxt would fill a second, far longer
  // ring. A NIC that can use only part of an mbuf scatters by itself.
  may_chain_ = mtu > RTE_ETHER_MTU;
  // A device without RSS, such as virtio or a tap, spreads connections over its queues in its own way.
  const std::uint64_t hashed =
      limits.flow_type_rss_offloads & (RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_SCTP);
  if (is_nic_ && queues_ > 1 && hashed != 0) {
    settings.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
    settings.rx_adv_conf.rss_conf.rss_hf = hashed;
  }
  choose_speed(settings, limits);
  if (is_nic_ && name_.uses_timestamps) choose_timestamps(settings, limits, may_stamp);
  std::uint16_t mtu_before = RTE_ETHER_MTU;
  rte_eth_dev_get_mtu(id_, &mtu_before);
  check(rte_eth_dev_configure(id_, queues_, queues_, &settings),
        fmt::format("set an MTU of {} and {} on", mtu,
                    queues_ == 1 ? "one queue" : fmt::format("{} queues", queues_)));
  if (is_nic_) set_mtu(static_cast<std::uint16_t>(settings.rxmode.mtu), mtu_before);
  set_up_queues(pools);
}

void Device::choose_speed(rte_eth_conf& settings, const rte_eth_dev_info& limits) const {
  if (const auto bare = argument_of(name_, "speed"); bare && is_nic_ && traits_->name != "net_virtio")
    throw InputError(fmt::format("speed={} of {} needs a unit, as in speed=25Gbit", *bare, name_.device));
  if (!name_.speed) return;
  if (traits_->is_vf || !traits_->has_cable)
    throw InputError(
        fmt::format("{} is a virtual NIC, so its speed can be set only on its host", name_.device));
  const std::uint64_t speed = name_.speed->bits_per_second;
  const std::uint32_t flag =
      speed % megabit != 0
          ? 0
          : rte_eth_speed_bitflag(static_cast<std::uint32_t>(speed / megabit), RTE_ETH_LINK_FULL_DUPLEX);
  if (flag == 0 || (traits_->lists_all_speeds && (flag & limits.speed_capa) == 0))
    throw InputError(fmt::format("{} cannot run at {}", name_.device, to_text(*name_.speed)));
  settings.link_speeds = flag | RTE_ETH_LINK_SPEED_FIXED;
}

// Timestamps are of use only if the clock on which they count runs, and can be read.
void Device::choose_timestamps(rte_eth_conf& settings, const rte_eth_dev_info& limits, bool may_stamp) {
  const NicClock::Sample first = read_clock();
  if (first.width == Duration::max()) return;
  std::this_thread::sleep_for(1ms);
  is_clock_stuck_ = read_clock().ticks <= first.ticks;
  if (is_clock_stuck_) return;
  if (may_stamp) settings.rxmode.offloads |= limits.rx_offload_capa & RTE_ETH_RX_OFFLOAD_TIMESTAMP;
  settings.txmode.offloads |= limits.tx_offload_capa & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP;
  stamps_arrivals_ = (settings.rxmode.offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0;
  sends_on_time_ = (settings.txmode.offloads & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP) != 0;
}

// ENA and mlx5 ignore the MTU in rte_eth_conf.
void Device::set_mtu(std::uint16_t mtu, std::uint16_t before) {
  if (mtu == before) return;
  const int result = rte_eth_dev_set_mtu(id_, mtu);
  if (result == -ENOTSUP) return;
  check(result, fmt::format("set an MTU of {} on", mtu));
  restorers_.emplace_back([id = id_, before] { rte_eth_dev_set_mtu(id, before); });
}

void Device::set_up_queues(std::span<const MbufPool* const> pools) {
  rx_descriptors_ =
      is_nic_ ? static_cast<std::uint16_t>(nic_rx_descriptors / traits_->rx_rings) : virtual_descriptors;
  tx_descriptors_ = is_nic_ ? nic_tx_descriptors : virtual_descriptors;
  check(rte_eth_dev_adjust_nb_rx_tx_desc(id_, &rx_descriptors_, &tx_descriptors_), "size the rings of");
  const auto node = static_cast<unsigned>(rte_eth_dev_socket_id(id_));
  // By default virtio frees a whole ring of sent mbufs at once, which stalls the sender for tens
  // of microseconds.
  const std::size_t virtio_ring = is_virtio_user(name_) ? uncounted_ring().value_or(0) : 0;
  rte_eth_txconf eager{};
  eager.tx_free_thresh = static_cast<std::uint16_t>(virtio_ring - virtio_free_batch);
  for (std::uint16_t queue = 0; queue < queues_; ++queue) {
    const MemifQueue rx([&] {
      check(rte_eth_rx_queue_setup(id_, queue, rx_descriptors_, node, nullptr, pools[queue]->get()),
            "set up receiving on");
    });
    const MemifQueue tx([&] {
      check(rte_eth_tx_queue_setup(id_, queue, tx_descriptors_, node,
                                   virtio_ring >= 2 * virtio_free_batch ? &eager : nullptr),
            "set up sending on");
    });
    if (is_memif(name_) && queue != 0) last_memif_queues_ = {rx, tx};
  }
}

void Device::start() {
  const OutputCapture captured = eal_.capture_output();
  connection_.make([this] { check(rte_eth_dev_start(id_), "start"); });
  // A device without a MAC filter supports neither mode, and does not need them.
  if (const int result = rte_eth_promiscuous_enable(id_); result != -ENOTSUP && !traits_->is_vf)
    check(result, "turn on promiscuous mode on");
  if (!is_nic_) return;
  rte_eth_allmulticast_enable(id_);  // iavf's promiscuous mode covers only unicast
  set_fec();
  turn_off_pause_frames();
  if (stamps_arrivals_ || sends_on_time_) calibrate_clock();
  missed_xstats_ = xstat_ids(traits_->missed_xstats);
  error_xstats_ = xstat_ids(traits_->error_xstats);
}

void Device::reconnect() {
  // A memif client gives up on a server that listens but has not started.
  if (!is_memif(name_) || argument_of(name_, "role") == "server") return;
  const OutputCapture captured = eal_.capture_output();
  run_on_interrupt_thread([this] {
    if (!connection_.is_open() && rte_eth_dev_stop(id_) == 0)
      connection_.make([this] { rte_eth_dev_start(id_); });
  });
}

void Device::set_fec() {
  if (!name_.fec) return;
  constexpr std::array modes{RTE_ETH_FEC_NOFEC, RTE_ETH_FEC_AUTO, RTE_ETH_FEC_BASER, RTE_ETH_FEC_RS};
  const int result = rte_eth_fec_set(
      id_,
      static_cast<std::uint32_t>(RTE_ETH_FEC_MODE_TO_CAPA(modes.at(static_cast<std::size_t>(*name_.fec)))));
  if (result == -ENOTSUP) {
    throw InputError(
        fmt::format("the driver of {} cannot set the FEC in this DPDK; set it with 'ethtool --set-fec' while "
                    "the kernel has "
                    "the NIC, or at the other end of its cable",
                    name_.device));
  }
  check(result, "set the FEC of");
  settles_at_ = machine_time() + 500ms;
}

// Pause frames (802.3x) would stall the peer or this NIC without showing in any result. Many drivers report
// flow control as off until the link is up, so it is disabled whatever they report.
void Device::turn_off_pause_frames() {
  rte_eth_fc_conf before{};
  if (rte_eth_dev_flow_ctrl_get(id_, &before) != 0) return;
  rte_eth_fc_conf none = before;
  none.mode = RTE_ETH_FC_NONE;
  if (rte_eth_dev_flow_ctrl_set(id_, &none) != 0) return;
  settles_at_ = machine_time() + 500ms;  // bnxt and i40e negotiate the link again
  if (before.mode != RTE_ETH_FC_NONE)
    restorers_.emplace_back([id = id_, before]() mutable { rte_eth_dev_flow_ctrl_set(id, &before); });
}

NicClock::Sample Device::read_clock() const noexcept {
  std::uint64_t ticks = 0;
  timespec ptp{};
  std::unique_lock lock(ptp_lock_, std::defer_lock);
  if (traits_->stamps_by_ptp_clock) lock.lock();
  const Time before = machine_time();
  const int result =
      traits_->stamps_by_ptp_clock ? rte_eth_timesync_read_time(id_, &ptp) : rte_eth_read_clock(id_, &ticks);
  const Duration width = machine_time() - before;
  if (result != 0) return {};
  return {ticks + static_cast<std::uint64_t>(to_duration(ptp).count()), before + width / 2, width};
}

void Device::calibrate_clock() {
  const NicClock::Read read = [this] { return read_clock(); };
  const NicClock::Sample first = NicClock::best_of(read, 20);
  std::this_thread::sleep_for(50ms);
  const NicClock::Sample second = NicClock::best_of(read, 20);
  if (std::max(first.width, second.width) == Duration::max() || second.ticks <= first.ticks)
    throw RunError(
        fmt::format("the clock of {0} does not run; give the port as {0},timestamps=off", name_.device));
  clock_.emplace(read, first, second);
}

std::vector<std::string> Device::warnings() const {
  std::vector<std::string> all;
  if (!is_nic_) return all;
  const auto warn = [&](const std::string& text) { all.push_back(name_.device + ' ' + text); };
  if (rte_eth_promiscuous_get(id_) != 1)
    warn("has no promiscuous mode, so it sees only the frames that are addressed to it");
  if (traits_->is_vf) {
    warn(
        "is a virtual function, which sees and sends others' frames only after 'ip link set PF vf N trust on "
        "spoofchk off' on its host");
  }
  if (!traits_->counts_missed)
    warn("cannot count the frames that it loses; it is taken to have lost some if its ring was nearly full");
  if (is_clock_stuck_) warn("has a clock that does not run, so software times its frames");
  if (queues_ > 1 && traits_->has_cable && limits_of(id_).flow_type_rss_offloads == 0)
    warn("has no RSS, so all frames come on its first queue");
  rte_eth_fc_conf pausing{};
  const int result = rte_eth_dev_flow_ctrl_get(id_, &pausing);
  if (result == -ENOTSUP ? traits_->has_cable && !traits_->is_vf
                         : result != 0 || pausing.mode != RTE_ETH_FC_NONE) {
    all.push_back(
        fmt::format("pause frames could not be turned off on {}; turn them off at the other end of its cable",
                    name_.device));
  }
  if (const std::uint64_t speed = wire_speed(); name_.speed && speed != 0 && BitRate{speed} != *name_.speed) {
    warn(fmt::format("runs at {}, not {}: its driver ignores the speed, so set it with ethtool",
                     to_text(BitRate{speed}), to_text(*name_.speed)));
  }
  return all;
}

void Device::check(int result, std::string_view attempt) const {
  if (result >= 0) return;
  // Many drivers return -1 for any failure, which would read as a lack of permission.
  const std::string cause = result == -1 ? "" : fmt::format(": {}", rte_strerror(-result));
  throw RunError(fmt::format("cannot {} {}{}{}", attempt, name_.device, cause, eal_.last_error()));
}

bool Device::connected() noexcept {
  const std::scoped_lock lock(control_);
  if (machine_time() < settles_at_) return false;
  rte_eth_link link{};
  if (rte_eth_link_get_nowait(id_, &link) != 0) return true;
  const bool is_up = link.link_status == RTE_ETH_LINK_UP;
  if (is_up && lacks_rings()) {
    // The rings also go when the peer leaves, but only after the link.
    if (rte_eth_link_get_nowait(id_, &link) == 0 && link.link_status == RTE_ETH_LINK_UP)
      peer_had_fewer_queues_ = true;
    return false;
  }
  if (is_up && is_nic_ && traits_->has_cable && link.link_speed != RTE_ETH_SPEED_NUM_NONE &&
      link.link_speed != RTE_ETH_SPEED_NUM_UNKNOWN) {
    wire_speed_ = link.link_speed * megabit;
    longest_frame_time_ = Duration((longest_frame(mtu_) + wire_overhead) * 8000 / link.link_speed);
  }
  return is_up;
}

bool Device::set_carrier(bool up) noexcept {
  const std::scoped_lock lock(control_);
  if ((up ? rte_eth_dev_set_link_up(id_) : rte_eth_dev_set_link_down(id_)) != 0) return false;
  dropped_carrier_ = !up;
  return true;
}

// A VF lacks the counters of the physical port.
std::vector<std::uint64_t> Device::xstat_ids(std::span<const char* const> names) const {
  std::vector<std::uint64_t> ids;
  for (const char* const name : names) {
    if (std::uint64_t id = 0; rte_eth_xstats_get_id_by_name(id_, name, &id) == 0) ids.push_back(id);
  }
  return ids;
}

std::uint64_t Device::sum_of_xstats(std::span<const std::uint64_t> ids) const noexcept {
  std::vector<std::uint64_t> values(ids.size());
  if (!ids.empty())
    rte_eth_xstats_get_by_id(id_, ids.data(), values.data(), static_cast<unsigned>(ids.size()));
  return std::reduce(values.begin(), values.end());
}

PortLosses Device::losses() noexcept {
  const std::scoped_lock lock(control_);
  rte_eth_stats counters{};
  rte_eth_stats_get(id_, &counters);
  // A virtual device's `oerrors` counts the frames that send() refused, which are already counted as drops.
  return {counters.imissed + sum_of_xstats(missed_xstats_),
          (traits_->counts_errors ? counters.ierrors : 0) + sum_of_xstats(error_xstats_),
          is_nic_ ? counters.oerrors : 0, counters.rx_nombuf};
}

}  // namespace linksmith::inline port
