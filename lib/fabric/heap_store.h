// Frames on the heap, for running directions without DPDK.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "shape/frame_store.h"

namespace linksmith {

struct HeapFrame {
  std::vector<std::uint8_t> bytes;  // fewer than `length` if a capture cut the frame short
  std::uint32_t length = 0;
  std::uint32_t priority = 0;
  LegCarry carry{};
};

// Owns every frame that it makes, and uses discarded ones again.
class HeapStore {
 public:
  using Frame = HeapFrame*;

  explicit HeapStore(std::uint64_t hold_limit) noexcept : hold_limit_(hold_limit) {}

  static std::uint32_t length(Frame frame) noexcept { return frame->length; }
  static MutableBytes bytes(Frame frame) noexcept { return frame->bytes; }
  static std::uint32_t priority(Frame frame) noexcept { return frame->priority; }
  static LegCarry carry(Frame frame) noexcept { return frame->carry; }
  static void set_carry(Frame frame, LegCarry carry) noexcept { frame->carry = carry; }

  Frame make(Bytes bytes, std::uint32_t priority = 0) {
    if (spare_.empty()) spare_.push_back(all_.emplace_back(std::make_unique<HeapFrame>()).get());
    Frame frame = spare_.back();
    spare_.pop_back();
    frame->bytes.assign(bytes.begin(), bytes.end());
    frame->length = static_cast<std::uint32_t>(bytes.size());
    frame->priority = priority;
    frame->carry = {};
    return frame;
  }

  Frame clone(Frame frame) {
    Frame copy = make(frame->bytes, frame->priority);
    copy->length = frame->length;
    copy->carry = frame->carry;
    return copy;
  }

  bool take_blanks(std::span<Frame> frames) {
    for (Frame& frame : frames) frame = make({});
    return true;
  }

  static std::uint8_t* resize(Frame frame, std::uint32_t length, std::uint32_t priority) {
    frame->priority = priority;
    frame->bytes.resize(frame->length = length);
    return frame->bytes.data();
  }

  void discard(Frame frame) { spare_.push_back(frame); }
  void discard(std::span<const Frame> frames) { spare_.insert(spare_.end(), frames.begin(), frames.end()); }

  bool hold(Frame frame) noexcept {
    if (held_bytes_ + footprint(frame) > hold_limit_) return false;
    held_bytes_ += footprint(frame);
    peak_held_bytes_ = std::max(peak_held_bytes_, held_bytes_);
    return true;
  }

  void resume(Frame frame) noexcept { held_bytes_ -= footprint(frame); }

  std::size_t frames_in_use() const noexcept { return all_.size() - spare_.size(); }
  std::uint64_t peak_held_bytes() const noexcept { return peak_held_bytes_; }

 private:
  static std::uint64_t footprint(Frame frame) noexcept { return sizeof(HeapFrame) + frame->bytes.capacity(); }

  std::uint64_t hold_limit_;
  std::uint64_t held_bytes_ = 0;
  std::uint64_t peak_held_bytes_ = 0;
  std::vector<std::unique_ptr<HeapFrame>> all_;
  std::vector<Frame> spare_;
};

}  // namespace linksmith
