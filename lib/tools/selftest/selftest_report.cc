// Gathers the steps' outputs into one document, and prints its gist.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/units.h"
#include "report/json.h"
#include "report/table.h"
#include "tools/selftest/selftest.h"

namespace linksmith::selftest {
namespace {

// Null unless the step printed JSON.
Json output_of(const StepResult& step) {
  Json output = Json::parse(step.output, nullptr, false);
  return output.is_object() ? output : Json();
}

void add_checks(const StepResult& step, Json& document) {
  if (step.name.empty()) return;
  Json output = output_of(step);
  for (const Json& check : output["checks"]) document["checks"].push_back(check);
  if (step.status == 0 && !step.was_stopped) return;
  document["checks"].push_back({{"name", step.name}, {"verdict", "fail"}, {"detail", step.failure()}});
}

// Adds the ports and the troubles of the link between four ports. Its first run is beside the frame checks,
// which are too slow for it to lose any. What it does lose says nothing about the counters at the ends.
void add_link(const std::vector<StepResult>& runs, Json& document) {
  if (runs.empty()) return;
  Json first = output_of(runs.front());
  for (Json& port : first["ports"]) {
    Json& added = document["ports"].emplace_back(Json{{"speed_bps", nullptr}});
    for (const char* const key : {"port", "driver", "counts_losses", "rx_time", "tx_time"})
      added[key] = port[key];
  }
  std::vector<std::string> losses;
  for (std::size_t side = 0; side < first["directions"].size(); ++side) {
    for (const auto& [reason, count] : first["directions"][side]["dropped"].items()) {
      if (count != 0)
        losses.push_back(fmt::format("{} as {} on the way from {}", count.dump(), reason,
                                     first["ports"][side]["port"].get<std::string>()));
    }
  }
  if (!losses.empty()) {
    for (Json& check : document["checks"]) {
      if (check["verdict"] == "fail" && check["name"].get<std::string>().starts_with("the counters"))
        check["verdict"] = "not measured";
    }
    document["checks"].push_back({{"name", "the link"},
                                  {"verdict", "fail"},
                                  {"detail", fmt::format("it lost frames: {}", fmt::join(losses, ", "))}});
  }
  for (const StepResult& run : runs) {
    add_checks(run, document);
    Json output = output_of(run);
    for (const Json& warning : output["warnings"])
      document["warnings"].push_back(run.name + ": " + warning.get<std::string>());
  }
}

Json sizes_in(Json bench) {
  Json sizes = Json::array();
  for (Json& rate : bench["throughput"]) {
    Json& size = sizes.emplace_back(Json{{"size", rate["size"]},
                                         {"zero_loss_pps", rate["zero_loss_pps"]},
                                         {"zero_loss_bps", rate["zero_loss_bps"]},
                                         {"at_line_rate", rate["zero_loss"]["at_line_rate"]},
                                         {"limited_by_tester", rate["zero_loss"]["limited_by_tester"]},
                                         {"latency_ns", nullptr}});
    for (Json& latency : bench["latency"]) {
      if (latency["size"] != rate["size"] || latency["latency_ns"].is_null()) continue;
      for (const char* const figure : {"min", "p50", "p99", "max"})
        size["latency_ns"][figure] = latency["latency_ns"][figure];
    }
  }
  return sizes;
}

Json document_of(const Result& result) {
  Json frames = output_of(result.frames);
  Json speed = output_of(result.speed);
  Json document{
      {"version", json_version},     {"passed", false},
      {"given_ports", result.ports}, {"ports", frames["ports"].is_null() ? Json::array() : frames["ports"]},
      {"checks", Json::array()},     {"sizes", sizes_in(speed)},
      {"warnings", Json::array()},   {"notes", speed["notes"].is_null() ? Json::array() : speed["notes"]}};
  for (const StepResult* const step : {&result.frames, &result.jumbo, &result.speed})
    add_checks(*step, document);
  add_link(result.links, document);
  for (const Json& warnings : {frames["warnings"], speed["warnings"]}) {
    for (const Json& warning : warnings) {
      if (std::ranges::count(document["warnings"], warning) == 0) document["warnings"].push_back(warning);
    }
  }
  document["passed"] =
      std::ranges::none_of(document["checks"], [](const Json& check) { return check["verdict"] == "fail"; });
  std::vector<StepResult> steps{result.machine, result.frames, result.jumbo, result.speed};
  steps.insert(steps.end(), result.links.begin(), result.links.end());
  for (const StepResult& step : steps) {
    if (step.name.empty()) continue;
    document["steps"].push_back(
        {{"name", step.name}, {"status", step.status}, {"output", output_of(step)}, {"log", step.log}});
  }
  document.update(json_of_origin({}));
  return document;
}

std::string ports_text(const Json& ports) {
  Table table({"port", "driver", "speed", "arrivals timed by", "departures timed by", "counts losses"}, 6);
  for (const Json& port : ports) {
    table.add({port["port"], port["driver"].is_null() ? Json("-") : port["driver"],
               port["speed_bps"].is_null() ? "-" : rounded_rate(port["speed_bps"]), port["rx_time"],
               port["tx_time"], port["counts_losses"] ? "yes" : "no"});
  }
  return table.empty() ? "" : table.text() + '\n';
}

std::string sizes_text(const Json& sizes) {
  Table table(
      {"size", "top rate without loss", "on the wire", "limited by", "least latency", "p50", "p99", "most"},
      1);
  for (const Json& size : sizes) {
    const bool has_rate = !size["zero_loss_pps"].is_null();
    std::vector<std::string> row{
        size["size"].is_string() ? size["size"].get<std::string>() : size["size"].dump(),
        has_rate ? rounded_frame_rate(size["zero_loss_pps"]) : "-",
        has_rate ? rounded_rate(size["zero_loss_bps"]) : "-",
        size["at_line_rate"]        ? "line rate"
        : size["limited_by_tester"] ? "tester"
                                    : "loss"};
    const Json& latency = size["latency_ns"];
    for (const char* const figure : {"min", "p50", "p99", "max"})
      row.push_back(latency.is_null() ? "-" : rounded_time(latency[figure].get<double>() / 1e9));
    table.add(std::move(row));
  }
  return table.empty() ? "" : table.text() + '\n';
}

}  // namespace

bool has_passed(const Result& result) { return document_of(result)["passed"]; }

std::string result_as_json(const Result& result) { return json_text(document_of(result)); }

std::string result_as_text(const Result& result) {
  const Json document = document_of(result);
  std::string text = ports_text(document["ports"]);
  for (const Json& check : document["checks"]) {
    const std::string detail = check["detail"];
    text += fmt::format("{:<13} {}{}\n", check["verdict"].get<std::string>(),
                        check["name"].get<std::string>(), detail.empty() ? "" : ": " + printable(detail));
  }
  text += '\n' + sizes_text(document["sizes"]);
  for (const Json& note : document["notes"])
    text += fmt::format("Note: {}.\n", printable(note.get<std::string>()));
  for (const Json& warning : document["warnings"])
    text += fmt::format("Warning: {}.\n", printable(warning.get<std::string>()));
  return text + (document["passed"] ? "No check failed.\n"
                                    : "The self-test FAILED. The report has each step's log, with DPDK's.\n");
}

}  // namespace linksmith::selftest
