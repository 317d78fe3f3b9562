// Adds a timeout to DPDK's virtio_user in server mode, which otherwise waits forever for a vhost-user switch
// to connect, and ignores signals meanwhile.
#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "core/immovable.h"

namespace linksmith::inline port {

// Keep it alive across rte_dev_probe(). It makes the probe fail on a timeout or a stop signal.
class VhostWait : Immovable {
 public:
  // Removes the stale socket file that a killed server leaves behind.
  explicit VhostWait(std::string socket);

  // Throws a RunError after a timeout or a stop signal.
  void throw_if_ended() const;

 private:
  void watch(const std::stop_token& stop);

  std::string socket_;
  std::atomic<bool> ended_ = false;
  std::jthread thread_;
};

}  // namespace linksmith::inline port
