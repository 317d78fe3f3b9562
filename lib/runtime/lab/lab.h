// The nodes of a topology that have no ports, as network namespaces and virtual machines. Nothing of a lab
// outlives this, or its process, however that ends; and the host's own network is never touched.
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

// Its methods are for any thread, and throw an Error if the lab cannot do it.
class Lab : Immovable {
 public:
  // Starts to build it, and returns at once. The process should have no other thread yet, and `plan` must
  // outlive the lab. `settings` is by direction.
  Lab(const LabPlan& plan, std::span<const DirectionSettings> settings);
  ~Lab();

  // Waits until it is built. Call it first, and once.
  Hub open_hub();
  // With a socket of its own, for another worker.
  Hub open_hub_again();
  // Runs the nodes' start commands, and waits until they are ready.
  void start_services();
  // Starts the traffic.
  void begin(Time now);
  // After links have changed, so that TCP can still fill them.
  void suit_buffers(const Topology& topology, std::span<const DirectionSettings> settings);

  struct Entrance {
    std::vector<Descriptor> namespaces;  // user, PID and network
    std::string hosts;
    Descriptor shell{};  // in place of those, for a machine
  };
  Entrance entrance_to(const std::string& node, bool with_hosts);

  struct Channels {
    Descriptor qmp;
    Descriptor shell;
  };
  // For a host that is one of the plan's machines.
  Channels channels_of(std::uint32_t host);

  // For IPv4, in a host that is a namespace.
  Descriptor open_udp_socket(std::size_t host);
  // Has the nodes ask by ARP again, from which a new switch learns where they are.
  void forget_neighbours();
  const LabPlan& plan() const noexcept { return plan_; }

  // Of start commands that have failed.
  std::vector<std::string> warnings();
  // Whether it has ended, and the lab with it.
  bool is_gone();
  pid_t process() const noexcept { return init_->id(); }

 private:
  std::string hear(std::vector<Descriptor>& descriptors);
  std::string ask(const InitRequest& request, std::vector<Descriptor>* descriptors = nullptr);

  const LabPlan& plan_;
  std::vector<std::uint64_t> buffers_;  // by host
  std::mutex channel_use_;
  Descriptor channel_;
  std::unique_ptr<ChildProcess> init_;
};

}  // namespace linksmith::inline lab
