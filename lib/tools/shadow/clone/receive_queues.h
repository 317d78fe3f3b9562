// Detects when a guest has received every frame that was sent to it. QEMU drops a frame that it is processing
// when it pauses, and frames still queued in the TAP would miss the snapshot.
#pragma once

#include "tools/shadow/clone/qmp.h"

namespace linksmith::shadow::inline clone {

class ReceiveQueues {
 public:
  explicit ReceiveQueues(Qmp& qmp);

  // Call once just before frames are held, and then until it returns true. QEMU reads a batch from each TAP
  // between any two commands, so a TAP is empty if its virtqueue has room and advanced by less than a batch.
  bool are_settled();

 private:
  struct Queue {
    std::string device;
    std::uint16_t taken = 0;
    std::uint16_t room = 0;  // a lower bound on the free buffers
  };

  Qmp& qmp_;
  std::vector<Queue> queues_;
};

}  // namespace linksmith::shadow::inline clone
