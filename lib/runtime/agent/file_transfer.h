// What an agent does for a matrix besides running jobs: it carries files in and out of its run folder, tells
// how loaded its machine is, and is the far end of a tunnel.
#pragma once

#include <optional>

#include "runtime/agent/job_runner.h"

namespace linksmith::inline agent {

class FileTransfer : Immovable {
 public:
  explicit FileTransfer(const JobRunner* job_runner) : job_runner_(job_runner) {}

  // They last as long as it does.
  void add_methods(RpcMethods& methods);

 private:
  // Throws an InputError for one outside the run folder.
  std::filesystem::path path_in(const Json& params) const;
  Json store(const Json& params) const;
  Json fetch(const Json& params) const;
  Json list(const Json& params) const;
  Json take_port();
  Json tunnel(const Json& params);

  const JobRunner* job_runner_;
  Descriptor tunnel_socket_;
  std::optional<ChildProcess> ferry_;
};

}  // namespace linksmith::inline agent
