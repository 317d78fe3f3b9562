// A frame on its way into the full path, and the ticket that travels with it from there.
#pragma once

#include <netinet/in.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "packet/datagram.h"
#include "pattern/effect.h"
#include "shape/record_log.h"

namespace linksmith {

// What was decided on arrival and is needed later. Patterns are given by number; 0 is none.
struct alignas(sizeof(Record)) Ticket {
  static constexpr std::size_t records = 3;

  std::uint64_t position = 0;  // in the direction; 0 for a frame that takes none
  std::uint64_t delay = own_value;
  std::uint64_t rate = own_value;
  union {
    Duration jitter{};   // until it has its deadline
    std::uint64_t turn;  // once it is ready: how many frames had come to the direction by then
  };
  std::uint16_t rule = 0;
  std::uint16_t delay_pattern = 0;
  std::uint16_t rate_pattern = 0;
  std::uint16_t reorder_pattern = 0;
  std::uint16_t followers = 0;  // that must pass it yet
  bool early = false;           // it skips the delay
  bool copy = false;
  bool may_mark = false;
  bool probe = false;  // the emulator's own

  // Whether it counts as a follower.
  bool counts() const noexcept { return position != 0 && !copy; }

  static Ticket& of(Record& record) noexcept { return *reinterpret_cast<Ticket*>(&record + 1); }

  // From `delay` to `jitter`, a ticket is spare while its record is between the delay line and the slots.
  static constexpr std::size_t spare_size = 24;
  static void* spare_of(Record& record) noexcept { return &of(record).delay; }
  static Record& record_around_spare(void* spare) noexcept {
    return *(reinterpret_cast<Record*>(static_cast<std::byte*>(spare) - offsetof(Ticket, delay)) - 1);
  }
};
static_assert(sizeof(Ticket) == Ticket::records * sizeof(Record));
static_assert(offsetof(Ticket, rule) - offsetof(Ticket, delay) == Ticket::spare_size);

// What an AQM wants done with a packet. Congestion is a mark where that is possible, and otherwise a drop.
enum class Signal : std::uint8_t { none, congestion, drop };

class Packet {
 public:
  Packet(MutableBytes frame, std::uint32_t frame_length, Time time) noexcept
      : bytes(frame), length(frame_length), arrival(time) {}

  // As it arrived, whatever has happened to its bytes since the first call.
  const std::optional<Datagram>& datagram() noexcept {
    if (!std::exchange(dissected_, true)) datagram_ = dissect(bytes, length);
    return datagram_;
  }

  bool has_tcp_data() noexcept {
    return datagram() && datagram_->flow.protocol == IPPROTO_TCP && datagram_->payload_size != 0;
  }

  MutableBytes bytes;
  std::uint32_t length;
  Time arrival;
  Ticket ticket;

  std::uint64_t rule_position = 0;
  std::uint64_t queue_frames = own_value;
  std::uint16_t queue_pattern = 0;
  bool duplicate = false;
  bool corrupt = false;
  bool corrupt_at_random = false;
  // The copy of a packet gets the original's signal.
  Signal signal = Signal::none;
  std::uint16_t signal_pattern = 0;

 private:
  bool dissected_ = false;
  std::optional<Datagram> datagram_;
};

}  // namespace linksmith
