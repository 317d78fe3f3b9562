// A lab creates a topology's portless nodes as network namespaces and VMs. They vanish when the Lab is
// destroyed or its process exits, even by a crash. The host's own network is never changed.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "core/process/child_process.h"
#include "io/port/hub.h"
#include "link/settings.h"
#include "runtime/lab/lab_init.h"

namespace linksmith::inline lab {

// The methods are thread-safe, and throw an Error on failure.
class Lab : Immovable {
 public:
  // Starts building the lab in the background. The process should still be single-threaded, and `plan` must
  // outlive the lab. `settings` is indexed by direction.
  Lab(const LabPlan& plan, std::span<const DirectionSettings> settings);
  ~Lab();

  // Waits until the lab is built. Call it once, before any other method.
  Hub open_hub();
  // Opens the hub with a separate packet socket, for an additional worker.
  Hub open_hub_again();
  // Runs the nodes' start commands, and waits until they are ready.
  void start_services();
  // Starts the topology's `traffic` sources.
  void begin(Time now);
  // Call after a link change. Raises the TCP buffer limits to suit the new bandwidth-delay products.
  void grow_tcp_buffers(const Topology& topology, std::span<const DirectionSettings> settings);

  struct NodeHandles {
    std::vector<Descriptor> namespaces;  // user, PID and network
    std::string hosts;
    Descriptor shell{};  // a VM has its shell's serial port in place of the other members
  };
  NodeHandles handles_of(const std::string& node, bool with_hosts);

  struct Channels {
    Descriptor qmp;
    Descriptor shell;
  };
  // `host` must be one of the plan's VMs.
  Channels channels_of(std::uint32_t host);

  // Opens an IPv4 UDP socket inside `host`, which must be a namespace.
  Descriptor open_udp_socket(std::size_t host);
  // Flushes the nodes' ARP caches, so that a new switch learns their MAC addresses from the ARP requests.
  void forget_neighbours();
  const LabPlan& plan() const noexcept { return plan_; }

  // One warning for each start command that has failed and each VM that has exited.
  std::vector<std::string> warnings();
  // Whether the lab's init process has exited, which destroys the lab.
  bool is_gone();
  pid_t process() const noexcept { return init_->id(); }

 private:
  std::string receive_reply(std::vector<Descriptor>& descriptors);
  std::string ask(const InitRequest& request, std::vector<Descriptor>* descriptors = nullptr);

  const LabPlan& plan_;
  std::vector<std::uint64_t> buffers_;  // TCP buffer limits in bytes, by host
  std::mutex channel_use_;
  Descriptor channel_;
  std::unique_ptr<ChildProcess> init_;
};

}  // namespace linksmith::inline lab
