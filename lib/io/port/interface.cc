#include "io/port/interface.h"

#include <fmt/format.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>
#include <vector>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/spelling.h"

namespace linksmith::inline port {
namespace {

bool control(const std::string& name, unsigned long command, ifreq& request) noexcept {
  const Descriptor handle(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  return ioctl(handle.get(), command, &request) == 0;
}

[[noreturn]] void refuse_unknown(const std::string& name) {
  const std::unique_ptr<struct if_nameindex, decltype(&if_freenameindex)> all(if_nameindex(),
                                                                              if_freenameindex);
  std::vector<std::string_view> names;
  for (const auto* entry = all.get(); entry != nullptr && entry->if_index != 0; ++entry) {
    if (entry->if_name != std::string_view("lo")) names.emplace_back(entry->if_name);
  }
  throw InputError(fmt::format("there is no network interface '{}'{}", name, suggestion(name, names)));
}

ifreq ask(const std::string& name, unsigned long command) {
  ifreq request{};
  if (control(name, command, request)) return request;
  if (errno == ENODEV) refuse_unknown(name);
  throw RunError(fmt::format("cannot read the settings of {}: {}", name, system_message(errno)));
}

}  // namespace

Interface find_interface(const std::string& name) {
  return {name, ask(name, SIOCGIFINDEX).ifr_ifindex,
          static_cast<std::uint32_t>(ask(name, SIOCGIFMTU).ifr_mtu),
          (ask(name, SIOCGIFFLAGS).ifr_flags & IFF_UP) != 0,
          ask(name, SIOCGIFHWADDR).ifr_hwaddr.sa_family == ARPHRD_ETHER};
}

InterfaceRestorer::InterfaceRestorer(std::string name)
    : name_(std::move(name)),
      flags_(ask(name_, SIOCGIFFLAGS).ifr_flags),
      mtu_(ask(name_, SIOCGIFMTU).ifr_mtu) {}

// Errors are ignored: either the interface is gone, or the driver also lacked the privilege to change it.
InterfaceRestorer::~InterfaceRestorer() {
  ifreq request{};
  request.ifr_mtu = mtu_;
  control(name_, SIOCSIFMTU, request);
  request.ifr_flags = flags_;
  control(name_, SIOCSIFFLAGS, request);
}

}  // namespace linksmith::inline port
