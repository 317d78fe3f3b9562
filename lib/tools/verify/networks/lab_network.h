// A lab that is probed from inside its nodes before it is handed to the user. Scratch workers run the links
// during the test, so the probes leave no trace in the run that follows.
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
  // Starts the links. The emulator must not have started yet.
  LabNetwork(Lab& lab, Emulator& emulator);
  ~LabNetwork() override;

  // Call this before measuring, once the nodes' own programs have bound their ports.
  void open_sockets();

  TesterCapabilities capabilities() const override;
  const std::vector<End>& ends() const override { return ends_; }
  std::vector<StreamResult> measure(std::span<const StreamPlan> plans) override;
  void rewind(std::span<const EndId> out_of, std::span<const EndId> into, Duration rest) override;
  void go_to(Duration time) override;

 private:
  InterfaceId post_at(EndId end) const;
  void introduce_members();
  // Returns the workers' pauses since the last call.
  std::vector<Pause> take_pauses();

  Lab& lab_;
  Emulator& emulator_;
  const Layout& layout_;
  std::vector<End> ends_;              // by attachment
  std::vector<std::size_t> stations_;  // by host
  RaisedFileLimit descriptors_;
  std::optional<SocketProber> prober_;
  std::uint32_t next_id_ = 0;
  std::deque<PauseLog> pauses_;  // by worker
  std::unique_ptr<WorkerSet> worker_set_;
};

}  // namespace linksmith::verify::inline networks
