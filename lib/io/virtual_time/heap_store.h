// A frame store (see frame_store.h) on the heap, for running directions without DPDK.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "link/frame_store.h"

namespace linksmith::inline virtual_time {

struct HeapFrame {
  std::vector<std::uint8_t> bytes;  // shorter than `length` if the capture truncated the frame
  std::uint32_t length = 0;
  std::uint32_t priority = 0;
  LegCarry carry{};
};

// Owns every frame that it makes, and recycles discarded frames.
class HeapStore {
 public:
  using Frame = HeapFrame*;

  struct FrameLayout {
    explicit FrameLayout(Frame frame) noexcept : model(frame) {}
    bool fits(Frame frame) const noexcept {
      return frame->length == model->length && frame->bytes.size() == model->bytes.size() &&
             frame->priority == model->priority;
    }

    Frame model;
  };

  explicit HeapStore(std::uint64_t hold_limit) noexcept : hold_limit_(hold_limit) {}

  static std::uint32_t length(Frame frame) noexcept { return frame->length; }
  static MutableBytes bytes(Frame frame) noexcept { return frame->bytes; }
  static std::uint32_t priority(Frame frame) noexcept { return frame->priority; }
  static void set_priority(Frame frame, std::uint32_t priority) noexcept { frame->priority = priority; }
  static LegCarry carry(Frame frame) noexcept { return frame->carry; }
  static void set_carry(Frame frame, LegCarry carry) noexcept { frame->carry = carry; }

  Frame make(Bytes bytes, std::uint32_t priority = 0) {
    Frame frame = *take_blanks(1, 0);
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

  const Frame* take_blanks(std::size_t count, std::uint32_t /*length*/) {
    while (spare_.size() < count) spare_.push_back(all_.emplace_back(std::make_unique<HeapFrame>()).get());
    blanks_.assign(spare_.end() - static_cast<std::ptrdiff_t>(count), spare_.end());
    spare_.resize(spare_.size() - count);
    return blanks_.data();
  }

  static std::uint8_t* resize(Frame frame, std::uint32_t length, std::uint32_t priority) {
    frame->priority = priority;
    frame->carry = {};
    frame->bytes.resize(frame->length = length);
    return frame->bytes.data();
  }

  void discard(Frame frame) { spare_.push_back(frame); }
  static bool is_reusable(Frame /*frame*/) noexcept { return true; }
  void reuse(std::span<const Frame> frames) { spare_.insert(spare_.end(), frames.begin(), frames.end()); }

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
  std::vector<Frame> blanks_;
};

}  // namespace linksmith::inline virtual_time
