// Renders a verification as an HTML page.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/spelling.h"
#include "core/units.h"
#include "report/markup.h"
#include "report/page.h"
#include "report/table.h"
#include "report/topology_drawing.h"
#include "tools/verify/report_text.h"

namespace linksmith::verify {
namespace {

std::string_view class_of(Verdict verdict) { return name_of(verdict, verdict_names); }

// Marks every leg and node in the drawing with the worst verdict of its checks.
class Marker {
 public:
  explicit Marker(const Topology& topology) {
    for (const Link& link : topology.links) {
      if (link.in_lan) lans_.insert(link.name);
    }
    const std::vector<std::string> nodes = topology.nodes();
    nodes_.insert(nodes.begin(), nodes.end());
  }

  void add(const Check& check) {
    const auto& [link, from, to] = check.path;
    if (check.quantity == Quantity::isolation && check.verdict == Verdict::fail) {
      if (nodes_.contains(from) && nodes_.contains(to) && from != to)
        note(marks_.strays[std::minmax(from, to)], check);
      for (const std::string& node : {from, to}) note(marks_.nodes[node], check);
    } else if (link.empty()) {
      if (check.verdict != Verdict::skipped) note(marks_.nodes[from], check);
    } else if (check.leg || !lans_.contains(link) || from == link || to == link) {
      note(marks_.directions[check.leg.value_or(check.path)], check);
    } else {
      note(marks_.directions[{link, from, link}], check);
      note(marks_.directions[{link, link, to}], check);
    }
  }

  const DrawingMarks& marks() const noexcept { return marks_; }

 private:
  static void note(Mark& mark, const Check& check) {
    constexpr auto severity =
        std::to_array<std::string_view>({"", "skipped", "pass", "inconclusive", "fail"});
    constexpr std::size_t longest_note = 1000;
    if (std::ranges::find(severity, class_of(check.verdict)) > std::ranges::find(severity, mark.kind))
      mark = {class_of(check.verdict)};
    if (mark.kind != class_of(check.verdict) || check.verdict == Verdict::pass ||
        mark.note.size() > longest_note)
      return;
    mark.note += fmt::format("\n{} {}: {}", place_of(check), name_of_test(check), details_of(check));
    if (check.verdict == Verdict::fail && mark.label.find(name_of_test(check)) == std::string::npos)
      mark.label += (mark.label.empty() ? "" : ", ") + name_of_test(check);
  }

  std::set<std::string> lans_;
  std::set<std::string> nodes_;
  DrawingMarks marks_;
};

std::string list_of(const Verification& verification) {
  std::string items;
  std::vector<ReportLine> remarks = report_lines(verification.checks);
  std::ranges::stable_sort(remarks, {}, [](const ReportLine& remark) {
    return std::array{3, 0, 1, 2}[static_cast<std::size_t>(remark.verdict)];
  });
  for (const auto& [verdict, text] : remarks)
    items += finding_markup({class_of(verdict), class_of(verdict)}, text);
  return section_markup("Findings", findings_markup(items, verification.warnings));
}

std::string table_of_tests(std::span<const Check> checks) {
  std::map<Quantity, std::array<std::size_t, verdict_names.size()>> counts;
  for (const Check& check : checks) ++counts[check.quantity][static_cast<std::size_t>(check.verdict)];
  Table table({"test", "passed", "failed", "inconclusive", "skipped"}, 1);
  for (const auto& [quantity, own] : counts) {
    std::vector<std::string> row{std::string(name_of(quantity, quantity_names))};
    for (const std::size_t count : own) row.push_back(std::to_string(count));
    table.add(row);
    for (std::size_t i = 0; i < own.size(); ++i) table.set_tone(1 + i, own[i] == 0 ? "" : verdict_names[i]);
  }
  return section_markup("Tests", table.markup());
}

std::string table_of_paths(std::span<const Check> checks) {
  Table table(PathRow::headings(), PathRow::names);
  for (const auto& [cells, verdicts] : rows_of(checks)) {
    table.add(cells);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (verdicts[i]) table.set_tone(i, class_of(*verdicts[i]));
    }
  }
  return section_markup("Paths", table.markup());
}

}  // namespace

std::string verification_as_html(const Verification& verification) {
  const std::vector<Check>& checks = verification.checks;
  const VerifySettings& verify_settings = verification.verify_settings;
  Marker marker(verification.expected);
  for (const Check& check : checks) marker.add(check);
  const std::string_view verdict = class_of(verification.verdict());
  const Topology& expected = verification.expected;
  return Page{.name = expected.source ? expected.source->path.filename().string() : "network",
              .verdict = Badge{verdict, verdict},
              .summary = fmt::format("{}. Measured: {}.", counts_of(checks), what_was_measured(verification)),
              .markup = topology_as_svg(expected, marker.marks()) + list_of(verification) +
                        table_of_tests(checks) + table_of_paths(checks),
              .footer = footer_of(fmt::format("It took {}. Latency within {}, bandwidth within {}.",
                                              rounded_time(to_seconds(verification.duration)),
                                              rounded_time(verify_settings.latency_tolerance),
                                              rounded_percent(verify_settings.bandwidth_tolerance)),
                                  expected.inputs())}
      .html();
}

}  // namespace linksmith::verify
