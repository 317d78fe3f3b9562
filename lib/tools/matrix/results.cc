#include "tools/matrix/results.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.h"
#include "tools/matrix/lab_config_builder.h"

namespace linksmith::matrix {
namespace {

bool accepts(const std::vector<Range>& statuses, int status) {
  return std::ranges::any_of(statuses, [number = static_cast<std::uint64_t>(status)](const Range& range) {
    return range.first <= number && number <= range.last;
  });
}

// Describes how a program failed. Empty if it did not.
std::string fault_of(const ProgramEnd& end, const std::vector<Range>& statuses, const Plan& plan) {
  const std::string words = error_suffix(end.last_words);
  switch (end.ending) {
    case Ending::own:
      return accepts(statuses, end.status) ? "" : exit_status_text(end.status) + words;
    case Ending::timed_out:
      return fmt::format("did not end within the timeout of {}{}", to_text(plan.timeout), words);
    case Ending::not_ready:
      return "did not become ready" + words;
    case Ending::too_much_output:
      return fmt::format("printed over {}, the plan's max_output", rounded_bytes(plan.max_output));
    case Ending::too_many_processes:
      return fmt::format(
          "was killed, since its node had over {} processes and threads, the plan's max_processes",
          plan.max_processes);
    case Ending::too_many_records:
      return "wrote over 4 GiB of records";
    default:
      return "";
  }
}

std::string broken_rule(const Run& run, const Acceptance& rules) {
  if (const double seconds = run.outcome.client.seconds; rules.time && seconds > to_seconds(*rules.time))
    return fmt::format("it took {}, and at most {} is accepted", rounded_time(seconds), to_text(*rules.time));
  if (rules.goodput && run.goodput < static_cast<double>(rules.goodput->bits_per_second))
    return fmt::format("its goodput was {}, and at least {} is accepted",
                       rounded_rate(run.goodput.value_or(0)), to_text(*rules.goodput));
  return "";
}

}  // namespace

void judge(Run& run, const Plan& plan) {
  const FlowOutcome& flow = run.outcome;
  const std::string client_fault = fault_of(flow.client, plan.acceptance.statuses, plan);
  const std::string server_fault = fault_of(flow.server, plan.acceptance.server_statuses, plan);
  run.is_complete = run.has_started() && client_fault.empty() && server_fault.empty();
  const std::uint64_t payload = std::max(flow.ways[0].payload_bytes, flow.ways[1].payload_bytes);
  if (run.is_complete)
    run.goodput =
        8 * static_cast<double>(std::min(payload, plan.bytes.value_or(payload))) / flow.client.seconds;
  run.reason = run.is_complete        ? broken_rule(run, plan.acceptance)
               : server_fault.empty() ? ""
                                      : "the server " + server_fault;
  if (!client_fault.empty())
    run.reason += (run.reason.empty() ? "the client " : "; the client ") + client_fault;
  if (!client_fault.empty() && server_fault.empty() && !flow.server.listened)
    run.reason += "; the server was not seen to listen before it started, so the plan may need 'ready'";
  if (!run.has_started() && run.reason.empty()) run.reason = "the server ended before the client could start";
  run.verdict = run.reason.empty() ? RunVerdict::pass : RunVerdict::fail;
}

Estimate Cell::seconds() const {
  std::vector<double> values;
  for (const Run& run : runs) {
    if (run.is_complete) values.push_back(run.outcome.client.seconds);
  }
  return Estimate(values);
}

Estimate Cell::goodput() const {
  std::vector<double> values;
  for (const Run& run : runs) {
    if (run.is_complete) values.push_back(run.goodput.value_or(0));
  }
  return Estimate(values);
}

Results::Results(const Plan& its_plan)
    : plan(its_plan), lab_specs(lab_specs_of(plan)), places_(lab_specs.size()) {
  std::map<std::pair<std::size_t, std::optional<std::size_t>>,
           std::vector<std::tuple<std::size_t, std::size_t, std::string>>>
      flows;
  for (std::size_t lab_spec = 0; lab_spec < lab_specs.size(); ++lab_spec) {
    const LabRoster roster(plan, lab_specs[lab_spec]);
    places_[lab_spec].resize(roster.flows.size());
    for (std::size_t i = 0; i < roster.flows.size(); ++i) {
      const LabRoster::Flow& flow = roster.flows[i];
      flows[{roster.members[flow.client].condition,
             flow.server ? std::optional(roster.members[*flow.server].condition) : std::nullopt}]
          .emplace_back(lab_spec, i, flow.name);
    }
  }
  for (const auto& [conditions, own] : flows) {
    const auto& [client, server] = conditions;
    Cell& cell = cells.emplace_back(Cell{
        plan.conditions[client].name, server ? std::optional(plan.conditions[*server].name) : std::nullopt});
    for (const auto& [lab_spec, flow, name] : own) {
      places_[lab_spec][flow] = {cells.size() - 1, cell.runs.size()};
      cell.runs.push_back(
          {name, lab_specs[lab_spec].seed, lab_specs[lab_spec].repeat, lab_specs[lab_spec].folder()});
    }
  }
}

std::vector<Run*> Results::runs_of(std::size_t lab_spec) {
  std::vector<Run*> runs;
  for (const auto& [cell, run] : places_[lab_spec]) runs.push_back(&cells[cell].runs[run]);
  return runs;
}

void Results::give_up(std::size_t lab_spec, RunVerdict verdict, const std::string& reason,
                      const RunContext& context) {
  for (Run* const run : runs_of(lab_spec))
    std::tie(run->verdict, run->reason, run->context) = std::tie(verdict, reason, context);
}

void Results::take(std::size_t lab_spec, LabOutcome outcome, RunContext context) {
  if (!outcome.unprepared.empty()) return give_up(lab_spec, RunVerdict::fail, outcome.unprepared, context);
  context.lateness_p99 = outcome.lateness_p99;
  context.lateness_max = outcome.lateness_max;
  record_count += outcome.record_count;
  if (!outcome.starved.empty() && outcome.spoiled.empty())
    outcome.warnings.push_back(outcome.starved + ", with no other lab beside it; its times include that");
  for (const std::string& warning : outcome.warnings)
    warnings.push_back(lab_specs[lab_spec].name + ": " + warning);
  for (std::size_t flow = 0; flow < places_[lab_spec].size(); ++flow) {
    Cell& cell = cells[places_[lab_spec][flow].first];
    Run& run = cell.runs[places_[lab_spec][flow].second];
    run.context = context;
    run.outcome = std::move(outcome.flows.at(flow));
    judge(run, plan);
    if (!outcome.spoiled.empty()) {
      run.reason =
          outcome.spoiled + (run.reason.empty() ? "" : ". Otherwise it would have failed: " + run.reason);
      run.verdict = RunVerdict::inconclusive;
      run.is_complete = false;
      run.goodput = std::nullopt;
    }
    const auto is_shown_alike = [&](const Run& other) {
      return other.verdict == run.verdict && other.is_in_detail();
    };
    if (!run.is_in_detail() ||
        static_cast<std::size_t>(std::ranges::count_if(cell.runs, is_shown_alike)) <= flows_in_detail)
      continue;
    run.outcome.curves = {};
    run.outcome.events = {};
    run.outcome.client.output = run.outcome.server.output = "";
  }
}

}  // namespace linksmith::matrix
