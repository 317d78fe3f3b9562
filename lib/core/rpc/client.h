// The JSON-RPC client for a running network's control socket.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "core/rpc/protocol.h"

namespace linksmith::inline rpc {

class RpcClient {
 public:
  // Throws a RunError if nothing listens on the socket. `timeout` applies to each response.
  explicit RpcClient(std::filesystem::path socket, std::chrono::seconds timeout = std::chrono::seconds(120));

  // Rethrows any Error that the remote method threw.
  Json call(std::string_view method, const Json& params);
  // The file descriptors that were passed with the last response.
  std::vector<Descriptor>& descriptors() noexcept { return descriptors_; }
  const std::filesystem::path& path() const noexcept { return path_; }
  // The server's PID, or 0 if the server is not visible in this PID namespace.
  pid_t process() const;

 private:
  std::filesystem::path path_;
  Descriptor socket_;
  std::vector<Descriptor> descriptors_;
};

}  // namespace linksmith::inline rpc
