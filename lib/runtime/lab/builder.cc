#include "runtime/lab/builder.h"

#include <fmt/format.h>
#include <sched.h>

#include "io/port/hub.h"
#include "runtime/lab/netlink.h"
#include "runtime/lab/node_entry.h"
#include "runtime/lab/node_settings.h"
#include "runtime/lab/paths.h"

namespace linksmith::inline lab {
namespace {

constexpr int loopback_index = 1;

Descriptor make_namespace() {
  if (unshare(CLONE_NEWNET) == 0) return open_namespace("net");
  throw RunError(
      errno == ENOSPC
          ? "this user may have no more network namespaces; raise the sysctl user.max_net_namespaces"
          : "cannot make a network namespace: " + system_message(errno));
}

void add_interface(const LabPlan& plan, const Attachment& attachment, int node, Netlink& hub, Netlink& own) {
  // The emulated link enforces the MTU, so the hub's end of the veth accepts any size.
  constexpr std::uint32_t hub_mtu = 0xffff;
  const InterfaceMtu mtu = plan.mtus[attachment.direction];
  const int index = node_interface(attachment);
  hub.add_veth({fmt::format("hub{}", attachment.direction),
                Hub::first_interface + static_cast<int>(attachment.direction), hub_mtu},
               {attachment.name, index, mtu.first}, node, plan.hardware_address(attachment),
               Hub::most_segments(mtu.most));
  own.bring_up(index);
  for (const std::vector<Prefix>& family : attachment.addresses) {
    for (const Prefix& address : family) own.add_address(index, address);
  }
  if (!plan.knows_neighbours[attachment.network]) return;
  for (const std::uint32_t other : plan.layout.networks[attachment.network].attachments) {
    const Attachment& peer = plan.layout.attachments[other];
    if (&peer == &attachment || !plan.makes(peer.node)) continue;
    for (const std::vector<Prefix>& family : peer.addresses) {
      for (const Prefix& address : family)
        own.add_neighbour(index, address.address, plan.hardware_address(peer));
    }
  }
}

// Leaves the thread in the new namespace.
Descriptor build_node(const LabPlan& plan, const Layout::Host& host, std::span<const IpRoute> routes,
                      std::uint64_t buffers, Netlink& hub) {
  Descriptor node = make_namespace();
  set_up_protocols(host.attachments.size() > 1, plan.layout.families > 1);
  allow_tcp_buffers(buffers, host.node_settings);
  Netlink own;
  own.bring_up(loopback_index);
  const int bridge = plan.is_bridge(plan.layout.host_by_name.at(host.name)) ? own.add_bridge() : 0;
  for (const std::uint32_t index : host.attachments) {
    const Attachment& attachment = plan.layout.attachments[index];
    add_interface(plan, attachment, node.get(), hub, own);
    if (bridge != 0) own.enslave(node_interface(attachment), bridge);
    if (attachment.outside) masquerade(attachment.name, host.node_settings->dmz);
  }
  for (const IpRoute& route : routes)
    own.add_route(node_interface(plan.layout.attachments[route.out]), route.to, route.via);
  return node;
}

}  // namespace

LabNamespaces build_lab(const LabPlan& plan, std::span<const std::uint64_t> buffers) {
  LabNamespaces namespaces{open_namespace("net"), std::vector<Descriptor>(plan.layout.hosts.size())};
  set_up_protocols(false, false);
  Netlink hub;
  const std::vector<std::vector<IpRoute>> routes = routes_of(plan.topology, plan.layout);
  for (std::size_t i = 0; i < routes.size(); ++i) {
    if (!plan.is_namespace[i]) continue;
    const Layout::Host& host = plan.layout.hosts[i];
    try {
      namespaces.nodes[i] = build_node(plan, host, routes[i], buffers[i], hub);
    } catch (const RunError& error) {
      throw RunError(fmt::format("node '{}': {}", host.name, error.what()));
    }
    if (host.node_settings != nullptr) std::ranges::for_each(host.node_settings->sysctls, apply_sysctl);
  }
  checked(setns(namespaces.hub.get(), CLONE_NEWNET), "go back to the hub");
  return namespaces;
}

NetnsGuard::NetnsGuard(const LabNamespaces& namespaces, std::size_t host) : hub_(namespaces.hub.get()) {
  checked(setns(namespaces.nodes[host].get(), CLONE_NEWNET), "enter a node");
}

NetnsGuard::~NetnsGuard() { setns(hub_, CLONE_NEWNET); }

}  // namespace linksmith::inline lab
