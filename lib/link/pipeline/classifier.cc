#include "link/pipeline/classifier.h"

#include <algorithm>
#include <bit>
#include <map>
#include <string>

#include "link/packet/header_fields.h"
#include "link/pipeline/headers.h"

namespace linksmith::pipeline {

Classifier::Classifier(const std::vector<std::optional<Filter>>& filters,
                       std::span<const std::uint16_t> parents) {
  std::vector<Branch> branches(filters.size() + 1);
  std::vector<std::vector<std::uint16_t>> children(branches.size());
  for (std::size_t i = 0; i < filters.size(); ++i) {
    children[parents.empty() ? 0 : parents[i]].push_back(static_cast<std::uint16_t>(i + 1));
    if (!filters[i]) continue;
    const NamedHeaders& named = filters[i]->named();
    (named.fields ? has_maps_ : has_programs_) = true;
    has_slots_ = has_slots_ || named.slots != 0;
    has_tunnels_ = has_tunnels_ || named.tunnels;
  }
  std::map<std::vector<std::string>, std::uint16_t> known;
  for (std::size_t number = 0; number < branches.size(); ++number) {
    if (children[number].empty() && number != 0) continue;
    std::vector<std::optional<Filter>> own;
    std::vector<std::string> texts;
    for (const std::uint16_t child : children[number])
      texts.push_back(own.emplace_back(filters[child - 1U]) ? own.back()->text() : "");
    const auto [table, is_new] = known.emplace(std::move(texts), tables_.size());
    if (is_new) tables_.emplace_back(std::move(own));
    branches[number] = {table->second, static_cast<std::uint16_t>(children_.size())};
    for (const std::uint16_t child : children[number]) children_.push_back({child, {}});
  }
  for (Child& child : children_) child.below = branches[child.rule];
}

std::uint16_t Classifier::find(FrameView& frame) const noexcept {
  Child found{0, {0, 0}};
  while (found.below.table != no_table) {
    const unsigned best = tables_[found.below.table].find(frame);
    if (best == FilterTable::none) break;
    found = children_[found.below.first_child + best - 1];
  }
  return found.rule;
}

// Each round searches the first frame's table for all frames that are at it, and keeps those that go deeper.
[[gnu::always_inline]] inline void Classifier::descend(std::array<std::uint32_t, 2> type_bits,
                                                       std::span<FilterTable::Candidate> frames,
                                                       std::uint16_t* found) const noexcept {
  const Child* const children = children_.data();
  for (std::size_t count = frames.size(); !frames.empty();) {
    tables_[frames[0].table].find(type_bits, frames.first(count));
    std::size_t kept = count;  // those that go on are gathered at the back
    for (std::size_t i = count; i-- != 0;) {
      FilterTable::Candidate& frame = frames[i];
      if (frame.best == FilterTable::none) continue;
      const Child child = children[frame.first_child + frame.best - 1];
      found[frame.index] = child.rule;
      if (child.below.table == no_table) continue;
      if (--kept != i) frames[kept] = frame;
      frames[kept].table = child.below.table;
      frames[kept].first_child = child.below.first_child;
    }
    frames = frames.subspan(kept);
    if (frames.empty()) return;
    const auto is_at_first = [table = frames[0].table](const FilterTable::Candidate& frame) {
      return frame.table == table;
    };
    count =
        static_cast<std::size_t>(std::partition(frames.begin(), frames.end(), is_at_first) - frames.begin());
  }
}

void Classifier::find(const Burst& burst, std::span<std::uint16_t> found) const noexcept {
  // BPF programs see most frames unchanged. A frame that a FrameView might rewrite is classified separately.
  std::array<FilterTable::Candidate, burst_size> candidates;
  std::array<HeaderFields, burst_size> fields;
  std::array<std::uint32_t, 2> type_bits{burst.type_bits, 0};
  std::uint64_t alone = has_slots_ ? ~std::uint64_t{0} : burst.later_fragments;
  const bool has_programs = has_programs_;
  const std::size_t count = has_slots_ ? 0 : found.size();
  for (std::size_t i = 0; i < count; ++i) {
    found[i] = candidates[i].table = candidates[i].first_child = 0;
    candidates[i].ip_length = 0;
    candidates[i].index = static_cast<std::uint16_t>(i);
    if (!has_programs) continue;
    const Arrival& frame = burst.frames[i];
    candidates[i].show({frame.bytes(), frame.length}, ethernet_header_size);
    if (may_hide_transport(frame.bytes())) [[unlikely]] {
      alone |= std::uint64_t{is_plain_ipv6(frame.bytes()) ? 0U : 1U} << i;
    }
  }
  for (std::size_t i = 0; has_maps_ && i < count; ++i) {
    read_fields(burst.frames[i].bytes(), tag::pcp_of(burst.frames[i].tag), has_tunnels_, fields[i].data());
    candidates[i].show_fields(fields[i]);
    type_bits[1] |= candidates[i].shown[1].type;
  }
  descend(type_bits, std::span(candidates).first(count), found.data());
  for (std::size_t i = 0;
       alone != 0 && (i = static_cast<std::size_t>(std::countr_zero(alone))) < found.size();
       alone &= alone - 1) {
    Headers headers(burst, i);
    found[i] = find(headers.view);
  }
}

}  // namespace linksmith::pipeline
