#include "tools/matrix/plan_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "core/units.h"
#include "core/yaml/command_reader.h"
#include "core/yaml/input_values.h"
#include "core/yaml/placeholders.h"
#include "model/yaml_format/node_reader.h"
#include "tools/matrix/command_values.h"
#include "tools/matrix/condition_reader.h"

namespace linksmith::matrix {
namespace {

using Entries = std::vector<YamlEntry>;

std::vector<std::string_view> setting_keys_with(std::vector<std::string_view> others) {
  others.insert(others.end(),
                {"server", "client", "build", "prepare", "clean", "env", "inputs", "jobs", "via", "agent"});
  return others;
}

template <class Value, class Parser>
void read_key(const Entries& keys, std::string_view name, Value& value, Parser parser) {
  if (const YamlEntry* const entry = find_entry(keys, name)) value = read_entry(*entry, parser);
}

auto count_from(std::uint64_t least, std::uint64_t most) {
  return [=](std::string_view text) { return parse_count_within(text, least, most); };
}

// Applies `keys` on top of `setting`. Commands and `jobs` are replaced; `env` and `inputs` are merged.
HostSettings read_setting(const Entries& keys, HostSettings setting) {
  for (const auto& [name, command] : {std::pair{"server", &setting.server},
                                      {"client", &setting.client},
                                      {"build", &setting.build},
                                      {"prepare", &setting.prepare},
                                      {"clean", &setting.clean}}) {
    if (const YamlEntry* const entry = find_entry(keys, name))
      *command = {read_command(*entry), entry->value_place()};
  }
  if (const YamlEntry* const variables = find_entry(keys, "env")) {
    for (const YamlEntry& variable : named_values_in(*variables)) {
      if (!is_input_name(variable.key())) variable.refuse("this is no name for a variable");
      setting.environment[variable.key()] = template_in(variable);
    }
  }
  if (const YamlEntry* const inputs = find_entry(keys, "inputs"))
    setting.inputs = overlaid(setting.inputs, read_inputs(*inputs));
  read_key(keys, "jobs", setting.jobs, parse_jobs);
  return setting;
}

void apply_settings(std::span<const std::string> settings, Inputs& inputs) {
  std::vector<std::string> names;
  names.reserve(inputs.size());
  for (const auto& [name, value] : inputs) names.push_back(name);
  inputs = overlaid(inputs, read_input_settings(settings, names));
}

std::vector<Range> read_statuses(const YamlEntry& entry) {
  std::vector<Range> all;
  for (const YamlEntry& item : entry.items()) {
    const auto parse = [](std::string_view text) {
      std::vector<Range> ranges =
          lowered(trimmed(text)) == "any" ? std::vector{Range{0, 255}} : parse_ranges(text);
      for (const Range& range : ranges) require_range(range.last <= 255, text, "a status runs from 0 to 255");
      return ranges;
    };
    std::ranges::copy(read_entry(item, parse), std::back_inserter(all));
  }
  if (all.empty()) entry.refuse("list at least one status");
  return all;
}

Acceptance read_acceptance(const YamlEntry& entry) {
  const Entries keys =
      entry.entries(std::to_array<std::string_view>({"status", "server_status", "time", "goodput"}));
  Acceptance rules;
  if (const YamlEntry* const status = find_entry(keys, "status")) rules.statuses = read_statuses(*status);
  if (const YamlEntry* const status = find_entry(keys, "server_status"))
    rules.server_statuses = read_statuses(*status);
  read_key(keys, "time", rules.time, parse_time_limit);
  read_key(keys, "goodput", rules.goodput, parse_rate);
  return rules;
}

Readiness read_ready(const YamlEntry& entry) {
  const Entries keys = entry.entries(std::to_array<std::string_view>({"port", "output", "timeout"}));
  Readiness ready;
  read_key(keys, "port", ready.port, parse_port_number);
  read_key(keys, "timeout", ready.timeout, parse_time_limit);
  if (const YamlEntry* const output = find_entry(keys, "output")) ready.output = output->text();
  return ready;
}

void read_peer_keys(const Entries& keys, Plan& plan) {
  constexpr std::uint64_t most_peers = 5000;
  constexpr std::uint64_t most_flows = 100'000;
  for (const std::string_view name : {"peers", "neighbours", "ramp"}) {
    const YamlEntry* const entry = find_entry(keys, name);
    if (entry != nullptr && plan.shape != Shape::swarm &&
        (plan.shape == Shape::pairwise || name == "neighbours"))
      entry->refuse(name == "neighbours" ? "this is for 'shape: swarm'" : "this is for a chain or a swarm");
  }
  if (plan.shape == Shape::pairwise) return;
  plan.peers = std::max<std::size_t>(plan.conditions.size(), 2);
  read_key(keys, "peers", plan.peers, count_from(plan.peers, most_peers));
  plan.neighbours = plan.peers - 1;
  read_key(keys, "neighbours", plan.neighbours, count_from(1, plan.neighbours));
  read_key(keys, "ramp", plan.ramp,
           [](std::string_view text) { return is_none(text) ? Duration{} : parse_time_limit(text); });
  if (plan.shape == Shape::swarm && plan.peers * plan.neighbours > most_flows)
    find_entry(keys, "peers")
        ->refuse(fmt::format("with {} neighbours each, that is over {} pairs; set fewer 'neighbours'",
                             plan.neighbours, most_flows));
}

// `shared` holds the plan's top-level keys, which are the defaults for `via` and `agent`.
HostPlan read_host(const std::string& name, const Place& place, const Entries& keys, const Entries& shared,
                   const HostSettings& setting) {
  const auto own_or_shared = [&](std::string_view key) {
    const YamlEntry* const own = find_entry(keys, key);
    return own != nullptr ? own : find_entry(shared, key);
  };
  HostPlan host{checked_plain_name(name, place), read_setting(keys, setting)};
  host.is_local = host.name == "local";
  for (const auto& [key, text] :
       {std::pair{"linksmith", &host.program}, {"directory", &host.directory}, {"address", &host.address}}) {
    if (const YamlEntry* const entry = find_entry(keys, key)) *text = entry->text();
  }
  Command via{{}, place};
  std::optional<std::string> agent;
  if (host.is_local) {
    if (const YamlEntry* const own = find_entry(keys, "via"))
      own->refuse("'local' is this machine; give the host another name");
  } else {
    const YamlEntry* const entry = own_or_shared("via");
    via.value =
        entry != nullptr ? read_command(*entry) : CommandWords{"ssh", "-o", "BatchMode=yes", "{node}"};
    for (std::string& word : via.value) boost::replace_all(word, "{host}", "{node}");
    if (const YamlEntry* const path = own_or_shared("agent")) agent = path->text();
  }
  host.agent_commands = agent_commands(via, host.name, agent);
  return host;
}

void read_hosts(const Entries& keys, Plan& plan) {
  const YamlEntry* const listed = find_entry(keys, "hosts");
  const auto add = [&](const std::string& name, const Place& place, const Entries& own) {
    constexpr std::size_t most_hosts = 256;
    if (name != "local" && plan.hosts.size() >= most_hosts)
      throw InputError(place, fmt::format("a plan has at most {} hosts", most_hosts));
    HostPlan host = read_host(name, place, own, keys, plan.setting);
    if (std::ranges::count(plan.hosts, host.name, &HostPlan::name) != 0)
      throw InputError(place, fmt::format("the host '{}' is there twice", host.name));
    plan.hosts.insert(host.is_local ? plan.hosts.begin() : plan.hosts.end(), std::move(host));
  };
  for (const YamlEntry& item : listed == nullptr ? Entries{} : listed->items()) {
    if (!item.is_map()) add(item.text(), item.place(), {});
    for (const YamlEntry& host : item.is_map() ? item.entries() : Entries{})
      add(host.key(), host.place(), host.entries(setting_keys_with({"linksmith", "directory", "address"})));
  }
  for (const Condition& condition : plan.conditions) {
    if (condition.host.empty()) continue;
    if (condition.host == "local")
      throw InputError(condition.place,
                       "a real host is another machine; for a node here with no emulation, write {}");
    if (std::ranges::count(plan.hosts, condition.host, &HostPlan::name) == 0)
      add(condition.host, condition.place, {});
    HostPlan& host = *std::ranges::find(plan.hosts, condition.host, &HostPlan::name);
    host.is_real_node = true;
    host.takes_cells = false;
  }
  const bool spreads = std::ranges::any_of(
      plan.hosts, [](const HostPlan& host) { return host.takes_cells && !host.is_local; });
  if (spreads && listed != nullptr && plan.shape != Shape::pairwise)
    listed->refuse(
        fmt::format("a {} is one lab, on this machine; only the cells of a pairwise plan can be spread",
                    name_of(plan.shape, shape_names)));
  if (!plan.hosts.empty() && plan.hosts[0].is_local) return;
  add("local", {plan.source.path}, {});
  plan.hosts[0].takes_cells = !spreads;
}

void check_commands(const Plan& plan) {
  for (const HostPlan& host : plan.hosts) {
    const HostSettings& setting = host.setting;
    for (const Command* const step : {&setting.build, &setting.clean})
      check_placeholders(*step, step_placeholders, setting.inputs);
    check_placeholders(setting.prepare, prepare_placeholders, setting.inputs);
    for (const Command* const command : {&setting.server, &setting.client})
      check_placeholders(*command, node_placeholders, setting.inputs);
    for (const Condition& condition : plan.conditions) {
      if (condition.inputs.empty()) continue;
      for (const auto& [name, value] : condition.inputs) {
        if (!plan.setting.inputs.contains(name))
          throw InputError(
              condition.place,
              fmt::format(
                  "the input '{}' needs a value for the other conditions, under the plan's own 'inputs'",
                  name));
      }
      for (const Command* const command : {&setting.server, &setting.client})
        check_placeholders(*command, node_placeholders, overlaid(setting.inputs, condition.inputs));
    }
    for (const std::string_view name : {"client", "flow"}) {
      if (plan.shape != Shape::pairwise && uses_placeholder(setting.server, name))
        throw InputError(
            setting.server.place,
            fmt::format(
                "{{{}}} has no one value for a server that many may call; {{peers}} lists its neighbours",
                name));
    }
  }
}

}  // namespace

std::uint64_t parse_repeat(std::string_view text) { return count_from(1, 100'000)(text); }

// The limit keeps the seeds of all repeats below 2^53, so that any JSON parser reads them exactly.
std::uint64_t parse_seed(std::string_view text) { return count_from(0, 9'000'000'000'000'000)(text); }

unsigned parse_jobs(std::string_view text) { return static_cast<unsigned>(count_from(1, 1000)(text)); }

Plan read_plan(const std::filesystem::path& path, std::span<const std::string> settings) {
  Plan plan{path.stem(), {path, ""}, read_input(path, mebibyte)};
  plan.source.sha256 = sha256(plan.text);
  const YamlEntry root = YamlEntry::parse(plan.text, path);
  check_format_version(root, plan_format_version);
  const Entries keys = root.entries(setting_keys_with(
      {"version",    "shape", "conditions", "sysctls",    "timeout",       "step_timeout", "accept",
       "bytes",      "port",  "ready",      "max_output", "max_processes", "max_lateness", "peers",
       "neighbours", "ramp",  "seed",       "repeat",     "hosts",         "connections"}));
  read_key(keys, "shape", plan.shape, [](std::string_view text) { return choose<Shape>(text, shape_names); });
  std::vector<Sysctl> sysctls;
  if (const YamlEntry* const entry = find_entry(keys, "sysctls"))
    std::ranges::transform(named_values_in(*entry), std::back_inserter(sysctls), read_sysctl);
  plan.conditions = read_conditions(find_entry(keys, "conditions"), absolute(path).parent_path(), sysctls);
  plan.setting = read_setting(keys, {});
  if (plan.setting.client.value.empty())
    root.refuse("there is no 'client'; add the command to test, as in client: [curl, \"http://{server}/\"]");
  apply_settings(settings, plan.setting.inputs);
  plan.settings.assign(settings.begin(), settings.end());
  read_key(keys, "timeout", plan.timeout, parse_time_limit);
  read_key(keys, "step_timeout", plan.step_timeout, parse_time_limit);
  read_key(keys, "max_lateness", plan.max_lateness, parse_time_limit);
  read_key(keys, "bytes", plan.bytes, parse_bytes);
  read_key(keys, "max_output", plan.max_output, parse_bytes);
  read_key(keys, "max_processes", plan.max_processes, count_from(1, 1'000'000));
  read_key(keys, "port", plan.port, parse_port_number);
  read_key(keys, "seed", plan.seed, parse_seed);
  read_key(keys, "repeat", plan.repeat, parse_repeat);
  read_key(keys, "connections", plan.connections, parse_jobs);
  if (const YamlEntry* const rules = find_entry(keys, "accept")) plan.acceptance = read_acceptance(*rules);
  if (const YamlEntry* const ready = find_entry(keys, "ready")) plan.ready = read_ready(*ready);
  read_peer_keys(keys, plan);
  read_hosts(keys, plan);
  check_commands(plan);
  return plan;
}

void keep_only(Plan& plan, const std::string& cell) {
  if (plan.shape != Shape::pairwise)
    throw InputError(
        fmt::format("the flows of a {} share one lab, so none runs alone; --seed repeats them all",
                    name_of(plan.shape, shape_names)));
  const std::size_t colon = cell.find(':');
  if (colon == std::string::npos)
    throw InputError(
        fmt::format("'{0}' is not CLIENT:SERVER; for all of its cells as the client, write '{0}:*'", cell));
  std::vector<std::string> names;
  names.reserve(plan.conditions.size());
  for (const Condition& condition : plan.conditions) names.push_back(condition.name);
  const std::array wanted{trimmed(cell.substr(0, colon)), trimmed(cell.substr(colon + 1))};
  for (const std::string& name : wanted) {
    if (name != "*" && std::ranges::count(names, name) == 0)
      throw InputError(no_such("condition", name, names));
  }
  for (std::size_t client = 0; client < names.size(); ++client) {
    for (std::size_t server = 0; server < names.size(); ++server) {
      if ((wanted[0] == "*" || wanted[0] == names[client]) &&
          (wanted[1] == "*" || wanted[1] == names[server]))
        plan.only.emplace(client, server);
    }
  }
}

}  // namespace linksmith::matrix
