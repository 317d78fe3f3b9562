// DPDK's virtio_user, as a server, waits for its switch without end and ignores signals meanwhile. This
// bounds that wait.
#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "core/immovable.h"

namespace linksmith::inline port {

// Lives while the device is probed, and makes the probe fail once time is up or a stop is asked for.
class VhostWait : Immovable {
 public:
  // Removes the socket of a server that was killed.
  explicit VhostWait(std::string socket);

  // Throws a RunError if time was up or a stop was asked for.
  void throw_if_ended() const;

 private:
  void watch(const std::stop_token& stop);

  std::string socket_;
  std::atomic<bool> ended_ = false;
  std::jthread thread_;
};

}  // namespace linksmith::inline port
