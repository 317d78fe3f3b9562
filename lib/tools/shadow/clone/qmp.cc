#include "tools/shadow/clone/qmp.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include "core/draw.h"
#include "core/machine.h"
#include "core/process/descriptor_passing.h"
#include "core/process/sockets.h"

namespace linksmith::shadow::inline clone {

Qmp::Qmp(Descriptor socket) : socket_(std::move(socket)), last_id_(fresh_seed() << 20U) {
  attempt("qmp_capabilities");
  // No answer to an earlier client can come now.
  last_id_ = 0;
  forget_events();
}

std::optional<Json> Qmp::next_message(Time deadline) {
  while (unread_.find('\n') == std::string::npos) {
    while (!await_readable(socket_.get(), deadline - machine_time())) {
      if (machine_time() >= deadline) return std::nullopt;
    }
    std::array<char, 16 * kibibyte> block;
    const ssize_t size = recv(socket_.get(), block.data(), block.size(), MSG_DONTWAIT);
    if (size <= 0) throw RunError("QEMU has ended");
    unread_.append(block.data(), static_cast<std::size_t>(size));
  }
  const std::size_t end = unread_.find('\n');
  Json message = Json::parse(unread_.substr(0, end), nullptr, false);
  unread_.erase(0, end + 1);
  if (message.contains("event")) {
    const std::string name = message["event"];
    events_.insert(name == "MIGRATION" ? name + ' ' + message.value("/data/status"_json_pointer, "") : name);
  }
  return message;
}

Json Qmp::exchange(std::string_view command, const Json& arguments, const Descriptor* passed,
                   Duration patience) {
  // Keep requests short: QEMU reads them byte by byte, at over 10 us each, sometimes while production waits.
  Json request{{"execute", command}, {"id", ++last_id_}};
  if (!arguments.empty()) request["arguments"] = arguments;
  if (send_with_descriptors(socket_.get(), request.dump() + '\n', {passed, passed != nullptr ? 1U : 0U}) < 0)
    throw RunError("QEMU has ended");
  const Time deadline = machine_time() + patience;
  while (std::optional<Json> message = next_message(deadline)) {
    if (message->contains("id") && (*message)["id"] == last_id_) return std::move(*message);
  }
  throw RunError(
      fmt::format("QEMU does not answer '{}'; a QMP socket serves only one client at a time", command));
}

Json Qmp::call(std::string_view command, const Json& arguments, const Descriptor* passed, Duration patience) {
  Json answer = exchange(command, arguments, passed, patience);
  if (answer.contains("return")) return std::move(answer["return"]);
  throw RunError(fmt::format("QEMU refuses '{}': {}", command, answer.at("error").value("desc", "")));
}

std::optional<Json> Qmp::attempt(std::string_view command, const Json& arguments) {
  Json answer = exchange(command, arguments, nullptr, default_timeout);
  return answer.contains("return") ? std::optional(std::move(answer["return"])) : std::nullopt;
}

bool Qmp::has_event(const std::string& event, Duration patience) {
  for (const Time deadline = machine_time() + patience; !events_.contains(event);) {
    if (!next_message(deadline)) return false;
  }
  return true;
}

pid_t Qmp::process() const { return peer_process(socket_); }

}  // namespace linksmith::shadow::inline clone
