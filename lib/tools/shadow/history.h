// Counts each source's past connections, for a policy's `after`. A function learns a connection's outcome
// slightly before or after the shadow does, so a count has a lower and an upper bound.
#pragma once

#include <deque>
#include <map>

#include "link/packet/ip_address.h"
#include "tools/shadow/plan.h"

namespace linksmith::shadow {

class History {
 public:
  struct Count {
    std::uint64_t least = 0;
    std::uint64_t most = 0;
  };

  // A past connection. `known` is when it was known to be of the counted kind, or `never` if that is
  // uncertain.
  struct Entry {
    std::uint64_t flow;
    Time began;
    Time known;
  };

  // `depth` is the largest count that will be asked for.
  explicit History(std::uint64_t depth) : depth_(depth) {}

  // Replaces any entry for the same connection.
  void add(IpAddress source, ConnectionCount::Kind kind, const Entry& entry) {
    if (depth_ == 0 || (is_full() && !entries_.contains({source, kind}))) return;
    remove(source, kind, entry.flow);
    std::deque<Entry>& entries = entries_[{source, kind}];
    entries.push_back(entry);
    if (entries.size() > depth_ + recent) entries.pop_front();
  }

  void remove(IpAddress source, ConnectionCount::Kind kind, std::uint64_t flow) {
    const auto found = entries_.find({source, kind});
    if (found != entries_.end() && flow != 0)
      std::erase_if(found->second, [&](const Entry& each) { return each.flow == flow; });
  }

  // Bounds the count that a function may have while it handles `flow`, between `from` and `until`. Evicted
  // entries count towards the upper bound.
  Count count(IpAddress source, const ConnectionCount& connection_count, std::uint64_t flow, Time from,
              Time until) const {
    Count count;
    const auto found = entries_.find({source, connection_count.kind});
    if (found == entries_.end()) return {0, is_full() ? connection_count.count : 0};
    if (found->second.size() == depth_ + recent && found->second.front().began > until)
      count.most = connection_count.count;
    for (const Entry& entry : found->second) {
      if (entry.flow == flow && flow != 0) continue;
      if (entry.known <= from && (flow == 0 || entry.flow < flow) &&
          (!connection_count.within || entry.began + *connection_count.within >= until))
        ++count.least;
      if (entry.began <= until && (!connection_count.within || entry.known == never ||
                                   entry.known + *connection_count.within >= from))
        ++count.most;
    }
    if (found->second.size() == depth_ + recent && !connection_count.within)
      count.most = std::max(count.most, connection_count.count);
    return count;
  }

 private:
  // Extra entries, for the connections that begin before an earlier one is judged.
  static constexpr std::size_t recent = 4096;

  // Beyond this limit, new sources are not recorded.
  bool is_full() const noexcept { return entries_.size() >= 300'000; }

  std::uint64_t depth_;
  std::map<std::pair<IpAddress, ConnectionCount::Kind>, std::deque<Entry>> entries_;
};

}  // namespace linksmith::shadow
