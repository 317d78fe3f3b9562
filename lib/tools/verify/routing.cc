#include "tools/verify/routing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <map>
#include <set>

#include <fmt/ranges.h>
#include "core/machine.h"
#include "core/units.h"
#include "tools/verify/reachability.h"
#include "tools/verify/timetable.h"

namespace linksmith::verify {
namespace {

constexpr std::size_t most_routes = 20'000;
// Each destination needs a shortest-path search of the whole network.
constexpr std::size_t most_destinations = 1000;
// The largest IP TTL.
constexpr std::size_t most_hops = 255;

// The test of the route from one host to one address.
struct Errand {
  std::uint32_t host;
  std::uint32_t target;  // an attachment
  Prospect::Kind kind;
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
              const Terms& terms, ProbeNetwork& network)
      : layout_(lay_out(expected)), ends_(ends), legs_(legs), terms_(terms), network_(network) {}

  // A large network is sampled: one address of each node, and in a huge network only some of the nodes.
  void plan(const Topology& expected, const std::vector<bool>& doubtful) {
    Reachability reachability(expected, layout_, legs_, doubtful, terms_.settle.has_value());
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
      const std::vector<Prospect> prospects = reachability.towards(target);
      for (std::uint32_t host = 0; host < hosts; ++host) {
        if (host != owner && senders[host] != every_end && (host + owner / apart) % stride == 0)
          add(host, target, senders[host], prospects);
      }
    }
  }

  // Each round sends more probes on the routes where none has arrived yet.
  void run(const Progress& progress) {
    const Time settled = machine_time() + terms_.settle.value_or(Duration::zero());
    // Probes that were sent before the routes had to converge do not count towards a failure.
    for (int round = 1, telling = 0;; ++round) {
      const bool tells = machine_time() >= settled;
      std::vector<Errand*> open;
      for (Errand& errand : control_calls_) {
        const bool hopeful = errand.kind == Prospect::Kind::sure
                                 ? telling < 3 || errand.sent < std::min(needed(errand), most_probes)
                                 : round <= 2;
        if (!errand.arrived && errand.absence.empty() && hopeful) open.push_back(&errand);
      }
      if (open.empty()) return;
      progress(Quantity::routing, open.size(), round);
      send(open, tells ? std::pow(3.0, std::min(telling++, 5)) : 1, round > 2, tells);
    }
  }

  std::vector<Check> checks() const {
    std::map<std::pair<std::uint32_t, std::uint32_t>, Check> by_pair;
    std::set<std::pair<std::uint32_t, std::uint32_t>> refusals;
    for (const Errand& errand : control_calls_) {
      if (errand.no_route && !errand.arrived) refusals.emplace(errand.host, errand.target);
    }
    const auto gravity = [](const Check& check) {
      return std::array{0, 3, 2, 1}[static_cast<std::size_t>(check.verdict)];
    };
    for (const Errand& errand : control_calls_) {
      const Check check = judge(errand, refusals);
      if (check.quantity == Quantity::isolation && check.verdict != Verdict::fail) continue;
      const auto [entry, is_new] =
          by_pair.try_emplace({errand.host, layout_.attachments[errand.target].node}, check);
      const std::uint64_t probes = check.probes + (is_new ? 0 : entry->second.probes);
      if (gravity(check) > gravity(entry->second)) entry->second = check;
      entry->second.probes = probes;
    }
    std::vector<Check> all;
    all.reserve(by_pair.size());
    for (const auto& [pair, check] : by_pair) all.push_back(check);
    if (!omission_.empty() && terms_.wants(Quantity::routing))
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
      if (end.state == End::State::unknown && terms_.wants(Quantity::routing)) all.insert(end.trouble);
    }
    for (const Errand& errand : control_calls_) all.erase(errand.absence);
    return all;
  }

  void add(std::uint32_t host, std::uint32_t target, EndId from, const std::vector<Prospect>& prospects) {
    const Prospect& prospect = prospects[host];
    if (prospect.kind == Prospect::Kind::no_route ||
        !terms_.wants(prospect.kind == Prospect::Kind::forbidden ? Quantity::isolation : Quantity::routing))
      return;
    Errand& errand = control_calls_.emplace_back(
        Errand{host, target, prospect.kind, prospect.survival, prospect.seconds, from});
    for (std::uint32_t at = host;
         !prospects[at].legs.empty() && errand.hosts.size() < std::min(prospects.size(), most_hops);
         at = prospects[at].next_host) {
      errand.hosts.push_back(at);
      errand.legs.insert(errand.legs.end(), prospects[at].legs.begin(), prospects[at].legs.end());
    }
    if (errand.hosts.size() == most_hops) control_calls_.pop_back();
  }

  double needed(const Errand& errand) const {
    return errand.survival >= 1 ? 1
                                : std::log(terms_.alpha / static_cast<double>(control_calls_.size())) /
                                      std::log1p(-errand.survival);
  }

  void send(std::span<Errand* const> open, double count, bool patient, bool tells) {
    std::vector<Booking> bookings;
    for (const Errand* const errand : open) {
      Booking booking{{.from = errand->from,
                       .to = end_of(errand->target),
                       .routed = true,
                       .count = static_cast<std::uint32_t>(count),
                       .interval = 1e-3,
                       .patience = from_seconds(2 * errand->seconds + (patient ? 1 : 0.1))}};
      for (const std::uint32_t index : errand->legs) {
        const double apart = 2 * legs_[index].bits_in(shortest_probe) / legs_[index].rate;
        booking.claims.push_back({index, 0, count * apart});
        booking.plan.interval = std::max(booking.plan.interval, apart);
      }
      booking.frames = std::max(static_cast<double>(errand->hosts.size()), 1.0);
      bookings.push_back(std::move(booking));
    }
    const std::vector<StreamResult> results = network_.measure(timetable(bookings, terms_.reach / 2));
    for (std::size_t i = 0; i < open.size(); ++i) {
      Errand& errand = *open[i];
      errand.arrived = results[i].heard;
      errand.no_route = results[i].refusal == ENETUNREACH || results[i].refusal == EHOSTUNREACH;
      if (!errand.arrived) errand.absence = results[i].absence;
      if (tells || errand.arrived) errand.sent += static_cast<double>(results[i].frames_sent);
      errand.overrun = results[i].overrun;
    }
  }

  Check judge(const Errand& errand, const std::set<std::pair<std::uint32_t, std::uint32_t>>& refusals) const {
    const Attachment& target = layout_.attachments[errand.target];
    const bool forbidden = errand.kind == Prospect::Kind::forbidden;
    const Check check{forbidden ? Quantity::isolation : Quantity::routing,
                      {"", layout_.hosts[errand.host].name, layout_.hosts[target.node].name},
                      forbidden ? 0 : 1,
                      errand.arrived ? 1 : 0,
                      {},
                      static_cast<std::uint64_t>(errand.sent)};
    const std::string address = fmt::format("its address on {}", layout_.networks[target.network].name);
    if (forbidden)
      return check.with(errand.arrived ? Verdict::fail : Verdict::pass, "a route leads to " + address);
    if (errand.arrived) return check.with(Verdict::pass);
    if (!errand.absence.empty()) return check.with(Verdict::inconclusive, errand.absence);
    if (errand.kind == Prospect::Kind::unsure)
      return check.with(Verdict::skipped,
                        "the route may cross a link that is dead, or whose losses cannot be foreseen");
    const auto stop = std::ranges::find_if(errand.hosts, [&](std::uint32_t host) {
      return refusals.contains({host, errand.target});
    });
    const std::string waited =
        terms_.settle ? fmt::format(" after {}", rounded_time(to_seconds(*terms_.settle))) : "";
    if (stop != errand.hosts.end()) {
      return check.with(Verdict::fail, fmt::format("'{}' has no route to {}{}", layout_.hosts[*stop].name,
                                                   layout_.networks[target.network].name, waited));
    }
    if (errand.overrun) return check.with(Verdict::inconclusive, tester_overran);
    if (errand.sent < needed(errand))
      return check.with(Verdict::skipped, "no probe arrived, but at this loss that may be chance");
    std::vector<std::string_view> routers;
    for (const std::uint32_t host : std::span(errand.hosts).subspan(1))
      routers.push_back(layout_.hosts[host].name);
    return check.with(
        Verdict::fail,
        fmt::format("no probe reached {}{}{}", address, waited,
                    routers.empty() ? "" : fmt::format("; the way is by {}", fmt::join(routers, ", "))));
  }

  const Layout layout_;
  std::span<const EndId> ends_;
  const std::vector<Leg>& legs_;
  const Terms& terms_;
  ProbeNetwork& network_;
  std::vector<Errand> control_calls_;
  std::string omission_;
};

}  // namespace

std::vector<Check> check_routes(const Topology& expected, std::span<const EndId> ends,
                                const std::vector<Leg>& legs, const std::vector<bool>& doubtful,
                                const Terms& terms, ProbeNetwork& network, const Progress& progress) {
  if (!terms.has_hosts) {
    if (!terms.wants(Quantity::routing)) return {};
    return {Check{Quantity::routing, {}}.with(
        Verdict::skipped,
        fmt::format("routing needs hosts; {}", terms.foreign ? "give the nodes a 'via'" : "use --lab"))};
  }
  RouteSurvey survey(expected, ends, legs, terms, network);
  survey.plan(expected, doubtful);
  survey.run(progress);
  return survey.checks();
}

}  // namespace linksmith::verify
