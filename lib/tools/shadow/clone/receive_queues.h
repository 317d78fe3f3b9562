// Tells when a guest has been given every frame that was sent to it. QEMU throws away a frame that it has in
// hand when it pauses, and those still in the TAP would be on the wrong side of the snapshot.
#pragma once

#include "tools/shadow/clone/qmp.h"

namespace linksmith::shadow::inline clone {

class ReceiveQueues {
 public:
  explicit ReceiveQueues(Qmp& qmp);

  // Call it once just before frames stop being sent, and then until it is true. Between any two commands
  // QEMU reads a batch from each TAP, so one is empty when its queue has room and has moved by less.
  bool are_settled();

 private:
  struct Queue {
    std::string device;
    std::uint16_t taken = 0;
    std::uint16_t room = 0;  // at least
  };

  Qmp& qmp_;
  std::vector<Queue> queues_;
};

}  // namespace linksmith::shadow::inline clone
