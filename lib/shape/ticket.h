// A frame on its way into the full path, and the ticket that travels with it from there.
#pragma once

#include <netinet/in.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "packet/datagram.h"
#include "packet/fragment_table.h"
#include "packet/frame_view.h"
#include "pattern/effect.h"
#include "shape/frame_store.h"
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
  std::uint16_t followers : 15 = 0;  // that must pass it yet
  bool replaces_delay : 1 = false;   // as in LegCarry
  bool early : 1 = false;            // it skips the delay
  bool copy : 1 = false;
  bool may_mark : 1 = false;
  bool probe : 1 = false;   // the emulator's own
  bool drifts : 1 = false;  // its jitter is only a draw, until it leaves the rate stage
  // These three are for a LAN's legs; see LegCarry.
  bool borrows : 1 = false;  // jitter that takes the delay below 0 comes out of the down leg's
  bool loss_spent : 1 = false;
  bool passes : 1 =
      false;  // its delay was changed on the up leg's word, so it waits for no other sender's frame
  // Until it has its deadline, the low bits of its position in its rule, and above them its sender(). Then,
  // LegCarry::extra_delay.
  std::uint64_t note : 40 = 0;
  static constexpr std::uint64_t note_mask = (std::uint64_t{1} << 40U) - 1;
  static constexpr std::uint64_t position_mask = 0xffff'ffff;
  static constexpr std::size_t senders = 252;

  // On a down leg, a hash of the frame's source address and LegCarry::order. 0 is unknown.
  std::size_t sender() const noexcept { return note >> 32U; }
  void note_sender(Bytes frame, std::uint16_t order) noexcept {
    const std::uint64_t hash = frame.size() < ether_type_offset
                                   ? 0
                                   : 1 + (load32(frame, 8) + std::uint64_t{97} * order) % (senders - 1);
    note = (hash << 32U | (note & position_mask)) & note_mask;
  }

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
      : bytes(frame), length(frame_length), arrival(time), view(frame, frame_length) {}

  // For a later fragment, before anything looks at it. `first` must last as long as the packet is looked at.
  void follow(const FragmentTable::FirstFragment& first) noexcept {
    first_fragment_ = &first;
    view.follow({first.start(), first.length});
  }

  // As it arrived, whatever has happened to its bytes since the first call. A later fragment has the
  // connection of its first, and all of its data is payload.
  const std::optional<Datagram>& datagram() noexcept {
    if (std::exchange(dissected_, true)) return datagram_;
    datagram_ = dissect(bytes, length);
    if (datagram_ && first_fragment_ != nullptr)
      continue_datagram(*datagram_, bytes, first_fragment_->start(), first_fragment_->length);
    return datagram_;
  }

  bool has_tcp_data() noexcept {
    return datagram() && datagram_->flow.protocol == IPPROTO_TCP && datagram_->payload_size != 0;
  }

  MutableBytes bytes;
  std::uint32_t length;
  Time arrival;
  Ticket ticket;
  LegCarry carry;  // on a down leg

  std::uint64_t rule_position = 0;
  std::uint64_t queue_frames = own_value;
  std::uint16_t queue_pattern = 0;
  bool duplicate = false;
  bool corrupt = false;
  bool corrupt_at_random = false;
  bool untracked = false;  // a pattern's table had no room for its connection
  // The copy of a packet gets the original's signal.
  Signal signal = Signal::none;
  std::uint16_t signal_pattern = 0;
  FrameView view;  // for filters

 private:
  const FragmentTable::FirstFragment* first_fragment_ = nullptr;
  bool dissected_ = false;
  std::optional<Datagram> datagram_;
};

}  // namespace linksmith
