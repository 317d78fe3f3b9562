// The agents that a command has started. One that ends, hangs or talks nonsense is lost, and the others go
// on.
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
  // It may throw, which loses the agent.
  using Take = std::function<void(std::size_t agent, const Json& result)>;

  // What a stop signal does. One who tears down through the agents must go on calling them, and is
  // only spared the wait for one that has never answered.
  enum class Stops : std::uint8_t { end_calls, end_logins, end_nothing };

  // An agent may be silent for `timeout` after a call.
  explicit AgentPool(Duration timeout, Stops stops = Stops::end_calls) : timeout_(timeout), stops_(stops) {}
  ~AgentPool();

  // Agents count from 0. It starts at its first call, by the first of the commands that lives to answer.
  void add(std::string node, std::vector<CommandWords> commands);

  // Calls those that are not lost, all at once. One that answers `hello` or `open` with another version
  // of the protocol is lost.
  void call(std::span<const std::size_t> agents, std::string_view method, const Params& params,
            const Take& take);

  // Ends it, and makes it start anew at its next call.
  void renew(std::size_t index);

  std::size_t size() const noexcept { return agents_.size(); }
  // With the node's name and the cause. Empty unless it is lost.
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
    // Of the call under way.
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
  Stops stops_;
  EventLoop loop_;
  std::vector<Agent> agents_;
  Take take_;  // of the call under way
  std::uint64_t call_id_ = 0;
};

}  // namespace linksmith::inline agent_client
