#include "tools/matrix/lab_config_builder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/topology/layout.h"
#include "tools/matrix/command_values.h"
#include "tools/matrix/lab_topology.h"

namespace linksmith::matrix {
namespace {

class LabConfigBuilder {
 public:
  LabConfigBuilder(const Plan& plan, const LabSpec& lab_spec, const LabRoster& roster, const HostPlan& host,
                   const std::string& work, unsigned attempts)
      : plan_(plan),
        lab_spec_(lab_spec),
        roster_(roster),
        host_(host),
        attempts_(attempts),
        config_{lab_spec.name, "", work} {}

  LabConfig write(const Topology& topology) {
    add_nodes(lay_out(topology));
    add_flows();
    config_.prepare = filled(host_.setting.prepare, lab_values(host_, config_.work));
    config_.environment = environment_of(host_, config_.work);
    add_limits();
    return std::move(config_);
  }

 private:
  const Condition& condition_of(std::size_t member) const {
    return plan_.conditions[roster_.members[member].condition];
  }
  const HostPlan& host_of(std::size_t member) const {
    return condition_of(member).host.empty() ? host_ : plan_.host_named(condition_of(member).host);
  }
  std::string work_of(std::size_t member) const {
    return condition_of(member).host.empty() ? config_.work : config_.nodes[member].real.work;
  }

  Inputs lab_values(const HostPlan& host, const std::string& work) const {
    return overlaid(host.setting.inputs, {{"host", host.name},
                                          {"scratch", work + "/scratch"},
                                          {"seed", std::to_string(lab_spec_.seed)},
                                          {"port", std::to_string(plan_.port)}});
  }

  Environment environment_of(const HostPlan& host, const std::string& work) const {
    return overlaid(host.setting.environment, {{"LINKSMITH_SCRATCH", work + "/scratch"},
                                               {"LINKSMITH_SEED", std::to_string(lab_spec_.seed)}});
  }

  void count_text(const std::string& text) {
    constexpr std::uint64_t most_text = 256 * mebibyte;
    text_size_ += sizeof(std::string) + text.size();
    if (text_size_ > most_text)
      throw InputError({plan_.source.path},
                       "the commands and variables of one lab come to over 256 MiB; shorten them, or set "
                       "fewer 'peers' or 'neighbours'");
  }

  void add_nodes(const Layout& layout) {
    for (std::uint32_t i = 0; i < roster_.members.size(); ++i) {
      NodeConfig& node = config_.nodes.emplace_back(
          NodeConfig{roster_.members[i].name, to_text(layout.attachments[2 * std::size_t{i}].address(0)), i});
      if (const HostPlan& host = host_of(i); host.is_real_node) {
        // Use a sibling of the lab's run folder, not a subfolder, because the two hosts may share a file
        // system.
        const std::filesystem::path lab_work = config_.work;
        const std::string work =
            fmt::format("{}-{}-{}", lab_work.parent_path().string(), lab_work.filename().string(), i);
        node.real = {host.name,
                     host.agent_commands,
                     directory_on(host, plan_),
                     !host.directory.empty(),
                     host.address,
                     std::exchange(node.address, real_node_address(i)),
                     work,
                     filled(host.setting.prepare, lab_values(host, work))};
      }
      node.environment = environment_of(host_of(i), work_of(i));
      for (const auto& [name, value] : node.environment) count_text(name + value);
    }
    for (std::size_t i = 0; i < roster_.members.size(); ++i) {
      std::string& hosts = config_.nodes[i].hosts = fmt::format("127.0.0.1 localhost\n::1 localhost\n{} {}\n",
                                                                address_of(i, i), roster_.members[i].name);
      for (const std::size_t peer : roster_.members[i].peers)
        hosts += fmt::format("{} {}\n", address_of(peer, i), roster_.members[peer].name);
    }
  }

  // The address of `other` as `member` sees it. A node behind a NAT sees its own private address.
  std::string address_of(std::size_t other, std::size_t member) const {
    return other == member && condition_of(member).nat != Nat::none ? to_text(private_address(member, 2))
                                                                    : config_.nodes[other].address;
  }

  std::size_t add_program(std::size_t index, bool is_server, const LabRoster::Flow* flow) {
    const LabRoster::Member& member = roster_.members[index];
    ProgramConfig program{
        plan_.shape == Shape::pairwise ? member.name : member.name + ",server", {}, is_server};
    if (plan_.shape != Shape::pairwise && flow != nullptr)
      program.name = member.name + (flow->server ? ",to," + roster_.members[*flow->server].name : ",client");
    program.flow = flow == nullptr ? "" : flow->name;
    program.records = fmt::format("{}/{}.records", work_of(index), program.name);
    std::vector<std::string> peers;
    peers.reserve(member.peers.size());
    for (const std::size_t peer : member.peers) peers.push_back(config_.nodes[peer].address);
    Inputs values = overlaid(lab_values(host_of(index), work_of(index)), condition_of(index).inputs);
    values.insert({{"server", address_of(flow == nullptr ? index : flow->server.value_or(index), index)},
                   {"client", address_of(flow == nullptr ? index : flow->client, index)},
                   {"address", address_of(index, index)},
                   {"node", member.name},
                   {"condition", condition_of(index).name},
                   {"index", std::to_string(index + 1)},
                   {"peers", fmt::format("{}", fmt::join(peers, ","))},
                   {"flow", program.flow},
                   {"records", program.records}});
    program.words = filled(is_server ? host_of(index).setting.server : host_of(index).setting.client, values);
    for (const std::string& word : program.words) count_text(word);
    config_.nodes[index].programs.push_back(config_.programs.size());
    config_.programs.push_back(std::move(program));
    return config_.programs.size() - 1;
  }

  void add_flows() {
    std::vector<std::size_t> servers(roster_.members.size(), PairConfig::no_index);
    for (std::size_t i = 0; i < servers.size(); ++i) {
      if (roster_.members[i].serves && !host_of(i).setting.server.value.empty())
        servers[i] = add_program(i, true, plan_.shape == Shape::pairwise ? roster_.flows.data() : nullptr);
    }
    // Each pair needs a few milliseconds of CPU. If thousands started at once, their times would mostly
    // measure the wait for a CPU, so the starts are spread over a ramp.
    constexpr std::size_t most_at_once = 20;
    const auto count = static_cast<double>(roster_.flows.size());
    const double ramp = plan_.ramp                            ? to_seconds(*plan_.ramp)
                        : roster_.flows.size() > most_at_once ? 0.0025 * count * (attempts_ + 1)
                                                              : 0;
    config_.is_paced = !plan_.ramp && ramp != 0;
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> in_cell;
    for (const LabRoster::Flow& flow : roster_.flows) {
      const std::size_t client = add_program(flow.client, false, &flow);
      config_.programs[client].delay = ramp * static_cast<double>(config_.flows.size()) / count;
      const std::size_t earlier = in_cell[{roster_.members[flow.client].condition,
                                           flow.server ? roster_.members[*flow.server].condition : 0}]++;
      config_.flows.push_back({flow.name, flow.client, flow.server.value_or(PairConfig::no_index), client,
                               servers[flow.server.value_or(flow.client)],
                               earlier + lab_spec_.repeat <= flows_in_detail});
    }
  }

  void add_limits() {
    config_.timeout = to_seconds(plan_.timeout);
    config_.step_timeout = to_seconds(plan_.step_timeout);
    for (const Range& range : plan_.acceptance.server_statuses) {
      for (std::uint64_t status = range.first; status <= range.last; ++status)
        config_.server_statuses.push_back(static_cast<int>(status));
    }
    config_.max_output = plan_.max_output;
    config_.max_processes = plan_.max_processes;
    const Readiness ready = plan_.ready.value_or(Readiness{.timeout = std::chrono::seconds(3)});
    const bool is_told_port = uses_placeholder(host_.setting.server, "port");
    config_.must_be_ready = plan_.ready.has_value();
    config_.ready_port = ready.port.value_or(is_told_port && ready.output.empty() ? plan_.port : 0);
    config_.ready_output = ready.output;
    config_.ready_timeout = to_seconds(ready.timeout) + 0.01 * static_cast<double>(roster_.members.size());

    for (std::size_t i = 0; i < roster_.members.size(); ++i) {
      for (const std::size_t peer : roster_.members[i].peers) {
        config_.lacks_rate = config_.lacks_rate || !(condition_of(i).sides[0].nominal_rate().limited() ||
                                                     condition_of(peer).sides[1].nominal_rate().limited());
      }
    }
    config_.max_lateness = to_seconds(plan_.max_lateness.value_or(Duration{}));
  }

  const Plan& plan_;
  const LabSpec& lab_spec_;
  const LabRoster& roster_;
  const HostPlan& host_;
  unsigned attempts_;
  LabConfig config_;
  std::uint64_t text_size_ = 0;
};

}  // namespace

LabConfig lab_config_of(const Plan& plan, const LabSpec& lab_spec, const LabRoster& roster,
                        const Topology& topology, const HostPlan& host, const std::string& work,
                        unsigned attempts) {
  return LabConfigBuilder(plan, lab_spec, roster, host, work, attempts).write(topology);
}

std::string directory_on(const HostPlan& host, const Plan& plan) {
  const std::filesystem::path own = absolute(plan.source.path).parent_path();
  return host.directory.empty() ? own
         : host.is_local        ? own / host.directory
                                : std::filesystem::path(host.directory);
}

}  // namespace linksmith::matrix
