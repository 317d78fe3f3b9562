#include "core/rpc/registry.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "core/error.h"

namespace linksmith::inline rpc {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_network_name = 40;
constexpr const char* folder_variable = "LINKSMITH_RUNTIME_DIR";

bool fits_name(unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; }

std::string checked_network_name(const std::string& name) {
  if (!name.empty() && name.size() <= longest_network_name && std::ranges::all_of(name, fits_name) &&
      name[0] != '.')
    return name;
  throw InputError({"--name"},
                   fmt::format("'{}' cannot be a network's name: use up to {} letters, digits, '-', '_' "
                               "and '.', and no '.' first",
                               name, longest_network_name));
}

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Inside a lab the UID differs, so the folder is taken from the lab's socket path.
fs::path runtime_folder() {
  if (!variable(folder_variable).empty()) return fs::absolute(variable(folder_variable));
  if (!variable(socket_variable).empty()) return fs::path(variable(socket_variable)).parent_path();
  return fmt::format("/tmp/linksmith-{}", geteuid());
}

// Another user must not be able to impersonate a network, or to plant a symlink where a log will go.
Descriptor open_private(const fs::path& folder) {
  Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  const bool found = fstat(opened.get(), &status) == 0;
  if (found && status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) return opened;
  throw RunError(fmt::format(
      "{} must be a folder of yours that nobody else can write to; make it so, or name another in {}",
      folder.string(), folder_variable));
}

sockaddr_un address_of(const fs::path& socket) {
  sockaddr_un address{AF_UNIX, {}};
  if (socket.native().size() >= sizeof address.sun_path)
    throw RunError(fmt::format("{} is too long for a socket; name a shorter folder in {}", socket.string(),
                               folder_variable));
  socket.native().copy(address.sun_path, sizeof address.sun_path);
  return address;
}

// The stale socket of a killed network refuses connections.
bool is_running(const fs::path& socket) {
  return connect_to(socket, std::chrono::seconds(1)).get() >= 0 || errno == EAGAIN;
}

// A killed network still listens until the kernel has torn its process down. So send EOF, wait for the server
// to close the connection, and check again: only a live network is still listening then.
bool stays_running(const fs::path& socket) {
  const Descriptor connection = connect_to(socket, std::chrono::seconds(3));
  char unread = 0;
  if (shutdown(connection.get(), SHUT_WR) == 0) recv(connection.get(), &unread, 1, 0);
  return is_running(socket);
}

std::vector<fs::path> sockets_in(const fs::path& folder) {
  std::vector<fs::path> sockets;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (std::error_code gone; entry.path().extension() == ".sock" && entry.is_socket(gone))
      sockets.push_back(entry.path());
  }
  std::ranges::sort(sockets);
  return sockets;
}

}  // namespace

Descriptor connect_to(const fs::path& socket, std::chrono::seconds timeout) {
  const sockaddr_un address = address_of(socket);
  Descriptor made(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket"));
  const timeval limit{timeout.count(), 0};
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(made.get(), SOL_SOCKET, option, &limit, sizeof limit);
  return connect(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0
             ? std::move(made)
             : Descriptor();
}

Registration::Registration(const std::optional<std::string>& name, const std::string& stem) {
  std::string base = name ? checked_network_name(*name) : stem.substr(0, longest_network_name - 6);
  std::ranges::replace_if(base, std::not_fn(fits_name), '_');
  if (base.empty() || base[0] == '.') base.insert(0, "net");
  const fs::path folder = runtime_folder();
  mkdir(folder.c_str(), S_IRWXU);
  const Descriptor lock = open_private(folder);
  checked(flock(lock.get(), LOCK_EX), "lock " + folder.string());
  for (const fs::path& other : sockets_in(folder)) {
    if (!is_running(other)) unlink(other.c_str());
  }
  socket_ = folder / (base + ".sock");
  for (int number = 2; stays_running(socket_); ++number) {
    if (name)
      throw InputError({"--name"}, fmt::format("a network named '{0}' is running; choose another name, or "
                                               "stop it with 'linksmith ctl stop --name {0}'",
                                               base));
    socket_ = folder / fmt::format("{}-{}.sock", base, number);
  }
  unlink(socket_.c_str());
  const sockaddr_un address = address_of(socket_);
  const std::string attempt = "make the control socket " + socket_.string();
  listener_ = Descriptor(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), attempt));
  checked(bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), attempt);
  checked(chmod(socket_.c_str(), S_IRUSR | S_IWUSR), attempt);
  checked(listen(listener_.get(), SOMAXCONN), attempt);
}

Registration::~Registration() { unlink(socket_.c_str()); }

std::vector<fs::path> running_networks() {
  const fs::path folder = runtime_folder();
  if (std::error_code absent; !fs::exists(folder, absent)) return {};
  open_private(folder);
  std::vector<fs::path> sockets = sockets_in(folder);
  std::erase_if(sockets, std::not_fn(is_running));
  return sockets;
}

fs::path find_network(const std::optional<std::string>& name) {
  if (!name && !variable(socket_variable).empty()) return variable(socket_variable);
  if (name) checked_network_name(*name);
  std::vector<std::string> names;
  const std::vector<fs::path> sockets = running_networks();
  for (const fs::path& socket : sockets) {
    if (name ? socket.stem() == *name : sockets.size() == 1) return socket;
    names.push_back(socket.stem());
  }
  if (names.empty())
    throw RunError(fmt::format("no network{} is running for this user; start one with 'linksmith run'",
                               name ? fmt::format(" named '{}'", *name) : ""));
  if (name)
    throw RunError(
        fmt::format("no network named '{}' is running; these are: {}", *name, fmt::join(names, ", ")));
  throw InputError(fmt::format("{} networks are running; choose one with --name: {}", names.size(),
                               fmt::join(names, ", ")));
}

}  // namespace linksmith::inline rpc
