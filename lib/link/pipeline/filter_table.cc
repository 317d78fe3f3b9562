#include "link/pipeline/filter_table.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "link/pipeline/filter_terms.h"

namespace linksmith::pipeline {

FilterTable::FilterTable(std::vector<std::optional<Filter>> filters) : filters_(std::move(filters)) {
  for (std::uint16_t number = 1; number <= filters_.size() && catch_all_ == none; ++number) {
    const std::optional<Filter>& filter = filters_[number - 1U];
    if (!filter) catch_all_ = number;
    for (FilterTerm& term : filter ? terms_of(*filter) : std::vector<FilterTerm>()) {
      const NamedHeaders& named = filter->named();
      const auto known = std::ranges::find(views_, named, &View::named);
      add(known != views_.end() ? *known : views_.emplace_back(View{named, ip_header_offset(named), number}),
          std::move(term), number);
    }
  }
  for (View& view : views_) {
    for (Space& space : view.spaces) std::ranges::for_each(space.tuples, index);
  }
}

[[gnu::noinline]] void FilterTable::search_bucket(const Entry* entries, std::uint32_t number, Key key,
                                                  std::size_t form, Candidate& frame) const noexcept {
  const Candidate::Shown& shown = frame.shown[form];
  for (; number != 0 && entries[number].filter < frame.best; number = entries[number].next) {
    const Entry& entry = entries[number];
    if (entry.key == key && (entry.is_sure_of(shown.size, frame.ip_length) ||
                             filters_[entry.filter - 1U]->accepts({{shown.data, shown.size}, frame.length})))
      frame.best = entry.filter;
  }
}

template <bool IsWide>
[[gnu::always_inline]] inline void FilterTable::search(const Tuple& tuple, std::size_t type, std::size_t form,
                                                       std::span<Candidate> frames) const noexcept {
  const std::array<Word, key_words> words = tuple.words;
  const std::uint32_t ip_length_mask = tuple.reach_after_ip_header != 0 ? ~0U : 0;
  const auto [first, reach, shift] = std::tuple(tuple.first, std::uint32_t{tuple.reach}, tuple.shift);
  const auto [buckets, entries] = std::pair(tuple.buckets.data(), tuple.entries.data());
  for (Candidate& frame : frames) {
    const Candidate::Shown shown = frame.shown[form];
    if ((shown.type != type && type != any_type) || frame.best <= first || shown.size < reach ||
        (IsWide && shown.size < tuple.reach_after_ip_header + (frame.ip_length & ip_length_mask)))
      continue;
    const auto read = [&](std::size_t i) -> std::uint64_t {
      std::uint32_t value = 0;
      std::memcpy(&value,
                  shown.data + words[i].offset + (IsWide ? frame.ip_length & words[i].ip_length_mask : 0),
                  sizeof value);
      return value & words[i].mask;
    };
    const Key key = !IsWide            ? Key{read(0)}
                    : tuple.reach == 0 ? Key{}
                                       : Key{read(0) | read(1) << 32U, read(2) | read(3) << 32U};
    const std::uint32_t number = buckets[bucket_of(key, shift)];
    if (number == 0) continue;
    const Entry& entry = entries[number];
    if (entry.filter < frame.best && entry.key[0] == key[0] && (!IsWide || entry.key[1] == key[1]) &&
        entry.is_sure_of(shown.size, frame.ip_length)) [[likely]] {
      frame.best = entry.filter;
    } else if (entry.next != 0 || entry.key[0] == key[0]) {
      search_bucket(entries, number, key, form, frame);
    }
  }
}

// The outer loop is over tuples, so that the frames' cache misses overlap.
[[gnu::always_inline]] inline void FilterTable::search(const View& view, std::uint32_t type_bits,
                                                       std::span<Candidate> frames) const noexcept {
  const std::size_t form = view.named.fields ? 1 : 0;
  for (const Space& space : view.spaces) {
    if (space.type != any_type && (space.type & ~type_bits) != 0) continue;
    for (const Tuple& tuple : space.tuples) {
      const bool is_one_word =
          tuple.reach != 0 && tuple.words[1].mask == 0 && tuple.reach_after_ip_header == 0;
      is_one_word ? search<false>(tuple, space.type, form, frames)
                  : search<true>(tuple, space.type, form, frames);
    }
  }
}

unsigned FilterTable::find(FrameView& frame) const noexcept {
  Candidate candidate{};
  candidate.best = catch_all_;
  for (const View& view : views_) {
    if (view.first >= candidate.best) break;
    const FrameView::Shown& shown = frame.show(view.named);
    view.named.fields ? candidate.show_fields(shown.bytes) : candidate.show(shown, view.ip_header);
    search(view, candidate.shown[view.named.fields ? 1 : 0].type, {&candidate, 1});
  }
  return candidate.best;
}

void FilterTable::find(std::array<std::uint32_t, 2> type_bits, std::span<Candidate> frames) const noexcept {
  for (Candidate& frame : frames) frame.best = catch_all_;
  for (const View& view : views_) search(view, type_bits[view.named.fields ? 1 : 0], frames);
}

void FilterTable::add(View& view, FilterTerm term, std::uint16_t filter) {
  const auto type_at = static_cast<std::uint32_t>(view.ip_header - 2);
  const auto is_whole = [&](std::uint32_t offset) {
    const auto found = term.bytes.find({false, offset});
    return found != term.bytes.end() && found->second.mask == 0xff;
  };
  const auto take = [&](ByteAddress address) {
    const auto node = term.bytes.extract(address);
    return node.empty() ? KnownBits{} : node.mapped();
  };
  std::size_t type = any_type;
  if (is_whole(type_at) && is_whole(type_at + 1))
    type = std::size_t{take({false, type_at}).value} << 8U | take({false, type_at + 1}).value;

  // Each word ends with a byte that the filter reads, so a frame too short for the word cannot match the
  // term.
  Tuple shape{.first = filter};
  Key key{};
  for (std::size_t i = 0; i < key_words && !term.bytes.empty() && term.bytes.rbegin()->first.offset >= 3;
       ++i) {
    const auto [after_ip_header, last] = term.bytes.rbegin()->first;
    std::array<std::uint8_t, 4> masks{};
    std::array<std::uint8_t, 4> values{};
    for (std::uint32_t k = 0; k < masks.size(); ++k) {
      const KnownBits bits = take({after_ip_header, last - 3 + k});
      masks[k] = bits.mask;
      values[k] = bits.value;
    }
    shape.words[i] = {static_cast<std::uint16_t>(last - 3),
                      static_cast<std::uint16_t>(after_ip_header ? 0xffff : 0),
                      std::bit_cast<std::uint32_t>(masks)};
    key[i / 2] |= std::uint64_t{std::bit_cast<std::uint32_t>(values)} << (i % 2 * 32);
    const auto end = static_cast<std::uint16_t>(last + 1);
    shape.reach = std::max(shape.reach, end);
    if (after_ip_header) shape.reach_after_ip_header = std::max(shape.reach_after_ip_header, end);
  }

  const auto known_space = std::ranges::find(view.spaces, type, &Space::type);
  std::vector<Tuple>& tuples =
      (known_space != view.spaces.end() ? *known_space : view.spaces.emplace_back(Space{type})).tuples;
  const auto known = std::ranges::find(tuples, shape.words, &Tuple::words);
  (known != tuples.end() ? *known : tuples.emplace_back(shape))
      .entries.push_back({key, 0, filter, term.is_sufficient && term.bytes.empty() ? term.reach : unsure,
                          term.reach_after_ip_header});
}

// Most buckets stay empty, so that a frame which matches nothing seldom costs a mispredicted branch.
void FilterTable::index(Tuple& tuple) {
  tuple.buckets.resize(std::bit_ceil(std::max<std::size_t>(8 * tuple.entries.size(), 256)));
  tuple.shift = 64 - static_cast<unsigned>(std::countr_zero(tuple.buckets.size()));
  for (auto number = static_cast<std::uint32_t>(tuple.entries.size() - 1); number != 0; --number) {
    Entry& entry = tuple.entries[number];
    entry.next = std::exchange(tuple.buckets[bucket_of(entry.key, tuple.shift)], number);
  }
}

}  // namespace linksmith::pipeline
