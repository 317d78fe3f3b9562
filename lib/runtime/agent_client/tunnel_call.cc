#include "runtime/agent_client/tunnel_call.h"

#include <fmt/format.h>
#include <netdb.h>

#include <memory>

#include "core/descriptor.h"

namespace linksmith::inline agent_client {

Descriptor connect_tunnel_socket(const std::string& host, std::uint16_t port, TunnelCipher& cipher) {
  addrinfo wish{};
  wish.ai_socktype = SOCK_DGRAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wish, &found))
    throw RunError(fmt::format("cannot find the address of '{}': {}", host, gai_strerror(error)));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> address(found, freeaddrinfo);
  Descriptor handle(checked(socket(address->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket"));
  checked(connect(handle.get(), address->ai_addr, address->ai_addrlen), "reach " + host);
  enlarge_tunnel_buffers(handle.get());
  for (int attempt = 0; attempt < 20; ++attempt) {
    std::array<std::uint8_t, TunnelCipher::overhead> datagram{};
    std::array<std::uint8_t, 1> nothing{};
    send(handle.get(), cipher.seal(std::span(nothing).first(0), datagram).data(), datagram.size(), 0);
    if (await_readable(handle.get(), std::chrono::milliseconds(250)) &&
        recv(handle.get(), datagram.data(), datagram.size(), 0) > 0 && cipher.open(datagram, nothing))
      return handle;
  }
  throw RunError(fmt::format(
      "UDP to port {} of {} gets no answer; let it through the firewall, or give the host's 'address'", port,
      host));
}

}  // namespace linksmith::inline agent_client
