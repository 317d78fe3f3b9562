#include "io/traffic/sequence_tracker.h"

#include <algorithm>

namespace linksmith::inline traffic {

bool SequenceTracker::note_ahead(std::uint64_t number, std::int64_t ahead) noexcept {
  const std::uint64_t highest = has_begun() ? next_ + static_cast<std::uint64_t>(ahead) : origin + number;
  has_begun() ? counts_.missing += highest - next_ : lowest_ = highest;
  const auto bits_from = [](std::uint64_t first) { return ~std::uint64_t{0} << first % word_bits; };
  // Only the part of a long gap that lies within the window needs marking.
  const std::uint64_t first = std::max(next_, highest / word_bits * word_bits - window_ + word_bits);
  if (first % word_bits == 0) word_of(first) = 0;
  word_of(first) |= bits_from(first);
  for (std::uint64_t word = first / word_bits + 1; word <= highest / word_bits; ++word)
    word_of(word * word_bits) = ~std::uint64_t{0};
  word_of(highest) &= ~bits_from(highest);
  next_ = highest + 1;
  return true;
}

SequenceCounts SequenceTracker::counts() const noexcept {
  SequenceCounts counts = counts_;
  counts.received = next_ - lowest_ - counts.missing;
  return counts;
}

}  // namespace linksmith::inline traffic
