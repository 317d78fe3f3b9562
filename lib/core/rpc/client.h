// Calls the methods of a running network.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "core/rpc/protocol.h"

namespace linksmith::inline rpc {

class RpcClient {
 public:
  // Throws a RunError if nothing listens there. `patience` is for each answer.
  explicit RpcClient(std::filesystem::path socket, std::chrono::seconds patience = std::chrono::seconds(120));

  // Throws the Error that the method did.
  Json call(std::string_view method, const Json& params);
  // Those that came with the last answer.
  std::vector<Descriptor>& descriptors() noexcept { return descriptors_; }
  const std::filesystem::path& path() const noexcept { return path_; }
  // The server's, as this process sees it; 0 if it cannot.
  pid_t process() const;

 private:
  std::filesystem::path path_;
  Descriptor socket_;
  std::vector<Descriptor> descriptors_;
};

}  // namespace linksmith::inline rpc
