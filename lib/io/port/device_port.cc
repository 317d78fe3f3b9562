#include "io/port/device_port.h"

#include <fmt/format.h>
#include <rte_dev.h>
#include <rte_ethdev.h>
#include <rte_kvargs.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "core/error.h"
#include "io/port/vhost_wait.h"

namespace linksmith::inline port {
namespace {

// The RX ring absorbs arrivals while the worker is descheduled: 4096 frames of 64 bytes are 275 us at 10
// Gbit/s. A driver with a lower limit gets its maximum.
constexpr std::uint16_t nic_rx_descriptors = 4096;
constexpr std::uint16_t nic_tx_descriptors = 2048;
constexpr std::uint16_t virtual_descriptors = 1024;
constexpr std::size_t virtio_free_batch = 32;  // transmitted mbufs to free at a time

std::filesystem::path pci_folder(const std::string& address) { return "/sys/bus/pci/devices/" + address; }

std::optional<std::string> argument_of(const PortName& name, const char* key) {
  const std::unique_ptr<rte_kvargs, decltype(&rte_kvargs_free)> arguments(
      rte_kvargs_parse(name.arguments.c_str(), nullptr), rte_kvargs_free);
  const char* const value = rte_kvargs_get(arguments.get(), key);
  return value == nullptr ? std::nullopt : std::make_optional<std::string>(value);
}

bool is_virtio_user(const PortName& name) { return name.device.find("virtio_user") != std::string::npos; }

std::optional<InterfaceRestorer> restorer_for(const PortName& name) {
  const std::optional<std::string> interface =
      wraps_kernel_interface(name) ? argument_of(name, "iface") : std::nullopt;
  if (!interface) return std::nullopt;
  return std::make_optional<InterfaceRestorer>(*interface);
}

std::uint16_t attach(Eal& eal, const PortName& name) {
  std::uint16_t id = 0;
  if (rte_eth_dev_get_port_by_name(name.device.c_str(), &id) == 0) return id;
  if (name.kind == PortName::Kind::pci) {
    std::error_code unbound;
    const std::string driver = read_symlink(pci_folder(name.device) / "driver", unbound).filename();
    throw RunError(
        fmt::format("DPDK cannot use {0}, which is bound to {1}. Most NICs need root and "
                    "'dpdk-devbind.py --bind vfio-pci {0}'; -v shows DPDK's log",
                    name.device, unbound ? "no driver" : driver));
  }
  if (rte_eth_dev_count_total() == RTE_MAX_ETHPORTS) {
    throw InputError(fmt::format("DPDK has only {} ports, and all are taken", RTE_MAX_ETHPORTS));
  }
  eal.last_error();
  const OutputCapture captured = eal.capture_output();
  std::optional<VhostWait> wait;
  if (is_virtio_user(name) && argument_of(name, "server").value_or("0") != "0")
    wait.emplace(argument_of(name, "path").value_or(""));
  if (rte_dev_probe(name.text().c_str()) != 0 ||
      rte_eth_dev_get_port_by_name(name.device.c_str(), &id) != 0) {
    if (wait) wait->throw_if_ended();
    if (geteuid() != 0 && (wraps_kernel_interface(name) || name.device.starts_with("net_tap"))) {
      throw RunError(fmt::format("cannot make the virtual device '{}', which needs privilege; run as root",
                                 name.text()));
    }
    throw InputError(fmt::format("cannot make the virtual device '{}'{}; check its name and arguments",
                                 name.text(), eal.last_error()));
  }
  return id;
}

}  // namespace

std::optional<std::size_t> DevicePort::shared_ring_size(const PortName& name) {
  const auto number = [&](const char* key, const char* usual) {
    return std::strtoul(argument_of(name, key).value_or(usual).c_str(), nullptr, 0);
  };
  if (name.device.starts_with("net_memif")) return std::size_t{1} << std::min(number("rsize", "10"), 14UL);
  if (is_virtio_user(name) || name.device.starts_with("net_vhost")) return number("queue_size", "256");
  return std::nullopt;
}

DevicePort::DevicePort(Eal& eal, const PortName& name, std::uint32_t mtu, const MbufPool& pool)
    : eal_(eal),
      name_(name.device),
      interface_(restorer_for(name)),
      id_(attach(eal, name)),
      makes_frames_(is_synthetic(name)),
      is_nic_(name.kind == PortName::Kind::pci) {
  if (name.device.starts_with("net_memif")) guards_ = std::make_unique<std::array<BurstGuard, 2>>();
  needs_reconnect_ = guards_ && argument_of(name, "role") != "server";
  set_up(mtu, pool, is_virtio_user(name) ? shared_ring_size(name).value_or(0) : 0);
}

DevicePort::DevicePort(Eal& eal, std::uint16_t id, const rte_ring* outgoing, const MbufPool& pool)
    : eal_(eal), name_("the in-process port"), id_(id), outgoing_(outgoing) {
  set_up(RTE_ETHER_MTU, pool, 0);
}

DevicePort::~DevicePort() {
  const OutputCapture captured = eal_.capture_output();
  if (dropped_carrier_) rte_eth_dev_set_link_up(id_);
  if (restore_pause_frames_) restore_pause_frames_();
  const auto close = [this] {
    rte_eth_dev_stop(id_);
    rte_eth_dev_close(id_);
  };
  // The interrupt thread may be closing the same memif connection, if the peer has just disconnected.
  guards_ ? run_on_interrupt_thread(close) : close();
}

void DevicePort::set_up(std::uint32_t mtu, const MbufPool& pool, std::size_t virtio_ring) {
  const OutputCapture captured = eal_.capture_output();
  try {
    eal_.last_error();
    rte_eth_dev_info device{};
    check(rte_eth_dev_info_get(id_, &device), "read the limits of");
    if (is_nic_ && mtu > device.max_mtu)
      throw InputError(
          fmt::format("the link's mtu is {}, but {} takes at most {}", mtu, name_, device.max_mtu));
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): DPDK takes zero for "not used"
    rte_eth_conf settings{};
    // An mbuf has room for any frame, but a NIC may use only part of it and scatter a jumbo frame.
    may_chain_ = mtu > RTE_ETHER_MTU;
    if (is_nic_ && may_chain_) settings.rxmode.offloads = device.rx_offload_capa & RTE_ETH_RX_OFFLOAD_SCATTER;
    settings.rxmode.mtu = std::max<std::uint32_t>(mtu, RTE_ETHER_MTU);
    check(rte_eth_dev_configure(id_, 1, 1, &settings), fmt::format("set an MTU of {} and one queue on", mtu));
    std::uint16_t receiving = is_nic_ ? nic_rx_descriptors : virtual_descriptors;
    std::uint16_t sending = is_nic_ ? nic_tx_descriptors : virtual_descriptors;
    check(rte_eth_dev_adjust_nb_rx_tx_desc(id_, &receiving, &sending), "size the rings of");
    const auto node = static_cast<unsigned>(rte_eth_dev_socket_id(id_));
    check(rte_eth_rx_queue_setup(id_, 0, receiving, node, nullptr, pool.get()), "set up receiving on");
    // By default virtio frees a whole ring of sent mbufs at once, which stalls the sender for tens
    // of microseconds.
    rte_eth_txconf eager{};
    eager.tx_free_thresh = static_cast<std::uint16_t>(virtio_ring - virtio_free_batch);
    check(rte_eth_tx_queue_setup(id_, 0, sending, node,
                                 virtio_ring >= 2 * virtio_free_batch ? &eager : nullptr),
          "set up sending on");
  } catch (const Error&) {
    rte_eth_dev_close(id_);  // no destructor will run
    throw;
  }
}

void DevicePort::start() {
  const OutputCapture captured = eal_.capture_output();
  connection_.make([this] { check(rte_eth_dev_start(id_), "start"); });
  // A device without a MAC filter does not support promiscuous mode, and does not need it.
  const int result = rte_eth_promiscuous_enable(id_);
  if (result != -ENOTSUP) check(result, "turn on promiscuous mode on");
  if (is_nic_) turn_off_pause_frames();
}

void DevicePort::reconnect() {
  if (!needs_reconnect_) return;
  const OutputCapture captured = eal_.capture_output();
  run_on_interrupt_thread([this] {
    if (!connection_.is_open() && rte_eth_dev_stop(id_) == 0)
      connection_.make([this] { rte_eth_dev_start(id_); });
  });
}

// Pause frames (802.3x) would stall the peer or this NIC without showing in any result. Many drivers report
// flow control as off until the link is up, so it is disabled whatever they report.
void DevicePort::turn_off_pause_frames() {
  rte_eth_fc_conf before{};
  if (rte_eth_dev_flow_ctrl_get(id_, &before) != 0) return;
  rte_eth_fc_conf none = before;
  none.mode = RTE_ETH_FC_NONE;
  // A NIC that stays bound to its kernel driver would keep the setting after exit.
  if (rte_eth_dev_flow_ctrl_set(id_, &none) == 0 && before.mode != RTE_ETH_FC_NONE)
    restore_pause_frames_ = [id = id_, before]() mutable { rte_eth_dev_flow_ctrl_set(id, &before); };
}

std::vector<std::string> DevicePort::warnings() const {
  std::vector<std::string> all;
  if (!is_nic_) return all;
  if (rte_eth_promiscuous_get(id_) != 1)
    all.push_back(name_ + " has no promiscuous mode, so it sees only the frames that are addressed to it");
  rte_eth_fc_conf pausing{};
  if (const int result = rte_eth_dev_flow_ctrl_get(id_, &pausing);
      result != -ENOTSUP && (result != 0 || pausing.mode != RTE_ETH_FC_NONE))
    all.push_back(fmt::format(
        "pause frames could not be turned off on {}; turn them off at the other end of its cable", name_));
  return all;
}

void DevicePort::check(int result, std::string_view attempt) {
  if (result < 0) {
    // Many drivers return -1 for any failure, which would read as a lack of permission.
    const std::string cause = result == -1 ? "" : fmt::format(": {}", rte_strerror(-result));
    throw RunError(fmt::format("cannot {} {}{}{}", attempt, name_, cause, eal_.last_error()));
  }
}

std::size_t DevicePort::receive(std::span<rte_mbuf*> frames) noexcept {
  const auto burst = [&] {
    return rte_eth_rx_burst(id_, 0, frames.data(), static_cast<std::uint16_t>(frames.size()));
  };
  const std::size_t count = guards_ ? guards_->front().during(burst) : burst();
  // A chain too long for one mbuf exceeds every link's MTU, so the link drops it later.
  for (std::size_t i = 0; may_chain_ && i < count; ++i) rte_pktmbuf_linearize(frames[i]);
  return count;
}

std::size_t DevicePort::send(std::span<rte_mbuf*> frames) noexcept {
  std::size_t taken = 0;
  const auto burst = [&] {
    return rte_eth_tx_burst(id_, 0, &frames[taken], static_cast<std::uint16_t>(frames.size() - taken));
  };
  for (std::size_t step = 1; step != 0 && taken < frames.size(); taken += step)
    step = guards_ ? guards_->back().during(burst) : burst();
  refused_ += frames.size() - taken;
  return taken;
}

std::optional<std::size_t> DevicePort::room() const noexcept {
  return outgoing_ != nullptr ? rte_ring_free_count(outgoing_) : Port::room();
}

bool DevicePort::connected() noexcept {
  const std::scoped_lock lock(control_);
  rte_eth_link link{};
  return rte_eth_link_get_nowait(id_, &link) != 0 || link.link_status == RTE_ETH_LINK_UP;
}

bool DevicePort::set_carrier(bool up) noexcept {
  const std::scoped_lock lock(control_);
  if ((up ? rte_eth_dev_set_link_up(id_) : rte_eth_dev_set_link_down(id_)) != 0) return false;
  dropped_carrier_ = !up;
  return true;
}

std::optional<BitRate> DevicePort::speed() noexcept {
  const std::scoped_lock lock(control_);
  rte_eth_link link{};
  if (!is_nic_ || rte_eth_link_get_nowait(id_, &link) != 0 || link.link_speed == RTE_ETH_SPEED_NUM_NONE ||
      link.link_speed == RTE_ETH_SPEED_NUM_UNKNOWN)
    return std::nullopt;
  return BitRate{link.link_speed * std::uint64_t{1'000'000}};
}

PortLosses DevicePort::losses() noexcept {
  const std::scoped_lock lock(control_);
  rte_eth_stats counters{};
  rte_eth_stats_get(id_, &counters);
  // A virtual device's `oerrors` counts the frames that send() refused, which are already counted as drops.
  return {counters.imissed, counters.ierrors, is_nic_ ? counters.oerrors : 0, counters.rx_nombuf};
}

void check_pci_device(const std::string& address) {
  std::string device_class;
  if (!(std::ifstream(pci_folder(address) / "class") >> device_class)) {
    throw InputError(
        fmt::format("there is no PCI device {}; 'dpdk-devbind.py --status' lists them", address));
  }
  if (!device_class.starts_with("0x02")) {
    throw InputError(fmt::format("the PCI device {} is not a network card", address));
  }
}

}  // namespace linksmith::inline port
