// A direction's packet counters: received + duplicated = sent + dropped + in flight.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace linksmith::inline link {

// The reasons from `memory` on are the emulator's fault: the user did not ask for them, and they invalidate a
// run.
enum class Drop : std::uint8_t {
  loss,
  pattern,
  queue,
  aqm,
  down = aqm + 4,  // the values in between are for Descriptor::drop_reason
  mtu,
  memory,
  tx_full,
  rx_missed,
  rx_error,
  tx_error
};

struct DropReason {
  Drop reason;
  std::string_view name;
};

std::span<const DropReason> drop_reasons();
std::string_view name_of(Drop reason);
// `name` must be the name of a reason.
Drop drop_named(std::string_view name);

// Background load has counters of its own: offered = sent + dropped + queued.
struct BackgroundCounts {
  std::uint64_t offered = 0;
  std::uint64_t sent = 0;
  std::uint64_t sent_bytes = 0;
  std::uint64_t dropped = 0;

  void operator+=(const BackgroundCounts& more) noexcept {
    *this = {offered + more.offered, sent + more.sent, sent_bytes + more.sent_bytes, dropped + more.dropped};
  }
  bool operator==(const BackgroundCounts&) const = default;
};

struct Accounts {
  std::uint64_t received = 0;
  std::uint64_t duplicated = 0;
  std::uint64_t sent = 0;
  std::uint64_t sent_bytes = 0;  // Ethernet lengths, without FCS or overhead
  std::uint64_t in_flight = 0;
  std::array<std::uint64_t, static_cast<std::size_t>(Drop::tx_error) + 1> drops{};
  // Packets that an effect changed but did not drop.
  std::uint64_t marked = 0;
  std::uint64_t corrupted = 0;
  std::uint64_t reordered = 0;
  std::uint64_t reorder_timeouts = 0;  // reordered packets that timed out waiting for followers
  // Packets that were not treated exactly as the settings ask.
  std::uint64_t untracked = 0;  // found a pattern's connection table full
  std::uint64_t stray_fragments =
      0;                        // came before their first fragment, so filters could not see their ports
  std::uint64_t queue_cut = 0;  // queue drops that were caused only by a lack of memory
  // Drops by a queue or a meter of frames that a pause of the worker had bunched into more than it absorbs.
  std::uint64_t bunched_drops = 0;
  std::uint64_t too_big = 0;  // the drops for the MTU that were answered with ICMP
  BackgroundCounts background{};

  std::uint64_t& dropped(Drop reason) noexcept { return drops[static_cast<std::size_t>(reason)]; }
  std::uint64_t dropped(Drop reason) const noexcept { return drops[static_cast<std::size_t>(reason)]; }
  std::uint64_t dropped() const noexcept {
    return std::accumulate(drops.begin(), drops.end(), std::uint64_t{0});
  }

  Accounts& operator+=(const Accounts& other) noexcept {
    for (const auto count :
         {&Accounts::received, &Accounts::duplicated, &Accounts::sent, &Accounts::sent_bytes,
          &Accounts::in_flight, &Accounts::marked, &Accounts::corrupted, &Accounts::reordered,
          &Accounts::reorder_timeouts, &Accounts::untracked, &Accounts::stray_fragments, &Accounts::queue_cut,
          &Accounts::bunched_drops, &Accounts::too_big})
      this->*count += other.*count;
    background += other.background;
    for (std::size_t i = 0; i < drops.size(); ++i) drops[i] += other.drops[i];
    return *this;
  }

  bool operator==(const Accounts&) const = default;
};

// The counters of one rule, with those of the rules in it. Only received, duplicated, sent, dropped and
// marked packets and the background load are counted.
struct RuleResult {
  std::string name;
  Accounts accounts;
  std::uint64_t positions = 0;  // how many positions the rule's own packets have taken
  std::uint64_t queued = 0;     // the frames in its queues, if it has any of its own
  bool is_down = false;
  std::uint16_t id = 0;  // stays the same while the rule exists
  bool is_bypassed = false;
};

// Adds the results of one shard of a direction to those of the others. A live change may have come between
// the readings, so a rule that has moved is left out.
inline void add_shard(std::vector<RuleResult>& all, std::vector<RuleResult> own) {
  if (all.empty()) return all.swap(own);
  for (std::size_t i = 0; i < std::min(all.size(), own.size()) && all[i].name == own[i].name; ++i) {
    all[i].accounts += own[i].accounts;
    all[i].queued += own[i].queued;
    all[i].positions = std::max(all[i].positions, own[i].positions);
  }
}

}  // namespace linksmith::inline link
