// What a direction needs from the owner of the frames that pass through it: DPDK's pool, or the heap.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "packet/headers.h"

namespace linksmith {

// Frames up to this length are copied into the direction's own records, which is faster than coming back to
// thousands of cold buffers, and far smaller. Longer ones are cheaper to leave where they are.
inline constexpr std::uint32_t longest_small_frame = 512;

// What a LAN's up leg tells the down leg of a frame, so that a delay or a loss can be from member to member.
struct LegCarry {
  static constexpr std::uint16_t early = 0xffff;

  std::uint64_t extra_bits : 40 = 0;  // signed nanoseconds to add to the down leg's delay
  bool replaces_delay : 1 = false;    // or to have in its place
  bool loss_spent : 1 = false;        // it draws no loss
  // A sender's frames stay in order if they agree in this: the rule whose order they keep, or `early`.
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
      // As much of the frame's start as lies in one piece.
      { Store::bytes(frame) } -> std::same_as<MutableBytes>;
      // The four priority bits of a VLAN tag that a trunk has taken off. A copy has its original's.
      { Store::priority(frame) } -> std::same_as<std::uint32_t>;
      // It lasts from an up leg's release() to a down leg's receive(), and a copy has it too.
      { Store::carry(frame) } -> std::same_as<LegCarry>;
      Store::set_carry(frame, LegCarry{});
      // Asks to keep the frame in its buffer for a while; resume() ends that.
      { store.hold(frame) } -> std::same_as<bool>;
      store.resume(frame);
      // A new frame with these bytes and this priority, or null if there is no buffer.
      { store.make(bytes, std::uint32_t{}) } -> std::same_as<Frame>;
      { store.clone(frame) } -> std::same_as<Frame>;
      store.discard(frame);
      // The same in bulk, for small frames: up to a burst of buffers, each of which is then given a length
      // and a priority, and filled.
      { store.take_blanks(frames) } -> std::same_as<bool>;
      { Store::resize(frame, std::uint32_t{}, std::uint32_t{}) } -> std::same_as<std::uint8_t*>;
      store.discard(frames);
    };

// The commonest frames after full-size ones, acknowledgements among them, have loops of their own.
inline constexpr std::uint32_t shortest_tiny_frame = 32;
inline constexpr std::uint32_t longest_tiny_frame = 96;

constexpr bool is_tiny(std::size_t length) noexcept {
  return length >= shortest_tiny_frame && length <= longest_tiny_frame;
}

// A few fixed-size moves, which may overlap.
inline void copy_tiny_frame(std::uint8_t* to, const std::uint8_t* from, std::size_t length) noexcept {
  constexpr std::size_t piece = shortest_tiny_frame;
  __builtin_memcpy(to, from, piece);
  if (length > 2 * piece) [[unlikely]] {
    __builtin_memcpy(to + piece, from + piece, piece);
  }
  __builtin_memcpy(to + length - piece, from + length - piece, piece);
}

// For the others, the C library picks the widest moves that the CPU has.
inline void copy_frame(std::uint8_t* to, Bytes from) noexcept {
  if (is_tiny(from.size())) {
    copy_tiny_frame(to, from.data(), from.size());
  } else if (!from.empty()) {
    __builtin_memcpy(to, from.data(), from.size());
  }
}

}  // namespace linksmith
