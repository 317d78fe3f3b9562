#include "runtime/agent/probers.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/rpc/protocol.h"
#include "core/units.h"
#include "runtime/agent/tool_output.h"

namespace linksmith::inline agent {

void probe_with_ping(const ToolValues& inputs) {
  const double interval = to_seconds(parse_duration(inputs.at("interval")));
  setenv("LC_ALL", "C", 1);
  const CommandOutput output =
      output_of_command({"ping", "-n", "-c", count_text(inputs, "count"), "-i", fmt::format("{:f}", interval),
                         "-s", count_text(inputs, "payload"), "-W", "2", "--", inputs.at("target")});
  std::vector<double> times;
  std::istringstream lines(output.text);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(" time=") == std::string::npos || line.find("DUP!") != std::string::npos) continue;
    times.push_back(sum_after(line, " time=") / 1e3);
    print_sample({{"round_trip_s", times.back()}},
                 interval * (sum_after(line, "icmp_seq=") - 1) + times.back());
  }
  if (times.empty())
    throw RunError(output.status == 1 ? fmt::format("{} did not answer", inputs.at("target"))
                                      : trimmed(output.text));
  // It stops at the first error that is not a lost answer.
  const double sent = sum_after(output.text, "statistics ---\n");
  const auto count = static_cast<double>(times.size());
  std::ranges::sort(times);
  print_metric("sent", sent, "frames");
  print_metric("loss", 1 - count / std::max(sent, count), "share", "lower");
  print_metric("round_trip_min_s", times.front(), "s");
  print_metric("round_trip_p50_s", (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2, "s",
               "lower");
  print_metric("round_trip_mean_s", std::accumulate(times.begin(), times.end(), 0.0) / count, "s");
  print_metric("round_trip_max_s", times.back(), "s");
}

void probe_with_iperf3(const ToolValues& inputs) {
  const bool udp = parse_switch(inputs.at("udp"));
  std::vector<std::string> words{"iperf3",
                                 "--json",
                                 "--client=" + inputs.at("target"),
                                 "--port=" + count_text(inputs, "port"),
                                 fmt::format("--time={}", to_seconds(parse_duration(inputs.at("duration")))),
                                 fmt::format("--bitrate={}", parse_rate(inputs.at("rate")).bits_per_second),
                                 "--parallel=" + count_text(inputs, "streams"),
                                 "--connect-timeout=5000"};
  if (udp) words.emplace_back("--udp");
  if (parse_switch(inputs.at("reverse"))) words.emplace_back("--reverse");
  if (parse_count(inputs.at("payload")) != 0) words.push_back("--length=" + count_text(inputs, "payload"));
  const std::string text = output_of_command(words).text;
  // Warnings may come before the document, and after it.
  const std::size_t start = std::min(text.find('{'), text.size());
  const Json result = Json::parse(text.substr(start, text.rfind('}') + 1 - start), nullptr, false);
  if (!result.is_object()) throw RunError(trimmed(text));
  if (result.contains("error")) throw RunError(result["error"]);
  for (const Json& interval : result.at("intervals"))
    print_sample({{"rate_bps", interval.at("sum").at("bits_per_second")}}, interval["sum"].at("end"));
  const Json& end = result.at("end");
  print_metric("sent_bps", end.at("sum_sent").at("bits_per_second"), "bit/s");
  print_metric("received_bps", end.at("sum_received").at("bits_per_second"), "bit/s", "higher");
  if (!udp) return print_metric("retransmissions", end["sum_sent"].value("retransmits", 0.0), "frames");
  print_metric("loss", end["sum_received"].at("lost_percent").get<double>() / 100, "share", "lower");
  print_metric("jitter_s", end["sum_received"].at("jitter_ms").get<double>() / 1e3, "s", "lower");
}

}  // namespace linksmith::inline agent
