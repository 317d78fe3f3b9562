#include "tools/shadow/policy_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/decimal_value.h"
#include "core/parameter_list.h"
#include "core/units.h"
#include "model/topology/size_limits.h"
#include "model/yaml_format/filter_names.h"

namespace linksmith::shadow {
namespace {

constexpr auto connection_kind_words = std::to_array<std::string_view>({"", "failed ", "blocked "});

std::vector<Placed<std::string>> read_hosts(const YamlEntry& entry) {
  std::vector<Placed<std::string>> hosts;
  for (const YamlEntry& item : entry.items()) hosts.push_back({trimmed(item.text()), item.value_place()});
  if (hosts.empty()) entry.refuse("the list is empty; leave the key out for all hosts");
  return hosts;
}

Path read_path(const YamlEntry& entry, const Plan& plan) {
  if (!entry.is_list()) {
    const auto chain = std::ranges::find(plan.chains, trimmed(entry.text()), &Chain::name);
    if (chain != plan.chains.end()) return chain->functions;
  }
  Path path;
  for (const YamlEntry& item : entry.items()) {
    if (path.size() == most_functions)
      entry.refuse(fmt::format("the path is over the limit of {} functions", most_functions));
    path.push_back(function_named(trimmed(item.text()), item.value_place(), plan));
  }
  return path;
}

}  // namespace

ConnectionCount parse_connection_count(std::string_view text) {
  std::vector<std::string> words = split_words(lowered(trimmed(text)));
  ConnectionCount connection_count;
  if (const auto within = std::ranges::find(words, "within"); within != words.end()) {
    connection_count.within = parse_time_limit(fmt::format("{}", fmt::join(within + 1, words.end(), " ")));
    words.erase(within, words.end());
  }
  if (words.size() == 3 && (words[1] == "failed" || words[1] == "blocked")) {
    connection_count.kind =
        words[1] == "failed" ? ConnectionCount::Kind::failed : ConnectionCount::Kind::blocked;
    words.erase(words.begin() + 1);
  }
  if (words.size() != 2 || (words[1] != "connections" && words[1] != "connection")) {
    throw InputError(
        fmt::format("'{}' is not understood; write '10 failed connections', '10 blocked connections' or '10 "
                    "connections', and if you like 'within 1min' after it",
                    text));
  }
  connection_count.count = parse_count(words[0]);
  require_range(connection_count.count >= 1 && connection_count.count <= 10'000, words[0],
                "it runs from 1 to 10000");
  return connection_count;
}

std::string connection_count_text(const ConnectionCount& connection_count) {
  return fmt::format("{} {}connection{}{}", connection_count.count,
                     connection_kind_words[static_cast<std::size_t>(connection_count.kind)],
                     connection_count.count == 1 ? "" : "s",
                     connection_count.within ? " within " + to_text(*connection_count.within) : "");
}

FunctionId function_named(const std::string& name, const Place& place, const Plan& plan) {
  std::vector<std::string> names;
  for (const Function& function : plan.functions) {
    if (function.name == name) return static_cast<FunctionId>(names.size());
    names.push_back(function.name);
  }
  throw InputError(place, fmt::format("there is no function '{}' in the chains, which have {}", name,
                                      fmt::join(names, ", ")));
}

Policy read_policy(const YamlEntry& entry, const Plan& plan) {
  Policy policy{trimmed(entry.key()), entry.place()};
  if (policy.name.size() > longest_name)
    throw InputError(entry.place(), fmt::format("a name here is over the limit of {} bytes", longest_name));
  const std::vector<YamlEntry> keys = entry.entries(
      std::to_array<std::string_view>({"from", "to", "match", "carries", "after", "path", "arrives"}));
  for (const YamlEntry& key : keys) {
    const std::string& name = key.key();
    if (name == "from") policy.from = read_hosts(key);
    if (name == "to") policy.to = read_hosts(key);
    if (name == "match") policy.match = read_filter(key);
    if (name == "carries") policy.carries = key.text();
    if (name == "after") policy.after = read_entry(key, parse_connection_count);
    if (name == "arrives") policy.arrives = read_entry(key, parse_switch);
    if (name == "carries" && policy.carries.size() > 400) key.refuse("this is at most 400 bytes");
    if (name != "path") continue;
    const std::vector<YamlEntry> items = key.items();
    for (const YamlEntry& one : std::ranges::any_of(items, &YamlEntry::is_list) ? items : std::vector{key})
      policy.paths.push_back(read_path(one, plan));
    if (policy.paths.size() > most_policy_paths)
      key.refuse(fmt::format("the policy is over the limit of {} paths", most_policy_paths));
  }
  if (policy.paths.empty() || find_entry(keys, "arrives") == nullptr)
    entry.refuse(
        "a policy needs 'path', the functions that its flows must reach, and 'arrives', true or false");
  return policy;
}

}  // namespace linksmith::shadow
