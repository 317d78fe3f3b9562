#include "tools/verify/routing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <map>
#include <set>

#include "core/machine.h"
#include "core/units.h"
#include "tools/verify/reachability.h"
#include "tools/verify/stream_schedule.h"

namespace linksmith::verify {
namespace {

constexpr std::size_t most_routes = 20'000;
// Each destination needs a shortest-path search of the whole network.
constexpr std::size_t most_destinations = 1000;
// The largest IP TTL.
constexpr std::size_t most_hops = 255;

// The test of the route from one host to one address.
struct RouteTest {
  std::uint32_t host;
  std::uint32_t target;  // an attachment
  ExpectedRoute::Kind kind;
  double survival;
  double seconds;
  EndId from;
  std::vector<std::uint32_t> legs{};
  std::vector<std::uint32_t> hosts{};  // along the route, starting with `host`
  double sent = 0;
  bool arrived = false;
  bool no_route = false;  // the sending host reported that it has no route
  bool overrun = false;   // in the last round
  std::string absence{};
};

class RouteSurvey {
 public:
  RouteSurvey(const Topology& expected, std::span<const EndId> ends, const std::vector<Leg>& legs,
              const TestContext& context, ProbeNetwork& network)
      : layout_(lay_out(expected)), ends_(ends), legs_(legs), context_(context), network_(network) {}

  // A large network is sampled: one address of each node, and in a huge network only some of the nodes.
  void plan(const Topology& expected, const std::vector<bool>& doubtful) {
    Reachability reachability(expected, layout_, legs_, doubtful, context_.settle.has_value());
    const std::size_t hosts = layout_.hosts.size();
    const bool every_address = hosts * layout_.attachments.size() <= most_routes;
    const std::size_t apart = every_address ? 1 : (hosts - 1) / most_destinations + 1;  // the destinations
    const std::size_t stride = every_address ? 1 : (hosts * hosts / apart - 1) / most_routes + 1;
    if (!every_address) {
      omission_ = stride == 1
                      ? "in a network of this size, only one address of each node is probed"
                      : fmt::format("in a network of this size, only one pair of nodes in {} is probed",
                                    stride * apart);
    }
    std::vector<EndId> senders(hosts, every_end);
    for (std::uint32_t index = 0; index < layout_.attachments.size(); ++index) {
      if (is_usable(index)) senders[layout_.attachments[index].node] = end_of(index);
    }
    for (std::uint32_t target = 0; target < layout_.attachments.size(); ++target) {
      const std::uint32_t owner = layout_.attachments[target].node;
      if (!is_usable(target) || owner % apart != 0 || (!every_address && senders[owner] != end_of(target)))
        continue;
      const std::vector<ExpectedRoute> expected_routes = reachability.towards(target);
      for (std::uint32_t host = 0; host < hosts; ++host) {
        if (host != owner && senders[host] != every_end && (host + owner / apart) % stride == 0)
          add(host, target, senders[host], expected_routes);
      }
    }
  }

  // Each round sends more probes on the routes where none has arrived yet.
  void run(const Progress& progress) {
    const Time settled = machine_time() + context_.settle.value_or(Duration::zero());
    // Probes that were sent before the routes had to converge do not count towards a failure.
    for (int round = 1, telling = 0;; ++round) {
      const bool tells = machine_time() >= settled;
      std::vector<RouteTest*> open;
      for (RouteTest& route_test : route_tests_) {
        const bool hopeful = route_test.kind == ExpectedRoute::Kind::sure
                                 ? telling < 3 || route_test.sent < std::min(needed(route_test), most_probes)
                                 : round <= 2;
        if (!route_test.arrived && route_test.absence.empty() && hopeful) open.push_back(&route_test);
      }
      if (open.empty()) return;
      progress(Quantity::routing, open.size(), round);
      send(open, tells ? std::pow(3.0, std::min(telling++, 5)) : 1, round > 2, tells);
    }
  }

  std::vector<Check> checks() const {
    std::map<std::pair<std::uint32_t, std::uint32_t>, Check> by_pair;
    std::set<std::pair<std::uint32_t, std::uint32_t>> refusals;
    for (const RouteTest& route_test : route_tests_) {
      if (route_test.no_route && !route_test.arrived) refusals.emplace(route_test.host, route_test.target);
    }
    const auto severity = [](const Check& check) {
      return std::array{0, 3, 2, 1}[static_cast<std::size_t>(check.verdict)];
    };
    for (const RouteTest& route_test : route_tests_) {
      const Check check = judge(route_test, refusals);
      if (check.quantity == Quantity::isolation && check.verdict != Verdict::fail) continue;
      const auto [entry, is_new] =
          by_pair.try_emplace({route_test.host, layout_.attachments[route_test.target].node}, check);
      const std::uint64_t probes = check.probes + (is_new ? 0 : entry->second.probes);
      if (severity(check) > severity(entry->second)) entry->second = check;
      entry->second.probes = probes;
    }
    std::vector<Check> all;
    all.reserve(by_pair.size());
    for (const auto& [pair, check] : by_pair) all.push_back(check);
    if (!omission_.empty() && context_.wants(Quantity::routing))
      all.push_back(Check{Quantity::routing, {}}.with(Verdict::skipped, omission_));
    for (const std::string& trouble : troubles())
      all.push_back(Check{Quantity::routing, {}}.with(Verdict::inconclusive, trouble));
    return all;
  }

 private:
  static constexpr double most_probes = 1000;

  EndId end_of(std::uint32_t attachment) const { return ends_[layout_.attachments[attachment].direction]; }
  bool is_usable(std::uint32_t attachment) const {
    return end_of(attachment) != every_end && network_.ends()[end_of(attachment)].state == End::State::ready;
  }

  // The errors of nodes whose routes could not be tested at all.
  std::set<std::string> troubles() const {
    std::set<std::string> all;
    for (const End& end : network_.ends()) {
      if (end.state == End::State::unknown && context_.wants(Quantity::routing)) all.insert(end.trouble);
    }
    for (const RouteTest& route_test : route_tests_) all.erase(route_test.absence);
    return all;
  }

  void add(std::uint32_t host, std::uint32_t target, EndId from,
           const std::vector<ExpectedRoute>& expected_routes) {
    const ExpectedRoute& expected_route = expected_routes[host];
    if (expected_route.kind == ExpectedRoute::Kind::no_route ||
        !context_.wants(expected_route.kind == ExpectedRoute::Kind::forbidden ? Quantity::isolation
                                                                              : Quantity::routing))
      return;
    RouteTest& route_test = route_tests_.emplace_back(
        RouteTest{host, target, expected_route.kind, expected_route.survival, expected_route.seconds, from});
    for (std::uint32_t at = host; !expected_routes[at].legs.empty() &&
                                  route_test.hosts.size() < std::min(expected_routes.size(), most_hops);
         at = expected_routes[at].next_host) {
      route_test.hosts.push_back(at);
      route_test.legs.insert(route_test.legs.end(), expected_routes[at].legs.begin(),
                             expected_routes[at].legs.end());
    }
    if (route_test.hosts.size() == most_hops) route_tests_.pop_back();
  }

  double needed(const RouteTest& route_test) const {
    return route_test.survival >= 1 ? 1
                                    : std::log(context_.alpha / static_cast<double>(route_tests_.size())) /
                                          std::log1p(-route_test.survival);
  }

  void send(std::span<RouteTest* const> open, double count, bool patient, bool tells) {
    std::vector<StreamRequest> requests;
    for (const RouteTest* const route_test : open) {
      StreamRequest request{{.from = route_test->from,
                             .to = end_of(route_test->target),
                             .routed = true,
                             .count = static_cast<std::uint32_t>(count),
                             .interval = 1e-3,
                             .patience = from_seconds(2 * route_test->seconds + (patient ? 1 : 0.1))}};
      for (const std::uint32_t index : route_test->legs) {
        const double apart = 2 * legs_[index].bits_in(shortest_probe) / legs_[index].rate;
        request.reservations.push_back({index, 0, count * apart});
        request.plan.interval = std::max(request.plan.interval, apart);
      }
      request.frames = std::max(static_cast<double>(route_test->hosts.size()), 1.0);
      requests.push_back(std::move(request));
    }
    const std::vector<StreamResult> results =
        network_.measure(schedule_streams(requests, context_.max_pps / 2));
    for (std::size_t i = 0; i < open.size(); ++i) {
      RouteTest& route_test = *open[i];
      route_test.arrived = results[i].heard;
      route_test.no_route = results[i].refusal == ENETUNREACH || results[i].refusal == EHOSTUNREACH;
      if (!route_test.arrived) route_test.absence = results[i].absence;
      if (tells || route_test.arrived) route_test.sent += static_cast<double>(results[i].frames_sent);
      route_test.overrun = results[i].overrun;
    }
  }

  Check judge(const RouteTest& route_test,
              const std::set<std::pair<std::uint32_t, std::uint32_t>>& refusals) const {
    const Attachment& target = layout_.attachments[route_test.target];
    const bool forbidden = route_test.kind == ExpectedRoute::Kind::forbidden;
    const Check check{forbidden ? Quantity::isolation : Quantity::routing,
                      {"", layout_.hosts[route_test.host].name, layout_.hosts[target.node].name},
                      forbidden ? 0 : 1,
                      route_test.arrived ? 1 : 0,
                      {},
                      static_cast<std::uint64_t>(route_test.sent)};
    const std::string address = fmt::format("its address on {}", layout_.networks[target.network].name);
    if (forbidden)
      return check.with(route_test.arrived ? Verdict::fail : Verdict::pass, "a route leads to " + address);
    if (route_test.arrived) return check.with(Verdict::pass);
    if (!route_test.absence.empty()) return check.with(Verdict::inconclusive, route_test.absence);
    if (route_test.kind == ExpectedRoute::Kind::unsure)
      return check.with(Verdict::skipped,
                        "the route may cross a link that is dead, or whose losses cannot be foreseen");
    const auto stop = std::ranges::find_if(
        route_test.hosts, [&](std::uint32_t host) { return refusals.contains({host, route_test.target}); });
    const std::string waited =
        context_.settle ? fmt::format(" after {}", rounded_time(to_seconds(*context_.settle))) : "";
    if (stop != route_test.hosts.end()) {
      return check.with(Verdict::fail, fmt::format("'{}' has no route to {}{}", layout_.hosts[*stop].name,
                                                   layout_.networks[target.network].name, waited));
    }
    if (route_test.overrun) return check.with(Verdict::inconclusive, tester_overran);
    if (route_test.sent < needed(route_test))
      return check.with(Verdict::skipped, "no probe arrived, but at this loss that may be chance");
    std::vector<std::string_view> routers;
    for (const std::uint32_t host : std::span(route_test.hosts).subspan(1))
      routers.push_back(layout_.hosts[host].name);
    return check.with(
        Verdict::fail,
        fmt::format("no probe reached {}{}{}", address, waited,
                    routers.empty() ? "" : fmt::format("; the way is by {}", fmt::join(routers, ", "))));
  }

  const Layout layout_;
  std::span<const EndId> ends_;
  const std::vector<Leg>& legs_;
  const TestContext& context_;
  ProbeNetwork& network_;
  std::vector<RouteTest> route_tests_;
  std::string omission_;
};

}  // namespace

std::vector<Check> check_routes(const Topology& expected, std::span<const EndId> ends,
                                const std::vector<Leg>& legs, const std::vector<bool>& doubtful,
                                const TestContext& context, ProbeNetwork& network, const Progress& progress) {
  if (!context.has_hosts) {
    if (!context.wants(Quantity::routing)) return {};
    return {Check{Quantity::routing, {}}.with(
        Verdict::skipped,
        fmt::format("routing needs hosts; {}", context.foreign ? "give the nodes a 'via'" : "use --lab"))};
  }
  RouteSurvey survey(expected, ends, legs, context, network);
  survey.plan(expected, doubtful);
  survey.run(progress);
  return survey.checks();
}

}  // namespace linksmith::verify
