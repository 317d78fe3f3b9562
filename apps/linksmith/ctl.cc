// linksmith ctl: changes and queries a running network.
#include "ctl.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "core/files/output_file.h"
#include "core/rpc/registry.h"
#include "core/units.h"
#include "network_client.h"
#include "network_options.h"
#include "report/console.h"
#include "report/json.h"
#include "report/stats_table.h"
#include "report/table.h"
#include "runtime/control/control_client.h"

namespace linksmith {
namespace {

// A command line with the common options, --name and --json.
CommandLine ctl_line(Usage usage) {
  CommandLine line(usage);
  add_network_option(line);
  line.flag("json", "print the answer as JSON");
  return line;
}

std::string state_text(const Json& direction, std::string_view method) {
  constexpr std::size_t longest_shown = 1000;
  const auto& yaml = direction.at("yaml").get_ref<const std::string&>();
  const Json& trunk = direction.at("trunk_rate_bps");
  if (direction.at("removed") == true) return "removed";
  if (method == "remove") return "rules removed";
  return (yaml.size() > longest_shown ? "changed; 'ctl save' shows its keys and rules" : yaml) +
         (trunk.is_null() ? "" : " on a trunk of " + to_text(BitRate{trunk.get<std::uint64_t>()}));
}

// Calls an RPC method that changes link directions, and prints their new settings.
int change(const CommandLine& line, std::string_view method, const Json& params) {
  const Json result = connect_network(line).call(method, params);
  warn(result.at("warnings").get<std::vector<std::string>>());
  if (line.has("json")) return fmt::print("{}", json_text(result)), 0;
  constexpr std::size_t most_listed = 20;
  const Json& directions = result.at("directions");
  if (directions.empty() || directions.size() > most_listed || method == "rewind")
    return fmt::print("{} {} direction{}\n", method == "rewind" ? "Rewound" : "Changed", directions.size(),
                      directions.size() == 1 ? "" : "s"),
           0;
  for (const Json& direction : directions) {
    const DirectionName name{direction.at("link"), direction.at("from"), direction.at("to")};
    if (!direction.contains("rules")) fmt::print("{}: {}\n", name.text(), state_text(direction, method));
    for (const Json& rule : direction.value("rules", Json::array())) {
      const DirectionName its_name{name.link + '/' + rule.at("name").get<std::string>(), name.from, name.to};
      fmt::print("{}: {}\n", its_name.text(), rule.at("yaml").get<std::string>());
    }
  }
  return 0;
}

void add_rule_options(CommandLine& line) {
  line.option("match", "FILTER", R"(a rule's packets: a libpcap filter, or a map such as "{dscp: ef}")");
  line.add("bypass", CommandLine::Takes::optional_value, "BOOL", "the rule's packets skip all effects");
  add_link_options(line);
}

// The parameters of `set` and `add`.
Json keys_in(const CommandLine& line) {
  line.operand("link");
  Json params = link_params(line);
  for (const auto& [flag, key, values] : link_flags_in(line))
    params["set"][key] = key == "patterns" || key == "flows" ? Json(values) : Json(values.front());
  for (const char* const key : {"match", "bypass"}) {
    if (line.has(key)) params["set"][key] = line.values(key).front();
  }
  params["directory"] = std::filesystem::current_path().string();
  return params;
}

int ctl_set(Arguments arguments) {
  CommandLine line = ctl_line(
      {"ctl set", "LINK... --KEY VALUE... [OPTIONS]",
       "Change keys of links or rules, all at once; the others stay. 'off' takes a key back to its default.\n"
       "LINK may be a LAN, LAN/MEMBER for one member's legs, a rule such as wan/paris, or 'wan/*'.",
       "linksmith ctl set wan --delay 80ms --loss off --forward"});
  add_direction_options(line);
  add_rule_options(line);
  if (!line.parse(arguments, any_number)) return 0;
  const Json params = keys_in(line);
  if (!params.contains("set")) line.refuse("say what to change, as in --delay 80ms");
  return change(line, "set", params);
}

int ctl_add(Arguments arguments) {
  CommandLine line =
      ctl_line({"ctl add", "LINK/RULE --match FILTER | LINK --vlan ID [--KEY VALUE...] [OPTIONS]",
                "Add a rule to a link or to another rule, after those that are there; or add a VLAN link.",
                "linksmith ctl add wan/lyon --match '{subnet: 10.16.0.0/16}' --rate 8Mbit --delay 9ms\n"
                "  linksmith ctl add lyon --vlan 116 --rate 8Mbit --delay 9ms"});
  add_direction_options(line);
  line.option("before", "RULE", "put it ahead of this rule, so that it matches first");
  line.option("vlan", "ID[,ID]", "a new link's VLAN at both ports, or at each");
  line.add("port", CommandLine::Takes::many_values, "SPEC",
           "a new link's port; give two, unless the network has only two");
  line.option("between", "NODE,NODE", "a new link's nodes (default: those of the ports' first links)");
  add_rule_options(line);
  if (!line.parse(arguments, 1)) return 0;
  Json params = keys_in(line);
  if (!params.contains("set") && !line.has("vlan") && line.operands().front().find('/') != std::string::npos)
    line.refuse("say which packets it takes, as in --match 'udp port 5060'");
  for (const char* const key : {"vlan", "between"}) {
    std::vector<std::string> parts;
    if (line.has(key)) params[key] = boost::split(parts, line.required(key), boost::is_any_of(","));
  }
  if (line.has("port")) params["ports"] = line.values("port");
  if (line.has("before")) params["before"] = line.required("before");
  return change(line, "add", params);
}

int ctl_bypass(Arguments arguments) {
  CommandLine line =
      ctl_line({"ctl bypass", "LINK... [on|off] [OPTIONS]",
                "Take the effects of links or rules out, or with 'off' put them back. Their settings stay.",
                "linksmith ctl bypass wan"});
  add_direction_options(line);
  line.flag("off", "put the effects back");
  if (!line.parse(arguments, any_number)) return 0;
  line.operand("link");
  Json params = link_params(line);
  const std::string& last = line.operands().back();
  const bool has_word = line.operands().size() > 1 && (last == "on" || last == "off");
  if (has_word) params["link"].erase(params["link"].size() - 1);
  params["on"] = !line.has("off") && !(has_word && last == "off");
  return change(line, "bypass", params);
}

int change_link(Arguments arguments, Usage usage, std::string_view method) {
  CommandLine line = ctl_line(usage);
  add_direction_options(line);
  if (!line.parse(arguments, any_number)) return 0;
  if (method != "rewind") line.operand("link");
  return change(line, method, link_params(line));
}

int ctl_down(Arguments arguments) {
  return change_link(
      arguments,
      {"ctl down", "LINK... [OPTIONS]", "Drop what comes to links or rules. What they hold still leaves.",
       "linksmith ctl down wan"},
      "down");
}

int ctl_up(Arguments arguments) {
  return change_link(arguments,
                     {"ctl up", "LINK... [OPTIONS]", "Let links or rules that are down carry packets again.",
                      "linksmith ctl up wan"},
                     "up");
}

int ctl_remove(Arguments arguments) {
  return change_link(arguments,
                     {"ctl remove", "LINK/RULE... | LINK... [OPTIONS]",
                      "Remove VLAN links, or rules with those in them. What they hold still leaves.",
                      "linksmith ctl remove wan/lyon"},
                     "remove");
}

int ctl_rewind(Arguments arguments) {
  return change_link(
      arguments,
      {"ctl rewind", "[LINK...] [OPTIONS]",
       "Start the patterns, traces and random streams of a link, or of all, again.", "linksmith ctl rewind"},
      "rewind");
}

int ctl_reload(Arguments arguments) {
  CommandLine line =
      ctl_line({"ctl reload", "[OPTIONS]", "Read the topology file again, and make the links as it says.",
                "linksmith ctl reload"});
  return line.parse(arguments, 0) ? change(line, "reload", Json::object()) : 0;
}

int ctl_stats(Arguments arguments) {
  CommandLine line = ctl_line({"ctl stats", "[LINK...] [OPTIONS]",
                               "Print the counts so far, the queues, and the recent rates and lateness: of "
                               "all, or of these links or rules.",
                               "linksmith ctl stats --json"});
  add_direction_options(line);
  if (!line.parse(arguments, any_number)) return 0;
  const Json stats = connect_network(line).call("stats", link_params(line));
  warn(stats.at("warnings").get<std::vector<std::string>>());
  fmt::print("{}", line.has("json") ? json_text(stats) : stats_as_text(stats));
  return 0;
}

int ctl_save(Arguments arguments) {
  CommandLine line = ctl_line({"ctl save", "[FILE] [OPTIONS]",
                               "Print the network as it is now, as a topology; or write that to FILE.",
                               "linksmith ctl save now.yaml"});
  if (!line.parse(arguments, 1)) return 0;
  RpcClient network = connect_network(line);
  const Json result = network.call("save", Json::object());
  const bool to_file = !line.operands().empty() && line.operands().front() != "-";
  if (line.has("json")) fmt::print("{}", json_text(result));
  if (line.has("json") && !to_file) return 0;
  OutputFile file(to_file ? line.operands().front() : "/dev/stdout", inputs_of(network));
  file.write(result.at("topology").get<std::string>());
  file.commit();
  return 0;
}

int ctl_list(Arguments arguments) {
  CommandLine line(
      {"ctl list", "[OPTIONS]", "List your running networks, with their links.", "linksmith ctl list"});
  line.option("name", "NAME", "list only this one");
  line.flag("json", "print the list as JSON");
  if (!line.parse(arguments, 0)) return 0;
  Json networks = Json::array();
  Table table({"name", "process", "running for", "nodes", "links", "file"}, 6);
  for (const auto& socket :
       line.has("name") ? std::vector{find_network(line.required("name"))} : running_networks()) {
    const Json& status = networks.emplace_back(status_at(socket));
    constexpr std::size_t most_named = 6;
    const auto names = [&](const char* key) {
      const auto all = status.value(key, std::vector<std::string>{});
      return all.size() > most_named ? fmt::format("{} in all", all.size())
                                     : fmt::format("{}", fmt::join(all, ", "));
    };
    const Json file = status.value("file", Json());
    table.add({status.at("name"), status.at("process").dump(),
               status.contains("duration_s") ? fmt::format("{:.0f} s", status.value("duration_s", 0.0))
                                             : "no answer",
               names("nodes"), names("links"), file.is_null() ? "-" : file.get<std::string>()});
  }
  if (line.has("json"))
    return fmt::print("{}", json_text({{"version", json_version}, {"networks", networks}})), 0;
  networks.empty() ? tell("no network is running") : fmt::print("{}", table.text());
  return 0;
}

int ctl_stop(Arguments arguments) {
  CommandLine line =
      ctl_line({"ctl stop", "[OPTIONS]", "Stop a network as Ctrl-C would, and wait until it is gone.",
                "linksmith ctl stop --name dumbbell"});
  if (!line.parse(arguments, 0)) return 0;
  RpcClient network = connect_network(line);
  const Json answer = stop_network(network);
  if (line.has("json")) fmt::print("{}", json_text(answer));
  return 0;
}

}  // namespace

void add_direction_options(CommandLine& line) {
  line.flag("forward", "only from the link's first node to its second; on a LAN, the up legs");
  line.flag("reverse", "only the other way; on a LAN, the down legs");
}

std::vector<std::filesystem::path> inputs_of(RpcClient& network) {
  const auto paths = network.call("status", Json::object()).at("inputs").get<std::vector<std::string>>();
  return {paths.begin(), paths.end()};
}

Json link_params(const CommandLine& line) {
  Json params = Json::object();
  if (!line.operands().empty())
    params["link"] = line.operands().size() == 1 ? Json(line.operands().front()) : Json(line.operands());
  if (line.has("forward") != line.has("reverse"))
    params["direction"] = line.has("forward") ? "forward" : "reverse";
  return params;
}

int ctl_command(Arguments arguments) {
  constexpr auto subcommands = std::to_array<Subcommand>({
      {"set", "Change the keys of links or rules", ctl_set},
      {"add", "Add a rule or a VLAN link", ctl_add},
      {"remove", "Remove rules or VLAN links", ctl_remove},
      {"down", "Take links or rules down", ctl_down},
      {"up", "Bring them up", ctl_up},
      {"bypass", "Take their effects out, or put them back", ctl_bypass},
      {"rewind", "Start patterns and random streams again", ctl_rewind},
      {"reload", "Apply the changes in the topology file", ctl_reload},
      {"stats", "Print the counts so far", ctl_stats},
      {"capture", "Write a link's frames as pcap", ctl_capture},
      {"save", "Print the current state as a topology", ctl_save},
      {"list", "List the running networks", ctl_list},
      {"stop", "Stop a network", ctl_stop},
  });
  // --name may come before the subcommand.
  std::vector<std::string> words(arguments.begin(), arguments.end());
  const std::ptrdiff_t leading = words.empty()                     ? 0
                                 : words[0] == "--name"            ? 2
                                 : words[0].starts_with("--name=") ? 1
                                                                   : 0;
  if (leading < std::ssize(words)) std::rotate(words.begin(), words.begin() + leading, words.end());
  return dispatch(
      {"ctl", "COMMAND [OPTIONS]", "Change and ask a running network.", "linksmith ctl set wan --delay 80ms"},
      subcommands, words);
}

}  // namespace linksmith
