// Lets an effect register itself during static initialisation. The library must be linked as a whole archive.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace linksmith::effects {

template <class Entry>
class Registered {
 public:
  Registered(int place, const Entry& entry) noexcept {
    auto& [places, entries] = lists();
    const auto later = std::ranges::upper_bound(places, place);
    entries.insert(entries.begin() + (later - places.begin()), entry);
    places.insert(later, place);
  }

  // Sorted by `place`. The list is complete once main() has begun.
  static std::span<const Entry> all() noexcept { return lists().second; }

 private:
  using Lists = std::pair<std::vector<int>, std::vector<Entry>>;

  static Lists& lists() noexcept {
    static Lists both;
    return both;
  }
};

}  // namespace linksmith::effects
