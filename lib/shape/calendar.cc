#include "shape/calendar.h"

namespace linksmith {

Calendar::Calendar(Duration span, std::byte* pool_start) noexcept
    : origin_(reinterpret_cast<Record*>(pool_start)),
      shift_(static_cast<unsigned>(
          std::bit_width(static_cast<std::uint64_t>(span.count()) / (slot_count - slot_count / 32 - 2)))) {}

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
