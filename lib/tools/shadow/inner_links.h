// Emulates the links between clones. They have production's rates, queues and delays, but no impairments such
// as loss, which could be mistaken for a function's behaviour.
#pragma once

#include <functional>
#include <map>

#include "io/virtual_time/heap_store.h"
#include "link/pipeline/direction.h"
#include "tools/shadow/shadow_setup.h"

namespace linksmith::shadow {

class InnerLinks : Immovable {
 public:
  // `from` is the interface that sent the frame.
  using Receiver = std::function<void(InterfaceId from, Bytes frame)>;

  InnerLinks(const ShadowSetup& setup, Receiver receive);

  void send(InterfaceId from, Bytes frame, Time now);
  // Returns the time of the next departure.
  Time advance(Time now);

 private:
  Receiver receive_;
  ChunkPool pool_{512 * mebibyte};
  HeapStore store_{512 * mebibyte};
  EventScheduler scheduler_;
  std::map<InterfaceId, pipeline::Direction<HeapStore>> directions_;
};

}  // namespace linksmith::shadow
