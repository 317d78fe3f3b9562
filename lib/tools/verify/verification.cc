#include "tools/verify/verification.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/spelling.h"
#include "report/json.h"
#include "report/junit.h"
#include "report/table.h"
#include "tools/verify/report_text.h"

namespace linksmith::verify {
namespace {

Json name_or_null(std::string_view name) { return name.empty() ? Json() : Json(name); }

Json json_of(const Check& check) {
  Json json = {{"test", name_of(check.quantity, quantity_names)},
               {"link", name_or_null(check.path.link)},
               {"from", name_or_null(check.path.from)},
               {"to", name_or_null(check.path.to)},
               {"expected", or_null(check.expected)},
               {"measured", or_null(check.measured)},
               {"tolerance", or_null(check.tolerance)},
               {"probes", check.probes},
               {"verdict", name_of(check.verdict, verdict_names)}};
  if (!check.reason.empty()) json["reason"] = check.reason;
  if (check.aspect != Aspect::usual) json["aspect"] = name_of(check.aspect, aspect_names);
  if (check.leaves_unmeasured) json["unmeasured"] = true;
  if (check.leg) json["leg"] = json_of(*check.leg);
  if (check.at != Duration::zero()) json["at_s"] = to_seconds(check.at);
  return json;
}

Json json_of(const VerifySettings& verify_settings) {
  Json tests = Json::array();
  for (std::size_t i = 0; i < static_cast<std::size_t>(Quantity::readers); ++i) {
    if (verify_settings.wants(static_cast<Quantity>(i))) tests.push_back(quantity_names[i]);
  }
  return {{"tests", tests},
          {"check_schedule", verify_settings.whole_schedule},
          {"budget_s", verify_settings.budget},
          {"settle_s", verify_settings.settle ? Json(to_seconds(*verify_settings.settle)) : Json()},
          {"latency_tolerance_s", verify_settings.latency_tolerance},
          {"bandwidth_tolerance", verify_settings.bandwidth_tolerance},
          {"jitter_tolerance", verify_settings.jitter_tolerance},
          {"loss_tolerance", verify_settings.loss_tolerance},
          {"queue_tolerance", verify_settings.queue_tolerance},
          {"false_alarms", verify_settings.alpha}};
}

}  // namespace

std::string verification_as_text(const Verification& verification) {
  const std::vector<PathRow> rows = rows_of(verification.checks);
  Table table(PathRow::headings(), PathRow::names);
  for (const PathRow& row : rows) table.add(row.cells);
  std::string text = rows.empty() ? "" : table.text() + '\n';
  for (const auto& [verdict, remark] : report_lines(verification.checks))
    text +=
        fmt::format("{}: {}\n", verdict == Verdict::fail ? "FAIL" : name_of(verdict, verdict_names), remark);
  return text + fmt::format("Verdict: {} ({}). Measured: {}.\n",
                            name_of(verification.verdict(), verdict_names), counts_of(verification.checks),
                            what_was_measured(verification));
}

Json json_of(const Verification& verification) {
  Json checks = Json::array();
  for (const Check& check : verification.checks) checks.push_back(json_of(check));
  Json json = {{"version", json_version},
               {"mode", name_of(verification.mode, mode_names)},
               {"verdict", name_of(verification.verdict(), verdict_names)},
               {"seed", verification.mode == Mode::external ? Json() : or_null(verification.built().seed)},
               {"warnings", verification.warnings},
               {"duration_s", to_seconds(verification.duration)},
               {"settings", json_of(verification.verify_settings)}};
  if (verification.agents != 0) json["lost_agents"] = verification.lost_agents;
  json["checks"] = std::move(checks);
  return json;
}

std::string verification_as_json(const Verification& verification) {
  Json json = json_of(verification);
  std::vector<InputDigest> inputs = verification.expected.inputs();
  if (verification.actual) {
    std::ranges::copy(verification.actual->inputs(), std::back_inserter(inputs));
    json["actual"] = json_of(*verification.actual, default_mtu);
  }
  for (Json more = provenance(verification.expected, default_mtu, inputs); auto& [key, value] : more.items())
    json[key] = std::move(value);
  return json_text(json);
}

std::string verification_as_junit(const Verification& verification) {
  using enum TestCase::Outcome;
  std::vector<TestCase> cases;
  for (const Check& check : verification.checks) {
    const std::string place = place_of(check);
    cases.push_back(
        {name_of_test(check), place.empty() ? "all" : place,
         std::array{passed, failed, broken,
                    check.leaves_unmeasured ? broken : skipped}[static_cast<std::size_t>(check.verdict)],
         details_of(check)});
  }
  // A reader of the JUnit file alone must not mistake an inconclusive run for a pass.
  if (verification.verdict() == Verdict::inconclusive &&
      std::ranges::count(cases, broken, &TestCase::outcome) == 0)
    cases.push_back({"verdict", "all", broken, "nothing could be checked"});
  return as_junit("linksmith verify: " + what_was_measured(verification), verification.duration, cases);
}

}  // namespace linksmith::verify
