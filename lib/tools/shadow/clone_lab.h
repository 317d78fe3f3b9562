// Runs the shadow's functions in a separate lab, whose namespaces have no interface to production.
#pragma once

#include <functional>

#include "io/port/packet_ring.h"
#include "runtime/lab/lab.h"
#include "tools/shadow/clone/qmp.h"
#include "tools/shadow/shadow_setup.h"

namespace linksmith::shadow {

struct CommandResult {
  int status;
  std::string output;
};

// The methods throw an Error. One thread may call check(), deliver(), receive() and wake_descriptor() while a
// second thread is in one of the other methods.
class CloneLab : Immovable {
 public:
  // `machines` and `files` come from production's RPC method "shadow". The process must have no other thread
  // yet.
  CloneLab(ShadowSetup& setup, const Json& machines, std::vector<Descriptor> files,
           const std::filesystem::path& logs);

  // Waits until the functions that start afresh are ready, and the clones can load their snapshots.
  void start();
  void load();
  void resume();
  CommandResult run(const Command& command);

  // Throws if a function has exited.
  void check();
  bool deliver(InterfaceId iface, Bytes frame);
  // Returns how many frames have been lost since the last call.
  std::uint64_t receive(const std::function<void(InterfaceId, Bytes)>& take);
  int wake_descriptor() const noexcept { return socket_.get(); }

 private:
  struct Clone {
    std::uint32_t host;
    Descriptor memory;
    std::vector<Descriptor> disks{};
    std::optional<Qmp> qmp{};
  };

  NodeSubset excerpt_for(const Json& machines, std::vector<Descriptor> files);
  // Runs `work` on each clone. An error message gets the end of that clone's log.
  void for_each_clone(const std::function<void(Clone&, Qmp&)>& work);
  CommandResult run_in_namespace(const Command& command);

  ShadowSetup& setup_;
  std::vector<Clone> clones_;
  LabPlan plan_;
  Lab lab_;
  Descriptor socket_;
  PacketRing ring_;
  std::map<std::uint32_t, InterfaceId> ifaces_;  // by channel
  Frame frame_ = Frame(0x10000);
};

}  // namespace linksmith::shadow
