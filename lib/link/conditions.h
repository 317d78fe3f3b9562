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

#include "core/quantities.h"
#include "link/effects/aqm.h"
#include "link/effects/background.h"
#include "link/effects/cell.h"
#include "link/effects/corrupt.h"
#include "link/effects/private_settings.h"
#include "link/effects/reorder.h"
#include "link/effects/slot.h"
#include "link/packet/filter.h"
#include "link/pattern/distribution.h"
#include "link/pattern/loss_model.h"
#include "link/pattern/trace.h"

namespace linksmith::inline link {

// Converts a frame's length to the bytes that count against the rate and the queue limit.
struct FrameCost {
  std::int32_t overhead = 0;
  std::uint32_t padded_length = 0;
  effects::Cells cell{};

  // The cap on a charge. Only a huge frame from a pcap file, with the costliest cell setting, can reach it.
  static constexpr std::uint32_t most = (1U << 25U) - 1;

  std::uint32_t charge(std::uint32_t length) const noexcept {
    const auto bytes = static_cast<std::uint32_t>(
        std::max(static_cast<std::int32_t>(std::max(length, padded_length)) + overhead, 1));
    return cell.size == 0 ? bytes : std::min(cell.charge(bytes), most);
  }
};

enum class ClockStart : std::uint8_t { direction, link, run };
inline constexpr auto clock_start_names = std::to_array<std::string_view>({"direction", "link", "run"});

// With `drop` and `icmp`, a lab's hosts keep their usual MTU, and so send packets that do not fit.
enum class TooBig : std::uint8_t { unset, drop, icmp };

// The rate that a direction shares with the others that come in, or go out, at one port.
struct TrunkRate {
  std::uint32_t id = 0;  // the same for all that share it
  BitRate rate{};
  std::uint64_t burst = 0;
  std::int32_t overhead = 0;
  std::uint32_t padded_length = 0;

  bool on() const noexcept { return rate.limited(); }
  bool operator==(const TrunkRate&) const = default;
};

struct Conditions {
  static constexpr std::uint8_t priorities = 8;
  static constexpr std::uint8_t usual_priority = 4;

  Filter exempt{};
  std::optional<std::uint32_t> mtu{};
  LossModel loss{};
  std::optional<QueueSize> queue{};
  BitRate rate{};
  std::uint64_t burst = 0;  // token bucket size in bytes; 0 means plain serialisation
  std::int32_t overhead = 0;
  std::uint32_t padded_length = 0;  // a shorter frame is charged as if it had this length
  Duration delay{};
  Duration jitter{};
  bool jitter_reorders = false;
  bool jitter_waits = false;
  // On a LAN's up leg: the value covers the path from member to member, so the down leg adds nothing.
  bool delay_is_end_to_end = false;
  bool loss_is_end_to_end = false;

  bool down = false;
  bool ecn = false;
  Odds duplicate{};
  effects::Corruption corrupt{};
  effects::Aqm aqm{};
  effects::Cells cell{};
  effects::PrivateSettings own{};
  std::shared_ptr<const Trace> trace{};
  Probability jitter_correlation{};
  std::shared_ptr<const Distribution> distribution{};  // null is uniform
  effects::Reordering reorder{};
  Duration reorder_timeout = std::chrono::milliseconds(100);
  effects::Slots slot{};
  effects::Background background{};
  double weight = 1;
  std::uint8_t priority = usual_priority;
  TooBig too_big = TooBig::unset;
  bool is_bypassed = false;

  // For a queue sized in BDP: the opposite direction's delay, and the number of legs between two nodes.
  Duration return_delay{};
  std::uint8_t legs = 1;
  // For the default queue: the RTT including the delays that rules and patterns set; 0 if they set none.
  Duration placed_round_trip{};
  TrunkRate trunk{};

  // Keeps only what a rule inherits from its parent.
  void keep_inherited() noexcept {
    background = {};
    weight = 1;
    priority = usual_priority;
  }
  // What is left of these keys while `is_bypassed`.
  Conditions without_effects() const noexcept {
    return {.exempt = exempt,
            .mtu = mtu,
            .down = down,
            .weight = weight,
            .priority = priority,
            .too_big = too_big,
            .is_bypassed = true,
            .return_delay = return_delay,
            .legs = legs,
            .trunk = trunk};
  }
  bool jitter_drifts() const noexcept {
    return jitter > Duration::zero() && !jitter_reorders && !jitter_waits;
  }

  FrameCost frame_cost() const noexcept { return {overhead, padded_length, cell}; }
  std::uint32_t charge(std::uint32_t length) const noexcept { return frame_cost().charge(length); }

  bool has_rate() const noexcept { return trace || rate.limited(); }
  // With a trace, this is the trace's mean rate. With neither key, it is the trunk's rate.
  BitRate nominal_rate() const noexcept {
    return trace ? trace->mean_rate : rate.limited() ? rate : trunk.rate;
  }
  std::uint64_t bdp(BitRate at) const noexcept { return bytes_in(at, legs * (delay + return_delay)); }

  // nullopt for the default that follows the BDP.
  std::optional<QueueSize> given_queue() const noexcept {
    const std::uint64_t usual = queue || aqm.discipline == nullptr ? 0 : aqm.discipline->usual_limit;
    return aqm.limit || usual != 0 ? QueueSize{QueueSize::Unit::packets, aqm.limit.value_or(usual)} : queue;
  }
  // The queue limit, in packets or bytes, while the link sends at rate `at`. The default is 1000 packets, or
  // one BDP if that holds more full-size packets.
  QueueSize queue_at(BitRate at) const noexcept {
    using enum QueueSize::Unit;
    const std::optional<QueueSize> given = given_queue();
    if (!given) {
      const QueueSize usual;
      const std::uint64_t full_size =
          std::min(mtu.value_or(ethernet_mtu), ethernet_mtu) + ethernet_header_size;
      const std::uint64_t needed = std::max(bdp(at), bytes_in(at, placed_round_trip));
      return needed > usual.amount * full_size ? QueueSize{bytes, needed, usual.amount} : usual;
    }
    const QueueSize size = *given;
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
  // Makes the changes of `later` too. It allocates only if `keys` lacks the capacity.
  void add(const Change& later) {
    later.apply_to(values);
    for (const Key& key : later.keys) {
      if (!sets(key.name)) keys.push_back(key);
    }
  }
  void apply_to(Conditions& conditions) const noexcept {
    for (const Key& key : keys) key.copy(conditions, values);
  }
};

}  // namespace linksmith::inline link
