// The links between clones. They have production's rates, queues and delays, and none of its faults, which
// could not be told from a function's doing.
#pragma once

#include <functional>
#include <map>

#include "fabric/heap_store.h"
#include "link/pipeline/direction.h"
#include "shadow/scene.h"

namespace linksmith::shadow {

class InnerLinks : Pinned {
 public:
  // Given the plug that a frame left.
  using Receiver = std::function<void(PlugId from, Bytes frame)>;

  InnerLinks(const Scene& scene, Receiver receive);

  void send(PlugId from, Bytes frame, Time now);
  // Returns when it next has something to do.
  Time advance(Time now);

 private:
  Receiver receive_;
  ChunkPool pool_{512 * mebibyte};
  HeapStore store_{512 * mebibyte};
  Conductor conductor_;
  std::map<PlugId, pipeline::Direction<HeapStore>> directions_;
};

}  // namespace linksmith::shadow
