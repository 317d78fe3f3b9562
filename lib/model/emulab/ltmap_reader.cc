#include "model/emulab/ltmap_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <sstream>

#include "core/files/text_file.h"
#include "core/spelling.h"
#include "core/units.h"
#include "model/emulab/ns_units.h"
#include "model/topology/names.h"

namespace linksmith::inline emulab {
namespace {

// A link map rounds delays (in seconds) to four decimals, and losses to six.
constexpr double delay_rounding = 50e-6;
constexpr double loss_rounding = 0.5e-6;
// How many rounding errors can accumulate when a LAN's values are split into legs.
constexpr double roundings_in_a_lan = 6;

struct MapPair {
  Place place;
  BitRate rate;
  double delay;
  double loss;
};

struct MapNetwork {
  std::string name;
  Place place;
  std::vector<std::string> members{};
  std::map<std::pair<std::size_t, std::size_t>, MapPair> pairs{};
  std::map<std::string, std::size_t> numbers{};  // index in `members`, by name

  std::size_t add_member(const std::string& node) {
    const auto [entry, is_new] = numbers.emplace(node, members.size());
    if (is_new) members.push_back(node);
    return entry->second;
  }
};

std::vector<std::string> blank_separated(const std::string& line) {
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

// Solves for non-negative values with up[i] + down[j] = figure(pair i->j). The caller must check the result,
// because a solution may not exist.
std::array<std::vector<double>, 2> legs_that_add_up(const MapNetwork& lan,
                                                    const std::function<double(const MapPair&)>& figure) {
  const auto of = [&](std::size_t from, std::size_t to) { return figure(lan.pairs.at({from, to})); };
  std::vector<double> up(lan.members.size());
  std::vector<double> down(up.size());
  for (std::size_t i = 1; i < up.size(); ++i) up[i] = of(i, i == 1 ? 2 : 1) - of(0, i == 1 ? 2 : 1);
  for (std::size_t i = 0; i < up.size(); ++i) down[i] = i == 0 ? of(1, 0) - up[1] : of(0, i);
  const double shift = (std::ranges::min(down) - std::ranges::min(up)) / 2;
  for (double& leg : up) leg = std::max(leg + shift, 0.0);
  for (double& leg : down) leg = std::max(leg - shift, 0.0);
  return {up, down};
}

class LtmapReader {
 public:
  LtmapReader() {
    topology_.routing = Routing::none;
    topology_.map_rounding = from_seconds(delay_rounding);
  }

  void take(const std::vector<std::string>& words, const Place& place) {
    if (words[0] == "h" && words.size() == 2) {
      hosts_.emplace(checked_name(words[1], place), place);
      check_node_count(hosts_.size(), place);
    } else if (words[0] == "r" && words.size() == 2) {
      constexpr auto names = std::to_array<std::string_view>({"static", "manual", "none", "ospf"});
      const std::string kind = words[1].starts_with("static") ? "static" : words[1];
      topology_.routing = at_place(place, [&] { return choose<Routing>(kind, names); });
    } else if (words[0] == "l" && words.size() >= 6 && words.size() <= 8) {
      take_pair(words, place);
    } else {
      throw InputError(
          place,
          "a line of a link map is 'h NODE', 'r ROUTING' or 'l FROM TO BIT/S SECONDS LOSS NAME QUEUE'");
    }
  }

  Topology finish() && {
    for (const MapNetwork& network : networks_) {
      require_all_pairs(network);
      network.members.size() == 2 ? add_link(network) : add_lan(network);
      check_link_count(topology_.links.size(), network.place);
      for (const std::string& member : network.members) hosts_.erase(member);
    }
    for (const auto& [name, place] : hosts_) topology_.node_settings.push_back({name, place, true});
    return std::move(topology_);
  }

 private:
  void take_pair(const std::vector<std::string>& words, const Place& place) {
    const std::string from = checked_name(words[1], place);
    const std::string to = checked_name(words[2], place);
    if (from == to) throw InputError(place, fmt::format("a link cannot join '{}' to itself", from));
    const std::string name = words.size() > 6 ? checked_name(words[6], place) : name_for(from, to, place);
    const auto [entry, is_new] = by_name_.emplace(name, networks_.size());
    if (is_new) networks_.push_back({name, place});
    check_link_count(networks_.size(), place);
    MapNetwork& network = networks_[entry->second];
    const MapPair pair = at_place(place, [&] {
      constexpr auto queues = std::to_array<std::string_view>({"droptail", "red", "gred"});
      if (words.size() == 8) choose_word(words[7], queues);
      return MapPair{place, ns_rate(words[3]), to_seconds(ns_delay(words[4])), ns_loss(words[5]).fraction};
    });
    const std::size_t first = network.add_member(from);
    if (const auto [earlier, added] = network.pairs.emplace(std::pair(first, network.add_member(to)), pair);
        !added)
      throw InputError(place, fmt::format("this pair is also at {}", earlier->second.place.text));
  }

  // Without names, three nodes that all reach each other could be three links or one LAN.
  std::string name_for(const std::string& from, const std::string& to, const Place& place) {
    const bool from_has_fewer = unnamed_[from].size() <= unnamed_[to].size();
    for (const std::string& third : unnamed_[from_has_fewer ? from : to]) {
      if (!unnamed_[from_has_fewer ? to : from].contains(third)) continue;
      throw InputError(place,
                       fmt::format("{}, {} and {} could be on one LAN or on three links; put the name of "
                                   "the link or LAN at the end of each line",
                                   from, to, third));
    }
    unnamed_[from].insert(to);
    unnamed_[to].insert(from);
    return std::min(from, to) + '-' + std::max(from, to);
  }

  static void require_all_pairs(const MapNetwork& network) {
    for (std::size_t from = 0; from < network.members.size(); ++from) {
      for (std::size_t to = 0; to < network.members.size(); ++to) {
        if (from == to || network.pairs.contains({from, to})) continue;
        throw InputError(network.place, fmt::format("'{}' has no line from {} to {}", network.name,
                                                    network.members[from], network.members[to]));
      }
    }
  }

  static Shaping leg_of(BitRate rate, double delay, double loss) {
    Shaping leg;
    leg.rate = rate;
    leg.delay = Duration(std::llround(delay * 1e9));
    leg.loss.share = {loss};
    return leg;
  }

  void add_link(const MapNetwork& link) {
    const auto way = [&](std::size_t from) {
      const MapPair& pair = link.pairs.at({from, 1 - from});
      return leg_of(pair.rate, pair.delay, pair.loss);
    };
    topology_.links.push_back(
        {link.name, link.place, {link.members[0], link.members[1]}, {}, {way(0), way(1)}});
  }

  // The map lists only member pairs, so any leg values that reproduce those pairs are acceptable.
  void add_lan(const MapNetwork& lan) {
    const auto speed = [](BitRate rate) { return rate.limited() ? rate.bits_per_second : unbounded; };
    const auto delays = legs_that_add_up(lan, &MapPair::delay);
    const auto losses =
        legs_that_add_up(lan, [](const MapPair& pair) { return -std::log(std::max(1 - pair.loss, 1e-30)); });
    const std::size_t first = topology_.links.size();
    for (std::size_t i = 0; i < lan.members.size(); ++i) {
      const auto leg = [&](std::size_t side) {
        const double loss = -std::expm1(-losses[side][i]);
        return leg_of(slowest_rate, delays[side][i], loss < 3 * loss_rounding ? 0 : loss);
      };
      topology_.links.push_back(
          {lan.name, lan.place, {lan.members[i], lan.name}, {}, {leg(0), leg(1)}, true});
    }
    const auto legs_of = [&](std::pair<std::size_t, std::size_t> ends) {
      return std::tie(topology_.links[first + ends.first].directions[0],
                      topology_.links[first + ends.second].directions[1]);
    };
    for (const auto& [ends, pair] : lan.pairs) {
      const auto [up, down] = legs_of(ends);
      for (Shaping* const leg : {&up, &down}) leg->rate = std::ranges::max(leg->rate, pair.rate, {}, speed);
    }
    for (const auto& [ends, pair] : lan.pairs) {
      const auto [up, down] = legs_of(ends);
      const double delay_error = std::abs(to_seconds(up.delay + down.delay) - pair.delay);
      const double loss = 1 - (1 - up.loss.mean()) * (1 - down.loss.mean());
      if (std::min(speed(up.rate), speed(down.rate)) != speed(pair.rate) ||
          delay_error > roundings_in_a_lan * delay_rounding ||
          std::abs(loss - pair.loss) >
              2 * roundings_in_a_lan * loss_rounding / std::max(1 - pair.loss, 0.01)) {
        throw InputError(pair.place,
                         fmt::format("this line does not fit the others of '{}': on a LAN, a pair's "
                                     "figures are those of one member's up leg and the other's down leg",
                                     lan.name));
      }
      topology_.map_rounding = std::max(*topology_.map_rounding, from_seconds(delay_rounding + delay_error));
    }
  }

  Topology topology_;
  std::map<std::string, Place> hosts_;
  std::vector<MapNetwork> networks_;
  std::map<std::string, std::size_t> by_name_;
  std::map<std::string, std::set<std::string>> unnamed_;  // each node's neighbours
};

}  // namespace

bool is_ltmap(const std::string& text) {
  const std::vector<std::string> words =
      blank_separated(TextFile({}, text.substr(0, text.find('\0'))).next_entry().value_or(""));
  return words.size() >= 2 && (words[0] == "h" || words[0] == "l" || words[0] == "r");
}

Topology read_ltmap(const std::string& text, const std::filesystem::path& path) {
  LtmapReader reader;
  TextFile file(path, text);
  while (const std::optional<std::string> line = file.next_entry())
    reader.take(blank_separated(*line), file.place());
  return std::move(reader).finish();
}

}  // namespace linksmith::inline emulab
