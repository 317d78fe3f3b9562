// A lab before it is handed over, probed from inside its nodes. Meanwhile a worker_set of its own runs the
// links, so the probes leave no trace in the run.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/machine.h"
#include "io/probe/probe_network.h"
#include "runtime/agent/socket_prober.h"
#include "runtime/emulator/emulator.h"

namespace linksmith::verify::inline networks {

class LabNetwork final : public ProbeNetwork {
 public:
  // The links run from now on. The emulator has not started.
  LabNetwork(Lab& lab, Emulator& emulator);
  ~LabNetwork() override;

  // Call it before measuring, once the nodes' own programs have taken their ports.
  void open_sockets();

  Abilities abilities() const override;
  const std::vector<End>& ends() const override { return ends_; }
  std::vector<StreamResult> measure(std::span<const StreamPlan> plans) override;
  void rewind(std::span<const EndId> out_of, std::span<const EndId> into, Duration rest) override;
  void go_to(Duration time) override;

 private:
  Post post_at(EndId end) const;
  void introduce_members();
  // Those of the workers since the last call.
  std::vector<Pause> take_pauses();

  Lab& lab_;
  Emulator& emulator_;
  const Layout& layout_;
  std::vector<End> ends_;              // by attachment
  std::vector<std::size_t> stations_;  // by host
  ManyDescriptors descriptors_;
  std::optional<SocketProber> prober_;
  std::uint32_t next_id_ = 0;
  std::deque<PauseLog> pauses_;  // by worker
  std::unique_ptr<WorkerSet> worker_set_;
};

}  // namespace linksmith::verify::inline networks
