// The shadow's functions, in a lab of their own. Its namespaces have no interface that leads to production's.
#pragma once

#include <functional>

#include "io/port/packet_ring.h"
#include "runtime/lab/lab.h"
#include "tools/shadow/clone/qmp.h"
#include "tools/shadow/scene.h"

namespace linksmith::shadow {

struct CommandResult {
  int status;
  std::string output;
};

// Its methods throw an Error. One thread may use the last four while another is in one of the others.
class CloneLab : Immovable {
 public:
  // `machines` and `files` are as production's method "shadow" gives them. The process should have no other
  // thread yet.
  CloneLab(Scene& scene, const Json& machines, std::vector<Descriptor> files,
           const std::filesystem::path& logs);

  // Waits until those that start afresh are ready, and the clones can take their state.
  void start();
  void load();
  void resume();
  CommandResult run(const Command& command);

  // Throws if a function has ended.
  void check();
  bool deliver(PlugId plug, Bytes frame);
  // Returns how many frames have been lost since the last call.
  std::uint64_t receive(const std::function<void(PlugId, Bytes)>& take);
  int wake_descriptor() const noexcept { return socket_.get(); }

 private:
  struct Clone {
    std::uint32_t host;
    Descriptor memory;
    std::vector<Descriptor> disks{};
    std::optional<Qmp> qmp{};
  };

  Excerpt excerpt_for(const Json& machines, std::vector<Descriptor> files);
  // Runs `work` on each clone, and gives an error the clone's last words.
  void for_each_clone(const std::function<void(Clone&, Qmp&)>& work);
  CommandResult run_in_namespace(const Command& command);

  Scene& scene_;
  std::vector<Clone> clones_;
  LabPlan plan_;
  Lab lab_;
  Descriptor socket_;
  PacketRing ring_;
  std::map<std::uint32_t, PlugId> plugs_;  // by channel
  Frame frame_ = Frame(0x10000);
};

}  // namespace linksmith::shadow
