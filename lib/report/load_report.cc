#include "report/load_report.h"

#include <fmt/format.h>

#include "core/machine.h"
#include "core/units.h"
#include "report/json.h"

namespace linksmith::inline report {
namespace {

constexpr auto latency_quantiles = std::to_array<std::pair<const char*, double>>(
    {{"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p99.9", 0.999}});

bool has_latency(const LoadResult& result, const LoadPlan& plan) {
  return plan.one_clock && result.arrivals && result.arrivals->has_latencies();
}

std::string flow_text(const Throughput& flow) {
  std::string count = fmt::format("{} frame{}", flow.frames, flow.frames == 1 ? "" : "s");
  const std::optional<double> frames = flow.frames_a_second();
  if (!frames) return count;
  return fmt::format(
      "{}, at {} and {} on the wire", count,
      *frames >= 1e6 ? fmt::format("{:.4g} Mpps", *frames / 1e6) : fmt::format("{:.6g} pps", *frames),
      rounded_rate(flow.wire_rate().value_or(0)));
}

std::string latency_text(const LoadArrivals& arrivals, const LoadPlan& plan) {
  const auto time = [](Duration value) {
    return (value < Duration::zero() ? "-" : "") + rounded_time(to_seconds(abs(value)));
  };
  const Histogram excess = arrivals.latencies.excess();
  const bool beyond = plan.expected != Duration::zero();
  std::string text = fmt::format("latency   {}least {}", beyond ? "beyond " + time(plan.expected) + ": " : "",
                                 time(arrivals.latencies.least() - plan.expected));
  for (const auto& [name, share] : latency_quantiles)
    text += fmt::format(", {} {}", name, time(excess.quantile(share)));
  return fmt::format("{}, most {}{}\n", text, time(excess.max()),
                     beyond ? fmt::format("; {} were early", arrivals.latencies.count_below()) : "");
}

Json json_of_flow(const Throughput& flow) {
  return {{"frames", flow.frames},
          {"rate_pps", or_null(flow.frames_a_second())},
          {"wire_bps", or_null(flow.wire_rate())},
          {"duration_s", to_seconds(flow.last - flow.first)}};
}

Json json_of_latency(const LoadArrivals& arrivals, const LoadPlan& plan) {
  const Histogram excess = arrivals.latencies.excess();
  Json json{{"expected", plan.expected.count()},
            {"early", arrivals.latencies.count_below()},
            {"min", (arrivals.latencies.least() - plan.expected).count()}};
  for (const auto& [name, share] : latency_quantiles) json[name] = excess.quantile(share).count();
  json["max"] = excess.max().count();
  for (const auto& [top, count] : excess.filled()) json["histogram"].push_back({top.count(), count});
  return json;
}

}  // namespace

std::string load_as_text(const LoadResult& result, const LoadPlan& plan) {
  std::string text;
  if (result.sent) text += fmt::format("sent      {}\n", flow_text(*result.sent));
  if (const auto& arrivals = result.arrivals) {
    const SequenceCounts& counts = arrivals->sequence;
    text += fmt::format("received  {}\n", flow_text(arrivals->flow));
    const auto all = static_cast<double>(std::max<std::uint64_t>(counts.received + result.lost(), 1));
    text += fmt::format("lost      {} ({}); {} duplicated, {} reordered, {} foreign\n", result.lost(),
                        rounded_percent(static_cast<double>(result.lost()) / all), counts.duplicated,
                        counts.reordered, arrivals->foreign);
    if (has_latency(result, plan)) text += latency_text(*arrivals, plan);
  }
  for (std::size_t i = 0; i < result.ports.size(); ++i) {
    if (const std::string about = result.ports[i].text(); !about.empty())
      text += fmt::format("port {}    {}\n", i + 1, about);
  }
  return text + (result.warnings.empty() ? "" : "The run is NOT valid: see the warnings.\n");
}

std::string load_as_json(const LoadResult& result, const LoadPlan& plan, std::span<const std::string> ports) {
  Json sizes = Json::array();
  for (const std::uint32_t length : plan.lengths) sizes.push_back(length + fcs_size);
  Json json{{"version", json_version},
            {"valid", result.warnings.empty()},
            {"warnings", result.warnings},
            {"ports", ports},
            {"sizes", sizes},
            {"rate_pps", or_null(plan.frames_a_second)},
            {"warm_up_s", to_seconds(plan.warm_up)},
            {"sent", result.sent ? json_of_flow(*result.sent) : Json()},
            {"received", nullptr},
            {"latency_ns", nullptr}};
  if (const auto& arrivals = result.arrivals) {
    const SequenceCounts& counts = arrivals->sequence;
    json["received"] = json_of_flow(arrivals->flow);
    json["received"].update({{"unique", counts.received},
                             {"lost", result.lost()},
                             {"duplicated", counts.duplicated},
                             {"reordered", counts.reordered},
                             {"unplaced", counts.unplaced},
                             {"foreign", arrivals->foreign},
                             {"rx_missed", arrivals->missed}});
    if (has_latency(result, plan)) json["latency_ns"] = json_of_latency(*arrivals, plan);
  }
  for (const PortAbilities& port : result.ports) json["port_abilities"].push_back(json_of(port));
  json.update(json_of_origin({}));
  return json_text(json);
}

}  // namespace linksmith::inline report
