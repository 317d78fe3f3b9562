#include "io/port/vhost_wait.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/machine.h"
#include "core/stop_signal.h"
#include "core/units.h"

namespace linksmith::inline port {
namespace {

constexpr Duration vhost_timeout = std::chrono::seconds(15);

bool connect_to(const Descriptor& socket, const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

VhostWait::VhostWait(std::string socket) : socket_(std::move(socket)) {
  // The driver may write to a switch that has disconnected. Unlike SIG_IGN, a handler is not inherited.
  static_cast<void>(std::signal(SIGPIPE, [](int) {}));
  // Test with a datagram socket: a live server then gives EPROTOTYPE, and does not mistake it for the switch.
  std::error_code absent;
  if (std::filesystem::is_socket(socket_, absent) &&
      !connect_to(Descriptor(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)), socket_) &&
      errno == ECONNREFUSED)
    std::filesystem::remove(socket_, absent);
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

// Unblocks the driver by connecting as a switch would, and then sending nothing.
void VhostWait::watch(const std::stop_token& stop) {
  const Descriptor fake_switch(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  for (const Time end = machine_time() + vhost_timeout; !stop.stop_requested();
       std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    if (machine_time() < end && stop_signal() == 0) continue;
    ended_ = true;
    if (connect_to(fake_switch, socket_)) shutdown(fake_switch.get(), SHUT_WR);
  }
}

void VhostWait::throw_if_ended() const {
  throw_if_stopped();
  if (!ended_) return;
  throw RunError(fmt::format("no switch connected to {} within {}; it should be the vhost-user client there",
                             socket_, to_text(vhost_timeout)));
}

}  // namespace linksmith::inline port
