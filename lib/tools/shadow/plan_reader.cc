#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/decimal_value.h"
#include "core/draw.h"
#include "core/spelling.h"
#include "core/units.h"
#include "core/yaml/command_reader.h"
#include "model/topology/keys.h"
#include "model/topology/names.h"
#include "model/yaml_format/filter_names.h"
#include "model/yaml_format/machine_reader.h"
#include "model/yaml_format/node_reader.h"
#include "tools/shadow/clone/snapshot_method.h"
#include "tools/shadow/policy_reader.h"

namespace linksmith::shadow {
namespace {

namespace fs = std::filesystem;

constexpr auto plan_keys = std::to_array<std::string_view>(
    {"version", "base", "chain", "chains", "cores", "changes", "inspect", "policies", "history", "traffic",
     "duration", "patience", "clone", "seed"});

// An entry, and the directory of the file that has it.
struct Given {
  YamlEntry entry;
  fs::path directory;
};

class PlanReader {
 public:
  Plan read(const fs::path& path) {
    gather(path);
    plan_.seed = fresh_seed();
    plan_.snapshot_folder = "/var/tmp";
    read_chains(path);
    for (const auto& [key, given] : keys_) {
      const YamlEntry& entry = given.entry;
      if (key == "cores") read_core_list(entry);
      if (key == "duration") plan_.duration = read_entry(entry, parse_time_limit);
      if (key == "patience") plan_.patience = read_entry(entry, parse_patience);
      if (key == "seed") plan_.seed = read_entry(entry, parse_count);
      if (key == "traffic") read_traffic(given);
      if (key == "clone") read_clone(given);
    }
    for (const Given& each : under("changes")) read_change(each);
    for (const Given& each : under("inspect")) plan_.inspections.push_back(command_of(each, each.entry));
    for (const Given& each : under("policies")) {
      if (plan_.policies.size() == most_policies)
        each.entry.refuse(fmt::format("the plan is over the limit of {} policies", most_policies));
      plan_.policies.push_back(read_policy(each.entry, plan_));
    }
    for (const Given& each : under("history")) {
      for (const YamlEntry& item : each.entry.items())
        plan_.history.push_back(
            {{trimmed(each.entry.key()), each.entry.place()}, read_entry(item, parse_connection_count)});
    }
    return plan_;
  }

 private:
  static Duration parse_patience(std::string_view text) {
    const Duration patience = parse_duration(text);
    require_range(patience >= std::chrono::milliseconds(100) && patience <= std::chrono::minutes(1), text,
                  "it runs from 100ms to 1min");
    return patience;
  }

  static Duration parse_watch(std::string_view text) {
    const Duration time = parse_duration(text);
    require_range(time <= std::chrono::hours(24), text, "it is at most 24 hours");
    return time;
  }

  // A key that the plan lacks comes from its base.
  void gather(fs::path path) {
    for (std::optional<Place> named_at;;) {
      const auto load = [&] { return read_input(path, 16 * mebibyte); };
      const std::string text = named_at ? at_place(*named_at, load) : load();
      plan_.inputs.push_back({path, sha256(text)});
      const YamlEntry root = YamlEntry::parse(text, path);
      check_format_version(root, plan_format_version);
      const std::vector<YamlEntry> entries = root.entries(plan_keys);
      if (find_entry(entries, "chain") != nullptr && find_entry(entries, "chains") != nullptr)
        find_entry(entries, "chains")->refuse("give 'chain' or 'chains', not both");
      for (const YamlEntry& entry : entries)
        keys_.emplace(entry.key() == "chain" ? "chains" : entry.key(),
                      Given{entry, absolute(path).parent_path()});
      const YamlEntry* const base = find_entry(entries, "base");
      if (base == nullptr) return;
      if (plan_.inputs.size() > 8) base->refuse("plans are based on each other in a circle, or over 8 deep");
      path = path.parent_path() / base->text();
      named_at = base->value_place();
    }
  }

  std::vector<Given> under(const std::string& key) const {
    std::vector<Given> all;
    if (const auto found = keys_.find(key); found != keys_.end()) {
      for (const YamlEntry& entry : found->second.entry.entries())
        all.push_back({entry, found->second.directory});
    }
    return all;
  }

  void read_chains(const fs::path& path) {
    const auto found = keys_.find("chains");
    if (found == keys_.end())
      throw InputError({path.string() + ":1"}, "say which functions to test, as in 'chain: [firewall, nat]'");
    const YamlEntry& given = found->second.entry;
    if (given.key() == "chains" && !given.is_map())
      given.refuse(
          "give each a name, as in 'chains: {outbound: [firewall, nat]}', or write 'chain:' for one");
    for (const YamlEntry& entry : given.key() == "chain" ? std::vector{given} : given.entries()) {
      if (plan_.chains.size() == most_chains)
        entry.refuse(fmt::format("the plan is over the limit of {} chains", most_chains));
      Chain& chain = plan_.chains.emplace_back(Chain{trimmed(entry.key()), entry.place(), {}});
      for (const YamlEntry& item : entry.items()) {
        const std::string name = checked_name(item.text(), item.place());
        if (std::ranges::count(plan_.functions, name, &Function::name) == 0)
          plan_.functions.push_back({name, item.place()});
        if (plan_.functions.size() > most_functions)
          item.refuse(fmt::format("a shadow has at most {} functions", most_functions));
        const FunctionId function = function_named(name, item.place(), plan_);
        if (std::ranges::count(chain.functions, function) != 0)
          item.refuse(fmt::format("'{}' is in the chain twice", name));
        chain.functions.push_back(function);
      }
      if (chain.functions.empty()) entry.refuse("the chain is empty");
    }
    if (plan_.functions.empty()) given.refuse("there are none");
  }

  void read_core_list(const YamlEntry& entry) {
    std::vector<std::string> items;
    for (const YamlEntry& item : entry.items()) items.push_back(item.text());
    plan_.cores = {
        at_place(entry.value_place(), [&] { return read_cores(fmt::format("{}", fmt::join(items, ","))); }),
        entry.value_place()};
  }

  void read_traffic(const Given& given) {
    if (!given.entry.is_map()) {
      const std::size_t choice = read_entry(given.entry, [](std::string_view word) {
        return choose_word(word, std::to_array<std::string_view>({"mirrored", "synthetic", "both"}));
      });
      plan_.mirrors = choice != 1;
      plan_.synthesises = choice != 0;
      return;
    }
    const std::vector<YamlEntry> keys = given.entry.entries(
        std::to_array<std::string_view>({"mirrored", "match", "synthetic", "scale", "capture"}));
    for (const YamlEntry& key : keys) {
      if (key.key() == "mirrored") plan_.mirrors = read_entry(key, parse_switch);
      if (key.key() == "match") plan_.mirror_filter = read_filter(key);
      if (key.key() == "synthetic") plan_.synthesises = read_entry(key, parse_switch);
      if (key.key() == "scale") plan_.scale = read_entry(key, parse_scale);
      if (key.key() == "capture") plan_.capture = given.directory / key.text();
    }
    for (const YamlEntry& key : keys) {
      if (!plan_.synthesises && (key.key() == "scale" || key.key() == "capture"))
        key.refuse("this is for synthetic traffic");
    }
  }

  void read_clone(const Given& given) {
    for (const YamlEntry& key : given.entry.entries(
             std::to_array<std::string_view>({"after", "method", "hold", "coordinate", "directory"}))) {
      const auto method = [](std::string_view word) {
        return snapshot_method_names[choose_word(word, snapshot_method_names)];
      };
      if (key.key() == "after") plan_.clone_after = read_entry(key, parse_watch);
      if (key.key() == "method") plan_.method = read_entry(key, method);
      if (key.key() == "hold") plan_.longest_hold = read_entry(key, parse_time_limit);
      if (key.key() == "coordinate") plan_.coordinated = read_entry(key, parse_switch);
      if (key.key() == "directory") plan_.snapshot_folder = given.directory / key.text();
    }
  }

  Command command_of(const Given& given, const YamlEntry& words) const {
    return {function_named(trimmed(given.entry.key()), given.entry.place(), plan_), given.entry.place(),
            read_command(words), given.directory};
  }

  void read_change(const Given& given) {
    if (!given.entry.is_map()) return plan_.changes.push_back(command_of(given, given.entry));
    const std::vector<YamlEntry> keys =
        given.entry.entries(std::to_array<std::string_view>({"run", "files", "new", "link", "bridge"}));
    Function& function =
        plan_.functions[function_named(trimmed(given.entry.key()), given.entry.place(), plan_)];
    if (const YamlEntry* const node = find_entry(keys, "new"))
      function.new_function = {read_new_function(*node, function, given.directory)};
    const YamlEntry* const run = find_entry(keys, "run");
    if (run != nullptr) plan_.changes.push_back(command_of(given, *run));
    if (run == nullptr && !function.new_function)
      given.entry.refuse("give the command to 'run' in the clone, or a 'new' function");
    for (const YamlEntry& key : keys) {
      if (key.key() == "files" && run == nullptr) key.refuse("this goes with 'run'");
      if (key.key() == "files") plan_.changes.back().files = read_guest_files(key, given.directory);
      if (key.key() != "link" && key.key() != "bridge") continue;
      if (!function.new_function) key.refuse("this is for a 'new' function");
      if (key.key() == "link") function.new_function->link = {trimmed(key.text()), key.value_place()};
      if (key.key() == "bridge") function.new_function->bridged = read_entry(key, parse_switch);
    }
  }

  static Node read_new_function(const YamlEntry& entry, const Function& function, const fs::path& directory) {
    static_cast<void>(
        entry.entries(std::to_array<std::string_view>({"vm", "start", "ready", "sysctls", "directory"})));
    Node node = read_node(entry, directory);
    if (node.machine && node.machine->is_already_running())
      entry.refuse("a new function is started for the shadow, so it has no 'qmp'");
    node.name = function.name;
    return node;
  }

  Plan plan_;
  std::map<std::string, Given> keys_;
};

}  // namespace

std::string Plan::text_of(const Path& path) const {
  std::string text;
  for (const FunctionId function : path) text += (text.empty() ? "" : " > ") + functions[function].name;
  return text.empty() ? "no function" : text;
}

double parse_scale(std::string_view text) {
  const double scale = parse_number(text);
  require_range(scale > 0 && scale <= 1e6, text, "it is more than 0, and at most 1000000");
  return scale;
}

Plan read_plan(const fs::path& path) { return PlanReader().read(path); }

}  // namespace linksmith::shadow
