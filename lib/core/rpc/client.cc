#include "core/rpc/client.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/process/descriptor_passing.h"
#include "core/process/sockets.h"
#include "core/quantities.h"
#include "core/rpc/registry.h"

namespace linksmith::inline rpc {

constexpr int control_version = 1;

RpcClient::RpcClient(std::filesystem::path socket, std::chrono::seconds timeout)
    : path_(std::move(socket)), socket_(connect_to(path_, timeout)) {
  if (socket_.get() < 0)
    throw RunError(fmt::format("cannot reach the network '{}' at {}: {}", path_.stem().string(),
                               path_.string(), system_message(errno)));
}

Json RpcClient::call(std::string_view method, const Json& params) {
  const auto require = [&](ssize_t size) {
    if (size > 0) return static_cast<std::size_t>(size);
    throw RunError(fmt::format(
        "the network '{}' {}", path_.stem().string(),
        size < 0 && errno == EAGAIN ? "does not answer; is its process suspended?" : "has stopped"));
  };
  const std::string request =
      rpc_line({{"jsonrpc", "2.0"}, {"id", 1}, {"method", method}, {"params", params}});
  if (request.size() > mebibyte) throw InputError("the command is over 1 MiB; put a long pattern in a file");
  for (std::string_view rest = request; !rest.empty();)
    rest.remove_prefix(require(send_with_descriptors(socket_.get(), rest, {})));
  descriptors_.clear();
  std::string line;
  for (std::vector<char> block(64 * kibibyte); !line.ends_with('\n');)
    line.append(block.data(), require(receive_with_descriptors(socket_.get(), block, descriptors_)));
  Json response = Json::parse(line);
  if (!response.contains("error")) {
    // A running network may have been started by another release of linksmith.
    const Json& version = response.at("result")["version"];
    if (version == control_version) return std::move(response.at("result"));
    throw RunError(
        fmt::format("the network '{}' answers in version {} of the protocol, and this linksmith reads {}; "
                    "use the one that started it",
                    path_.stem().string(), version.dump(), control_version));
  }
  const Json& error = response["error"];
  const ExitStatus status =
      error.at("code") == rpc_invalid_params ? ExitStatus::bad_input : ExitStatus::could_not_run;
  throw Error::relayed(status, error.at("message"), error.at("data").at("placed"));
}

pid_t RpcClient::process() const { return peer_process(socket_); }

}  // namespace linksmith::inline rpc
