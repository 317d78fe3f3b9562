// linksmith top: watches a running network.
#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "commands.h"
#include "core/immovable.h"
#include "core/machine.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "ctl.h"
#include "network_client.h"
#include "report/json.h"
#include "report/screen.h"
#include "report/stats_table.h"

namespace linksmith {
namespace {

constexpr Usage top_usage{
    "top", "[LINK...] [OPTIONS]",
    "Show each direction's rate, queue, drops by reason and lateness, until q or Ctrl-C. Rates and\n"
    "lateness are those of the last second or two. Where the output is not a terminal, it is shown once.",
    "linksmith top --interval 500ms"};

}  // namespace

int top_command(Arguments arguments) {
  CommandLine line(top_usage);
  add_network_option(line);
  line.option("interval", "TIME", "between updates (default: 1s)");
  line.option("count", "NUMBER", "print this many tables, one after the other, and end");
  line.flag("json", "print the figures once, as JSON");
  add_direction_options(line);
  if (!line.parse(arguments, any_number)) return 0;
  const Json params = link_params(line);
  const auto parse_interval = [](std::string_view text) {
    return parse_duration_within(text, std::chrono::milliseconds(50), std::chrono::hours(24));
  };
  const Duration interval = line.read("interval", parse_interval).value_or(std::chrono::seconds(1));
  const std::optional<std::uint64_t> count = line.read("count", parse_positive_count);
  if (line.has("json") && count > 1U)
    line.refuse("--json prints one document, so --count cannot ask for more");
  RpcClient network = connect_network(line);
  if (line.has("json")) return fmt::print("{}", json_text(network.call("stats", params))), 0;
  catch_stop_signals();
  if (count || isatty(STDOUT_FILENO) == 0) {
    for (std::uint64_t shown = 0; shown < count.value_or(1) && (shown == 0 || pause_for(interval, -1));
         ++shown) {
      fmt::print("{}{}", shown == 0 ? "" : "\n",
                 stats_as_text(network.call("stats", params), SIZE_MAX, Screen::size().ws_col));
      checked(std::fflush(stdout), "write to standard output");
    }
    return 0;
  }
  const Screen screen;
  do {
    Screen::show(stats_as_text(network.call("stats", params), Screen::size().ws_row, Screen::size().ws_col));
  } while (pause_for(interval, screen.keys()));
  return 0;
}

}  // namespace linksmith
