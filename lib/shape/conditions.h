// The link keys that take one value, and changes to them. Copying these allocates nothing, so a change can be
// made on the packet path. docs/effects.md says what each key does.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/quantities.h"
#include "packet/filter.h"
#include "pattern/distribution.h"
#include "pattern/loss_model.h"
#include "pattern/trace.h"

namespace linksmith {

inline constexpr std::uint64_t unbounded = std::numeric_limits<std::uint64_t>::max();

struct QueueSize {
  enum class Unit : std::uint8_t { packets, bytes, nanoseconds, thousandths_of_bdp };

  Unit unit = Unit::packets;
  std::uint64_t amount = 1000;
  // Only the default queue has this: so many packets fit whatever their size, and the rest only while there
  // is memory to spare.
  std::uint64_t sure_packets = 0;

  bool operator==(const QueueSize&) const = default;
};

struct Odds {
  Probability share{};
  Probability correlation{};
};

struct Corruption {
  Odds odds{};  // of one flipped bit in a packet
  double bit_error_rate = 0;
  bool payload = false;

  bool on() const noexcept { return odds.share.fraction > 0 || bit_error_rate > 0; }
};

struct Reordering {
  Odds odds{};
  std::uint16_t distance = 1;  // or skips_delay
  std::uint64_t gap = 1;
};

struct Policing {
  BitRate rate{};
  std::uint64_t burst = 0;
};

struct Aqm {
  enum class Kind : std::uint8_t { none, red, gentle_red, codel, pie };

  Kind kind = Kind::none;
  // RED: both thresholds are in packets, or both in bytes.
  QueueSize min{QueueSize::Unit::packets, 5};
  QueueSize max{QueueSize::Unit::packets, 15};
  Probability probability{0.1};
  double weight = 0.002;
  // CoDel and PIE.
  Duration target{};
  Duration interval{};
  // PIE.
  Duration burst = std::chrono::milliseconds(150);
  double alpha = 0.125;
  double beta = 1.25;

  bool draws() const noexcept { return kind != Kind::none && kind != Kind::codel; }
  bool operator==(const Aqm&) const = default;
};

struct Cells {
  std::uint32_t size = 0;
  std::int32_t overhead = 0;
};

struct Slots {
  // From one slot to the next: uniform on [gap, gap + spread], or with a distribution, gap +- spread.
  Duration gap{};
  Duration spread{};
  std::shared_ptr<const Distribution> distribution{};
  std::uint64_t packets = unbounded;
  std::uint64_t bytes = unbounded;

  bool on() const noexcept { return gap + spread > Duration::zero(); }
};

enum class ClockStart : std::uint8_t { direction, link, run };
inline constexpr auto clock_start_names = std::to_array<std::string_view>({"direction", "link", "run"});

struct Conditions {
  Filter exempt{};
  std::optional<std::uint32_t> mtu{};
  LossModel loss{};
  std::optional<QueueSize> queue{};
  BitRate rate{};
  std::uint64_t burst = 0;  // bytes; 0 serialises
  std::int32_t overhead = 0;
  std::uint32_t padded_length = 0;  // a shorter frame is charged as if it had this length
  Duration delay{};
  Duration jitter{};
  bool jitter_reorders = false;
  bool jitter_waits = false;
  // On a LAN's up leg: the value is from member to member, so the down leg adds none of its own.
  bool delay_is_end_to_end = false;
  bool loss_is_end_to_end = false;

  bool down = false;
  bool ecn = false;
  Odds duplicate{};
  Corruption corrupt{};
  Policing policer{};
  Aqm aqm{};
  Cells cell{};
  std::shared_ptr<const Trace> trace{};
  Probability jitter_correlation{};
  std::shared_ptr<const Distribution> distribution{};  // null is uniform
  Reordering reorder{};
  Duration reorder_timeout = std::chrono::milliseconds(100);
  Slots slot{};

  // For a queue in bdp: the other direction's delay, and how many such legs lead from one node to the next.
  Duration return_delay{};
  std::uint8_t legs = 1;
  // For the default queue: the round trip with the delays that rules and patterns give; 0 if none does.
  Duration placed_round_trip{};

  bool jitter_drifts() const noexcept {
    return jitter > Duration::zero() && !jitter_reorders && !jitter_waits;
  }

  // What the rate and the queue charge for a frame.
  std::uint32_t charge(std::uint32_t length) const noexcept {
    const std::int32_t bytes =
        std::max(static_cast<std::int32_t>(std::max(length, padded_length)) + overhead, 1);
    if (cell.size == 0) return static_cast<std::uint32_t>(bytes);
    const std::uint32_t cells = (static_cast<std::uint32_t>(bytes) + cell.size - 1) / cell.size;
    return cells * static_cast<std::uint32_t>(static_cast<std::int32_t>(cell.size) + cell.overhead);
  }

  // A trace's mean stands in for the rate.
  BitRate nominal_rate() const noexcept { return trace ? trace->mean_rate : rate; }
  std::uint64_t bdp(BitRate at) const noexcept { return bytes_in(at, legs * (delay + return_delay)); }

  // In packets or in bytes, while the link sends at this rate. The default is 1000 packets, or one bdp where
  // that holds more of full size.
  QueueSize queue_at(BitRate at) const noexcept {
    using enum QueueSize::Unit;
    if (!queue) {
      const QueueSize usual;
      const std::uint64_t full_size =
          std::min(mtu.value_or(ethernet_mtu), ethernet_mtu) + ethernet_header_size;
      const std::uint64_t needed = std::max(bdp(at), bytes_in(at, placed_round_trip));
      return needed > usual.amount * full_size ? QueueSize{bytes, needed, usual.amount} : usual;
    }
    const QueueSize size = *queue;
    if (size.unit == nanoseconds) return {bytes, bytes_in(at, Duration(size.amount))};
    return size.unit == thousandths_of_bdp ? QueueSize{bytes, bdp(at) * size.amount / 1000} : size;
  }
};

// New values for some of the keys.
struct Change {
  struct Key {
    std::string_view name;
    void (*copy)(Conditions& to, const Conditions& from);
  };

  Conditions values{};
  std::vector<Key> keys{};

  bool sets(std::string_view name) const noexcept { return std::ranges::count(keys, name, &Key::name) != 0; }
  void apply_to(Conditions& conditions) const noexcept {
    for (const Key& key : keys) key.copy(conditions, values);
  }
};

}  // namespace linksmith
