// A client of the QEMU Machine Protocol (QMP).
#pragma once

#include <sys/types.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>

#include "core/descriptor.h"
#include "core/quantities.h"
#include "core/rpc/protocol.h"

namespace linksmith::shadow::inline clone {

// Not thread-safe. The methods throw a RunError if QEMU exits or does not answer.
class Qmp {
 public:
  static constexpr Duration default_timeout = std::chrono::seconds(20);

  // Another client may have used the socket before.
  explicit Qmp(Descriptor socket);

  // Throws a RunError with QEMU's message if the command fails. The descriptor `passed` is sent with it.
  Json call(std::string_view command, const Json& arguments = Json::object(),
            const Descriptor* passed = nullptr, Duration patience = default_timeout);
  // Like call(), but returns nullopt if the command fails.
  std::optional<Json> attempt(std::string_view command, const Json& arguments = Json::object());

  // Whether this event has arrived since forget_events(), waiting up to `patience` for it. The name of a
  // migration event includes its status, as in "MIGRATION completed".
  bool has_event(const std::string& event, Duration patience = {});
  void forget_events() noexcept { events_.clear(); }

  // The PID of the socket's peer, which is QEMU if it made the socket; 0 if this process cannot see it.
  pid_t process() const;

 private:
  Json exchange(std::string_view command, const Json& arguments, const Descriptor* passed, Duration patience);
  std::optional<Json> next_message(Time deadline);

  Descriptor socket_;
  std::string unread_;
  std::uint64_t last_id_;
  std::set<std::string> events_;
};

}  // namespace linksmith::shadow::inline clone
