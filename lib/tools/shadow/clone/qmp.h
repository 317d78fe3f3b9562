// Talks to QEMU in its machine protocol.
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

// For one thread at a time. Its methods throw a RunError if QEMU ends or does not answer.
class Qmp {
 public:
  static constexpr Duration usual_patience = std::chrono::seconds(20);

  // Another may have used the socket before.
  explicit Qmp(Descriptor socket);

  // Throws a RunError with QEMU's words if that refuses. `passed` goes with the command.
  Json call(std::string_view command, const Json& arguments = Json::object(),
            const Descriptor* passed = nullptr, Duration patience = usual_patience);
  // Nothing if it refuses.
  std::optional<Json> attempt(std::string_view command, const Json& arguments = Json::object());

  // Whether an event of that name has come since forget_events(). It waits for one that long. A migration's
  // has its status too, as in "MIGRATION completed".
  bool has_heard(const std::string& event, Duration patience = {});
  void forget_events() noexcept { events_.clear(); }

  // QEMU's, if it made the socket; 0 if this process cannot see it.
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
