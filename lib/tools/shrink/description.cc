#include "tools/shrink/description.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/units.h"

namespace linksmith::shrink {
namespace {

std::string listed(std::vector<std::string> items, std::string_view last_joint) {
  const std::string last = std::move(items.back());
  items.pop_back();
  return items.empty() ? last : fmt::format("{}{}{}", fmt::join(items, ", "), last_joint, last);
}

// Runs of four or more become ranges.
std::string positions_of(std::span<const Impairment> hits) {
  constexpr std::size_t most_items = 20;
  std::vector<std::string> items;
  for (std::size_t first = 0, end = 0; first < hits.size(); first = end) {
    if (items.size() == most_items)
      return fmt::format("{} and {} more", fmt::join(items, ", "), hits.size() - first);
    while (end < hits.size() && hits[end].position == hits[first].position + (end - first)) ++end;
    if (end - first < 4) end = first + 1;
    items.push_back(end - first == 1 ? std::to_string(hits[first].position)
                                     : fmt::format("{} to {}", hits[first].position, hits[end - 1].position));
  }
  return listed(std::move(items), " and ");
}

std::string fate_of(const PatternUse& use, std::uint64_t value, bool many) {
  const std::string are = many ? "are" : "is";
  switch (use.effect()) {
    case Effect::duplicate:
      return are + " duplicated";
    case Effect::reorder:
      if (value == skips_delay) return many ? "skip the delay" : "skips the delay";
      return value == 1 ? are + " overtaken by the next"
                        : fmt::format("{} overtaken by the next {}", are, value);
    case Effect::bit_error:
      return fmt::format("{} bit {}{} flipped", many ? "have" : "has", value,
                         use.payload ? " of the payload" : "");
    case Effect::jitter:
      return fmt::format("{} {} {}", are, rounded_time(to_seconds(abs(jitter_offset(value)))),
                         jitter_offset(value).count() < 0 ? "early" : "late");
    default:
      return are + (use.ecn.value_or(false) ? " lost or marked" : " lost");
  }
}

std::string clause_for(const Topology& topology, const Track& track, std::span<const Impairment> hits) {
  const Link& link = topology.links[track.direction / 2];
  const std::size_t side = track.direction % 2;
  const PatternUse& use = track.use;
  const bool many = hits.size() > 1;
  // Among several links, "forward" would leave the reader to work out which way that is.
  const bool is_alone = topology.links.size() == 1;
  const std::string way = is_alone ? std::string(side_names[side]) + ' ' : "";
  std::string text =
      use.timed() ? fmt::format("the {}packets of millisecond{} {}", way, many ? "s" : "", positions_of(hits))
                  : fmt::format("{}packet{} {}", way, many ? "s" : "", positions_of(hits));
  if (!is_alone)
    text += fmt::format(" from {} to {} on '{}'", link.nodes[side], link.nodes[1 - side], link.name);
  std::vector<std::string> counted;
  if (track.rule) {
    const FlowRule& rule = link.directions[side].flows[*track.rule];
    counted.push_back(rule.match ? fmt::format("those of the rule '{}'", rule.name)
                                 : "those that match no rule");
  }
  if (use.match) counted.push_back(fmt::format("those that match '{}'", use.match->text()));
  if (use.count == Counting::tcp_data) counted.emplace_back("TCP's data");
  if (use.per_flow) counted.emplace_back("in each connection");
  if (!counted.empty()) text += fmt::format(" (counting {})", fmt::join(counted, ", "));
  return text + ' ' + fate_of(use, hits[0].value, many || use.timed());
}

}  // namespace

std::string described(const ImpairedRun& impaired_run, const Impairments& some) {
  constexpr std::size_t most_clauses = 12;
  std::vector<std::string> clauses;
  for (auto first = some.begin(), end = first; first != some.end(); first = end) {
    if (clauses.size() == most_clauses) {
      clauses.push_back(fmt::format("{} more are impaired", some.end() - first));
      break;
    }
    end = std::find_if(first, some.end(), [&](const Impairment& each) {
      return each.track != first->track || each.value != first->value;
    });
    clauses.push_back(clause_for(impaired_run.rest(), impaired_run.tracks()[first->track], {first, end}));
  }
  return listed(std::move(clauses), ", and ");
}

}  // namespace linksmith::shrink
