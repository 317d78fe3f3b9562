#include "tools/shadow/backlog.h"

#include <unordered_map>

#include "tools/shadow/tap/gate.h"

namespace linksmith::shadow {

// A link may drop, duplicate and reorder frames, so they are matched by content, and identical ones in order.
Crossings find_crossings(const std::deque<MirrorRecord>& backlog, const Wiring& production,
                         std::span<const Time> points) {
  struct Sendings {
    std::vector<bool> were_early;
    std::map<InterfaceId, std::size_t> received;
  };
  std::unordered_map<std::string, Sendings> sent;
  Crossings crossings;
  for (const MirrorRecord& record : backlog) {
    const FunctionInterface& iface = production.ifaces[record.iface];
    if (production.segments[iface.segment].ifaces.size() < 2) continue;
    std::string bytes(
        record.frame.begin(),
        record.frame.begin() +
            std::ssize(Bytes(record.frame).first(std::min(record.frame.size(), Gate::head_size))));
    bytes += std::to_string(std::uint64_t{iface.segment} << 32U | record.length);
    const bool is_early = record.time < points[iface.function];
    if (!record.reaches) {
      sent[bytes].were_early.push_back(is_early);
    } else if (const auto found = sent.find(bytes); found != sent.end()) {
      const std::vector<bool>& were_early = found->second.were_early;
      const bool was_sent_early =
          were_early[std::min(found->second.received[record.iface]++, were_early.size() - 1)];
      if (was_sent_early && !is_early) crossings.copies.push_back(&record);
      if (!was_sent_early && is_early) ++crossings.inconsistent;
    }
  }
  return crossings;
}

}  // namespace linksmith::shadow
