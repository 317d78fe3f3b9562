#include "run_status.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"

namespace linksmith {
namespace {

std::string traffic(std::span<const Accounts> before, std::span<const Accounts> now, double seconds) {
  std::uint64_t bytes = 0;
  std::uint64_t sent = 0;
  std::uint64_t dropped = 0;
  for (std::size_t i = 0; i < now.size(); ++i) {
    bytes += now[i].sent_bytes - before[i].sent_bytes;
    sent += now[i].sent;
    dropped += now[i].dropped();
  }
  return fmt::format("{}, {} sent, {} dropped", rounded_rate(8 * static_cast<double>(bytes) / seconds), sent,
                     dropped);
}

}  // namespace

std::string run_status(const Topology& topology, Time started, const Snapshot& before, const Snapshot& now) {
  const double seconds = to_seconds(std::max(now.time - before.time, Duration(1)));
  std::string text = fmt::format("{:.0f}s", std::max(to_seconds(now.time - started), 0.0));
  if (topology.links.size() > 1) {
    return fmt::format("{} | {} links: {}", text, topology.links.size(),
                       traffic(before.accounts, now.accounts, seconds));
  }
  for (const LinkDirection& direction : topology.directions()) {
    const std::size_t side = direction.side();
    text += fmt::format(" | {}->{} {}", direction.name().from, direction.name().to,
                        traffic({&before.accounts[side], 1}, {&now.accounts[side], 1}, seconds));
  }
  return text;
}

}  // namespace linksmith
