// The interface between a direction and the owner of its frame buffers: a DPDK mbuf pool, or the heap.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "core/quantities.h"
#include "link/packet/headers.h"

namespace linksmith::inline link {

// Frames up to this length are copied into the direction's records, which is faster than revisiting thousands
// of cache-cold mbufs and takes far less memory. Longer frames are cheaper to leave in their buffers.
inline constexpr std::uint32_t longest_small_frame = 512;

// Twice DPDK's usual 32. This halves the clock reads and other per-burst work, for about 10% more packets/s.
inline constexpr std::size_t burst_size = 64;

// Frames that are due, with their deadlines. The frames of one direction are in deadline order.
template <class Frame>
struct Departures {
  std::size_t count = 0;
  std::array<Frame, burst_size> frames;
  std::array<Time, burst_size> deadlines;
};

// Metadata that a LAN's up leg passes to the down leg, so that delay and loss can apply from member to
// member.
struct LegCarry {
  static constexpr std::uint64_t extra_mask = (std::uint64_t{1} << 40U) - 1;
  static constexpr std::uint16_t early = 0xffff;

  std::uint64_t extra_bits : 40 = 0;  // signed nanoseconds to add to the down leg's delay
  bool replaces_delay : 1 = false;    // the extra delay replaces the down leg's delay
  bool loss_spent : 1 = false;        // the down leg applies no random loss
  // One sender's frames stay in order if this value is equal. It is the id of the rule whose order they keep,
  // or `early`.
  std::uint16_t order = 0;

  std::int64_t extra_delay() const noexcept {
    return static_cast<std::int64_t>(std::uint64_t{extra_bits} << 24U) >> 24U;
  }
};

template <class Store, class Frame = typename Store::Frame>
concept FrameStore =
    std::is_pointer_v<Frame> && requires(Store store, Frame frame, std::span<Frame> frames, Bytes bytes) {
      // Without the FCS.
      { Store::length(frame) } -> std::same_as<std::uint32_t>;
      // The frame's first contiguous segment.
      { Store::bytes(frame) } -> std::same_as<MutableBytes>;
      // The PCP and DEI bits of a VLAN tag that a trunk has stripped. A clone inherits them.
      { Store::priority(frame) } -> std::same_as<std::uint32_t>;
      Store::set_priority(frame, std::uint32_t{});
      // The carry is preserved from an up leg's release() to a down leg's receive(). A clone inherits it.
      { Store::carry(frame) } -> std::same_as<LegCarry>;
      Store::set_carry(frame, LegCarry{});
      // Asks to keep the frame in its buffer while it is queued and delayed. resume() ends the hold.
      { store.hold(frame) } -> std::same_as<bool>;
      store.resume(frame);
      // A new frame with these bytes and this priority, or null if there is no buffer.
      { store.make(bytes, std::uint32_t{}) } -> std::same_as<Frame>;
      { store.clone(frame) } -> std::same_as<Frame>;
      store.discard(frame);
      // Bulk allocation: up to a burst of buffers for frames of the given length, or null. The array is valid
      // until the next call. The caller sets each frame's length and priority with resize(), and fills it.
      { store.take_blanks(std::size_t{}, std::uint32_t{}) } -> std::same_as<const Frame*>;
      { Store::resize(frame, std::uint32_t{}, std::uint32_t{}) } -> std::same_as<std::uint8_t*>;
      // reuse() is a faster discard() for up to a burst of frames, all of which must be is_reusable().
      { store.is_reusable(frame) } -> std::same_as<bool>;
      store.reuse(frames);
      // A quick test that another frame has the same length, priority and reusability. Its contents may
      // differ.
      { typename Store::FrameLayout(frame).fits(frame) } -> std::same_as<bool>;
    };

struct AnyCopier {
  std::size_t length;

  void operator()(std::uint8_t* to, const std::uint8_t* from) const noexcept {
    if (length != 0) __builtin_memcpy(to, from, length);
  }
};

// Calls `use` with a copy function for frames of this length, so that a loop tests the length only once.
// Frames of 32 to 96 bytes, such as TCP ACKs, are the commonest after full-size ones; they take two
// fixed-size moves, which may overlap. Other lengths use memcpy, which picks the widest moves that the CPU
// has.
template <class Use>
[[gnu::always_inline]] inline auto with_copier(std::size_t length, Use use) noexcept {
  constexpr std::size_t piece = 32;
  const auto in_pieces = [length]<std::size_t Whole>(std::uint8_t* to, const std::uint8_t* from) {
    __builtin_memcpy(to, from, Whole);
    __builtin_memcpy(to + length - piece, from + length - piece, piece);
  };
  if (length >= piece && length <= 2 * piece)
    return use([=](auto to, auto from) { in_pieces.template operator()<piece>(to, from); });
  if (length > 2 * piece && length <= 3 * piece)
    return use([=](auto to, auto from) { in_pieces.template operator()<2 * piece>(to, from); });
  return use(AnyCopier{length});
}

inline void copy_frame(std::uint8_t* to, Bytes from) noexcept {
  with_copier(from.size(), [&](auto copy) { copy(to, from.data()); });
}

}  // namespace linksmith::inline link
