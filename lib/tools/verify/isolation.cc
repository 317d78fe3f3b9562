#include "tools/verify/isolation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tools/verify/stream_schedule.h"

namespace linksmith::verify {
namespace {

// How much more delay than the slowest known link an unknown link may have, in seconds.
constexpr double unknown_delay = 0.25;
// Every member of a LAN receives every broadcast, so beyond 1024 members only some send.
constexpr std::size_t most_heard_pairs = std::size_t{1024} * 1024;

}  // namespace

BroadcastTest::BroadcastTest(const Topology& expected, std::span<const EndId> ends,
                             const std::vector<Leg>& legs, ProbeNetwork& network, const Progress& progress)
    : expected_(expected),
      ends_(network.ends()),
      needs_arp_(network.capabilities().has_hosts),
      networks_(ends_.size()),
      results_(ends_.size()) {
  std::map<std::string, std::size_t> members;
  std::map<std::string, double> frame_times;  // on the slowest leg
  double longest = 0;
  for (const Leg& leg : legs) {
    const Link& link = leg.direction.link();
    const double frame_time = leg.bits_in(shortest_probe) / leg.rate;
    frame_times[link.name] = std::max(frame_times[link.name], frame_time);
    longest = std::max(longest,
                       (to_seconds(leg.shaping().delay) + leg.jitter() + frame_time) * (link.in_lan ? 2 : 1));
    if (ends[leg.index] == every_end) continue;
    networks_[ends[leg.index]] = link.name;
    ++members[link.name];
    if (needs_arp_) places_.emplace(ends_[ends[leg.index]].node, ends_[ends[leg.index]].interface, link.name);
  }
  std::map<std::string, std::size_t> senders;
  std::vector<StreamRequest> requests;
  for (EndId end = 0; end < ends_.size(); ++end) {
    if (ends_[end].state != End::State::ready) continue;
    const std::size_t size = members[network_of(end)];
    if (++senders[network_of(end)] * size > most_heard_pairs) {
      left_out_.insert(end);
      continue;
    }
    const double listeners = std::max(static_cast<double>(size) - 1, 1.0);
    // Each listener also receives the broadcasts of all other members.
    const double interval =
        std::min(std::max(2 * frame_times[network_of(end)] * listeners, 1e-3 + 20e-6 * listeners), 1.0);
    const double count = std::clamp(std::min(0.1 / interval, 256 / listeners), 2.0, 16.0);
    requests.push_back({{.from = end,
                         .to = every_end,
                         .count = static_cast<std::uint32_t>(count),
                         .interval = interval,
                         .patience = from_seconds(longest + unknown_delay)},
                        {},
                        listeners});
  }
  // Retry after an overrun, because the frames that the tester dropped may have included a leak.
  for (int attempt = 1; attempt <= 4 && !requests.empty(); ++attempt) {
    progress(Quantity::isolation, requests.size(), attempt);
    std::vector<StreamResult> results =
        network.measure(schedule_streams(requests, network.capabilities().max_pps / 2 / attempt));
    for (std::size_t i = 0; i < requests.size(); ++i) results_[requests[i].plan.from] = std::move(results[i]);
    std::erase_if(requests, [&](const StreamRequest& request) {
      return !results_[request.plan.from].overrun || !unexpected_receivers_of(request.plan.from).empty();
    });
  }
}

std::vector<EndId> BroadcastTest::unexpected_receivers_of(EndId end) const {
  std::vector<EndId> unexpected_receivers = results_[end].heard_at;
  std::erase_if(unexpected_receivers, [&](EndId other) {
    // A host receives its own broadcasts, and one interface may have addresses on two links.
    const auto is_also = [&](EndId one, const std::string& network) {
      return places_.contains({ends_[one].node, ends_[one].interface, network});
    };
    return other == end || (!network_of(end).empty() && network_of(other) == network_of(end)) ||
           is_also(other, network_of(end)) || is_also(end, network_of(other));
  });
  return unexpected_receivers;
}

std::vector<Check> BroadcastTest::checks(std::span<TestPath* const> test_paths) const {
  // The absence of leaks proves nothing for an end whose broadcasts do not even cross its own link.
  std::set<EndId> muted;
  for (const TestPath* const test_path : test_paths) {
    if (left_out_.contains(test_path->from) || !test_path->carries() ||
        test_path->skip_reason(Quantity::loss) || test_path->has_patterns())
      continue;
    const StreamResult& result = results_[test_path->from];
    const bool listened =
        ends_[test_path->to].state != End::State::unknown && results_[test_path->to].absence.empty();
    const bool by_chance =
        std::pow(test_path->loss(), static_cast<double>(result.frames_sent)) > test_path->context().alpha;
    if (listened && !by_chance &&
        std::ranges::count(result.heard_at, test_path->from) == std::ssize(result.heard_at))
      muted.insert(test_path->from);
  }
  std::map<std::string, std::vector<Check>> by_node;
  std::map<std::string, Check> summaries;
  for (EndId id = 0; id < ends_.size(); ++id) {
    const End& end = ends_[id];
    const StreamResult& result = results_[id];
    for (const EndId other : unexpected_receivers_of(id)) {
      by_node[end.node].push_back(Check{
          Quantity::isolation, {network_of(id), end.node, ends_[other].node}, 0, 1, {}, result.frames_sent}
                                      .with(Verdict::fail,
                                            fmt::format("what '{}' sends from {} reaches '{}' at {}",
                                                        end.node, end.interface, ends_[other].node,
                                                        ends_[other].interface)));
    }
    if (end.state == End::State::missing) continue;
    Check& summary =
        summaries
            .try_emplace(end.node, Check{Quantity::isolation, {"", end.node, ""}, 0, 0, {}, 0, Verdict::pass})
            .first->second;
    summary.probes += result.frames_sent;
    if (muted.contains(id) || (result.refusal != 0 && result.heard_at.empty()))
      summary =
          summary.with(Verdict::skipped,
                       fmt::format("broadcasts from {} did not even reach its own link; are they filtered?",
                                   end.interface));
    if (left_out_.contains(id))
      summary = summary.with(Verdict::skipped, "on a LAN of this size, only some members broadcast");
    if (end.state == End::State::out_of_reach) summary = summary.with(Verdict::skipped, end.trouble);
    if (end.state == End::State::unknown) summary = summary.with(Verdict::inconclusive, end.trouble);
    if (result.overrun) summary = summary.with(Verdict::inconclusive, tester_overran);
    if (summary.verdict != Verdict::pass) summary.measured.reset();
  }
  std::vector<Check> all;
  for (const std::string& node : expected_.nodes()) {
    if (!by_node.contains(node) && summaries.contains(node)) all.push_back(summaries.at(node));
  }
  for (const auto& [node, failures] : by_node) all.insert(all.end(), failures.begin(), failures.end());
  return all;
}

void BroadcastTest::explain(TestPath& test_path) const {
  const auto check = std::ranges::find(test_path.checks, Quantity::connectivity, &Check::quantity);
  if (check == test_path.checks.end() || check->verdict != Verdict::fail || check->expected != 1 ||
      test_path.from == every_end || test_path.to == every_end || left_out_.contains(test_path.from) ||
      left_out_.contains(test_path.to))
    return;
  const auto hears = [&](EndId from, EndId to) {
    return std::ranges::count(results_[from].heard_at, to) != 0;
  };
  if (!hears(test_path.from, test_path.to)) {
    if (const std::vector<EndId> unexpected_receivers = unexpected_receivers_of(test_path.from);
        !unexpected_receivers.empty())
      check->reason += fmt::format("; the cable leads to '{}' instead", ends_[unexpected_receivers[0]].node);
  } else if (needs_arp_ && !hears(test_path.to, test_path.from) &&
             (test_path.opposite == nullptr || !test_path.opposite->carries())) {
    *check = check->with(Verdict::skipped,
                         "its broadcasts arrive, but nothing else can be sent while ARP has no way back");
    check->measured.reset();
  } else {
    check->reason += "; broadcasts do arrive, so look at addresses and filters";
  }
}

}  // namespace linksmith::verify
