#include "runtime/lab/netlink.h"

#include <fmt/format.h>
#include <libmnl/libmnl.h>
#include <linux/if.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>

#include <cstring>

#include "core/error.h"

namespace linksmith::inline lab {
namespace {

std::uint8_t family_of(IpAddress address) { return address.v6 ? AF_INET6 : AF_INET; }

template <class Header>
void put_header(nlmsghdr* message, const Header& header) {
  std::memcpy(mnl_nlmsg_put_extra_header(message, sizeof header), &header, sizeof header);
}

}  // namespace

void Netlink::Close::operator()(mnl_socket* socket) const noexcept { mnl_socket_close(socket); }

Netlink::Netlink() : socket_(mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC)) {
  checked(socket_ ? mnl_socket_bind(socket_.get(), 0, MNL_SOCKET_AUTOPID) : -1, "open a netlink socket");
}

template <class Header>
void Netlink::begin(std::uint16_t type, std::uint16_t flags, const Header& header) {
  message_ = mnl_nlmsg_put_header(buffer_.data());
  message_->nlmsg_type = type;
  message_->nlmsg_flags = flags | NLM_F_REQUEST | NLM_F_ACK;
  put_header(message_, header);
}

void Netlink::put(std::uint16_t attribute, IpAddress address) {
  mnl_attr_put(message_, attribute, address.bits() / 8, address.bytes().data());
}

void Netlink::put(const VethEnd& end) {
  mnl_attr_put_strz(message_, IFLA_IFNAME, end.name.c_str());
  mnl_attr_put_u32(message_, IFLA_MTU, end.mtu);
  // By default the kernel allocates one queue per CPU.
  mnl_attr_put_u32(message_, IFLA_NUM_TX_QUEUES, 1);
  mnl_attr_put_u32(message_, IFLA_NUM_RX_QUEUES, 1);
}

int Netlink::send() {
  if (mnl_socket_sendto(socket_.get(), message_, message_->nlmsg_len) < 0) return -1;
  const ssize_t size = mnl_socket_recvfrom(socket_.get(), buffer_.data(), buffer_.size());
  return size < 0
             ? -1
             : std::min(mnl_cb_run(buffer_.data(), static_cast<std::size_t>(size), 0, 0, nullptr, nullptr),
                        0);
}

void Netlink::add_veth(const VethEnd& near, const VethEnd& far, int far_namespace,
                       const MacAddress& far_address, std::uint32_t segments) {
  begin(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, ifinfomsg{AF_UNSPEC, 0, 0, near.index, IFF_UP, IFF_UP});
  put(near);
  nlattr* const kind = mnl_attr_nest_start(message_, IFLA_LINKINFO);
  mnl_attr_put_strz(message_, IFLA_INFO_KIND, "veth");
  nlattr* const data = mnl_attr_nest_start(message_, IFLA_INFO_DATA);
  nlattr* const peer = mnl_attr_nest_start(message_, VETH_INFO_PEER);
  put_header(message_, ifinfomsg{AF_UNSPEC, 0, 0, far.index, 0, 0});
  put(far);
  mnl_attr_put_u32(message_, IFLA_NET_NS_FD, static_cast<std::uint32_t>(far_namespace));
  mnl_attr_put(message_, IFLA_ADDRESS, far_address.size(), far_address.data());
  mnl_attr_put_u32(message_, IFLA_GSO_MAX_SEGS, segments);
  for (nlattr* const nest : {peer, data, kind}) mnl_attr_nest_end(message_, nest);
  if (send() == 0) return;
  throw RunError(errno == EOPNOTSUPP ? "the kernel has no veth interfaces; run 'sudo modprobe veth'"
                                     : "cannot make a veth interface: " + system_message(errno));
}

void Netlink::bring_up(int interface) {
  begin(RTM_NEWLINK, 0, ifinfomsg{AF_UNSPEC, 0, 0, interface, IFF_UP, IFF_UP});
  checked(send(), "bring an interface up");
}

void Netlink::bring_up_tap(int interface, std::uint32_t mtu, std::uint32_t queue) {
  begin(RTM_NEWLINK, 0, ifinfomsg{AF_UNSPEC, 0, 0, interface, IFF_UP, IFF_UP});
  mnl_attr_put_u32(message_, IFLA_MTU, mtu);
  mnl_attr_put_u32(message_, IFLA_TXQLEN, queue);
  checked(send(), "bring a TAP up");
}

int Netlink::add_bridge() {
  constexpr int index = 99;  // below the links' ifindexes, and above those of the kernel's own devices
  begin(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, ifinfomsg{AF_UNSPEC, 0, 0, index, IFF_UP, IFF_UP});
  mnl_attr_put_strz(message_, IFLA_IFNAME, "br0");
  nlattr* const kind = mnl_attr_nest_start(message_, IFLA_LINKINFO);
  mnl_attr_put_strz(message_, IFLA_INFO_KIND, "bridge");
  mnl_attr_nest_end(message_, kind);
  checked(send(), "make a bridge");
  return index;
}

void Netlink::enslave(int interface, int bridge) {
  begin(RTM_NEWLINK, 0, ifinfomsg{AF_UNSPEC, 0, 0, interface, 0, 0});
  mnl_attr_put_u32(message_, IFLA_MASTER, static_cast<std::uint32_t>(bridge));
  checked(send(), "put an interface in a bridge");
}

void Netlink::add_address(int interface, const Prefix& address) {
  begin(RTM_NEWADDR, NLM_F_CREATE | NLM_F_EXCL,
        ifaddrmsg{family_of(address.address), static_cast<std::uint8_t>(address.length), IFA_F_NODAD,
                  RT_SCOPE_UNIVERSE, static_cast<std::uint32_t>(interface)});
  put(IFA_LOCAL, address.address);
  put(IFA_ADDRESS, address.address);
  if (!address.address.v6 && address.host_mask() > 1)
    put(IFA_BROADCAST, {false, address.address.number | address.host_mask()});
  if (send() != 0) checked(-1, "add the address " + to_text(address));
}

void Netlink::add_route(int interface, const Prefix& to, const std::optional<IpAddress>& via) {
  begin(RTM_NEWROUTE, NLM_F_CREATE | NLM_F_REPLACE,
        rtmsg{family_of(to.address), static_cast<std::uint8_t>(to.length), 0, 0, RT_TABLE_MAIN, RTPROT_STATIC,
              static_cast<std::uint8_t>(via ? RT_SCOPE_UNIVERSE : RT_SCOPE_LINK), RTN_UNICAST, 0});
  put(RTA_DST, to.address);
  if (via) put(RTA_GATEWAY, *via);
  mnl_attr_put_u32(message_, RTA_OIF, static_cast<std::uint32_t>(interface));
  if (send() != 0) checked(-1, "add a route to " + to_text(to));
}

void Netlink::add_neighbour(int interface, IpAddress address, const MacAddress& hardware) {
  begin(RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_REPLACE,
        ndmsg{family_of(address), 0, 0, interface, NUD_PERMANENT, 0, 0});
  put(NDA_DST, address);
  mnl_attr_put(message_, NDA_LLADDR, hardware.size(), hardware.data());
  if (send() != 0) checked(-1, "add the neighbour " + to_text(address));
}

}  // namespace linksmith::inline lab
