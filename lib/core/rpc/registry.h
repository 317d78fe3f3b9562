// The registry of running networks: a private folder per user, with a control socket NAME.sock for each.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/descriptor.h"
#include "core/immovable.h"

namespace linksmith::inline rpc {

// The environment variable that gives a command the control socket of the network that it runs under.
inline constexpr const char* socket_variable = "LINKSMITH_SOCKET";

// Owns a running network's name and listening socket.
class Registration : Immovable {
 public:
  // Claims `name`, which must be free. Without a name, claims `stem` or STEM-N. Throws an Error.
  Registration(const std::optional<std::string>& name, const std::string& stem);
  ~Registration();

  const std::filesystem::path& socket() const noexcept { return socket_; }
  std::string name() const { return socket_.stem(); }
  int listener() const noexcept { return listener_.get(); }

 private:
  std::filesystem::path socket_;
  Descriptor listener_;
};

// The control sockets, sorted by name.
std::vector<std::filesystem::path> running_networks();
// The socket of the named network. Without a name, that of the enclosing network or of the only running one.
// Throws an Error that lists the running networks.
std::filesystem::path find_network(const std::optional<std::string>& name);

// Returns an empty Descriptor, with errno set, if nothing listens on the socket.
Descriptor connect_to(const std::filesystem::path& socket, std::chrono::seconds timeout);

}  // namespace linksmith::inline rpc
