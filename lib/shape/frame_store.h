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

template <class Store, class Frame = typename Store::Frame>
concept FrameStore = std::is_pointer_v<Frame> && requires(Store store, Frame frame, Bytes bytes) {
  // Without the FCS.
  { Store::length(frame) } -> std::same_as<std::uint32_t>;
  // As much of the frame's start as lies in one piece.
  { Store::bytes(frame) } -> std::same_as<MutableBytes>;
  // Asks to keep the frame in its buffer for a while; resume() ends that.
  { store.hold(frame) } -> std::same_as<bool>;
  store.resume(frame);
  // A new frame with these bytes, or null if there is no buffer.
  { store.make(bytes) } -> std::same_as<Frame>;
  { store.clone(frame) } -> std::same_as<Frame>;
  store.discard(frame);
};

// A few fixed-size moves for the common minimum-size frame, in place of a call.
inline void copy_frame(std::uint8_t* to, Bytes from) noexcept {
  constexpr std::size_t half = 32;
  if (from.size() >= half && from.size() <= 2 * half) [[likely]] {
    __builtin_memcpy(to, from.data(), half);
    __builtin_memcpy(to + from.size() - half, from.data() + from.size() - half, half);
  } else if (!from.empty()) {
    __builtin_memcpy(to, from.data(), from.size());
  }
}

}  // namespace linksmith
