#include "runtime/agent/tunnel.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <net/route.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <bit>
#include <tuple>

#include "core/quantities.h"
#include "runtime/agent/socket_buffers.h"

namespace linksmith::inline agent {
namespace {

// With the IPv6, UDP and cipher overhead, a packet still fits a path MTU of 1472.
constexpr int tunnel_mtu = 1400;

sockaddr ipv4_socket_address(const std::string& text) {
  sockaddr_in address{AF_INET, 0, {}, {}};
  if (inet_pton(AF_INET, text.c_str(), &address.sin_addr) != 1)
    throw RunError(fmt::format("'{}' is not an IPv4 address", text));
  return std::bit_cast<sockaddr>(address);
}

}  // namespace

void enlarge_tunnel_buffers(int socket) {
  constexpr int size = 8 * mebibyte;
  enlarge_socket_buffers(socket, size);
}

Descriptor open_tunnel_socket(std::uint16_t& port) {
  Descriptor handle(socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_in6 address{};  // sockaddr_in has its port at the same offset
  address.sin6_family = handle.get() < 0 ? AF_INET : AF_INET6;
  if (handle.get() < 0)
    handle = Descriptor(checked(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket"));
  const int off = 0;
  setsockopt(handle.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  socklen_t size = sizeof address;
  checked(bind(handle.get(), reinterpret_cast<sockaddr*>(&address), size), "take a UDP port");
  getsockname(handle.get(), reinterpret_cast<sockaddr*>(&address), &size);
  port = ntohs(address.sin6_port);
  enlarge_tunnel_buffers(handle.get());
  return handle;
}

Descriptor open_tunnel_interface(const std::string& own, const std::string& peer, bool is_default_route) {
  Descriptor interface(checked(open("/dev/net/tun", O_RDWR | O_CLOEXEC | O_NONBLOCK), "open /dev/net/tun"));
  const Descriptor handle(checked(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket"));
  const auto set = [](const Descriptor& at, unsigned long what, decltype(ifreq::ifr_ifru) value) {
    ifreq request{.ifr_ifrn = {"tun0"}, .ifr_ifru = value};
    checked(ioctl(at.get(), what, &request), "set up the tunnel's interface");
  };
  set(interface, TUNSETIFF, {.ifru_flags = IFF_TUN | IFF_NO_PI});
  set(handle, SIOCSIFADDR, {.ifru_addr = ipv4_socket_address(own)});
  set(handle, SIOCSIFDSTADDR, {.ifru_addr = ipv4_socket_address(peer)});
  set(handle, SIOCSIFMTU, {.ifru_mtu = tunnel_mtu});
  // Lengthen the queue so that it drops nothing that the real path would carry. This may fail in a user
  // namespace.
  ifreq queue{.ifr_ifrn = {"tun0"}, .ifr_ifru = {.ifru_ivalue = 10'000}};
  ioctl(handle.get(), SIOCSIFTXQLEN, &queue);
  set(handle, SIOCSIFFLAGS, {.ifru_flags = IFF_UP | IFF_RUNNING});
  if (!is_default_route) return interface;
  rtentry route{};
  route.rt_dst = route.rt_genmask = ipv4_socket_address("0.0.0.0");
  route.rt_gateway = ipv4_socket_address(peer);
  route.rt_flags = RTF_UP | RTF_GATEWAY;
  checked(ioctl(handle.get(), SIOCADDRT, &route), "add the tunnel's route");
  return interface;
}

void run_tunnel(int interface, int socket, TunnelCipher& cipher, bool is_server) {
  constexpr int keep_alive_ms = 10'000;  // keeps a NAT's mapping alive
  std::array<std::uint8_t, 2048> packet{};
  std::array<std::uint8_t, packet.size() + TunnelCipher::overhead> datagram{};
  // An empty packet is a handshake or keepalive, or the reply to one.
  const auto pass_on = [&](ssize_t size) {
    const auto sealed = cipher.seal(std::span(packet).first(static_cast<std::size_t>(size)), datagram);
    send(socket, sealed.data(), sealed.size(), 0);
  };
  for (bool knows_peer = !is_server;;) {
    std::array<pollfd, 2> sources{{{interface, POLLIN, 0}, {socket, POLLIN, 0}}};
    if (poll(sources.data(), sources.size(), keep_alive_ms) == 0 && !is_server) pass_on(0);
    if (const ssize_t size = read(interface, packet.data(), packet.size()); size > 0) pass_on(size);
    sockaddr_in6 from{};
    socklen_t from_size = sizeof from;
    const ssize_t size = recvfrom(socket, datagram.data(), datagram.size(), MSG_DONTWAIT,
                                  reinterpret_cast<sockaddr*>(&from), &from_size);
    if (size < 0) continue;
    const auto opened = cipher.open(std::span(datagram).first(static_cast<std::size_t>(size)), packet);
    if (!opened) continue;
    knows_peer = knows_peer || connect(socket, reinterpret_cast<sockaddr*>(&from), from_size) == 0;
    if (opened->empty() && is_server) pass_on(0);
    // The write fails only if the data is not an IP packet.
    if (!opened->empty()) std::ignore = write(interface, opened->data(), opened->size());
  }
}

}  // namespace linksmith::inline agent
