#include "link/pipeline/calendar.h"

#include <span>

#include "core/prefetch.h"

namespace linksmith::pipeline {
namespace {

std::size_t slot_count_for(Duration span, std::uint64_t records) {
  constexpr Duration narrowest_slot{256};
  const auto most = static_cast<std::uint64_t>(span / narrowest_slot);
  return std::bit_ceil(std::clamp<std::uint64_t>(std::min(records / 4, most), 4096, 1U << 21U));
}

// Covers the whole record if its frame is at most 64 bytes long.
[[gnu::always_inline]] inline void prefetch_record(Record* record) {
  prefetch_between(record, record->at(Record::size_with(64)));
}

// Merge-sorts the first `count` records of the list.
// NOLINTNEXTLINE(misc-no-recursion): as deep as log2(count)
RecordList sorted_by_rank(RecordList& list, std::size_t count) {
  RecordList sorted;
  if (count == 1) sorted.push_back(list.take_front());
  if (count <= 1) return sorted;
  RecordList first = sorted_by_rank(list, count / 2);
  RecordList second = sorted_by_rank(list, count - count / 2);
  while (!first.empty() || !second.empty()) {
    const bool takes_second =
        first.empty() || (!second.empty() && second.front().rank() < first.front().rank());
    sorted.push_back((takes_second ? second : first).take_front());
  }
  return sorted;
}

}  // namespace

// A quarter of the ring is headroom for a worker that runs late.
Calendar::Calendar(Duration span, std::uint64_t records, std::byte* pool_start)
    : origin_(reinterpret_cast<std::uint64_t*>(pool_start)),
      span_(span),
      place_mask_(slot_count_for(span, records) - 1),
      shift_(static_cast<unsigned>(
          std::bit_width(static_cast<std::uint64_t>(span.count()) / (place_mask_ / 4 * 3)))),
      latest_(place_mask_ + 1),
      used_(latest_.size() / word_bits),
      used_words_(used_.size() / word_bits) {}

bool Calendar::reaches(std::uint64_t slot) noexcept {
  if (in_ring_ != 0 || slot < next_) return false;
  next_ = slot - slot_of(Time(span_));
  return true;
}

std::uint64_t Calendar::first_slot() const noexcept {
  if (in_ring_ == 0) return no_slot;
  const auto zeros = [](std::uint64_t word) { return static_cast<unsigned>(std::countr_zero(word)); };
  if (const std::uint64_t word = used_[(next_ & place_mask_) / word_bits] >> next_ % word_bits; word != 0)
    return next_ + zeros(word);
  for (std::uint64_t index = next_ / word_bits + 1;; index += word_bits - index % word_bits) {
    const std::size_t place = index & (used_.size() - 1);
    if (const std::uint64_t word = used_words_[place / word_bits] >> place % word_bits; word != 0)
      return (index + zeros(word)) * word_bits + zeros(used_[place + zeros(word)]);
  }
}

Record* Calendar::refill(Time now) noexcept {
  while (tied_.empty()) {
    const std::uint64_t slot = first_slot();
    if (!wheel_.empty()) [[unlikely]] {
      RecordList ties;
      std::size_t count = 0;
      Time until = std::min(now, start_of(slot) - Duration(1));
      for (Record* record = nullptr; (record = wheel_.pop_due(until)) != nullptr; ++count) {
        ties.push_back(*record);
        until = record->time;
      }
      tied_ = sorted_by_rank(ties, count);
      if (count != 0) break;
    }
    if (slot > slot_of(now)) {
      next_ = std::max(next_, std::min(slot, slot_of(now)));
      return nullptr;
    }
    open(slot, now);
    if (taken_ != sorted_count_) return sorted_[taken_]->time <= now ? sorted_[taken_] : nullptr;
  }
  return tied_.front().time <= now ? &tied_.front() : nullptr;
}

// Each slot is visited a few times before it is due, and each visit prefetches one more record of its chain.
[[gnu::always_inline]] inline void Calendar::fetch_ahead(std::uint64_t slots) const noexcept {
  constexpr std::uint64_t visits = 3;
  constexpr std::uint64_t slots_between = 24;
#pragma GCC unroll 8
  for (std::uint64_t depth = 0; depth < visits; ++depth) {
    const std::uint64_t end = next_ + (visits - depth) * slots_between;
    for (std::uint64_t slot = end - slots; slot != end; ++slot) {
      std::uint32_t number = latest_[slot & place_mask_];
      for (std::uint64_t link = 0; link < depth && number != 0; ++link) number = inserted_before(number);
      if (number != 0) prefetch_record(&record_at(number));
    }
  }
}

void Calendar::open(std::uint64_t slot, Time now) noexcept {
  const std::size_t word = (slot & place_mask_) / word_bits;
  const std::uint64_t first_bit = std::uint64_t{1} << slot % word_bits;
  std::uint64_t width = wheel_.empty() ? std::min(slot_of(now) - slot + 1, word_bits - slot % word_bits) : 1;
  const auto slots = [&] { return used_[word] & (~std::uint64_t{0} >> (word_bits - width)) * first_bit; };
  decltype(sorted_) found;
  std::size_t count = 0;
  while ((count = gather(word, slots(), found)) > found.size() && width > 1) width = (width + 3) / 4;

  const std::uint32_t first_chain = latest_[slot & place_mask_];
  for (std::uint64_t bits = slots(); bits != 0; bits &= bits - 1)
    latest_[word * word_bits + static_cast<unsigned>(std::countr_zero(bits))] = 0;
  used_[word] &= ~slots();
  if (used_[word] == 0) used_words_[word / word_bits] &= ~(std::uint64_t{1} << word % word_bits);
  next_ = slot + width;
  taken_ = sorted_count_ = 0;
  if (count > found.size() || !wheel_.empty()) return move_to_wheel(first_chain);
  in_ring_ -= count;
  fetch_ahead(width);
  sort(std::span(found).first(count), start_of(slot), Duration(width << shift_));
}

// Walking a slot's chain is a series of cache misses. The chains are interleaved so that the misses overlap.
std::size_t Calendar::gather(std::size_t word, std::uint64_t slots, std::span<Record*> found) const noexcept {
  std::size_t count = 0;
  for (; slots != 0; slots &= slots - 1) {
    found[count] = &record_at(latest_[word * word_bits + static_cast<unsigned>(std::countr_zero(slots))]);
    prefetch_record(found[count++]);
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (count == found.size()) return count + 1;
    const auto before = static_cast<std::uint32_t>(found[i]->link_and_charge >> Record::link_shift);
    found[count] = before != 0 ? &record_at(before) : found[i];
    prefetch_record(found[count]);
    count += before != 0 ? 1 : 0;
  }
  return count;
}

// A counting sort on the top bits of the times, then an insertion sort that has little left to do. Within a
// slot, `found` lists the newest record first.
void Calendar::sort(std::span<Record* const> found, Time from, Duration width) noexcept {
  constexpr std::size_t most_bins = 512;
  const std::size_t bins = std::min(std::bit_ceil(2 * found.size()), most_bins);
  const auto shift =
      static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(width.count() - 1) / bins));
  const auto bin_of = [&](const Record* record) {
    return static_cast<std::size_t>((record->time - from).count()) >> shift;
  };
  std::array<std::uint16_t, most_bins> ends;
  const std::span used = std::span(ends).first(static_cast<std::size_t>((width.count() - 1) >> shift) + 1);
  std::ranges::fill(used, 0);
  for (const Record* const record : found) ++ends[bin_of(record)];
  std::uint16_t sum = 0;
  for (std::uint16_t& end : used) end = sum = static_cast<std::uint16_t>(sum + end);
  for (Record* const record : found) sorted_[--ends[bin_of(record)]] = record;
  sorted_count_ = found.size();
  for (std::size_t i = 1; i < found.size(); ++i) {
    Record* const record = sorted_[i];
    std::size_t place = i;
    for (; place != 0 && record->leaves_before(*sorted_[place - 1]); --place)
      sorted_[place] = sorted_[place - 1];
    sorted_[place] = record;
  }
}

void Calendar::insert_in_wheel(Record& record) noexcept {
  move_to_wheel(0);
  wheel_.insert(record);
}

void Calendar::move_to_wheel(std::uint32_t number) noexcept {
  Record* earliest = nullptr;
  std::size_t count = 0;
  for (; number != 0; ++count) {
    Record& record = record_at(std::exchange(number, inserted_before(number)));
    record.link_to(earliest == nullptr ? record : *earliest);
    earliest = &record;
  }
  for (in_ring_ -= count; count != 0; --count) wheel_.insert(*std::exchange(earliest, earliest->next()));
  while (taken_ != sorted_count_) wheel_.insert(*sorted_[taken_++]);
}

}  // namespace linksmith::pipeline
