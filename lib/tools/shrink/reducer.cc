#include "tools/shrink/reducer.h"

#include <algorithm>

namespace linksmith::shrink {

bool Reducer::accept(const std::optional<Impairments>& candidate, bool patiently) {
  if (!candidate || passed_.contains(*candidate)) return false;
  unsigned failures = 0;
  for (unsigned passes = 0;
       failures < confirmations_ && passes < (is_flaky_ || patiently ? confirmations_ : 1);) {
    ++(test_(*candidate) ? failures : passes);
    // The test is flaky, so sets that passed only once may have passed by luck.
    if (failures != 0 && passes != 0 && !std::exchange(is_flaky_, true)) passed_.clear();
  }
  if (failures == confirmations_) smallest_ = current_ = *candidate;
  // Cache only small sets, since large ones are not tried twice.
  if (failures < confirmations_ && candidate->size() < 100) passed_.insert(*candidate);
  return failures == confirmations_;
}

Impairments Reducer::without(std::size_t first, std::size_t count) const {
  Impairments rest = current_;
  const auto start = rest.begin() + static_cast<std::ptrdiff_t>(first);
  rest.erase(start, start + static_cast<std::ptrdiff_t>(count));
  return rest;
}

std::optional<Impairments> Reducer::moved_up(Impairments set, std::optional<std::size_t> counter,
                                             std::uint64_t position, std::uint64_t by) const {
  bool any = false;
  for (Impairment& each : set) {
    if (!counter || tracks_[each.track].counter != counter || each.position <= position) continue;
    if (each.position <= by) return std::nullopt;
    each.position -= by;
    any = true;
  }
  const auto clash = [&](const Impairment& a, const Impairment& b) {
    const bool may_share = tracks_[a.track].use.effect() == Effect::bit_error && a.value < b.value;
    return a.track == b.track && a.position >= b.position + (may_share ? 1 : 0);
  };
  return any && std::ranges::adjacent_find(set, clash) == set.end() ? std::optional(std::move(set))
                                                                    : std::nullopt;
}

bool Reducer::remove_run(std::size_t first, std::size_t count) {
  const Impairment last = current_[first + count - 1];
  const Track& track = tracks_[last.track];
  const auto of_track = static_cast<std::uint64_t>(
      std::ranges::count(std::span(current_).subspan(first, count), last.track, &Impairment::track));
  const bool are_losses = track.use.effect() != Effect::jitter && track.use.effect() != Effect::duplicate;
  const Impairments rest = without(first, count);
  return accept(rest) || (are_losses && accept(moved_up(rest, track.counter, last.position, of_track)));
}

// Works backwards, since impairments after the failure's cause matter least.
bool Reducer::remove_runs(std::size_t length) {
  bool any = false;
  for (std::size_t end = current_.size(); end > 0;) {
    const std::size_t count = std::min(length, end);
    end -= count;
    any = remove_run(end, count) || any;
  }
  return any;
}

// A lost reply also adds packets in the other direction, and one loss may cause several retransmissions.
bool Reducer::remove_and_move_others(std::size_t index) {
  const Impairment gone = current_[index];
  const std::optional<std::size_t> counter = tracks_[gone.track].counter;
  const Impairments rest = without(index, 1);
  for (const std::optional<Impairments>& start :
       {std::optional(rest), moved_up(rest, counter, gone.position, 1)}) {
    for (std::size_t i = 0; start && i < start->size(); ++i) {
      const Impairment& other = (*start)[i];
      if (tracks_[other.track].counter != counter &&
          accept(moved_up(*start, tracks_[other.track].counter, other.position - 1, 1)))
        return true;
    }
  }
  return std::ranges::any_of(std::array{1U, 2U, 3U, 4U},
                             [&](unsigned by) { return accept(moved_up(rest, counter, gone.position, by)); });
}

bool Reducer::reduce(const Impairments& start) {
  constexpr std::size_t few = 16;
  if (!accept(start, true)) return false;
  for (std::size_t track = tracks_.size(); track-- > 0;) {
    const auto own = std::ranges::equal_range(current_, track, {}, &Impairment::track);
    if (!own.empty()) accept(without(static_cast<std::size_t>(own.begin() - current_.begin()), own.size()));
  }
  for (std::size_t length = current_.size() / 2; length > 1; length = std::min(length, current_.size()) / 2)
    remove_runs(length);
  // Stop after two rounds that remove nothing. The second round ignores the cached passes.
  for (int idle_rounds = 0; idle_rounds < 2;) {
    const bool was_flaky = is_flaky_;
    if (idle_rounds == 1) passed_.clear();
    bool any = remove_runs(1);
    for (std::size_t index = 0; !any && idle_rounds == 0 && index < current_.size() && current_.size() <= few;
         ++index)
      any = remove_and_move_others(index);
    idle_rounds = any || is_flaky_ != was_flaky ? 0 : idle_rounds + 1;
  }
  return true;
}

}  // namespace linksmith::shrink
