#include "tools/verify/ends.h"

#include <map>
#include <set>

namespace linksmith::verify {
namespace {

// Numbers the links and LANs so that those with the same members get the same number.
class Memberships {
 public:
  using Members = std::map<std::string, std::set<std::string>>;  // by link or LAN

  std::map<std::string, std::size_t> numbers_of(const Members& networks) {
    std::map<std::string, std::size_t> numbers;
    for (const auto& [name, members] : networks)
      numbers[name] = known_.try_emplace(members, known_.size()).first->second;
    return numbers;
  }

 private:
  std::map<std::set<std::string>, std::size_t> known_;
};

}  // namespace

std::vector<EndId> match_ends(const Topology& expected, std::span<const End> ends) {
  Memberships::Members built;
  std::set<EndId> spare;
  for (EndId id = 0; id < ends.size(); ++id) {
    if (ends[id].network.empty()) continue;
    built[ends[id].network].insert(ends[id].node);
    spare.insert(id);
  }
  Memberships::Members described;
  for (const Link& link : expected.links)
    described[link.name].insert(link.nodes.begin(), link.nodes.begin() + link.node_count());

  std::vector<EndId> matches(2 * expected.links.size(), every_end);
  // Gives each unmatched interface the first spare end of its node whose network has the same key.
  const auto match_by = [&](const auto& described_key, const auto& built_key) {
    using Key = std::pair<std::string, decltype(built_key(std::string()))>;
    std::map<Key, std::set<EndId>> offers;
    for (const EndId id : spare) offers[Key(ends[id].node, built_key(ends[id].network))].insert(id);
    for (std::size_t direction = 0; direction < matches.size(); ++direction) {
      const Link& link = expected.links[direction / 2];
      if (matches[direction] != every_end || direction % 2 == link.node_count()) continue;
      std::set<EndId>& own = offers[Key(link.nodes[direction % 2], described_key(link.name))];
      if (own.empty()) continue;
      matches[direction] = own.extract(own.begin()).value();
      spare.erase(matches[direction]);
    }
  };
  const auto its_name = [](const std::string& name) { return name; };
  match_by(its_name, its_name);
  Memberships memberships;
  const std::map<std::string, std::size_t> in_file = memberships.numbers_of(described);
  const std::map<std::string, std::size_t> in_network = memberships.numbers_of(built);
  match_by([&](const std::string& name) { return in_file.at(name); },
           [&](const std::string& name) { return in_network.at(name); });
  const auto any_network = [](const std::string&) { return 0; };
  match_by(any_network, any_network);
  return matches;
}

}  // namespace linksmith::verify
