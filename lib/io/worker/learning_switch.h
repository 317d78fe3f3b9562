// A LAN's MAC learning switch. It forwards a frame to the member that has its destination address,
// or floods it.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/quantities.h"
#include "link/packet/headers.h"

namespace linksmith::inline worker {

class LearningSwitch {
 public:
  // IEEE 802.1D's default.
  static constexpr Duration ageing_time = std::chrono::seconds(300);

  explicit LearningSwitch(std::size_t members)
      : entries_(std::bit_ceil(std::max<std::size_t>(16 * members, 4096))) {}

  // Learns the source address, and returns the member to forward to. nullopt means flood; `sender`
  // means drop.
  std::optional<std::uint32_t> forward(Bytes frame, std::uint32_t sender, Time now) noexcept {
    if (frame.size() < ethernet_header_size) return sender;
    if (const std::uint64_t source = address_at(frame, 6); !is_group(source))
      place_of(source) = {source, now + ageing_time, sender};
    const std::uint64_t destination = address_at(frame, 0);
    const Entry& entry = place_of(destination);
    return entry.address == destination && now < entry.expires ? std::optional(entry.member) : std::nullopt;
  }

 private:
  struct Entry {
    std::uint64_t address = 0;
    Time expires{};
    std::uint32_t member = 0;
  };

  static constexpr std::size_t ways = 8;

  static std::uint64_t address_at(Bytes frame, std::size_t offset) noexcept {
    return std::uint64_t{load16(frame, offset)} << 32U | load32(frame, offset + 2);
  }
  static bool is_group(std::uint64_t address) noexcept { return (address >> 40U & 1U) != 0; }

  // Returns the address's entry, or else the least recently refreshed entry in its hash bucket.
  Entry& place_of(std::uint64_t address) noexcept {
    const std::size_t first = (address * 0x9e3779b97f4a7c15 >> 32U) * ways & (entries_.size() - 1);
    Entry* oldest = &entries_[first];
    for (Entry& entry : std::span(entries_).subspan(first, ways)) {
      if (entry.address == address) return entry;
      if (entry.expires < oldest->expires) oldest = &entry;
    }
    return *oldest;
  }

  std::vector<Entry> entries_;
};

}  // namespace linksmith::inline worker
