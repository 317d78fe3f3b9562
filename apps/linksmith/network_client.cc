#include "network_client.h"

#include <nlohmann/json.hpp>

#include "core/rpc/registry.h"

namespace linksmith {

void add_network_option(CommandLine& line) {
  line.option("name", "NAME",
              "which running network (default: the one that this runs under, or the only one)");
}

RpcClient connect_network(const CommandLine& line) {
  return RpcClient(find_network(line.has("name") ? std::optional(line.required("name")) : std::nullopt));
}

}  // namespace linksmith
