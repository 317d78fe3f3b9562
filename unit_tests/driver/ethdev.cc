// A DPDK driver for the tests, which `--eal "-d FILE"` loads. Its devices are net_wire0, net_wire1 and so on,
// and quirks.h lists their devargs. This file joins the model in nic.h to DPDK.
#include <bus_vdev_driver.h>
#include <ethdev_driver.h>
#include <rte_malloc.h>

#include "driver/nic.h"

namespace linksmith::test_driver {
namespace {

struct Port {
  Port(const Quirks& quirks, std::size_t end) : nic(quirks, end) {}

  Nic nic;
  eth_dev_ops operations{};
  rte_vdev_driver disguise{};
};

std::array<Port*, RTE_MAX_ETHPORTS> ports;  // they last as long as the process, like DPDK's own state
rte_vdev_driver driver{};

Nic& nic_of(rte_eth_dev* device) { return ports.at(device->data->port_id)->nic; }
Nic::Queue& queue_at(void* queue) { return *static_cast<Nic::Queue*>(queue); }

int describe(rte_eth_dev* device, rte_eth_dev_info* about) {
  Port& port = *ports.at(device->data->port_id);
  const Quirks& quirks = port.nic.quirks;
  if (!quirks.driver.empty()) {
    port.disguise = driver;
    port.disguise.driver.name = quirks.driver.c_str();
    device->device->driver = &port.disguise.driver;
  }
  about->max_rx_queues = about->max_tx_queues = static_cast<std::uint16_t>(quirks.queues);
  about->max_mac_addrs = 1;
  about->max_mtu = 9200;
  about->max_rx_pktlen = about->max_mtu + 26U;
  about->rx_desc_lim.nb_max = about->tx_desc_lim.nb_max = 8192;
  if (nic_of(device).knows_speeds)
    about->speed_capa = rte_eth_speed_bitflag(static_cast<std::uint32_t>(quirks.megabits), 1);
  about->flow_type_rss_offloads = RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_NONFRAG_IPV4_UDP;
  about->rx_offload_capa = RTE_ETH_RX_OFFLOAD_SCATTER | (quirks.stamps ? RTE_ETH_RX_OFFLOAD_TIMESTAMP : 0);
  about->tx_offload_capa = quirks.waits ? RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP : 0;
  return 0;
}

void add_set_up(eth_dev_ops& to) {
  to.dev_infos_get = describe;
  to.dev_configure = [](rte_eth_dev* device) {
    if (!nic_of(device).quirks.ignores_configured_mtu) nic_of(device).mtu = device->data->dev_conf.rxmode.mtu;
    return 0;
  };
  to.mtu_set = [](rte_eth_dev* device, std::uint16_t mtu) { return nic_of(device).mtu = mtu, 0; };
  to.rx_queue_setup = [](rte_eth_dev* device, std::uint16_t number, std::uint16_t size, unsigned,
                         const rte_eth_rxconf*, rte_mempool* pool) {
    Nic::Queue& queue = nic_of(device).queues.at(number);
    queue.rx_size = size;
    queue.pool = pool;
    device->data->rx_queues[number] = &queue;
    return 0;
  };
  to.tx_queue_setup = [](rte_eth_dev* device, std::uint16_t number, std::uint16_t size, unsigned,
                         const rte_eth_txconf*) {
    Nic::Queue& queue = nic_of(device).queues.at(number);
    queue.sending.set_capacity(size);
    device->data->tx_queues[number] = &queue;
    return 0;
  };
  to.dev_start = [](rte_eth_dev* device) {
    return nic_of(device).start(device->data->dev_conf, device->data->nb_rx_queues);
  };
  to.dev_stop = to.dev_close = [](rte_eth_dev* device) { return nic_of(device).stop(), 0; };
  to.promiscuous_enable = [](rte_eth_dev* device) { return nic_of(device).is_promiscuous = true, 0; };
  to.allmulticast_enable = [](rte_eth_dev* device) { return nic_of(device).takes_multicast = true, 0; };
}

void add_link(eth_dev_ops& to, const Quirks& quirks) {
  to.link_update = [](rte_eth_dev* device, int) {
    rte_eth_link link{};
    link.link_speed = static_cast<std::uint32_t>(nic_of(device).quirks.megabits);
    link.link_duplex = RTE_ETH_LINK_FULL_DUPLEX;
    link.link_status = nic_of(device).has_link();
    return rte_eth_linkstatus_set(device, &link);
  };
  if (quirks.needs_fec)
    to.fec_set = [](rte_eth_dev* device, std::uint32_t fec) { return nic_of(device).fec = fec, 0; };
  if (quirks.lacks_flow_control) return;
  to.flow_ctrl_get = [](rte_eth_dev* device, rte_eth_fc_conf* settings) {
    nic_of(device).knows_speeds = true;
    return settings->mode = nic_of(device).flow_control, 0;
  };
  to.flow_ctrl_set = [](rte_eth_dev* device, rte_eth_fc_conf* settings) {
    Nic& nic = nic_of(device);
    nic.flow_control = settings->mode;
    if (nic.quirks.flaps) nic.flaps_at = now_ns() + 150'000'000;
    return 0;
  };
}

void add_counters(eth_dev_ops& to) {
  // DPDK 25.11 gave this call a third parameter.
  to.stats_get = [](rte_eth_dev* device, rte_eth_stats* counters, auto...) {
    const Nic& nic = nic_of(device);
    counters->imissed = nic.quirks.loss_counter.empty() ? nic.missed.load() : 0;
    counters->ierrors = nic.too_long + nic.bad_checksums;
    return 0;
  };
  to.xstats_get_names = [](rte_eth_dev* device, rte_eth_xstat_name* names, unsigned room) {
    if (names == nullptr || room < 2) return 2;
    rte_strscpy(names[0].name, nic_of(device).quirks.loss_counter.c_str(), sizeof names->name);
    rte_strscpy(names[1].name, "rx_oversize_errors", sizeof names->name);
    return 2;
  };
  to.xstats_get = [](rte_eth_dev* device, rte_eth_xstat* values, unsigned room) {
    if (room < 2) return 2;
    values[0] = {0, nic_of(device).missed};
    values[1] = {1, nic_of(device).too_long};
    return 2;
  };
}

void add_clock(eth_dev_ops& to, const Quirks& quirks) {
  if (quirks.has_ptp) {
    to.timesync_read_time = [](rte_eth_dev* device, timespec* time) {
      const auto ticks = static_cast<std::int64_t>(nic_of(device).ticks_at(now_ns()));
      *time = {ticks / 1'000'000'000, ticks % 1'000'000'000};
      return 0;
    };
  } else if (quirks.stamps || quirks.waits) {
    to.read_clock = [](rte_eth_dev* device, std::uint64_t* ticks) {
      return *ticks = nic_of(device).ticks_at(now_ns()), 0;
    };
  }
}

void add_port(rte_vdev_device* parent, const std::string& name, const Quirks& quirks, std::size_t end) {
  rte_eth_dev* const device = rte_eth_dev_allocate(name.c_str());
  if (device == nullptr) throw std::runtime_error("no port is free");
  Port& port = *(ports.at(device->data->port_id) = new Port(quirks, end));
  add_set_up(port.operations);
  add_link(port.operations, quirks);
  add_counters(port.operations);
  add_clock(port.operations, quirks);
  device->device = &parent->device;
  device->dev_ops = &port.operations;
  device->data->mac_addrs = static_cast<rte_ether_addr*>(rte_zmalloc(nullptr, sizeof(rte_ether_addr), 0));
  device->data->numa_node = SOCKET_ID_ANY;
  device->rx_pkt_burst = [](void* queue, rte_mbuf** frames, std::uint16_t count) {
    return queue_at(queue).nic->receive(queue_at(queue), {frames, count});
  };
  device->tx_pkt_burst = [](void* queue, rte_mbuf** frames, std::uint16_t count) {
    return queue_at(queue).nic->send(queue_at(queue), {frames, count});
  };
  // As on Intel's NICs, the offset counts from the next descriptor to be used.
  device->tx_descriptor_status = [](void* queue, std::uint16_t offset) {
    const Nic::Queue& own = queue_at(queue);
    return own.nic->quirks.is_blind || offset + Nic::unsent(own) >= own.sending.capacity()
               ? RTE_ETH_TX_DESC_FULL
               : RTE_ETH_TX_DESC_DONE;
  };
  rte_eth_dev_probing_finish(device);
}

int probe(rte_vdev_device* parent) try {
  const Quirks quirks(rte_vdev_device_args(parent));
  if (!quirks.are_all_known()) throw std::runtime_error("a devarg is unknown");
  const std::string name = rte_vdev_device_name(parent);
  for (std::int64_t i = 0; i < quirks.ports; ++i) {
    add_port(parent, quirks.ports == 1 ? name : name + " port " + std::to_string(i + 1), quirks,
             static_cast<std::size_t>(quirks.end + i) % 2);
  }
  return 0;
} catch (const std::exception& error) {
  rte_log(RTE_LOG_ERR, RTE_LOGTYPE_USER1, "net_wire: %s\n", error.what());
  return -EINVAL;
}

[[gnu::constructor]] void enrol() {
  driver.driver.name = "net_wire";
  driver.probe = probe;
  driver.remove = [](rte_vdev_device*) { return 0; };
  rte_vdev_register(&driver);
}

}  // namespace
}  // namespace linksmith::test_driver
