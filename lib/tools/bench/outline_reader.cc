#include "tools/bench/outline_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "core/decimal_value.h"
#include "core/draw.h"
#include "core/spelling.h"
#include "core/units.h"
#include "tools/bench/sketch_reader.h"
#include "tools/bench/suite_evaluation.h"

namespace linksmith::bench {
namespace {

using Names = std::vector<std::string_view>;
using Entries = std::vector<YamlEntry>;

constexpr std::size_t most_configurations = 10'000;
constexpr std::size_t most_agents = 1000;

// How many steps start each service, by its name and its agent.
using ServiceCounts = std::map<std::pair<std::string, std::size_t>, int>;

class OutlineReader {
 public:
  explicit OutlineReader(const std::filesystem::path& path)
      : outline_{.name = path.stem(),
                 .run_folder = fmt::format("/tmp/linksmith-{:08x}{:08x}", fresh_seed(), fresh_seed())},
        keys_(read_outline_file(
            path, Names{"version", "name",     "inputs",  "sweep",     "repeat", "interval", "start",
                        "tools",   "agents",   "groups",  "sketches",  "use",    "setup",    "configure",
                        "between", "teardown", "probers", "listeners", "order",  "tasks"},
            outline_.files)),
        folder_(absolute(path).parent_path()),
        scope_(SketchReader::base_scope(outline_.run_folder, folder_, budget_)) {}

  Outline read(const std::vector<std::string>& settings) {
    read_inputs(settings);
    for (const auto& [name, values] : sweep_) scope_.set(name, {"", true});
    const InputScope once = scope_.without_sweep("what holds for the whole outline");
    for (const YamlEntry& key : keys_) {
      if (key.key() == "name") outline_.name = once.text(key);
      if (key.key() == "repeat") outline_.repeats = once.read(key, parse_repeats);
      if (key.key() == "interval") outline_.interval = once.read(key, parse_interval);
      if (key.key() == "start")
        outline_.start = once.read(
            key, [](std::string_view text) { return parse_start(text, std::chrono::system_clock::now()); });
    }
    SketchReader sketches(outline_, read_agents(once), find_entry(keys_, "sketches"), budget_);
    for (std::size_t index = 0, count = count_combinations(); index < count; ++index) {
      budget_.renew(count);
      add_configuration(combination(index, count), sketches);
    }
    const auto mentions_it = [](const SourceFile& file) {
      return file.content.find("{run}") != std::string::npos;
    };
    if (std::ranges::none_of(outline_.files, mentions_it)) outline_.run_folder.clear();
    return std::move(outline_);
  }

 private:
  static Duration parse_interval(std::string_view text) {
    const Duration time = parse_duration(text);
    require_range(time <= std::chrono::days(30), text, "it is at most 30 days");
    return time;
  }

  // Returns the entries under `agents` or `groups`.
  Entries under(std::string_view key) const {
    const YamlEntry* const map = find_entry(keys_, key);
    if (map == nullptr) return {};
    Entries entries = map->entries();
    if (entries.size() > most_agents) map->refuse(fmt::format("an outline has at most {}", most_agents));
    return entries;
  }

  std::map<std::string, std::string> read_settings(const std::vector<std::string>& settings) const {
    std::vector<std::string> names;
    for (const char* const key : {"inputs", "sweep"}) {
      for (const YamlEntry& input : values_under(keys_, key)) names.push_back(input_name_of(input));
    }
    return read_input_settings(settings, names);
  }

  void read_inputs(const std::vector<std::string>& settings) {
    const std::map<std::string, std::string> set = read_settings(settings);
    const InputScope base = scope_;
    const Entries inputs = values_under(keys_, "inputs");
    const auto require_value = [&](const YamlEntry& input) {
      if (input.is_empty())
        input.refuse(fmt::format("it has no value; give one with --set {}=VALUE", input.key()));
    };
    for (const YamlEntry& input : inputs) {
      const std::string& name = input.key();
      if (input.is_list()) input.refuse("an input has one value; to try several, put them under 'sweep'");
      if (!set.contains(name)) require_value(input);
      if (set.contains(name) && set.at(name).find(',') != std::string::npos && !input.is_empty() &&
          template_in(input).find(',') == std::string::npos)
        outline_.notes.push_back(
            fmt::format("'{}' is not swept, so '{}' is one value; to try each, move it under 'sweep'", name,
                        set.at(name)));
      // Record the unexpanded text, because {run} differs from run to run.
      outline_.inputs.emplace_back(name, set.contains(name) ? set.at(name) : template_in(input));
      scope_.set(name, set.contains(name) ? InputScope::Value{set.at(name)} : base.value(input));
    }
    for (const YamlEntry& input : values_under(keys_, "sweep")) {
      const std::string& name = input.key();
      if (find_entry(inputs, name) != nullptr) input.refuse("it is under 'inputs' too; keep one");
      if (!set.contains(name)) require_value(input);
      const bool is_plain = set.contains(name) && !set.at(name).starts_with('[');
      const YamlEntry list =
          set.contains(name) && !is_plain ? YamlEntry::parse(set.at(name), "--set") : input;
      std::vector<std::string> values = is_plain ? listed_items(set.at(name)) : swept_values(list);
      const Place place = is_plain ? Place{"--set " + name} : list.value_place();
      if (values.empty()) throw InputError(place, "there is no value to sweep");
      if (std::set(values.begin(), values.end()).size() != values.size())
        throw InputError(place, "a value is there twice; 'repeat' says how often each runs");
      sweep_.emplace_back(name, std::move(values));
    }
  }

  static std::vector<std::string> swept_values(const YamlEntry& list) {
    if (!list.is_list() && list.text().find(',') != std::string::npos)
      list.refuse("put the values in [brackets]");
    std::vector<std::string> values;
    for (const YamlEntry& item : list.items()) values.push_back(item.text());
    return values;
  }

  std::size_t count_combinations() const {
    std::size_t count = 1;
    for (const auto& [name, values] : sweep_) {
      count *= values.size();
      if (count > most_configurations)
        find_entry(keys_, "sweep")->refuse(fmt::format("it has over {} combinations", most_configurations));
    }
    return count;
  }

  // The last input changes fastest.
  Inputs combination(std::size_t index, std::size_t count) const {
    Inputs swept;
    for (const auto& [name, values] : sweep_) {
      count /= values.size();
      swept.emplace_back(name, values[index / count % values.size()]);
    }
    return swept;
  }

  AgentPlan read_agent(const std::string& name, const Entries& keys, const InputScope& scope) const {
    AgentPlan agent{name};
    const YamlEntry* const via = find_entry(keys, "via");
    const YamlEntry* const program = find_entry(keys, "agent");
    agent.is_local = via == nullptr;
    if (via != nullptr && program != nullptr) scope.require_plain_inputs(template_in(*program), *program);
    agent.commands =
        agent_commands(via == nullptr ? Placed<CommandWords>{}
                                      : Placed<CommandWords>{scope.command(*via, true), via->value_place()},
                       name, program == nullptr ? std::nullopt : std::optional(scope.text(*program)));
    if (const YamlEntry* const own = find_entry(keys, "private"))
      agent.is_private = scope.read(*own, parse_switch);
    const YamlEntry* const tools = find_entry(find_entry(keys, "tools") != nullptr ? keys : keys_, "tools");
    for (const YamlEntry& item : tools == nullptr ? Entries{} : tools->items()) {
      const std::filesystem::path folder = folder_ / agent.tool_folders.emplace_back(scope.text(item));
      if (std::error_code absent; agent.is_local && !is_directory(folder, absent))
        item.refuse(fmt::format("{} is not a folder", folder.string()));
    }
    return agent;
  }

  AgentNames read_agents(const InputScope& scope) {
    for (const YamlEntry& entry : under("agents"))
      outline_.agents.push_back(
          read_agent(entry.key(), entry.entries(Names{"via", "agent", "private", "tools"}), scope));
    if (outline_.agents.empty()) outline_.agents.push_back(read_agent("local", {}, scope));
    AgentNames names;
    for (std::size_t i = 0; i < outline_.agents.size(); ++i) names[outline_.agents[i].name] = {i};
    for (const YamlEntry& group : under("groups")) {
      if (names.contains(group.key())) group.refuse("an agent has this name");
      std::set<std::size_t> members;
      for (const YamlEntry& item : group.items()) {
        const std::string member = trimmed(scope.text(item));
        if (!names.contains(member))
          item.refuse(fmt::format("there is no agent '{}', or earlier group", member));
        budget_.spend(8 * names[member].size(), item);
        members.insert(names[member].begin(), names[member].end());
      }
      if (members.empty()) group.refuse("the group is empty");
      names[group.key()].assign(members.begin(), members.end());
    }
    return names;
  }

  void add_configuration(const Inputs& swept, SketchReader& sketches) {
    for (const auto& [name, value] : swept) {
      budget_.spend(ExpansionBudget::value_cost + name.size() + value.size(), *find_entry(keys_, "sweep"));
      scope_.set(name, {value, true});
    }
    Parts shared = sketches.read(keys_, scope_);
    outline_.setup = std::move(shared.setup);
    outline_.teardown = std::move(shared.teardown);
    Configuration configuration{swept, std::move(shared.configure), std::move(shared.between)};
    const ServiceCounts services = services_in(configuration);
    std::set<std::string> task_names;
    const Task common{"main", is_in_sequence(keys_, false), shared.tools};
    const YamlEntry* const tasks = find_entry(keys_, "tasks");
    for (const YamlEntry& item : tasks == nullptr ? Entries{} : tasks->items()) {
      budget_.spend(ExpansionBudget::part_cost + shared.cost_of_tools, item);
      Task task = read_task(item, common, configuration.tasks.size() + 1, sketches);
      if (!task_names.insert(task.name).second)
        item.refuse(fmt::format("two tasks are named '{}'", task.name));
      check(configuration.tasks.emplace_back(std::move(task)), services, item.place());
    }
    if (configuration.tasks.empty())
      check(configuration.tasks.emplace_back(common), services, {outline_.files[0].path.string() + ":1"});
    outline_.configurations.push_back(std::move(configuration));
  }

  bool is_in_sequence(const Entries& keys, bool usual) const {
    const auto parse = [](std::string_view text) {
      return choose_word(text, Names{"together", "sequence"}) == 1;
    };
    return find_entry(keys, "order") == nullptr ? usual : scope_.read(*find_entry(keys, "order"), parse);
  }

  Task read_task(const YamlEntry& item, Task task, std::size_t number, SketchReader& sketches) const {
    const Entries keys = item.entries(Names{"name", "order", "on", "use", "probers", "listeners"});
    const YamlEntry* const name = find_entry(keys, "name");
    task.name = name == nullptr ? fmt::format("task {}", number) : scope_.text(*name);
    task.in_sequence = is_in_sequence(keys, task.in_sequence);
    const Parts parts = sketches.read(keys, scope_);
    if (!parts.setup.empty() || !parts.configure.empty() || !parts.between.empty() || !parts.teardown.empty())
      find_entry(keys, "use")
          ->refuse("a sketch with steps goes under the outline's own 'use', and not a task's");
    task.tools.insert(task.tools.end(), parts.tools.begin(), parts.tools.end());
    return task;
  }

  void check(Task& task, const ServiceCounts& services, const Place& place) {
    if (std::ranges::none_of(task.tools,
                             [](const ToolUse& use) { return use.kind == ToolKind::prober || use.duration; }))
      throw InputError(place, "there is nothing to do: give 'probers', or a listener with a 'duration'");
    std::set<std::pair<std::string, std::size_t>> names;
    for (ToolUse& use : task.tools) {
      if (!names.emplace(use.name, use.agent).second)
        throw InputError(use.place,
                         fmt::format("the task has '{}' twice on one agent; give each a 'name'", use.name));
      const AgentPlan& agent = outline_.agents[use.agent];
      const auto own = std::ranges::find(own_tools(), use.tool, &ToolDescription::name);
      if (own == own_tools().end() && agent.tool_folders.empty()) refuse_tool(use);
      if (own != own_tools().end()) bind_to_tool(use, *own, agent);
      for (const Argument& argument : use.arguments) {
        if (use.tool == "process" && argument.name == "service" && !argument.value.empty())
          check_service(argument, use.agent, services);
        if (use.tool == tester_tool && argument.name == "replay" && agent.is_local &&
            captures_.insert(argument.value).second)
          at_place(argument.place, [&] { return read_replayed_capture(folder_ / argument.value); });
      }
    }
  }

  [[noreturn]] static void refuse_tool(const ToolUse& use) {
    Names names;
    for (const ToolDescription& tool : own_tools()) {
      if (tool.kind == use.kind) names.emplace_back(tool.name);
    }
    throw InputError(use.place,
                     fmt::format("there is no {} '{}', only {}; name a folder of your own under 'tools'",
                                 name_of(use.kind, tool_kind_names), use.tool, fmt::join(names, ", ")));
  }

  ServiceCounts services_in(const Configuration& configuration) const {
    ServiceCounts services;
    const auto count_in = [&](const std::vector<Step>& steps) {
      for (const Step& step : steps) ++services[{step.service, step.agent}];
    };
    count_in(outline_.setup);
    count_in(configuration.between);
    for (const Section& section : configuration.configure) count_in(section.steps);
    return services;
  }

  void check_service(const Argument& service, std::size_t agent, const ServiceCounts& services) const {
    const auto found = services.find({service.value, agent});
    const int count = found == services.end() ? 0 : found->second;
    if (count != 1)
      throw InputError(service.place, fmt::format("{} a service named '{}' on the agent '{}'",
                                                  count == 0 ? "no step starts" : "several steps start",
                                                  service.value, outline_.agents[agent].name));
  }

  ExpansionBudget budget_;
  Outline outline_;
  Entries keys_;
  std::filesystem::path folder_;
  InputScope scope_;
  std::vector<std::pair<std::string, std::vector<std::string>>> sweep_;
  std::set<std::string> captures_;  // pcaps that have already been validated
};

}  // namespace

Outline read_outline(const std::filesystem::path& path, const std::vector<std::string>& settings) {
  return OutlineReader(path).read(settings);
}

std::uint32_t parse_repeats(std::string_view text) {
  return static_cast<std::uint32_t>(parse_count_within(text, 1, 100'000));
}

std::chrono::system_clock::time_point parse_start(std::string_view text,
                                                  std::chrono::system_clock::time_point now) {
  using Clock = std::chrono::system_clock;
  std::string given = trimmed(text);
  if (given.find(':') == std::string::npos && given.find('-') == std::string::npos) {
    const Duration delay = parse_duration(given);
    require_range(delay <= std::chrono::days(365), text, "it is at most a year");
    return now + delay;
  }
  std::ranges::replace(given, 'T', ' ');
  const std::time_t seconds = Clock::to_time_t(now);
  for (const std::string_view form : {"%F %T %z", "%F %R %z", "%F %T", "%F %R", "%T", "%R"}) {
    std::tm time{};
    localtime_r(&seconds, &time);
    time.tm_sec = 0;
    const char* const end = strptime(given.c_str(), form.data(), &time);
    if (end == nullptr || *end != '\0') continue;
    const std::tm typed = time;
    time.tm_isdst = -1;
    std::time_t start = form.ends_with('z') ? timegm(&time) - typed.tm_gmtoff : mktime(&time);
    if (time.tm_mday != typed.tm_mday || time.tm_year > 300) break;
    // A time of day that has already passed means tomorrow.
    if (!form.starts_with("%F") && start < seconds) {
      ++time.tm_mday;
      time.tm_isdst = -1;
      start = mktime(&time);
    }
    return Clock::from_time_t(start);
  }
  throw InputError(fmt::format(
      "'{}' is not a time to start; give one like 2030-01-31 22:00, 22:00, or 10min from now", text));
}

}  // namespace linksmith::bench
