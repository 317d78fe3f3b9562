#include "runtime/agent_client/agent_pool.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/decimal_value.h"
#include "core/machine.h"
#include "core/process/sockets.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "runtime/agent/service.h"

namespace linksmith::inline agent_client {
namespace {

using namespace std::chrono_literals;

// The end of an agent's stderr, with newlines and other control characters replaced by spaces.
std::string last_words(const Descriptor& file) {
  constexpr off_t most = 300;
  std::string text(most, ' ');
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (pread(file.get(), text.data(), text.size(), std::max<off_t>(size - most, 0)) <= 0) return "";
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return trimmed(text);
}

void require_own_protocol(const Json& greeting) {
  const Json version = greeting.value("version", Json());
  if (version == agent_protocol) return;
  throw RunError(fmt::format("its protocol has version {}, and not {}; copy this linksmith's agent there",
                             version.dump(), agent_protocol));
}

}  // namespace

// An agent exits when its stdin is closed.
AgentPool::~AgentPool() {
  for (Agent& agent : agents_) agent.channel = {};
  const Time deadline = machine_time() + 1s;
  for (const Agent& agent : agents_) {
    if (agent.process) agent.process->await_until(deadline);
  }
}

void AgentPool::add(std::string node, std::vector<CommandWords> commands) {
  agents_.push_back({std::move(node), std::move(commands)});
}

void AgentPool::renew(std::size_t index) {
  Agent& agent = agents_[index];
  agent.channel = {};
  if (agent.process) agent.process->await_until(machine_time() + 1s);
  agent.process.reset();
  agent.loss.clear();
  agent.is_renewed = agent.is_renewed || agent.has_answered;
  agent.has_answered = false;
}

void AgentPool::start(std::size_t index) {
  Agent& agent = agents_[index];
  SocketEnds ends(SOCK_STREAM, "start an agent");
  agent.channel = std::move(ends.near);
  const Descriptor far_end = std::move(ends.far);
  agent.errors = Descriptor(checked(memfd_create("agent-errors", MFD_CLOEXEC), "start an agent"));
  agent.input.clear();
  try {
    agent.process = std::make_unique<ChildProcess>(
        agent.commands.front(), StandardStreams{far_end.get(), far_end.get(), agent.errors.get()});
    send_request(index);
  } catch (const RunError& error) {
    lose(agent, fmt::format("did not start: {}", error.what()));
  }
}

void AgentPool::call(std::span<const std::size_t> agents, std::string_view method, const Params& params,
                     const Take& take) {
  take_ = [&](std::size_t index, const Json& result) {
    if (method == "hello" || method == "open") require_own_protocol(result);
    take(index, result);
  };
  ++call_id_;
  std::vector<std::size_t> waiting;
  const auto is_over = [&](std::size_t index) { return agents_[index].deadline == never; };
  const auto is_logging_in = [&](std::size_t index) {
    return !agents_[index].has_answered && !agents_[index].is_renewed;
  };
  try {
    for (const std::size_t index : agents) {
      Agent& agent = agents_[index];
      if (!agent.loss.empty()) continue;
      agent.request =
          rpc_line({{"jsonrpc", "2.0"}, {"id", call_id_}, {"method", method}, {"params", params(index)}});
      waiting.push_back(index);
      agent.process ? send_request(index) : start(index);
    }
    for (std::erase_if(waiting, is_over); !waiting.empty(); std::erase_if(waiting, is_over)) {
      const bool may_stop = stops_ == StopPolicy::end_calls ||
                            (stops_ == StopPolicy::end_logins && std::ranges::any_of(waiting, is_logging_in));
      // Take the time before polling, so that agents do not time out because this process was suspended.
      const Time before = machine_time();
      loop_.wait(before + 50ms);
      if (may_stop) throw_if_stopped();
      for (const std::size_t index : waiting) {
        if (before > agents_[index].deadline)
          lose(agents_[index], fmt::format("did not answer within {}", rounded_time(to_seconds(timeout_))));
      }
    }
  } catch (...) {
    for (const std::size_t index : waiting) end_call(agents_[index]);
    throw;
  }
}

void AgentPool::send_request(std::size_t index) {
  Agent& agent = agents_[index];
  agent.written = 0;
  agent.deadline = machine_time() + timeout_;
  agent.reading = loop_.on_readable(agent.channel.get(), [this, index] { read_more(index); });
  write_more(agent);
  if (agent.written == agent.request.size()) return;
  agent.channel_copy = agent.channel.copy();
  agent.writing = loop_.on_writable(agent.channel_copy.get(), [&agent] { write_more(agent); });
}

void AgentPool::write_more(Agent& agent) {
  const ssize_t size = send(agent.channel.get(), &agent.request[agent.written],
                            agent.request.size() - agent.written, MSG_DONTWAIT | MSG_NOSIGNAL);
  agent.written += static_cast<std::size_t>(std::max<ssize_t>(size, 0));
  if (agent.written == agent.request.size()) agent.writing.reset();
}

void AgentPool::end_call(Agent& agent) {
  agent.deadline = never;
  agent.reading.reset();
  agent.writing.reset();
  agent.channel_copy = {};
}

void AgentPool::read_more(std::size_t index) {
  constexpr std::size_t longest_answer = gibibyte;
  Agent& agent = agents_[index];
  std::array<char, 64 * kibibyte> block;
  const ssize_t size = recv(agent.channel.get(), block.data(), block.size(), MSG_DONTWAIT);
  if (size < 0 && errno == EAGAIN) return;
  if (size <= 0) return note_end(index);
  const std::string_view news(block.data(), static_cast<std::size_t>(size));
  agent.input += news;
  // Restart the timeout while a reply is arriving, since a long reply may come over a slow link.
  if (agent.has_answered && agent.input.starts_with('{')) agent.deadline = machine_time() + timeout_;
  if (agent.input.size() > longest_answer) return lose(agent, "sent a line of over 1 GiB");
  if (news.find('\n') != std::string::npos) read_answer(index);
}

// Skips lines that are not the reply, such as the output of login scripts.
void AgentPool::read_answer(std::size_t index) {
  Agent& agent = agents_[index];
  for (std::size_t end = 0; (end = agent.input.find('\n')) != std::string::npos;) {
    const std::string_view line = std::string_view(agent.input).substr(0, end);
    const Json answer = Json::parse(line.substr(std::min(line.find("{\"jsonrpc\""), end)), nullptr, false);
    agent.input.erase(0, end + 1);
    if (!answer.is_object() || answer.contains("method") || answer.value("id", Json()) != call_id_) continue;
    agent.has_answered = true;
    end_call(agent);
    try {
      if (answer.contains("error")) throw RunError(answer["error"].at("message"));
      take_(index, answer.at("result"));
    } catch (const std::exception& error) {
      lose(agent, fmt::format("failed: {}", error.what()));
    }
    return;
  }
}

void AgentPool::note_end(std::size_t index) {
  Agent& agent = agents_[index];
  end_call(agent);
  agent.process->await_until(machine_time() + 200ms);
  if (!agent.has_answered && agent.commands.size() > 1) {
    agent.commands.erase(agent.commands.begin());
    return start(index);
  }
  const std::optional<int> status = agent.process->status();
  const std::string how = agent.has_answered
                              ? "ended"
                              : fmt::format("did not start: '{}' ended", fmt::join(agent.commands[0], " "));
  lose(agent, status ? fmt::format("{} with status {}", how, *status) : how);
}

void AgentPool::lose(Agent& agent, std::string_view how) {
  const std::string said = last_words(agent.errors);
  agent.loss = fmt::format("the agent on '{}' {}{}", agent.node, how, said.empty() ? "" : " (" + said + ')');
  end_call(agent);
  agent.channel = {};
  agent.process.reset();
}

}  // namespace linksmith::inline agent_client
