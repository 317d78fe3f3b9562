#include "runtime/agent/tool.h"

#include <algorithm>

#include "core/error.h"
#include "core/units.h"

namespace linksmith::inline agent {
namespace {

using namespace std::chrono_literals;

template <std::uint64_t least, std::uint64_t most>
void check_count(std::string_view text) {
  const std::uint64_t count = parse_count(text);
  require_range(count >= least && count <= most, text,
                "it runs from " + std::to_string(least) + " to " + std::to_string(most));
}

void check_interval(std::string_view text) {
  const Duration interval = parse_duration(text);
  require_range(interval >= 10ms && interval <= 1h, text, "it runs from 10ms to an hour");
}

void check_seconds(std::string_view text) {
  const Duration time = parse_duration(text);
  require_range(time >= 1s && time <= 24h && time % 1s == 0s, text, "it is whole seconds, from 1s to a day");
}

void check_switch(std::string_view text) { parse_switch(text); }
void check_rate(std::string_view text) { parse_rate(text); }

}  // namespace

const std::vector<ToolDescription>& own_tools() {
  const ToolInput interval{"interval", "500ms", check_interval};
  static const std::vector<ToolDescription> all{
      {"tester", ToolKind::prober},
      {"ping",
       ToolKind::prober,
       {{"target", std::nullopt},
        {"count", "10", check_count<1, 100'000>},
        {"interval", "200ms", check_interval},
        {"payload", "56", check_count<16, 65'507>}}},
      {"iperf3",
       ToolKind::prober,
       {{"target", std::nullopt},
        {"port", "5201", check_count<1, 65'535>},
        {"duration", "5s", check_seconds},
        {"udp", "false", check_switch},
        {"rate", "0", check_rate},
        {"payload", "0", check_count<0, 1'048'576>},
        {"streams", "1", check_count<1, 128>},
        {"reverse", "false", check_switch}}},
      {"process",
       ToolKind::listener,
       {{"service", ""}, {"name", ""}, {"pid_file", ""}, {"pid", ""}, interval}},
      {"host", ToolKind::listener, {interval}},
      {"interface", ToolKind::listener, {{"name", std::nullopt}, interval}},
      {"capture",
       ToolKind::listener,
       {{"interface", std::nullopt},
        {"filter", ""},
        {"count", "10000", check_count<1, 10'000'000>},
        {"snap", "128", check_count<14, 262'144>}}},
      {"ovs", ToolKind::listener, {{"run_dir", "/var/run/openvswitch"}, interval}}};
  return all;
}

void check_own_tool(std::string_view name, const ToolValues& values) {
  const auto is_given = [&](const char* input) { return !values.at(input).empty(); };
  if (name == "process" &&
      std::ranges::count_if(std::array{"service", "name", "pid_file", "pid"}, is_given) != 1)
    throw InputError("say which process it is by one of 'service', 'name', 'pid_file' and 'pid'");
  if (name == "process" && is_given("pid")) check_count<1, 1U << 22U>(values.at("pid"));
  // The pcap file must fit into the agent's reply.
  if (name == "capture" &&
      parse_count(values.at("count")) * (parse_count(values.at("snap")) + 16) > 60 * mebibyte)
    throw InputError("'count' frames of 'snap' bytes come to over 60 MiB; lower one of them");
}

std::optional<Duration> tool_duration(std::string_view name, const ToolValues& values) {
  if (name == "ping")
    return static_cast<std::int64_t>(parse_count(values.at("count"))) * parse_duration(values.at("interval"));
  try {
    if (values.contains("duration")) return parse_duration(values.at("duration"));
  } catch (const InputError&) {
    // A user's tool may give `duration` another meaning.
  }
  return std::nullopt;
}

}  // namespace linksmith::inline agent
