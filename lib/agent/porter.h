// What an agent does for a matrix besides running jobs: it carries files in and out of its run folder, tells
// how loaded its machine is, and is the far end of a tunnel.
#pragma once

#include <optional>

#include "agent/workshop.h"

namespace linksmith {

class Porter : Pinned {
 public:
  explicit Porter(const Workshop* workshop) : workshop_(workshop) {}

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

  const Workshop* workshop_;
  Descriptor tunnel_socket_;
  std::optional<ChildProcess> ferry_;
};

}  // namespace linksmith
