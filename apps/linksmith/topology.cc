// linksmith topology: prints the effective network.

#include <fmt/format.h>

#include "commands.h"
#include "core/spelling.h"
#include "model/reader.h"
#include "model/topology/lint.h"
#include "model/yaml_format/writers.h"
#include "report/console.h"
#include "report/topology_report.h"
#include "report/topology_schema.h"
#include "runtime/emulator/runnable.h"

namespace linksmith {
namespace {

constexpr Usage topology_usage{
    "topology show", "FILE [--format FORMAT]",
    "Check a topology file, and print the effective network, direction by direction.",
    "linksmith topology show configs/wan.yaml"};

constexpr auto format_names = std::to_array<std::string_view>({"table", "json", "yaml", "ltmap", "dot"});
constexpr std::array writers{topology_as_table, topology_as_json, topology_as_yaml, topology_as_ltmap,
                             topology_as_dot};

int show_topology(Arguments arguments) {
  CommandLine line(topology_usage);
  line.option("format", "FORMAT", "table (the default), json, yaml, ltmap or dot");
  line.flag("json", "the same as --format json");
  if (!line.parse(arguments, 1)) return 0;
  const auto format_of = [](std::string_view text) { return choose_word(text, format_names); };
  const std::size_t format =
      line.read("format", format_of).value_or(format_of(line.has("json") ? "json" : "table"));
  if (line.has("json") && format != format_of("json")) line.refuse("--json and --format disagree");
  const Topology topology = read_topology(line.operand("topology file"));
  check_runnable(topology);
  warn(lint_warnings(topology));
  warn(topology.unsupported_features);
  fmt::print("{}", writers[format](topology));
  return 0;
}

int print_schema(Arguments arguments) {
  CommandLine line({"topology schema", "", "Print the JSON Schema of topology files, for an editor.",
                    "linksmith topology schema"});
  if (line.parse(arguments, 0)) fmt::print("{}", topology_schema());
  return 0;
}

}  // namespace

int topology_command(Arguments arguments) {
  constexpr auto subcommands =
      std::to_array<Subcommand>({{"show", "Print the effective network", show_topology},
                                 {"schema", "Print the JSON Schema of the file", print_schema}});
  return dispatch(
      {"topology", "COMMAND [OPTIONS]", "Check and print topology files.", topology_usage.example},
      subcommands, arguments);
}

}  // namespace linksmith
