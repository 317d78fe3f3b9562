#include "tools/shadow/backlog.h"

#include <unordered_map>

#include "tools/shadow/tap/gate.h"

namespace linksmith::shadow {

// A link may drop, duplicate and reorder frames, so they are matched by content, and identical ones in order.
Crossings find_crossings(const std::deque<Passage>& backlog, const Wiring& production,
                         std::span<const Time> points) {
  struct Sendings {
    std::vector<bool> were_early;
    std::map<PlugId, std::size_t> received;
  };
  std::unordered_map<std::string, Sendings> sent;
  Crossings crossings;
  for (const Passage& passage : backlog) {
    const Plug& plug = production.plugs[passage.plug];
    if (production.segments[plug.segment].plugs.size() < 2) continue;
    std::string bytes(
        passage.frame.begin(),
        passage.frame.begin() +
            std::ssize(Bytes(passage.frame).first(std::min(passage.frame.size(), Gate::head_size))));
    bytes += std::to_string(std::uint64_t{plug.segment} << 32U | passage.length);
    const bool is_early = passage.time < points[plug.function];
    if (!passage.reaches) {
      sent[bytes].were_early.push_back(is_early);
    } else if (const auto found = sent.find(bytes); found != sent.end()) {
      const std::vector<bool>& were_early = found->second.were_early;
      const bool was_sent_early =
          were_early[std::min(found->second.received[passage.plug]++, were_early.size() - 1)];
      if (was_sent_early && !is_early) crossings.copies.push_back(&passage);
      if (!was_sent_early && is_early) ++crossings.inconsistent;
    }
  }
  return crossings;
}

}  // namespace linksmith::shadow
