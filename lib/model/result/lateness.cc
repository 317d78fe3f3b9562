#include "model/result/lateness.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>

#include "core/units.h"

namespace linksmith::inline result {
namespace {

using namespace std::chrono_literals;

// A link's observed RTT and traffic during the run.
struct LinkUsage {
  std::size_t link = 0;
  double round_trip = 0;  // in seconds, including queueing and serialisation
  double frames = 0;      // sent in both directions
  bool has_delay = false;
};

std::vector<LinkUsage> link_usages(const RunResult& result, const Topology& topology) {
  std::vector<LinkUsage> usages(topology.links.size());
  for (const DirectionResult& direction : result.directions) {
    const Shaping& keys = topology.shaping_at(direction.index);
    const Accounts& accounts = direction.accounts;
    const Duration delay = direction.transit.mean_delay.value_or(keys.delay);
    LinkUsage& usage = usages[direction.index / 2];
    usage.link = direction.index / 2;
    usage.has_delay = usage.has_delay || delay > 0s;
    usage.frames += static_cast<double>(accounts.sent);
    usage.round_trip += to_seconds(delay + direction.transit.median_wait);
    if (const BitRate rate = keys.nominal_rate(); rate.limited() && keys.burst == 0 && accounts.sent != 0)
      usage.round_trip += 8.0 * keys.charge(static_cast<std::uint32_t>(accounts.sent_bytes / accounts.sent)) /
                          static_cast<double>(rate.bits_per_second);
  }
  return usages;
}

// Returns a component id for each link. Links that carried traffic and share a node get the same id.
std::vector<std::size_t> connected_components(const Topology& topology, std::span<const LinkUsage> usages) {
  boost::disjoint_sets_with_storage<> parts(usages.size());
  std::map<std::string_view, std::size_t> link_at;
  for (std::size_t link = 0; link < usages.size(); ++link) {
    for (const std::string& node : topology.links[link].nodes) {
      if (usages[link].frames != 0) parts.union_set(link, link_at.try_emplace(node, link).first->second);
    }
  }
  std::vector<std::size_t> numbers(usages.size());
  for (std::size_t link = 0; link < usages.size(); ++link) numbers[link] = parts.find_set(link);
  return numbers;
}

// Estimates each link's path RTT, since the emulator does not track packets across links. The estimate is the
// link's own RTT plus the largest RTT of another link in its component, scaled down in proportion if that
// link carried fewer frames.
std::vector<Duration> round_trips(const Topology& topology, std::span<const LinkUsage> usages) {
  constexpr std::size_t most_compared = 16;
  const std::vector<std::size_t> parts = connected_components(topology, usages);
  std::map<std::size_t, std::vector<LinkUsage>> top_links;
  for (const LinkUsage& usage : usages) top_links[parts[usage.link]].push_back(usage);
  for (auto& [part, links] : top_links) {
    std::ranges::sort(links, std::greater(),
                      [](const LinkUsage& each) { return each.round_trip * each.frames; });
    links.resize(std::min(links.size(), most_compared));
  }
  std::vector<Duration> paths;
  for (const LinkUsage& own : usages) {
    double more = 0;
    for (const LinkUsage& other : top_links[parts[own.link]]) {
      if (other.link != own.link)
        more = std::max(more, other.round_trip * std::min(1.0, other.frames / own.frames));
    }
    paths.push_back(from_seconds(own.round_trip + more));
  }
  return paths;
}

}  // namespace

LatenessLimit lateness_limit(Duration round_trip, bool link_has_delay, const LatenessRule& rule) {
  constexpr Duration usual_p99 = 1ms;
  constexpr int peak_factor = 50;
  if (rule.given) return {{*rule.given, *rule.given, peak_factor * *rule.given}};
  const Duration share = round_trip / 20;
  const Duration median = link_has_delay ? share : std::max(share, rule.without_delay);
  // A short RTT also tightens the p99 limit, but the maximum must tolerate a busy machine's occasional stall.
  const Duration p99 = std::max(median, std::min(usual_p99, round_trip));
  return {{median, p99, std::max(peak_factor * usual_p99, 10 * p99)},
          link_has_delay || median == share ? std::optional(round_trip) : std::nullopt};
}

std::string LatenessLimit::violation(const Lateness& lateness) const {
  for (const auto& [name, figure] :
       {std::pair{"median", &Lateness::p50}, {"p99", &Lateness::p99}, {"the greatest", &Lateness::max}}) {
    if (lateness.*figure <= most.*figure) continue;
    return fmt::format("{} lateness is {}, and the limit{} is {}", name,
                       rounded_time(to_seconds(lateness.*figure)),
                       round_trip ? " for a round trip of " + rounded_time(to_seconds(*round_trip)) : "",
                       rounded_time(to_seconds(most.*figure)));
  }
  return "";
}

std::vector<LatenessLimit> lateness_limits(const RunResult& result, const Topology& topology,
                                           const LatenessRule& rule) {
  const std::vector<LinkUsage> usages = link_usages(result, topology);
  const std::vector<Duration> paths = round_trips(topology, usages);
  std::vector<LatenessLimit> limits;
  limits.reserve(result.directions.size());
  for (const DirectionResult& direction : result.directions)
    limits.push_back(lateness_limit(paths[direction.index / 2], usages[direction.index / 2].has_delay, rule));
  return limits;
}

void check_bunched_drops(RunResult& result) {
  const auto found = std::ranges::find_if(result.directions, [](const DirectionResult& direction) {
    const Accounts& accounts = direction.accounts;
    return 10 * accounts.bunched_drops >
           accounts.dropped() - accounts.dropped(Drop::loss) - accounts.dropped(Drop::pattern);
  });
  if (found == result.directions.end()) return;
  result.invalidate(
      fmt::format("the emulator ran late: on {}, its pauses bunched packets into more than the queue or "
                  "policer takes, which may "
                  "have caused {} drops; give the worker an idle CPU with --cores and --poll busy, or accept "
                  "it with --max-lateness",
                  found->name.text(), found->accounts.bunched_drops));
}

void check_lateness(RunResult& result, std::span<const LatenessLimit> limits) {
  std::string first;
  std::size_t others = 0;
  for (std::size_t i = 0; i < limits.size(); ++i) {
    const std::string violation = limits[i].violation(result.directions[i].lateness);
    if (violation.empty()) continue;
    first.empty() ? void(first = fmt::format("on {}, {}", result.directions[i].name.text(), violation))
                  : void(++others);
  }
  if (first.empty()) return;
  result.invalidate(fmt::format(
      "the emulator ran late: {}{}; offer less traffic, give the worker an idle CPU with --cores and --poll "
      "busy, or "
      "accept it with --max-lateness",
      first, others == 0 ? "" : fmt::format(" ({} other direction{} too)", others, others == 1 ? "" : "s")));
}

}  // namespace linksmith::inline result
