#include "shape/calendar.h"

#include <span>

namespace linksmith {

Calendar::Calendar(Duration span, std::byte* pool_start) noexcept
    : origin_(reinterpret_cast<Record*>(pool_start)),
      shift_(static_cast<unsigned>(
          std::bit_width(static_cast<std::uint64_t>(span.count()) / (slot_count - slot_count / 32 - 2)))) {}

void Calendar::fetch_ahead() const noexcept {
  std::array<std::uint32_t, word_bits> chains;
  std::size_t count = 0;
  for (std::uint64_t bits = used_[fetched_word_]; bits != 0; bits &= bits - 1) {
    chains[count] = latest_[fetched_word_ * word_bits + static_cast<unsigned>(std::countr_zero(bits))];
    prefetch(origin_ + chains[count++], 2 * cache_line);
  }
  while (count > 1) {
    for (const std::uint32_t number : std::span(chains).first(std::exchange(count, 0))) {
      const std::uint32_t next = chains[count] = origin_[number].link;
      prefetch(origin_ + next, 2 * cache_line);
      count += next != 0 ? 1 : 0;
    }
    asm volatile("");  // or GCC drops the loop, which has no effect
  }
}

void Calendar::insert_in_wheel(Record& record) noexcept {
  move_to_wheel(0);
  wheel_.insert(record);
}

void Calendar::move_to_wheel(std::uint32_t number) noexcept {
  std::uint32_t earliest = 0;
  for (; number != 0; --in_ring_)
    earliest = std::exchange(number, std::exchange(origin_[number].link, earliest));
  while (earliest != 0) wheel_.insert(origin_[std::exchange(earliest, origin_[earliest].link)]);
  while (sorted_count_ != 0) wheel_.insert(*sorted_[--sorted_count_]);
}

}  // namespace linksmith
