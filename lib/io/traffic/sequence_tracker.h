// Classifies each frame of an endless stream as in order, reordered or duplicate, in constant memory.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "io/traffic/load_frame.h"

namespace linksmith::inline traffic {

struct SequenceCounts {
  std::uint64_t received = 0;   // distinct sequence numbers
  std::uint64_t reordered = 0;  // received frames that came after a higher number
  std::uint64_t duplicated = 0;
  std::uint64_t unplaced = 0;  // older than the window, so either reordered or duplicate
  std::uint64_t missing = 0;   // gaps between the lowest number and the highest

  // Adds the counts of another stream.
  void operator+=(const SequenceCounts& other) noexcept {
    received += other.received;
    reordered += other.reordered;
    duplicated += other.duplicated;
    unplaced += other.unplaced;
    missing += other.missing;
  }
  bool operator==(const SequenceCounts&) const = default;
};

class SequenceTracker {
 public:
  // How far behind the highest number a frame can still be classified: 0.5 s of 64-byte frames at 100 Gbit/s.
  static constexpr std::uint64_t default_window = 1U << 26U;

  // `window` must be a power of two, and at least 128.
  explicit SequenceTracker(std::uint64_t window = default_window)
      : window_(window), gaps_(window / word_bits, ~std::uint64_t{0}) {}

  // `number` is the truncated sequence number from the frame. Returns whether it is new.
  bool note(std::uint64_t number) noexcept {
    constexpr unsigned unused_bits = 64 - LoadMark::sequence_bits;
    const std::int64_t ahead = static_cast<std::int64_t>((number - next_) << unused_bits) >> unused_bits;
    if (ahead != 0) [[unlikely]] {
      return ahead < 0 && has_begun() ? note_behind(static_cast<std::uint64_t>(-ahead))
                                      : note_ahead(number, ahead);
    }
    if (next_ % word_bits == 0) word_of(next_) = 0;
    ++next_;
    return true;
  }

  SequenceCounts counts() const noexcept;

 private:
  static constexpr std::uint64_t word_bits = 64;
  // Sequence numbers are offset by this, so that a late frame from before the first one does not underflow.
  static constexpr std::uint64_t origin = std::uint64_t{1} << LoadMark::sequence_bits;

  bool has_begun() const noexcept { return next_ != lowest_; }
  std::uint64_t& word_of(std::uint64_t number) noexcept {
    return gaps_[(number & (window_ - 1)) / word_bits];
  }
  bool note_ahead(std::uint64_t number, std::int64_t ahead) noexcept;

  bool note_behind(std::uint64_t distance) noexcept {
    const std::uint64_t number = next_ - distance;
    const std::uint64_t bit = std::uint64_t{1} << number % word_bits;
    if (distance > window_ - word_bits) {
      ++counts_.unplaced;
      return false;
    }
    if ((word_of(number) & bit) == 0) {
      ++counts_.duplicated;
      return false;
    }
    word_of(number) &= ~bit;
    ++counts_.reordered;
    if (number < lowest_) counts_.missing += std::exchange(lowest_, number) - number;
    --counts_.missing;
    return true;
  }

  std::uint64_t window_;
  // A bitmap of the window, with 1 for a missing number. Bits above the highest number in its word are 0.
  std::vector<std::uint64_t> gaps_;
  std::uint64_t lowest_ = origin;
  std::uint64_t next_ = origin;  // the highest number plus 1
  SequenceCounts counts_;
};

}  // namespace linksmith::inline traffic
