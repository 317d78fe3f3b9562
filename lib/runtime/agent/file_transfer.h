// The agent's RPC methods for a matrix, other than jobs: file transfer to and from the run folder, machine
// load, and the server end of a tunnel.
#pragma once

#include <optional>

#include "runtime/agent/job_runner.h"

namespace linksmith::inline agent {

class FileTransfer : Immovable {
 public:
  explicit FileTransfer(const JobRunner* job_runner) : job_runner_(job_runner) {}

  // The methods must not be called after this object is destroyed.
  void add_methods(RpcMethods& methods);

 private:
  // Resolves the `path` parameter. Throws an InputError if it is outside the run folder.
  std::filesystem::path path_in(const Json& params) const;
  Json store(const Json& params) const;
  Json fetch(const Json& params) const;
  Json list(const Json& params) const;
  Json take_port();
  Json tunnel(const Json& params);

  const JobRunner* job_runner_;
  Descriptor tunnel_socket_;
  std::optional<ChildProcess> tunnel_process_;
};

}  // namespace linksmith::inline agent
