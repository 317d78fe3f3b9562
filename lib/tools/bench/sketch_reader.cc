#include "tools/bench/sketch_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "core/units.h"
#include "core/yaml/placeholders.h"

namespace linksmith::bench {
namespace {

using KeyList = std::vector<std::string_view>;

KeyList sketch_keys() {
  return {"version", "inputs", "use", "setup", "configure", "between", "teardown", "probers", "listeners"};
}

Duration parse_step_timeout(std::string_view text) {
  const Duration time = parse_duration(text);
  require_range(time > Duration::zero() && time <= std::chrono::days(30), text,
                "it is more than 0, and at most 30 days");
  return time;
}

std::vector<YamlEntry> items_in(const YamlEntry& list) {
  return list.is_empty() ? std::vector<YamlEntry>{} : list.items();
}

// Returns the value of `key`. An item that is not a map is shorthand for a map with only that key.
const YamlEntry& main_entry(const YamlEntry& item, const std::vector<YamlEntry>& keys, std::string_view key) {
  if (!item.is_map()) return item;
  if (find_entry(keys, key) == nullptr) item.refuse(fmt::format("'{}' is missing", key));
  return *find_entry(keys, key);
}

template <class Item>
void append(std::vector<Item>& all, const std::vector<Item>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

Step read_step(const YamlEntry& item, const std::vector<YamlEntry>& keys, const InputScope& scope) {
  Step step{item.place()};
  const YamlEntry* const start = find_entry(keys, "start");
  if (start != nullptr && find_entry(keys, "run") != nullptr)
    item.refuse("a step has 'run' or 'start', not both");
  step.command = scope.command(start != nullptr ? *start : main_entry(item, keys, "run"));
  if (start != nullptr) step.service = std::filesystem::path(step.command[0]).filename();
  for (const YamlEntry& key : keys) {
    const std::string& name = key.key();
    if (start == nullptr && (name == "name" || name == "ready"))
      key.refuse("this is for a step with 'start'");
    if (start != nullptr && name == "version_of") key.refuse("this is for a step with 'run'");
    if (name == "name") step.service = trimmed(scope.text(key));
    if (name == "ready") step.ready = scope.command(key);
    if (name == "timeout") step.timeout = scope.read(key, parse_step_timeout);
    if (name == "version_of") step.version = scope.text(key);
  }
  if (start != nullptr && step.service.empty()) item.refuse("the service needs a name");
  for (const YamlEntry& variable : values_under(keys, "env")) {
    if (!is_input_name(variable.key()))
      variable.refuse("a variable's name has letters, digits and underscores");
    step.environment[variable.key()] = scope.text(variable);
  }
  return step;
}

}  // namespace

std::vector<YamlEntry> read_outline_file(const std::filesystem::path& path,
                                         std::span<const std::string_view> keys,
                                         std::vector<SourceFile>& files) {
  constexpr std::size_t most_text = mebibyte;
  files.push_back({path, read_input(path, most_text)});
  std::size_t size = 0;
  for (const SourceFile& file : files) size += file.content.size();
  if (size > most_text)
    throw InputError({path.string()},
                     "the outline and its sketches come to over " + rounded_bytes(most_text));
  const YamlEntry root = YamlEntry::parse(files.back().content, path);
  check_format_version(root, outline_format_version);
  if (const std::vector<YamlEntry> all = root.entries(); find_entry(all, "links") != nullptr)
    find_entry(all, "links")
        ->refuse("this is a topology, and not an outline; 'linksmith verify' measures one");
  return root.entries(keys);
}

std::vector<YamlEntry> values_under(const std::vector<YamlEntry>& keys, std::string_view key) {
  const YamlEntry* const entry = find_entry(keys, key);
  return entry == nullptr ? std::vector<YamlEntry>{} : named_values_in(*entry);
}

const std::string& input_name_of(const YamlEntry& entry) {
  if (!is_input_name(entry.key()))
    entry.refuse(entry.is_empty()
                     ? "this is not an input's name; if it is one of several values, put them in [brackets]"
                     : "an input's name has letters, digits and underscores");
  if (entry.key() == "run" || entry.key() == "here")
    entry.refuse("linksmith sets this input; choose another name");
  return entry.key();
}

SketchReader::SketchReader(Outline& outline, AgentNames agents, const YamlEntry* named,
                           ExpansionBudget& budget)
    : outline_(outline), agents_(std::move(agents)), budget_(budget) {
  if (named == nullptr) return;
  for (const YamlEntry& sketch : named->entries()) named_.emplace(sketch.key(), sketch);
}

InputScope SketchReader::base_scope(const std::string& run_folder, const std::filesystem::path& folder,
                                    ExpansionBudget& budget) {
  InputScope scope(budget);
  scope.set("run", {run_folder});
  scope.set("here", {canonical(folder / ".")});
  return scope;
}

Parts SketchReader::read(const std::vector<YamlEntry>& keys, const InputScope& scope) {
  uses_left_ = 1000;
  ReadContext context{scope, absolute(outline_.files[0].path).parent_path(), {0}, 0};
  context.agents = agents_in(keys, context);
  Parts parts;
  read_into(parts, keys, context);
  return parts;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by the depth
void SketchReader::read_into(Parts& parts, const std::vector<YamlEntry>& keys, const ReadContext& context) {
  if (const YamlEntry* const used = find_entry(keys, "use")) {
    for (const YamlEntry& item : items_in(*used)) use_sketch(parts, item, context);
  }
  ReadContext once = context;
  once.scope = context.scope.without_sweep("set-up or tear-down, which run once; 'configure' is for that");
  for (const YamlEntry& key : keys) {
    if (key.key() == "setup") append(parts.setup, read_steps(key, once));
    if (key.key() == "configure") {
      parts.configure.push_back({context.scope.key(), read_steps(key, context)});
      budget_.spend(parts.configure.back().key.size(), key);
    }
    if (key.key() == "between") append(parts.between, read_steps(key, context));
    if (key.key() == "probers" || key.key() == "listeners") {
      const std::uint64_t before = budget_.spent();
      append(parts.tools, read_tools(key, context));
      parts.cost_of_tools += budget_.spent() - before;
    }
    if (key.key() != "teardown") continue;
    // What was set up last is torn down first.
    const std::vector<Step> steps = read_steps(key, once);
    parts.teardown.insert(parts.teardown.begin(), steps.begin(), steps.end());
    for (const Step& step : steps) {
      if (!step.service.empty()) throw InputError(step.place, "tear-down cannot start a service");
    }
  }
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by the depth
void SketchReader::use_sketch(Parts& parts, const YamlEntry& item, const ReadContext& outer) {
  if (outer.depth == 16 || --uses_left_ < 0)
    item.refuse("the sketches use each other in a circle, or too often");
  budget_.spend(2 * ExpansionBudget::part_cost, item);
  const std::vector<YamlEntry> keys =
      item.is_map() ? item.entries(KeyList{"sketch", "with", "on"}) : std::vector<YamlEntry>{};
  const YamlEntry& name = main_entry(item, keys, "sketch");
  // A sketch's set-up runs only once, so its `on` must not use a swept input.
  if (const YamlEntry* const on = find_entry(keys, "on")) {
    for (const YamlEntry& agent : on->items())
      outer.scope.without_sweep("a sketch's 'on'; give it to the sketch as an input").text(agent);
  }
  ReadContext inner{outer.scope, outer.folder, agents_in(keys, outer), outer.depth + 1};
  const std::vector<YamlEntry> sketch = find_sketch(name, outer, inner.folder);
  const InputScope base = inner.scope = base_scope(outline_.run_folder, inner.folder, budget_);
  const std::vector<YamlEntry> inputs = values_under(sketch, "inputs");
  const std::vector<YamlEntry> given = values_under(keys, "with");
  KeyList names;
  for (const YamlEntry& input : inputs) names.emplace_back(input_name_of(input));
  for (const YamlEntry& value : given) {
    if (find_entry(inputs, value.key()) == nullptr)
      value.refuse(fmt::format("the sketch has no such input; it has {}",
                               names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
  }
  for (const YamlEntry& input : inputs) {
    const YamlEntry* const value = find_entry(given, input.key());
    if (value == nullptr && input.is_empty())
      item.refuse(fmt::format("the sketch needs the input '{}', under 'with'", input.key()));
    budget_.spend(input.key().size(), input);
    inner.scope.set(input.key(), value != nullptr ? outer.scope.value(*value) : base.value(input));
  }
  read_into(parts, sketch, inner);
}

std::vector<YamlEntry> SketchReader::find_sketch(const YamlEntry& name, const ReadContext& outer,
                                                 std::filesystem::path& folder) {
  const std::string text = outer.scope.without_sweep("the name of a sketch").text(name);
  const YamlEntry* const named = named_.contains(text) ? &named_.at(text) : nullptr;
  if (named != nullptr) folder = absolute(outline_.files[0].path).parent_path();
  if (named != nullptr && named->is_map()) {
    check_format_version(*named, outline_format_version);
    return named->entries(sketch_keys());
  }
  const std::filesystem::path path = folder / (named != nullptr ? named->text() : text);
  std::error_code absent;
  const std::filesystem::path real = canonical(path, absent);
  if (absent)
    (named != nullptr ? *named : name)
        .refuse(fmt::format("there is no sketch '{}': it is not written under 'sketches', and {} is no file",
                            text, path.string()));
  folder = real.parent_path();
  if (!files_.contains(real))
    files_.emplace(real, read_outline_file(proximate(real), sketch_keys(), outline_.files));
  return files_.at(real);
}

std::vector<std::size_t> SketchReader::agents_in(const std::vector<YamlEntry>& keys,
                                                 const ReadContext& context) const {
  const YamlEntry* const on = find_entry(keys, "on");
  if (on == nullptr) return context.agents;
  std::set<std::size_t> chosen;
  for (const YamlEntry& item : on->items()) {
    const std::string name = trimmed(context.scope.text(item));
    if (!agents_.contains(name)) {
      KeyList names;
      for (const auto& [known, members] : agents_) names.emplace_back(known);
      item.refuse(fmt::format("there is no agent or group '{}'{}", name, suggestion(name, names)));
    }
    budget_.spend(ExpansionBudget::value_cost * agents_.at(name).size(), item);
    chosen.insert(agents_.at(name).begin(), agents_.at(name).end());
  }
  if (chosen.empty()) on->refuse("the list is empty");
  return {chosen.begin(), chosen.end()};
}

void SketchReader::charge_for_copies(const YamlEntry& item, std::uint64_t before, std::size_t agents) const {
  budget_.spend(ExpansionBudget::part_cost + item.place().text.size(), item);
  budget_.spend((budget_.spent() - before) * (agents - 1), item);
}

std::vector<Step> SketchReader::read_steps(const YamlEntry& list, const ReadContext& context) const {
  const KeyList known{"run", "start", "name", "ready", "on", "env", "timeout", "version_of"};
  std::vector<Step> steps;
  for (const YamlEntry& item : items_in(list)) {
    // Otherwise `setup: [make, install]` would be read as two commands.
    if (!item.is_map() && !item.is_list())
      item.refuse("a step is a list of arguments in brackets, or has 'run' or 'start'");
    const std::vector<YamlEntry> keys = item.is_map() ? item.entries(known) : std::vector<YamlEntry>{};
    const std::vector<std::size_t> agents = agents_in(keys, context);
    const std::uint64_t before = budget_.spent();
    const Step step = read_step(item, keys, context.scope);
    for (const auto& [name, value] : step.environment) budget_.spend(name.size(), item);
    charge_for_copies(item, before, agents.size());
    for (const std::size_t agent : agents) steps.emplace_back(step).agent = agent;
  }
  return steps;
}

std::vector<ToolUse> SketchReader::read_tools(const YamlEntry& list, const ReadContext& context) const {
  const bool listens = list.key() == "listeners";
  const KeyList known{"tool", "name", "on", "with", listens ? "duration" : "timeout"};
  const InputScope& scope = context.scope;
  std::vector<ToolUse> uses;
  for (const YamlEntry& item : items_in(list)) {
    const std::vector<YamlEntry> keys = item.is_map() ? item.entries(known) : std::vector<YamlEntry>{};
    const std::vector<std::size_t> agents = agents_in(keys, context);
    const std::uint64_t before = budget_.spent();
    ToolUse use{.place = item.place(), .kind = listens ? ToolKind::listener : ToolKind::prober};
    use.name = use.tool = trimmed(scope.text(main_entry(item, keys, "tool")));
    for (const YamlEntry& key : keys) {
      if (key.key() == "name") use.name = trimmed(scope.text(key));
      if (key.key() == "timeout") use.timeout = scope.read(key, parse_step_timeout);
      if (key.key() == "duration") use.duration = scope.read(key, parse_step_timeout);
    }
    for (const YamlEntry& input : values_under(keys, "with")) {
      budget_.spend(ExpansionBudget::value_cost, input);
      for (const YamlEntry& value : input.is_list() ? input.items() : std::vector{input}) {
        budget_.spend(value.value_place().text.size(), value);
        // Empty values are omitted, so that a sketch can pass on an optional input.
        if (const std::string text = scope.text(value); !text.empty())
          use.arguments.push_back({input.key(), text, value.value_place()});
      }
    }
    charge_for_copies(item, before, agents.size());
    for (const std::size_t agent : agents) uses.emplace_back(use).agent = agent;
  }
  return uses;
}

}  // namespace linksmith::bench
