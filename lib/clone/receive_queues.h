// Tells when a guest has been given every frame that was sent to it. QEMU throws away a frame that it has in
// hand when it pauses, and those still in the TAP would be on the wrong side of the snapshot.
#pragma once

#include "clone/qmp.h"

namespace linksmith {

class ReceiveQueues {
 public:
  explicit ReceiveQueues(Qmp& qmp);

  // Call it until it is true, while no more frames are sent. QEMU reads its TAPs between any two commands,
  // so they are empty when a queue that has room has not moved.
  bool are_settled();

 private:
  struct Queue {
    std::string device;
    Json used{};
  };

  Qmp& qmp_;
  std::vector<Queue> queues_;
  bool asked_before_ = false;
};

}  // namespace linksmith
