// An external network (one that linksmith did not build), probed by an agent on each of its nodes.
#pragma once

#include <optional>

#include "core/machine.h"
#include "runtime/agent/socket_prober.h"
#include "tools/verify/networks/addresses.h"
#include "tools/verify/networks/clocks.h"

namespace linksmith::verify::inline networks {

struct AgentOptions {
  static constexpr Duration default_timeout = std::chrono::seconds(15);

  std::optional<Placed<CommandWords>> via;  // for nodes without a `via` of their own
  std::optional<std::string> agent;         // the agent's path on the nodes
  Duration timeout = default_timeout;
  std::optional<std::uint16_t> port;  // UDP port for probes
  std::vector<std::string> ignored;   // interface names
};

class AgentNetwork final : public ProbeNetwork {
 public:
  // Starts the agents. If one fails to start, its node's ends get the state `unknown`.
  AgentNetwork(const Topology& topology, const AgentOptions& options);

  TesterCapabilities capabilities() const override;
  const std::vector<End>& ends() const override { return ends_; }
  std::vector<StreamResult> measure(std::span<const StreamPlan> plans) override;

  std::size_t agents() const noexcept { return pool_.size(); }
  // Notes for the user on how interfaces were matched to links.
  const std::vector<std::string>& notes() const noexcept { return found_.notes; }
  // The reason why each lost agent was lost, by node.
  std::map<std::string, std::string> losses() const;

 private:
  using StreamsByAgent = std::map<std::size_t, std::vector<SocketStream>>;  // by agent

  std::size_t agent_at(EndId end) const { return agent_of_host_.at(found_.ends[end].host); }
  StreamsByAgent assign_streams(std::span<const StreamPlan> plans) const;
  void run_streams(const StreamsByAgent& assignments, std::span<const std::size_t> agents, std::size_t count);
  std::vector<StreamResult> collect(std::span<const StreamPlan> plans, std::span<const std::size_t> agents);
  void note_losses();

  RaisedFileLimit descriptors_;
  AgentPool pool_;
  std::map<std::uint32_t, std::size_t> agent_of_host_;
  std::optional<AgentClocks> clocks_;
  HostEnds found_;
  std::vector<End> ends_;
  std::map<std::string, std::size_t> agent_of_node_;
  std::uint32_t next_id_;
};

}  // namespace linksmith::verify::inline networks
