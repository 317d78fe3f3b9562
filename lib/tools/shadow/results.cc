#include "tools/shadow/results.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/units.h"
#include "io/capture/capture_file.h"
#include "report/table.h"

namespace linksmith::shadow {
namespace {

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string table_text(const Rows& rows, std::size_t left_aligned) {
  if (rows.size() < 2) return "";
  Table table(rows[0], left_aligned);
  for (std::vector<std::string> row : std::span(rows).subspan(1)) {
    for (std::string& cell : row) cell = printable(cell);
    table.add(std::move(row));
  }
  return table.text() + '\n';
}

// Includes the translated addresses if they are the only difference.
std::string difference_text(const Difference& difference, Deployment deployment, const Plan& plan) {
  const std::optional<FlowKey> key = last_key(*difference.flow, deployment);
  const bool differ_in_keys = without_new_functions(difference.shadow, plan) == difference.production;
  return fate_text(deployment == Deployment::shadow ? difference.shadow : difference.production, plan) +
         (differ_in_keys ? " as " + to_text(key.value_or(difference.flow->key)) : "");
}

}  // namespace

Results::Verdict Results::verdict() const {
  if (std::ranges::any_of(findings.policies, [](const PolicyCounts& counts) {
        return counts.of(PolicyResult::Kind::violated) != 0;
      }))
    return Verdict::violated;
  const bool is_empty =
      !findings.policies.empty() && std::ranges::none_of(findings.policies, &PolicyCounts::is_exercised);
  return valid && !interrupted && !is_empty ? Verdict::held : Verdict::inconclusive;
}

std::string_view Results::verdict_on(std::size_t policy) const {
  const PolicyCounts& counts = findings.policies[policy];
  return counts.of(PolicyResult::Kind::violated) != 0 ? "violated"
         : counts.is_exercised()                      ? "held"
                                                      : "never exercised";
}

std::string Results::why_unexercised(std::size_t policy) const {
  if (findings.policies[policy].is_exercised()) return "";
  if (policy < traffic.unexercised_reasons.size() && !traffic.unexercised_reasons[policy].empty())
    return traffic.unexercised_reasons[policy];
  if (findings.policies[policy].of(PolicyResult::Kind::unclear) != 0)
    return "what became of its flows could not be told";
  return interrupted ? "the shadow was interrupted" : "no flow came under it";
}

std::string_view Results::state_of(FunctionId function) const {
  return setup->plan.functions[function].new_function ? "new"
         : setup->is_machine(function)                ? "cloned"
                                                      : "started afresh";
}

std::string violation_text(const Violation& violation, const ShadowSetup& setup) {
  return fmt::format("{} {}: {} ({})", setup.plan.functions[violation.policy_result.function].name,
                     violation.policy_result.action, to_text(violation.flow->key),
                     fate_text(violation.fate, setup.plan));
}

std::vector<std::string> notes_on(const Violation& violation, const ShadowSetup& setup) {
  std::vector<std::string> notes;
  if (violation.history && violation.history->count != 0)
    notes.push_back("its source had made " + connection_count_text(*violation.history) +
                    " that the shadow knows of");
  const Path& path = violation.fate.path;
  for (const auto& [function, key] : violation.flow->in(Deployment::shadow).rewrites) {
    if (std::ranges::find(path, function) >= std::ranges::find(path, violation.policy_result.function))
      continue;
    const bool hides = key.source != violation.flow->key.source;
    if (!hides && key.destination == violation.flow->key.destination) continue;
    notes.push_back(fmt::format("before that, {} had changed its {} to {}",
                                setup.plan.functions[function].name, hides ? "source" : "destination",
                                to_text(hides ? source_of(key) : destination_of(key))));
  }
  return notes;
}

std::string where_seen(const Sample& sample, const ShadowSetup& setup) {
  return setup.name_of(sample.iface) + (sample.leaves ? " out" : " in");
}

std::filesystem::path capture_of(const Violation& violation) {
  return fmt::format("flow-{}.pcap", violation.flow->number);
}

void write_captures(const Results& results, const std::filesystem::path& folder) {
  for (const auto& [number, violation] : results.findings.violations) {
    OutputFile file(folder / capture_of(violation), {});
    CaptureWriter writer(file, longest_captured_frame);
    for (const Sample& sample : violation.flow->samples)
      writer.write({sample.time + results.to_unix_time, sample.frame,
                    static_cast<std::uint32_t>(sample.frame.size())});
    writer.commit();
  }
}

Rows policy_rows(const Results& results) {
  const Plan& plan = results.setup->plan;
  Rows rows{{"policy", "verdict", "departed", "mirrored", "synthetic", "held", "violated", "unclear"}};
  for (std::size_t policy = 0; policy < plan.policies.size(); ++policy) {
    const PolicyCounts& counts = results.findings.policies[policy];
    std::set<std::string> culprits;
    for (const auto& [number, violation] : results.findings.violations) {
      if (violation.policy == policy) culprits.insert(plan.functions[violation.policy_result.function].name);
    }
    using enum PolicyResult::Kind;
    std::vector<std::string>& row = rows.emplace_back(
        std::vector<std::string>{plan.policies[policy].name, std::string(results.verdict_on(policy)),
                                 fmt::format("{}", fmt::join(culprits, ", "))});
    for (const std::uint64_t count :
         {counts.from(false), counts.from(true), counts.of(held), counts.of(violated), counts.of(unclear)})
      row.push_back(std::to_string(count));
  }
  return rows;
}

Rows function_rows(const Results& results) {
  const Plan& plan = results.setup->plan;
  Rows rows{{"function", "in the shadow", "paused", "frames held", "for up to", "snapshot"}};
  for (FunctionId function = 0; function < plan.functions.size(); ++function) {
    const bool is_changed = std::ranges::count(plan.changes, function, &Command::function) != 0;
    std::vector<std::string>& row = rows.emplace_back(std::vector<std::string>{
        plan.functions[function].name,
        fmt::format("{}{}", results.state_of(function), is_changed ? ", changed" : ""), "", "", "", ""});
    const auto figures = std::ranges::find(results.clone_figures, function, &CloneFigures::function);
    if (figures == results.clone_figures.end()) continue;
    row[3] = std::to_string(figures->held_frames);
    row[4] = rounded_time(to_seconds(figures->held));
    if (!results.setup->is_machine(function)) continue;
    row[2] = rounded_time(to_seconds(figures->paused));
    row[5] = rounded_bytes(figures->snapshot_bytes);
  }
  return rows;
}

Rows difference_rows(const Results& results, std::size_t most) {
  Rows rows{{"flow", "in production", "in the shadow"}};
  std::map<std::vector<std::string>, std::size_t> alike;
  for (const auto& [number, difference] : results.findings.differences) {
    const Plan& plan = results.setup->plan;
    if (alike[{fate_text(difference.production, plan), fate_text(difference.shadow, plan)}]++ < most)
      rows.push_back({to_text(difference.flow->key),
                      difference_text(difference, Deployment::production, plan),
                      difference_text(difference, Deployment::shadow, plan)});
  }
  return rows;
}

Rows mix_rows(const Results& results) {
  Rows rows{{"flows", "kind", "count", "share", "packets each", "bytes a packet"}};
  for (const auto& [name, mix] :
       {std::pair{"learnt", &results.traffic.learnt}, {"synthetic", &results.traffic.made}}) {
    for (std::size_t kind = 0; kind < mix->kinds.size(); ++kind) {
      const auto& [flows, packets, bytes] = mix->kinds[kind];
      if (flows == 0) continue;
      rows.push_back({name, std::string(profile_kind_names[kind]), std::to_string(flows),
                      rounded_percent(static_cast<double>(flows) / static_cast<double>(mix->flows())),
                      fmt::format("{:.1f}", static_cast<double>(packets) / static_cast<double>(flows)),
                      packets == 0 ? "" : fmt::format("{:.0f}", bytes / static_cast<double>(packets))});
    }
  }
  return rows;
}

std::string summary_of(const Results& results) {
  const TrafficFigures& traffic = results.traffic;
  return fmt::format(
             "The clone took {}, and {} between functions went to the clones as copies. The shadow had {} "
             "from {} of production, and {}; {} came under no policy.",
             rounded_time(to_seconds(results.clone_time)), counted(traffic.copies, "frame"),
             counted(traffic.mirrored_flows, "mirrored flow"), rounded_time(to_seconds(traffic.mirrored_for)),
             counted(traffic.made.flows(), "synthetic flow"), results.findings.without_policy) +
         (results.findings.unsettled == 0 ? ""
                                          : fmt::format(" {} had not settled at the end, and got no verdict.",
                                                        results.findings.unsettled));
}

std::string results_as_text(const Results& results) {
  constexpr std::size_t differences_of_a_kind = 3;
  const Plan& plan = results.setup->plan;
  std::string text = table_text(function_rows(results), 2) + summary_of(results) + "\n\n" +
                     table_text(policy_rows(results), 3);
  std::string remarks;
  std::set<std::tuple<std::size_t, FunctionId, std::string>> told;
  for (const auto& [number, violation] : results.findings.violations) {
    if (!told.emplace(violation.policy, violation.policy_result.function, violation.policy_result.action)
             .second)
      continue;
    remarks +=
        printable(plan.policies[violation.policy].name + ": " + violation_text(violation, *results.setup)) +
        '\n';
    for (const std::string& note : notes_on(violation, *results.setup))
      remarks += "  " + printable(note) + '\n';
    remarks += fmt::format("  its frames are in {}\n", capture_of(violation).string());
  }
  for (std::size_t policy = 0; policy < plan.policies.size(); ++policy) {
    if (const std::string unexercised_reason = results.why_unexercised(policy); !unexercised_reason.empty())
      remarks += printable(plan.policies[policy].name + ": " + unexercised_reason) + '\n';
  }
  text += remarks.empty() ? "" : remarks + '\n';
  if (results.findings.difference_count != 0) {
    text += fmt::format("Production and the shadow treated {} differently, such as:\n{}",
                        counted(results.findings.difference_count, "flow"),
                        table_text(difference_rows(results, differences_of_a_kind), 3));
  }
  const auto exercised = std::ranges::count_if(results.findings.policies, &PolicyCounts::is_exercised);
  return text + fmt::format("verdict: {}, with {} of {} policies exercised\n",
                            shadow_verdict_names[static_cast<std::size_t>(results.verdict())], exercised,
                            plan.policies.size());
}

ExitStatus exit_status_of(const Results& results, bool is_strict) {
  if (results.verdict() == Results::Verdict::violated) return ExitStatus::check_failed;
  const bool is_whole =
      !is_strict || std::ranges::all_of(results.findings.policies, &PolicyCounts::is_exercised);
  return results.verdict() == Results::Verdict::held && is_whole ? ExitStatus::success
                                                                 : ExitStatus::could_not_run;
}

}  // namespace linksmith::shadow
