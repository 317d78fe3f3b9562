#include "verify/verify_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/json.h"
#include "report/table.h"

namespace linksmith {
namespace {

std::string_view name_of(Quantity quantity) { return quantity_names[static_cast<std::size_t>(quantity)]; }
std::string_view name_of(Verdict verdict) { return verdict_names[static_cast<std::size_t>(verdict)]; }

std::string value_text(Quantity quantity, double value) {
  switch (quantity) {
    case Quantity::connectivity:
      return value != 0 ? "yes" : "no";
    case Quantity::bandwidth:
      return rounded_rate(value);
    case Quantity::latency:
      return rounded_time(value);
    case Quantity::loss:
      return rounded_share(value);
    case Quantity::pattern:
      break;
  }
  return fmt::format("{} hits", value);
}

std::string value_text(const Check& check, const std::optional<double>& value) {
  return value ? value_text(check.quantity, *value) : "-";
}

std::vector<std::string> row_of(std::span<const Check> checks) {
  const DirectionName& path = checks.front().path;
  std::vector<std::string> row{path.link, path.from + "->" + path.to};
  for (const Quantity quantity : {Quantity::bandwidth, Quantity::latency, Quantity::loss}) {
    const Check& check = *std::ranges::find(checks, quantity, &Check::quantity);
    row.push_back(value_text(check, check.expected));
    row.push_back(value_text(check, check.measured));
  }
  row.emplace_back(name_of(overall_verdict(checks)));
  return row;
}

std::string line_of(const Check& check) {
  std::vector<std::string> parts;
  if (check.verdict != Verdict::skipped && check.verdict != Verdict::pass && check.measured) {
    parts.push_back(fmt::format("expected {}, measured {}",
                                check.expected ? value_text(check, check.expected) : "no limit",
                                value_text(check, check.measured)));
  }
  if (!check.reason.empty()) parts.push_back(check.reason);
  return fmt::format("{}: {} {}: {}\n", check.verdict == Verdict::fail ? "FAIL" : name_of(check.verdict),
                     check.path.text(), name_of(check.quantity), fmt::join(parts, "; "));
}

std::string verdict_line(const Verification& verification) {
  const std::vector<Check>& checks = verification.checks;
  const auto count = [&](Verdict verdict) { return std::ranges::count(checks, verdict, &Check::verdict); };
  const Topology& built = verification.built();
  return fmt::format(
      "Verdict: {} ({} passed, {} failed, {} inconclusive, {} skipped). Measured: {} as linksmith "
      "builds it, on in-process ports; seed {}.\n",
      name_of(overall_verdict(checks)), count(Verdict::pass), count(Verdict::fail),
      count(Verdict::inconclusive), count(Verdict::skipped),
      built.source ? built.source->path.string() : "the network", built.seed.value_or(0));
}

Json json_of(const Check& check) {
  Json json = {{"test", name_of(check.quantity)}};
  json.update(json_of(check.path));
  json.update({{"expected", or_null(check.expected)},
               {"measured", or_null(check.measured)},
               {"tolerance", or_null(check.tolerance)},
               {"probes", check.probes},
               {"verdict", name_of(check.verdict)}});
  if (!check.reason.empty()) json["reason"] = check.reason;
  return json;
}

}  // namespace

std::string verification_as_text(const Verification& verification) {
  Table table({"link", "direction", "rate", "measured", "delay", "measured", "loss", "measured", "verdict"},
              2);
  const std::vector<Check>& checks = verification.checks;
  for (auto first = checks.begin(); first != checks.end();) {
    const auto end =
        std::find_if(first, checks.end(), [&](const Check& check) { return check.path != first->path; });
    table.add(row_of({first, end}));
    first = end;
  }
  std::string notes;
  for (const Verdict verdict : {Verdict::pass, Verdict::skipped, Verdict::inconclusive, Verdict::fail}) {
    for (const Check& check : checks) {
      if (check.verdict == verdict && (verdict != Verdict::pass || !check.reason.empty()))
        notes += line_of(check);
    }
  }
  return table.text() + '\n' + notes + verdict_line(verification);
}

std::string verification_as_json(const Verification& verification) {
  Json json = {{"version", json_version},
               {"mode", "in-process"},
               {"verdict", name_of(overall_verdict(verification.checks))},
               {"seed", or_null(verification.built().seed)},
               {"warnings", verification.warnings},
               {"duration_s", to_seconds(verification.duration)},
               {"checks", Json::array()}};
  for (const Check& check : verification.checks) json["checks"].push_back(json_of(check));
  std::vector<InputDigest> inputs = verification.expected.inputs();
  if (verification.actual) {
    std::ranges::copy(verification.actual->inputs(), std::back_inserter(inputs));
    json["actual"] = json_of(*verification.actual, default_mtu);
  }
  json.update(provenance(verification.expected, default_mtu, inputs));
  return json_text(json);
}

}  // namespace linksmith
