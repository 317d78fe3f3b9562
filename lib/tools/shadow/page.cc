// Renders a shadow's results as an HTML page.
#include "report/page.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/parameter_list.h"
#include "core/units.h"
#include "report/markup.h"
#include "report/table.h"
#include "report/topology_drawing.h"
#include "tools/shadow/results.h"

namespace linksmith::shadow {
namespace {

Badge badge(std::string_view verdict) {
  return {verdict == "held" ? "pass" : verdict == "violated" ? "fail" : "inconclusive", verdict};
}

// The first row has the headings. A column headed "verdict" is coloured.
std::string rows_markup(const Rows& rows, std::size_t words) {
  if (rows.empty()) return "";
  Table table(rows[0], words);
  for (const std::vector<std::string>& row : std::span(rows).subspan(1)) {
    table.add(row);
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (rows[0][i] == "verdict") table.set_tone(i, badge(row[i]).tone);
    }
  }
  return table.markup();
}

std::string frames_of(const Violation& violation, const ShadowSetup& setup) {
  Rows rows{{"where", "frame", "TCP", "data", "time"}};
  for (const Sample& sample : violation.flow->samples) {
    const std::optional<Packet> packet =
        read_packet(sample.frame, static_cast<std::uint32_t>(sample.frame.size()));
    if (!packet) continue;
    std::string flags;
    for (const auto& [flag, name] : {std::pair{tcp_flag::syn, "SYN "},
                                     {tcp_flag::fin, "FIN "},
                                     {tcp_flag::reset, "RST "},
                                     {tcp_flag::ack, "ACK"}})
      flags += packet->has(flag) ? name : "";
    rows.push_back({where_seen(sample, setup), to_text(packet->key), flags,
                    std::to_string(packet->payload_size),
                    rounded_time(to_seconds(sample.time - violation.flow->samples[0].time))});
  }
  return rows_markup(rows, 3);
}

std::string violations_markup(const Results& results) {
  const ShadowSetup& setup = *results.setup;
  std::string markup;
  for (const auto& [number, violation] : results.findings.violations) {
    const Policy& policy = setup.plan.policies[violation.policy];
    std::vector<std::string> paths;
    std::ranges::transform(policy.paths, std::back_inserter(paths),
                           std::bind_front(&Plan::text_of, &setup.plan));
    std::vector<std::string> notes = notes_on(violation, setup);
    notes.insert(notes.begin(), fmt::format("The policy wants {}, and that it {}", fmt::join(paths, " or "),
                                            policy.arrives ? "arrives" : "is stopped there"));
    markup += element(
        "details", "",
        element("summary", "",
                element("b", "", escaped(policy.name)) + ": " + escaped(violation_text(violation, setup))) +
            element("p", "",
                    escaped(fmt::format("{}. ", fmt::join(notes, "; "))) +
                        fmt::format(R"(<a href="{0}">{0}</a>)", capture_of(violation).string())) +
            frames_of(violation, setup));
  }
  return markup;
}

std::string commands_markup(const Plan& plan, const std::vector<Command>& commands,
                            const std::vector<CommandResult>& outcomes) {
  std::string markup;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    markup +=
        element("pre", "",
                escaped(fmt::format("{}$ {}\n{}{}", plan.functions[commands[i].function].name,
                                    join_words(commands[i].words), outcomes[i].output,
                                    outcomes[i].status == 0 ? "" : exit_status_text(outcomes[i].status))));
  }
  return markup;
}

DrawingMarks marks_for(const Results& results) {
  const Plan& plan = results.setup->plan;
  DrawingMarks marks;
  for (FunctionId function = 0; function < plan.functions.size(); ++function)
    marks.nodes[plan.functions[function].name] = {"tested", "", std::string(results.state_of(function))};
  for (const auto& [number, violation] : results.findings.violations)
    marks.nodes[plan.functions[violation.policy_result.function].name] = {
        "fail", "", "departed from " + plan.policies[violation.policy].name};
  return marks;
}

}  // namespace

std::string results_as_page(const Results& results) {
  const Plan& plan = results.setup->plan;
  const std::string_view verdict = shadow_verdict_names[static_cast<std::size_t>(results.verdict())];
  std::string remarks;
  for (std::size_t policy = 0; policy < plan.policies.size(); ++policy) {
    if (const std::string unexercised_reason = results.why_unexercised(policy); !unexercised_reason.empty())
      remarks += finding_markup(badge(results.verdict_on(policy)),
                                plan.policies[policy].name + ": " + unexercised_reason);
  }
  const std::string markup =
      topology_as_svg(results.topology, marks_for(results)) +
      section_markup("Findings", findings_markup(remarks, results.warnings)) +
      section_markup("Policies", rows_markup(policy_rows(results), 3)) +
      section_markup("Violations", violations_markup(results)) +
      section_markup(
          fmt::format("Flows that were treated differently: {}", results.findings.difference_count),
          rows_markup(difference_rows(results, PolicyChecker::examples_of_a_difference), 3)) +
      section_markup("Functions", rows_markup(function_rows(results), 2)) +
      section_markup("Changes", commands_markup(plan, plan.changes, results.changes)) +
      section_markup("Inspections", commands_markup(plan, plan.inspections, results.inspections)) +
      section_markup("Traffic", rows_markup(mix_rows(results), 2));
  return Page{.name = plan.name(),
              .verdict = badge(verdict),
              .summary = summary_of(results),
              .markup = markup,
              .footer = footer_of(fmt::format("Seed {}, on the network '{}'.", plan.seed, results.network),
                                  plan.inputs)}
      .html();
}

}  // namespace linksmith::shadow
