#include "tools/verify/report_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/spelling.h"
#include "core/units.h"

namespace linksmith::verify {
namespace {

// Up to this many similar findings get a line each; more are summarised in one line.
constexpr std::size_t most_alike = 3;

std::string figure_text(const Check& check, const std::optional<double>& value) {
  using enum Quantity;
  if (!value) return "-";
  if (check.quantity == bandwidth) return rounded_rate(*value);
  if (check.quantity == latency || check.quantity == jitter) return rounded_time(*value);
  if (check.quantity == loss) return rounded_percent(*value);
  if (check.quantity == queue)
    return fmt::format("{:.0f} {}", *value, check.aspect == Aspect::bytes ? "B" : "packets");
  if (check.quantity == pattern) return fmt::format("{:.0f} hits", *value);
  return *value != 0 ? "yes" : "no";
}

// Splits the checks into consecutive runs that belong to one path.
std::vector<std::span<const Check>> by_path(std::span<const Check> checks) {
  std::vector<std::span<const Check>> paths;
  for (auto first = checks.begin(); first != checks.end();) {
    const auto end = std::find_if(first, checks.end(), [&](const Check& check) {
      return check.path != first->path || check.at != first->at;
    });
    paths.emplace_back(std::exchange(first, end), end);
  }
  return paths;
}

struct CheckLine {
  const Check* check;
  std::string tests = name_of_test(*check);

  // Equal for findings that can be summarised together.
  std::string kind() const {
    if (check->verdict != Verdict::fail || check->quantity == Quantity::routing) return tests + check->reason;
    const std::string place = check->leg                 ? check->leg->text()
                              : check->path.link.empty() ? check->path.from
                                                         : check->path.link;
    return fmt::format("{} {} {}", tests, place, check->at.count());
  }

  std::string text() const {
    const std::string place = place_of(*check);
    return fmt::format("{}{}{}: {}", place, place.empty() ? "" : " ", tests, details_of(*check));
  }
};

// A path's checks that have the same details, and did not fail, are merged into one line.
std::vector<CheckLine> lines_of(std::span<const Check> checks, Verdict verdict) {
  std::vector<CheckLine> lines;
  for (const std::span<const Check> path : by_path(checks)) {
    const std::size_t first = lines.size();
    for (const Check& check : path) {
      if (check.verdict != verdict || (verdict == Verdict::pass && check.reason.empty())) continue;
      const auto same = std::find_if(
          lines.begin() + static_cast<std::ptrdiff_t>(first), lines.end(), [&](const CheckLine& earlier) {
            return verdict != Verdict::fail && details_of(*earlier.check) == details_of(check);
          });
      same == lines.end() ? lines.push_back({&check}) : void(same->tests += ", " + name_of_test(check));
    }
  }
  return lines;
}

}  // namespace

std::string place_of(const Check& check) {
  const auto& [link, from, to] = check.path;
  std::vector<std::string> parts{check.at == Duration::zero() ? "" : fmt::format("at {}:", to_text(check.at)),
                                 link, to.empty() ? from : from + "->" + to};
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string name_of_test(const Check& check) {
  return std::string(name_of(check.quantity, quantity_names)) + (check.aspect == Aspect::early_drop
                                                                     ? " (early drop)"
                                                                 : check.aspect == Aspect::mtu ? " (mtu)"
                                                                                               : "");
}

std::string details_of(const Check& check) {
  std::vector<std::string> parts;
  const bool has_figures = check.quantity != Quantity::routing && check.quantity != Quantity::isolation;
  if (check.verdict != Verdict::skipped && check.verdict != Verdict::pass && check.measured && has_figures) {
    parts.push_back(fmt::format("expected {}, measured {}",
                                check.expected ? figure_text(check, check.expected) : "no limit",
                                figure_text(check, check.measured)));
  }
  if (!check.reason.empty()) parts.push_back(check.reason);
  if (const auto& leg = check.leg) {
    const bool up = leg->to == leg->link;
    parts.push_back(
        fmt::format("the fault is on the {} leg of '{}'", up ? "up" : "down", up ? leg->from : leg->to));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::vector<ReportLine> report_lines(std::span<const Check> checks) {
  std::vector<ReportLine> remarks;
  for (const Verdict verdict : {Verdict::pass, Verdict::skipped, Verdict::inconclusive, Verdict::fail}) {
    const std::vector<CheckLine> lines = lines_of(checks, verdict);
    std::map<std::string, std::size_t> counts;
    for (const CheckLine& line : lines) ++counts[line.kind()];
    for (const CheckLine& line : lines) {
      std::size_t& count = counts[line.kind()];
      if (count == 0) continue;
      remarks.push_back({verdict, line.text()});
      if (count > most_alike)
        remarks.back().text += fmt::format(" (and {} more like it)", std::exchange(count, 0) - 1);
    }
  }
  if (const auto first = std::ranges::find_if(checks, &Check::leaves_unmeasured); first != checks.end()) {
    const auto others = std::ranges::count_if(checks, &Check::leaves_unmeasured) - 1;
    remarks.push_back(
        {Verdict::inconclusive,
         fmt::format("{} {}{} went unmeasured, though the file states {}; to judge without, name the "
                     "other checks with --tests",
                     place_of(*first), name_of_test(*first),
                     others == 0 ? "" : fmt::format(" and {} more", others), others == 0 ? "it" : "them")});
  }
  return remarks;
}

std::vector<std::string> PathRow::headings() {
  return {"link", "direction", "rate", "measured", "delay", "measured", "loss", "measured", "verdict"};
}

std::vector<PathRow> rows_of(std::span<const Check> checks) {
  const auto is_basic = [](const Check& check) {
    return check.quantity == Quantity::connectivity || check.quantity == Quantity::latency;
  };
  const auto is_of_a_path = [](const Check& check) {
    return check.quantity < Quantity::routing && !check.path.to.empty();
  };
  const bool has_more = std::ranges::any_of(
      checks, [&](const Check& check) { return is_of_a_path(check) && !is_basic(check); });
  std::vector<PathRow> rows;
  for (const std::span<const Check> path : by_path(checks)) {
    if (!is_of_a_path(path[0]) || (has_more && std::ranges::all_of(path, is_basic))) continue;
    const Check& first = path[0];
    PathRow& row = rows.emplace_back();
    row.cells = {first.path.link + (first.at == Duration::zero() ? "" : " at " + to_text(first.at)),
                 first.path.from + "->" + first.path.to};
    row.verdicts.resize(row.cells.size());
    for (const Quantity quantity : {Quantity::bandwidth, Quantity::latency, Quantity::loss}) {
      const auto check = std::ranges::find(path, quantity, &Check::quantity);
      const bool found = check != path.end();
      const std::string mark = found && check->aspect == Aspect::round_trip ? " both ways" : "";
      row.cells.push_back(found ? figure_text(*check, check->expected) + mark : "-");
      row.cells.push_back(found ? figure_text(*check, check->measured) : "-");
      row.verdicts.insert(row.verdicts.end(),
                          {std::nullopt, found ? std::optional(check->verdict) : std::nullopt});
    }
    const bool all_skipped = std::ranges::count(path, Verdict::skipped, &Check::verdict) == std::ssize(path);
    row.verdicts.emplace_back(all_skipped ? Verdict::skipped : overall_verdict(path));
    row.cells.emplace_back(name_of(*row.verdicts.back(), verdict_names));
  }
  return rows;
}

std::string counts_of(std::span<const Check> checks) {
  const auto count = [&](Verdict verdict) { return std::ranges::count(checks, verdict, &Check::verdict); };
  return fmt::format("{} passed, {} failed, {} inconclusive, {} skipped", count(Verdict::pass),
                     count(Verdict::fail), count(Verdict::inconclusive), count(Verdict::skipped));
}

std::string what_was_measured(const Verification& verification) {
  const auto is_reader_mismatch = [](const Check& check) {
    return check.quantity == Quantity::readers && check.verdict == Verdict::fail;
  };
  if (std::ranges::any_of(verification.checks, is_reader_mismatch))
    return "nothing, since the two readers of the file disagree";
  const Topology& built = verification.built();
  const std::string file = built.source ? built.source->path.string() : "the network";
  if (verification.mode == Mode::external) {
    return fmt::format("a network that exists, against {}, through {}; nothing was emulated", file,
                       verification.agents == 0 ? "ports" : fmt::format("{} agents", verification.agents));
  }
  return fmt::format("{} as linksmith builds it, {}; seed {}", file,
                     verification.mode == Mode::lab ? "from inside a lab's nodes" : "on in-process ports",
                     built.seed.value_or(0));
}

}  // namespace linksmith::verify
