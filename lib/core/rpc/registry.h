// Where running networks are found: a folder that only its user can enter, with a socket NAME.sock for each.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/descriptor.h"
#include "core/immovable.h"

namespace linksmith::inline rpc {

// The variable that gives commands the socket of the network that they run under.
inline constexpr const char* socket_variable = "LINKSMITH_SOCKET";

// A running network's place in the folder.
class Registration : Immovable {
 public:
  // Takes `name`, which must be free; or without one, `stem` or a numbered form of it. Throws an Error.
  Registration(const std::optional<std::string>& name, const std::string& stem);
  ~Registration();

  const std::filesystem::path& socket() const noexcept { return socket_; }
  std::string name() const { return socket_.stem(); }
  int listener() const noexcept { return listener_.get(); }

 private:
  std::filesystem::path socket_;
  Descriptor listener_;
};

// By name.
std::vector<std::filesystem::path> running_networks();
// The one of that name, the one that this process runs under, or the only one. Throws an Error that lists
// them.
std::filesystem::path find_network(const std::optional<std::string>& name);

// None, with errno set, if nothing listens there.
Descriptor connect_to(const std::filesystem::path& socket, std::chrono::seconds patience);

}  // namespace linksmith::inline rpc
