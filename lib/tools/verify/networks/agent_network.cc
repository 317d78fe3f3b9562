#include "tools/verify/networks/agent_network.h"

#include <fmt/format.h>
#include <netinet/in.h>

#include <algorithm>
#include <numeric>

#include "core/draw.h"
#include "runtime/agent/messages.h"

namespace linksmith::verify::inline networks {
namespace {

Json no_params(std::size_t /*agent*/) { return Json::object(); }
void ignore_result(std::size_t /*agent*/, const Json& /*result*/) {}

void agree_on_port(AgentPool& pool, std::span<const std::size_t> agents, std::optional<std::uint16_t> given) {
  for (int tries_left = given ? 1 : 5; tries_left-- > 0;) {
    const std::uint16_t port = given.value_or(draw_probe_port());
    bool agreed = true;
    pool.call(
        agents, "listen", [&](std::size_t) { return Json{{"port", port}}; },
        [&](std::size_t, const Json& opened) {
          agreed = agreed && opened == true;
          if (opened == true || tries_left > 0) return;
          throw RunError(fmt::format("UDP port {} is taken there{}", port,
                                     given ? "" : "; does 'via' lead two nodes to one host?"));
        });
    if (agreed) return;
  }
}

}  // namespace

AgentNetwork::AgentNetwork(const Topology& topology, const AgentOptions& options)
    : pool_(options.timeout), next_id_(static_cast<std::uint32_t>(fresh_seed())) {
  const Layout layout = lay_out(topology);
  std::vector<std::uint32_t> hosts;  // by agent
  for (std::uint32_t index = 0; index < layout.hosts.size(); ++index) {
    const auto& [name, node, attachments, routes] = layout.hosts[index];
    const auto via =
        node != nullptr && !node->via.empty() ? Placed<CommandWords>{node->via, node->place} : options.via;
    if (!via) continue;
    agent_of_node_[name] = agent_of_host_[index] = pool_.size();
    pool_.add(name, agent_commands(*via, name, options.agent));
    hosts.push_back(index);
  }
  std::vector<std::size_t> all(pool_.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::string> clock_names(all.size());
  std::map<std::uint32_t, std::vector<HostInterface>> interfaces;
  pool_.call(all, "hello", no_params, [&](std::size_t agent, const Json& hello) {
    clock_names[agent] = hello.at("clock");
    interfaces[hosts[agent]] = hello.at("interfaces").get<std::vector<HostInterface>>();
  });
  agree_on_port(pool_, all, options.port);
  clocks_.emplace(pool_, clock_names);
  found_ = find_host_ends(layout, interfaces, options.ignored);
  for (const HostEnd& own : found_.ends) {
    End& end = ends_.emplace_back(own.end);
    if (end.state == End::State::out_of_reach)
      end.trouble = fmt::format("'{}' has no 'via' to start an agent by", end.node);
  }
  note_losses();
}

TesterCapabilities AgentNetwork::capabilities() const {
  // Agents that share a machine share its CPUs. One node may be on all the links.
  const double machines = static_cast<double>(std::min<std::size_t>(clocks_->count(), 2));
  return {100e3 * machines, 100e3, 80e3, 500e6, true, true, false};
}

std::map<std::string, std::string> AgentNetwork::losses() const {
  std::map<std::string, std::string> lost;
  for (const auto& [node, agent] : agent_of_node_) {
    if (!pool_.loss(agent).empty()) lost[node] = pool_.loss(agent);
  }
  return lost;
}

void AgentNetwork::note_losses() {
  const std::map<std::string, std::string> lost = losses();
  for (End& end : ends_) {
    if (!lost.contains(end.node)) continue;
    end.state = End::State::unknown;
    end.trouble = lost.at(end.node);
  }
}

AgentNetwork::StreamsByAgent AgentNetwork::assign_streams(std::span<const StreamPlan> plans) const {
  StreamsByAgent assignments;
  for (std::uint32_t index = 0; index < plans.size(); ++index) {
    const StreamPlan& plan = plans[index];
    const InterfaceId source{0, found_.ends[plan.from].interface};
    if (plan.to != every_end) {
      const HostEnd& to = found_.ends[plan.to];
      assignments[agent_at(plan.from)].push_back({index, plan, source, to.address});
      assignments[agent_at(plan.to)].push_back(
          {.index = index, .plan = plan, .sink = InterfaceId{0, to.interface}});
      continue;
    }
    assignments[agent_at(plan.from)].push_back({index, plan, source, INADDR_BROADCAST});
  }
  if (std::ranges::count(plans, every_end, &StreamPlan::to) == 0) return assignments;
  for (std::size_t listener = 0; listener < pool_.size(); ++listener) assignments.try_emplace(listener);
  return assignments;
}

// Waits for all senders to finish before any receiver may count its missing probes as lost.
void AgentNetwork::run_streams(const StreamsByAgent& assignments, std::span<const std::size_t> agents,
                               std::size_t count) {
  std::vector<std::vector<int>> shunned(pool_.size());
  for (const HostEnd& end : found_.control) shunned[agent_of_host_.at(end.host)].push_back(end.interface);
  const auto params = [&](std::size_t agent) {
    return Json{
        {"first", next_id_}, {"count", count}, {"streams", assignments.at(agent)}, {"shun", shunned[agent]}};
  };
  pool_.call(agents, "prepare", params, ignore_result);
  next_id_ += static_cast<std::uint32_t>(count);
  pool_.call(agents, "start", no_params, ignore_result);
  for (const bool arrivals : {false, true}) {
    for (std::vector<std::size_t> busy(agents.begin(), agents.end()); !busy.empty();) {
      pool_.call(
          std::exchange(busy, {}), "wait", [&](std::size_t) { return Json{{"arrivals", arrivals}}; },
          [&](std::size_t agent, const Json& done) {
            if (done != true) busy.push_back(agent);
          });
    }
  }
}

std::vector<StreamResult> AgentNetwork::collect(std::span<const StreamPlan> plans,
                                                std::span<const std::size_t> agents) {
  std::vector<Sending> sent(plans.size());
  std::vector<Receiving> received(plans.size());
  std::vector<std::vector<EndId>> heard_at(plans.size());
  std::multimap<std::pair<std::size_t, int>, EndId> by_interface;
  for (EndId end = 0; end < ends_.size(); ++end) {
    if (ends_[end].state == End::State::ready)
      by_interface.emplace(std::pair(agent_at(end), found_.ends[end].interface), end);
  }
  pool_.call(agents, "finish", no_params, [&](std::size_t agent, const Json& results) {
    for (const Json& entry : results.at("sent")) sent.at(entry.at(0)) = entry.at(1).get<Sending>();
    for (const Json& entry : results.at("received")) {
      Receiving& own = received.at(entry.at(0));
      own = receiving_in(entry.at(1), plans[entry.at(0)]);
    }
    for (const Json& entry : results.at("sightings")) {
      for (auto [end, last] = by_interface.equal_range({agent, entry.at(1)}); end != last; ++end)
        heard_at.at(entry.at(0)).push_back(end->second);
    }
  });
  std::vector<StreamResult> results;
  results.reserve(plans.size());
  for (std::size_t i = 0; i < plans.size(); ++i) {
    received[i].arrived.resize(plans[i].count);
    results.emplace_back(std::move(sent[i]), std::move(received[i])).heard_at = std::move(heard_at[i]);
  }
  return results;
}

std::vector<StreamResult> AgentNetwork::measure(std::span<const StreamPlan> plans) {
  const StreamsByAgent assignments = assign_streams(plans);
  std::vector<std::size_t> agents;
  for (const auto& [agent, streams] : assignments) agents.push_back(agent);
  if (std::ranges::any_of(plans, &StreamPlan::one_way)) clocks_->read(agents);
  run_streams(assignments, agents, plans.size());
  std::vector<StreamResult> results = collect(plans, agents);
  note_losses();
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const std::size_t sender = agent_at(plans[i].from);
    const std::size_t receiver = plans[i].to == every_end ? sender : agent_at(plans[i].to);
    results[i].absence = pool_.loss(pool_.loss(sender).empty() ? receiver : sender);
    if (plans[i].one_way && results[i].absence.empty()) clocks_->align(results[i], sender, receiver);
  }
  return results;
}

}  // namespace linksmith::verify::inline networks
