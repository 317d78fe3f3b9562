#include "verify/ends.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

namespace linksmith {

std::vector<EndId> match_ends(const Topology& expected, std::span<const End> ends) {
  using Members = std::map<std::string, std::set<std::string>>;  // by link or LAN
  Members built;
  std::map<std::string, std::vector<EndId>> spare;  // by node
  for (EndId id = 0; id < ends.size(); ++id) {
    if (ends[id].network.empty()) continue;
    built[ends[id].network].insert(ends[id].node);
    spare[ends[id].node].push_back(id);
  }
  Members described;
  for (const Link& link : expected.links)
    described[link.name].insert(link.nodes.begin(), link.nodes.begin() + link.node_count());

  std::vector<EndId> matches(2 * expected.links.size(), every_end);
  const auto match_where = [&](const std::function<bool(const Link&, const End&)>& fits) {
    for (std::size_t direction = 0; direction < matches.size(); ++direction) {
      const Link& link = expected.links[direction / 2];
      if (matches[direction] != every_end || direction % 2 == link.node_count()) continue;
      std::vector<EndId>& own = spare[link.nodes[direction % 2]];
      const auto found = std::ranges::find_if(own, [&](EndId id) { return fits(link, ends[id]); });
      if (found == own.end()) continue;
      matches[direction] = *found;
      own.erase(found);
    }
  };
  match_where([&](const Link& link, const End& end) { return link.name == end.network; });
  match_where([&](const Link& link, const End& end) { return described[link.name] == built[end.network]; });
  match_where([](const Link&, const End&) { return true; });
  return matches;
}

}  // namespace linksmith
