// Starts agents and calls them by JSON-RPC. An agent that exits, times out or sends an invalid reply is
// marked as lost, and the other agents carry on.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/process/child_process.h"
#include "core/process/event_loop.h"
#include "core/quantities.h"
#include "core/rpc/protocol.h"
#include "runtime/agent_client/via.h"

namespace linksmith::inline agent_client {

class AgentPool : Immovable {
 public:
  using Params = std::function<Json(std::size_t agent)>;
  // Handles one agent's result. If the handler throws, the agent is marked as lost.
  using Take = std::function<void(std::size_t agent, const Json& result)>;

  // Which calls a stop signal aborts: all, only those to an agent that has never replied, or none. A caller
  // that cleans up through its agents must still be able to call them after the signal.
  enum class StopPolicy : std::uint8_t { end_calls, end_logins, end_nothing };

  // An agent that does not reply to a call within `timeout` is lost.
  explicit AgentPool(Duration timeout, StopPolicy stops = StopPolicy::end_calls)
      : timeout_(timeout), stops_(stops) {}
  ~AgentPool();

  // Agents are numbered from 0. An agent starts at its first call; `commands` are tried until one replies.
  void add(std::string node, std::vector<CommandWords> commands);

  // Calls the given agents in parallel, skipping lost ones. An agent that reports another protocol version in
  // its reply to `hello` or `open` is lost.
  void call(std::span<const std::size_t> agents, std::string_view method, const Params& params,
            const Take& take);

  // Ends the agent and clears its loss. The next call starts a new agent.
  void renew(std::size_t index);

  std::size_t size() const noexcept { return agents_.size(); }
  // Why the agent was lost, with its node's name. Empty if it is not lost.
  const std::string& loss(std::size_t agent) const { return agents_[agent].loss; }

 private:
  struct Agent {
    std::string node;
    std::vector<CommandWords> commands;  // the first is the one that runs
    std::unique_ptr<ChildProcess> process{};
    Descriptor channel{};
    Descriptor errors{};
    bool has_answered = false;
    bool is_renewed = false;
    std::string loss{};
    // The state of the call in progress.
    std::string request{};
    std::size_t written = 0;
    std::string input{};
    Time deadline = never;
    EventLoop::Watch reading{};
    Descriptor channel_copy{};  // for `writing`, since a descriptor can have only one watch
    EventLoop::Watch writing{};
  };

  void start(std::size_t index);
  void send_request(std::size_t index);
  static void write_more(Agent& agent);
  void read_more(std::size_t index);
  void read_answer(std::size_t index);
  void note_end(std::size_t index);
  static void end_call(Agent& agent);
  static void lose(Agent& agent, std::string_view how);

  Duration timeout_;
  StopPolicy stops_;
  EventLoop loop_;
  std::vector<Agent> agents_;
  Take take_;  // the result handler of the call in progress
  std::uint64_t call_id_ = 0;
};

}  // namespace linksmith::inline agent_client
