#include "tools/matrix/result_json.h"

#include <cmath>

#include "core/spelling.h"
#include "core/statistics/hypothesis_tests.h"
#include "model/yaml_format/writers.h"
#include "report/json.h"
#include "tools/matrix/lab_topology.h"

namespace linksmith::matrix {
namespace {

Json json_of_interval(const std::optional<Interval>& interval) {
  return interval ? Json{interval->low, interval->high} : Json();
}

Json json_of_interval(const Estimate& estimate) {
  const std::optional<double> half = estimate.confidence();
  return half ? Json{estimate.lower_bound(), estimate.mean + *half} : Json();
}

Json json_of_min_mean_max(const MinMeanMax& spread) {
  return spread.count == 0 ? Json()
                           : Json{{"min", spread.least}, {"mean", spread.mean}, {"max", spread.most}};
}

Json json_of_direction_stats(const DirectionStats& way) {
  const auto of_tcp = [&](std::uint64_t figure) { return way.has_tcp ? Json(figure) : Json(); };
  return {{"packets", way.packets},
          {"delivered", way.delivered},
          {"delivered_bytes", way.delivered_bytes},
          {"payload_bytes", way.payload_bytes},
          {"dropped", way.drops},
          {"delay_s", json_of_min_mean_max(way.delay)},
          {"max_queue_bytes", way.most_queued},
          {"round_trip_s", json_of_min_mean_max(way.round_trip)},
          {"max_in_flight_bytes", of_tcp(way.most_in_flight)},
          {"retransmissions", of_tcp(way.retransmissions)}};
}

Json status_of(const ProgramEnd& end) { return end.ending == Ending::own ? Json(end.status) : Json(); }

}  // namespace

Json json_of_conditions(const Plan& plan) {
  Json all = Json::array();
  for (const Condition& condition : plan.conditions) {
    Json json = {{"name", condition.name}};
    for (std::size_t side = 0; side < 2; ++side)
      json[std::string(condition_side_names[side])] = {{"keys", json_of_keys(condition.sides[side])},
                                                       {"yaml", shaping_as_yaml(condition.sides[side])}};
    json["nat"] = condition.nat == Nat::closed ? Json("closed") : Json(condition.nat == Nat::open);
    json["host"] = condition.host.empty() ? Json() : Json(condition.host);
    all.push_back(std::move(json));
  }
  return all;
}

Json json_of_run(const Run& run) {
  const RunContext& context = run.context;
  const FlowOutcome& outcome = run.outcome;
  const auto if_started = [&](const Json& json) { return run.has_started() ? json : Json(); };
  const auto if_tried = [&](const Json& json) { return context.attempts != 0 ? json : Json(); };
  return {{"flow", run.flow},
          {"seed", run.seed},
          {"repeat", run.repeat},
          {"verdict", name_of(run.verdict, run_verdict_names)},
          {"reason", run.reason.empty() ? Json() : Json(run.reason)},
          {"complete", run.is_complete},
          {"status", status_of(outcome.client)},
          {"server_status", status_of(outcome.server)},
          {"seconds", if_started(outcome.client.seconds)},
          {"goodput_bps", or_null(run.goodput)},
          {"forward", if_started(json_of_direction_stats(outcome.ways[0]))},
          {"reverse", if_started(json_of_direction_stats(outcome.ways[1]))},
          {"records", outcome.records},
          {"host", if_tried(context.host)},
          {"attempts", context.attempts},
          {"beside", context.beside},
          {"lateness_ns", if_started({{"p99", std::llround(1e9 * context.lateness_p99)},
                                      {"max", std::llround(1e9 * context.lateness_max)}})},
          {"folder", if_tried(run.folder.string())},
          {"test", context.test.empty() ? Json() : Json(context.test)}};
}

Json json_of_cell(const Cell& cell) {
  const Run& worst = cell.worst_run();
  const Estimate seconds = cell.seconds();
  const Estimate goodput = cell.goodput();
  const std::size_t passed = cell.count(RunVerdict::pass);
  const std::size_t decided = passed + cell.count(RunVerdict::fail);
  const std::optional<Comparison>& comparison = cell.against_baseline;
  return {{"client", cell.client},
          {"server", or_null(cell.server)},
          {"verdict", name_of(worst.verdict, run_verdict_names)},
          {"seconds", seconds.count != 0    ? Json(seconds.mean)
                      : worst.has_started() ? Json(worst.outcome.client.seconds)
                                            : Json()},
          {"seed", worst.seed},
          {"reason", worst.reason.empty() ? Json() : Json(worst.reason)},
          {"goodput_bps", goodput.count != 0 ? Json(goodput.mean) : Json()},
          {"passed", passed},
          {"failed", decided - passed},
          {"inconclusive", cell.count(RunVerdict::inconclusive)},
          {"skipped", cell.count(RunVerdict::skipped)},
          {"complete", seconds.count},
          {"time_ci95_s", json_of_interval(seconds)},
          {"goodput_ci95_bps", json_of_interval(goodput)},
          {"pass_share_ci95",
           json_of_interval(decided < 2 ? std::nullopt
                                        : std::optional(binomial_interval(passed, decided, 0.05)))},
          {"baseline", comparison ? Json{{"verdict", name_of(comparison->trend, trend_names)},
                                         {"reason", comparison->why}}
                                  : Json()}};
}

Json json_of_whole(const Results& results) {
  const Plan& plan = results.plan;
  std::vector<InputDigest> inputs = files_named_in(plan);
  inputs.insert(inputs.begin(), plan.source);
  Json document = {{"version", results_format_version},
                   {"name", plan.name},
                   {"shape", name_of(plan.shape, shape_names)},
                   {"verdict", name_of(results.verdict(), run_verdict_names)},
                   {"interrupted", results.interrupted},
                   {"seed", plan.seed.value_or(0)},
                   {"repeat", plan.repeat},
                   {"duration_s", results.seconds},
                   {"record_count", results.record_count},
                   {"warnings", results.warnings},
                   {"baseline", results.baseline.empty() ? Json() : Json(results.baseline)},
                   {"threshold", results.baseline.empty() ? Json() : Json(results.threshold)},
                   {"conditions", json_of_conditions(plan)},
                   {"settings", plan.setting.inputs},
                   {"hosts", results.machines}};
  document.update(json_of_origin(inputs));
  return document;
}

}  // namespace linksmith::matrix
