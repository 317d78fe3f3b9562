#include "runtime/control/control_client.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/machine.h"
#include "core/process/child_process.h"
#include "core/rpc/registry.h"
#include "core/stop_signal.h"
#include "report/console.h"

namespace linksmith::inline control {
namespace {

// Returns false if the reader has closed the pipe, or a signal interrupts the write.
bool write_all(int output, std::span<const char> bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t size = write(output, bytes.data(), bytes.size());
    if (size < 0 && errno == EPIPE) return false;
    // Let Ctrl-C end the capture even if the reader has stalled.
    if (size < 0 && errno == EINTR) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(checked(static_cast<int>(size), "write to " + name)));
  }
  return true;
}

}  // namespace

Json status_at(const std::filesystem::path& socket) {
  Json status = {{"name", socket.stem().string()}, {"socket", socket.string()}, {"process", nullptr}};
  try {
    RpcClient network(socket, std::chrono::seconds(2));
    status["process"] = network.process();
    status.update(network.call("status", Json::object()));
  } catch (const RunError& error) {
    tell(fmt::format("warning: {}", error.what()));
  }
  return status;
}

Json stop_network(RpcClient& network) {
  const Descriptor process = open_pidfd(network.process());
  Json answer = network.call("stop", Json::object());
  // A network waits for the commands that run under it, so such a command would deadlock here.
  const char* const own = std::getenv(socket_variable);
  if ((own == nullptr || network.path() != own) && process.get() >= 0 &&
      !await_readable(process.get(), std::chrono::minutes(1)))
    throw RunError("the network was asked to stop, but is still there after a minute");
  return answer;
}

void copy_capture(RpcClient& network, const Descriptor& frames, const Descriptor& output,
                  const std::string& path, Time end) {
  std::uint64_t lost = 0;
  Time next_check{};
  std::vector<char> block(64 * kibibyte);
  for (bool going = true;;) {
    const Time now = machine_time();
    if (const bool ends = stop_signal() != 0 || now >= end; going && (ends || now >= next_check)) {
      next_check = now + std::chrono::milliseconds(250);
      going = !ends;
      try {
        lost = network.call("captured", {{"end", ends}}).at("lost");
      } catch (const RunError&) {
        going = false;  // the network has stopped, and the pipe has the rest
      }
    }
    if (has_hung_up(output.get())) break;
    if (!await_readable(frames.get(), std::chrono::milliseconds(50))) continue;
    const ssize_t size = read(frames.get(), block.data(), block.size());
    if (size <= 0 || !write_all(output.get(), std::span(block).first(static_cast<std::size_t>(size)), path))
      break;
  }
  if (lost != 0)
    throw RunError(fmt::format("the capture lacks {} frames, which came faster than they were read", lost));
}

}  // namespace linksmith::inline control
