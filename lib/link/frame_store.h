// What a direction needs from the owner of the frames that pass through it: DPDK's pool, or the heap.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "core/quantities.h"
#include "link/packet/headers.h"

namespace linksmith::inline link {

// Frames up to this length are copied into the direction's own records, which is faster than coming back to
// thousands of cold buffers, and far smaller. Longer ones are cheaper to leave where they are.
inline constexpr std::uint32_t longest_small_frame = 512;

// Twice the usual, which halves the clock reads and other work for each burst: about a tenth more packets.
inline constexpr std::size_t burst_size = 64;

// Frames that are due, with their deadlines. Those of one direction rise.
template <class Frame>
struct Departures {
  std::size_t count = 0;
  std::array<Frame, burst_size> frames;
  std::array<Time, burst_size> deadlines;
};

// What a LAN's up leg tells the down leg of a frame, so that a delay or a loss can be from member to member.
struct LegCarry {
  static constexpr std::uint64_t extra_mask = (std::uint64_t{1} << 40U) - 1;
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
      // The same in bulk: up to a burst of buffers for frames of this length, or null. The list lasts until
      // the next call. Each is then given the length and a priority, and filled.
      { store.take_blanks(std::size_t{}, std::uint32_t{}) } -> std::same_as<const Frame*>;
      { Store::resize(frame, std::uint32_t{}, std::uint32_t{}) } -> std::same_as<std::uint8_t*>;
      // A faster discard(), for up to a burst of frames of which each is reusable.
      { store.is_reusable(frame) } -> std::same_as<bool>;
      store.reuse(frames);
      // Whether another frame is sure to be the same in all of that but for what its bytes are.
      { typename Store::Likeness(frame).fits(frame) } -> std::same_as<bool>;
    };

struct AnyCopier {
  std::size_t length;

  void operator()(std::uint8_t* to, const std::uint8_t* from) const noexcept {
    if (length != 0) __builtin_memcpy(to, from, length);
  }
};

// Calls `use` with a function that copies frames of this length, so that a loop over many need not ask again.
// The commonest after full-size ones, acknowledgements among them, take a few fixed-size moves, which may
// overlap. For the others, the C library picks the widest moves that the CPU has.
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
