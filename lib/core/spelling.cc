#include "core/spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/decimal_value.h"
#include "core/error.h"

namespace linksmith::inline core {
namespace {

// What other tools call the same things.
constexpr auto synonyms =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"bandwidth", "rate"},
                                                                  {"bw", "rate"},
                                                                  {"speed", "rate"},
                                                                  {"latency", "delay"},
                                                                  {"rtt", "delay"},
                                                                  {"drop", "loss"},
                                                                  {"plr", "loss"},
                                                                  {"limit", "queue"},
                                                                  {"buffer", "queue"},
                                                                  {"filter", "match"},
                                                                  {"dup", "duplicate"},
                                                                  {"nodes", "between"}});

// Insertions, deletions, replacements and swaps of neighbours cost one each.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t best = std::max(i, j);
      if (i > 0 && j > 0) {
        const std::size_t replace = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
        best = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, replace});
      }
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        best = std::min(best, cost[i - 2][j - 2] + 1);
      }
      cost[i][j] = best;
    }
  }
  return cost.back().back();
}

}  // namespace

std::optional<std::string_view> nearest_word(std::string_view typed,
                                             std::span<const std::string_view> known) {
  constexpr std::size_t longest_word = 64;
  const std::string word = lowered(typed.substr(0, longest_word));
  for (const auto& [theirs, ours] : synonyms) {
    if (word == theirs && std::ranges::count(known, ours) != 0) return ours;
  }
  const auto begins_so = [&](std::string_view other) { return word.size() >= 3 && other.starts_with(word); };
  if (std::ranges::count_if(known, begins_so) == 1) return *std::ranges::find_if(known, begins_so);
  std::optional<std::string_view> nearest;
  std::size_t least = longest_word;
  for (const std::string_view candidate : known) {
    const std::string other = lowered(candidate.substr(0, longest_word));
    const std::size_t distance = edit_distance(word, other);
    const std::size_t shorter = std::min(word.size(), other.size());
    const std::size_t longer = std::max(word.size(), other.size());
    const bool is_slip = distance <= (longer + 1) / 3 && distance <= (shorter + 1) / 2;
    const bool is_part = shorter >= 4 && (word.find(other) != std::string::npos || begins_so(other));
    if ((is_slip || is_part) && distance < least) {
      nearest = candidate;
      least = distance;
    }
  }
  return nearest;
}

std::string_view remark_on_false_friend(std::string_view typed, std::span<const std::string_view> known) {
  if (lowered(typed) != "queues" || std::ranges::count(known, "queue") == 0) return {};
  return "; 'queues' is set at the start, for a whole link or topology, and 'queue' is the size of the "
         "buffer";
}

std::string suggestion(std::string_view typed, std::span<const std::string_view> known,
                       std::string_view nearest) {
  constexpr std::size_t most_listed = 40;
  if (const std::string_view remark = remark_on_false_friend(typed, known); !remark.empty())
    return std::string(remark);
  if (const std::optional<std::string_view> word = nearest_word(typed, known))
    return fmt::format("; the {} is '{}'", nearest, *word);
  if (known.empty() || known.size() > most_listed) return {};
  return fmt::format("; choose from: {}", fmt::join(known, ", "));
}

std::size_t choose_word(std::string_view typed, std::span<const std::string_view> known) {
  const auto found = std::ranges::find(known, lowered(trimmed(typed)));
  if (found == known.end())
    throw InputError(fmt::format("'{}' is not one of: {}", typed, fmt::join(known, ", ")));
  return static_cast<std::size_t>(found - known.begin());
}

std::string no_such(std::string_view what, std::string_view name, std::span<const std::string> known) {
  const std::vector<std::string_view> words(known.begin(), known.end());
  return fmt::format("there is no {} '{}'{}", what, name, suggestion(name, words));
}

}  // namespace linksmith::inline core
