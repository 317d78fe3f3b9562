// The links between clones. They have production's rates, queues and delays, and none of its faults, which
// could not be told from a function's doing.
#pragma once

#include <functional>
#include <map>

#include "io/virtual_time/heap_store.h"
#include "link/pipeline/direction.h"
#include "tools/shadow/scene.h"

namespace linksmith::shadow {

class InnerLinks : Immovable {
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
  EventScheduler scheduler_;
  std::map<PlugId, pipeline::Direction<HeapStore>> directions_;
};

}  // namespace linksmith::shadow
