// Opens a tester's one or two ports, waits for their links, and chooses the CPUs that poll them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/tester/stream_tasks.h"
#include "runtime/emulator/port_plan.h"

namespace linksmith::inline tester_run {

// A topology with one link between the ports, whose MTU allows frames of `longest_frame` bytes.
Topology tester_topology(const std::vector<std::string>& ports, std::uint32_t longest_frame);

using Receivers = std::vector<std::unique_ptr<StreamReceiver>>;
using Senders = std::vector<std::unique_ptr<StreamSender>>;

class TesterPorts {
 public:
  // Without a number of queues in the topology, NICs get what `frames_a_second` needs, or else their speed,
  // if there are two CPUs for each. Throws a RunError if a port's link does not come up.
  TesterPorts(const Topology& topology, std::optional<double> frames_a_second, bool verbose);

  std::size_t size() const noexcept { return ports_.size(); }
  Port& operator[](std::size_t index) const noexcept { return *ports_[index]; }
  const PortPlan::NamedPort& named(std::size_t index) const noexcept { return plan_.ports()[index]; }
  // Each queue is a shard of its port.
  std::size_t queues() const noexcept { return queues_; }
  // The pool for a queue's outgoing frames. No port receives into it.
  const MbufPool& sending_pool(std::size_t queue) const noexcept {
    return resources_.mbufs(static_cast<std::uint32_t>(placements_.placements.size() / 2 + queue));
  }
  StreamPort queue_of(std::size_t index, std::size_t queue, QueuesProgress& progress) const noexcept {
    return {ports_[index]->shard(queue), sending_pool(queue), progress[queue]};
  }
  std::vector<PortAbilities> abilities() const;

  // Each list has one task for each queue of a port. A queue's receivers and senders share a thread, unless
  // the tester has two CPUs for it.
  std::vector<ThreadConfig> thread_configs(std::span<const Receivers> receivers,
                                           std::span<const Senders> senders) const;

 private:
  PortPlan plan_;
  WorkerPlan placements_;  // for each queue's receivers, and then for each one's senders
  Resources resources_;
  std::vector<std::unique_ptr<Port>> ports_;
  std::size_t queues_;
};

}  // namespace linksmith::inline tester_run
