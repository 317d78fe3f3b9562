// Makes interfaces, addresses, routes and neighbours in one network namespace.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "link/packet/ip_address.h"
#include "link/packet/neighbour.h"

struct mnl_socket;
struct nlmsghdr;

namespace linksmith::inline lab {

struct VethEnd {
  std::string name;
  int index;
  std::uint32_t mtu;
};

// Every method throws a RunError with the kernel's cause.
class Netlink {
 public:
  // For the namespace that the thread is in now.
  Netlink();

  // `near` is created in this namespace and brought up. `far` is created in `far_namespace`, with its GSO
  // limited to `segments` frames per packet.
  void add_veth(const VethEnd& near, const VethEnd& far, int far_namespace, const MacAddress& far_address,
                std::uint32_t segments);
  void bring_up(int interface);
  // Brings a TAP up, with a txqueuelen of `queue` frames.
  void bring_up_tap(int interface, std::uint32_t mtu, std::uint32_t queue);
  // Returns the bridge's ifindex.
  int add_bridge();
  void enslave(int interface, int bridge);
  void add_address(int interface, const Prefix& address);
  // Replaces any existing route to the same prefix.
  void add_route(int interface, const Prefix& to, const std::optional<IpAddress>& via);
  void add_neighbour(int interface, IpAddress address, const MacAddress& hardware);

 private:
  struct Close {
    void operator()(mnl_socket* socket) const noexcept;
  };

  template <class Header>
  void begin(std::uint16_t type, std::uint16_t flags, const Header& header);
  void put(std::uint16_t attribute, IpAddress address);
  void put(const VethEnd& end);
  // Returns 0, or -1 with errno set.
  int send();

  std::unique_ptr<mnl_socket, Close> socket_;
  alignas(8) std::array<char, 8192> buffer_{};
  nlmsghdr* message_ = nullptr;
};

}  // namespace linksmith::inline lab
