#include "report/stats_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "core/units.h"
#include "report/table.h"

namespace linksmith::inline report {
namespace {

std::string drops_text(const Json& dropped, bool by_reason) {
  std::vector<std::string> parts;
  std::uint64_t total = 0;
  for (const auto& [reason, count] : dropped.items()) {
    if (count != 0) parts.push_back(fmt::format("{} {}", reason, count.dump()));
    total += count.get<std::uint64_t>();
  }
  return parts.empty() || !by_reason ? std::to_string(total) : fmt::format("{}", fmt::join(parts, ", "));
}

std::string direction_label(const Json& direction) {
  return fmt::format("{}->{}", direction.at("from").get<std::string>(),
                     direction.at("to").get<std::string>());
}

std::vector<std::string> stats_row(const Json& direction, bool by_reason) {
  const Json& recent = direction.at("recent");
  const auto late = [&](const char* key) {
    return rounded_time(recent.at("lateness_ns").at(key).get<double>() / 1e9);
  };
  std::vector<std::string> row{
      direction.at("link"),
      direction_label(direction) + (direction.at("state") == "down"             ? " (down)"
                                    : direction.at("keys").contains("bypassed") ? " (bypassed)"
                                                                                : ""),
      rounded_rate(recent.at("rate_bps")),
      fmt::format("{:.0f}", recent.at("rate_pps").get<double>()),
      direction.at("queue").at("packets").dump(),
      direction.at("sent").dump(),
      late("p99"),
      late("max"),
      drops_text(direction.at("dropped"), by_reason)};
  if (!direction.contains("probes")) return row;
  const Json& probes = direction["probes"];
  // A measurement that disagrees with the topology is followed by the expected value.
  const auto figure = [&](const std::string& key, const char* verdict,
                          std::string (*text)(double)) -> std::string {
    if (probes.at(key).is_null()) return "-";
    return text(probes[key]) +
           (probes.at(verdict) == true ? "" : " NOT " + text(probes.at("expected_" + key)));
  };
  row.insert(row.end() - 1,
             {figure("latency_s", "latency_ok", rounded_time), figure("loss", "loss_ok", rounded_percent)});
  return row;
}

// Fits a table into `columns` by dropping the `spare` columns, then shortening names, and finally omitting
// the drop reasons.
template <class Make>
Table fitted(Make make, std::size_t columns, std::initializer_list<std::string_view> spare,
             std::initializer_list<std::string_view> last_spare = {}) {
  for (const bool by_reason : {true, false}) {
    Table table = make(by_reason);
    for (const std::string_view heading : spare) {
      if (table.width() > columns) table.remove_column(heading);
    }
    constexpr std::size_t tolerable_cut = 8;
    if (by_reason && table.width() > columns && table.width() - columns > tolerable_cut) continue;
    for (const std::string_view heading : last_spare) {
      if (table.width() > columns && table.width() - columns > 2 * tolerable_cut)
        table.remove_column(heading);
    }
    table.shorten_words(columns);
    if (table.width() <= columns || !by_reason) return table;
  }
  return make(false);
}

Table stats_table(std::span<const Json* const> directions, std::size_t columns) {
  std::vector<std::string> headings{"link", "direction", "rate",     "packets/s", "queue",
                                    "sent", "late p99",  "late max", "dropped"};
  const bool has_probes = !directions.empty() && directions[0]->contains("probes");
  if (has_probes) headings.insert(headings.end() - 1, {"probe delay", "probe loss"});
  const auto make = [&](bool by_reason) {
    Table table(headings, 2);
    for (const Json* const direction : directions) table.add(stats_row(*direction, by_reason));
    return table;
  };
  const std::initializer_list<std::string_view> spare{"packets/s", "late max", "sent"};
  return has_probes ? fitted(make, columns, spare, {"late p99", "queue"}) : fitted(make, columns, spare);
}

struct RuleRow {
  const Json* direction;
  const Json* rule;
};

Table rules_table(std::span<const RuleRow> rows, std::size_t columns) {
  const auto make = [&](bool by_reason) {
    Table table({"rule", "direction", "rate", "queue", "received", "sent", "dropped"}, 2);
    for (const auto& [direction, rule] : rows) {
      table.add({direction->at("link").get<std::string>() + '/' + rule->at("name").get<std::string>(),
                 direction_label(*direction) + (rule->at("state") == "down"    ? " (down)"
                                                : rule->at("bypassed") == true ? " (bypassed)"
                                                                               : ""),
                 rounded_rate(rule->at("recent").at("rate_bps")), rule->at("queue").at("packets").dump(),
                 rule->at("received").dump(), rule->at("sent").dump(),
                 drops_text(rule->at("dropped"), by_reason)});
    }
    return table;
  };
  return fitted(make, columns, {"received", "queue"});
}

// Keeps the `most` rows with the highest weight, and returns a line that says how many were hidden.
template <class Row, class Weight>
std::string keep_busiest(std::vector<Row>& rows, std::size_t most, std::string_view what, Weight weight) {
  if (rows.size() <= most) return "";
  std::ranges::stable_sort(rows, std::greater(), weight);
  const std::size_t hidden = rows.size() - most;
  rows.resize(most);
  return fmt::format("and {} quieter {}\n", hidden, what);
}

}  // namespace

std::string stats_as_text(const Json& stats, std::size_t lines, std::size_t columns) {
  std::vector<const Json*> directions;
  std::vector<RuleRow> rules;
  for (const Json& direction : stats.at("directions")) {
    directions.push_back(&direction);
    for (const Json& rule : direction.at("flows")) rules.push_back({&direction, &rule});
  }
  // On a very narrow screen, each row takes several lines.
  lines /= 1 + (stats_table(directions, columns).width() - 1) / columns;
  // Reserves lines for the title and the cursor, and for each table's header and the lines around it.
  const std::size_t other_rows = rules.empty() ? 4 : 7;
  const std::size_t rows = std::max(lines, other_rows + (rules.empty() ? 1 : 2)) - other_rows;
  const std::string more_directions = keep_busiest(
      directions, rows - std::min(rules.size(), rows / 2), "directions", [](const Json* direction) {
        return std::pair<double, std::uint64_t>(direction->at("recent").at("rate_bps"),
                                                direction->at("received"));
      });
  const std::string more_rules =
      keep_busiest(rules, rows - directions.size(), "rules",
                   [](const RuleRow& row) { return row.rule->at("received").get<std::uint64_t>(); });
  constexpr std::size_t widest_name = 24;
  return fmt::format("{}, after {:.0f} s: {}\n{}{}{}{}",
                     shortened(stats.at("name"), columns == SIZE_MAX ? columns : widest_name),
                     stats.at("duration_s").get<double>(),
                     stats.at("valid") == true ? "valid so far"
                     : columns == SIZE_MAX     ? "NOT valid"
                                               : "NOT valid; see 'linksmith ctl stats'",
                     stats_table(directions, columns).text(), more_directions,
                     rules.empty() ? "" : '\n' + rules_table(rules, columns).text(), more_rules);
}

}  // namespace linksmith::inline report
