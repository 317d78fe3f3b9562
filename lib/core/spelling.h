// Matches typed words against known ones, and suggests corrections for typos.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace linksmith::inline core {

// The word in `known` that `typed` is probably a typo or a synonym of, or nullopt if none is close.
std::optional<std::string_view> nearest_word(std::string_view typed, std::span<const std::string_view> known);

// The end of a message for a word whose nearest known word means something else. Empty for other words.
std::string_view remark_on_false_friend(std::string_view typed, std::span<const std::string_view> known);

// A suffix for an error message, such as "; the nearest is 'delay'". `nearest` replaces the word "nearest".
// If no word is close, the suffix lists `known`, or is empty if that list is long.
std::string suggestion(std::string_view typed, std::span<const std::string_view> known,
                       std::string_view nearest = "nearest");

// Such as "there is no node 'sever'; the nearest is 'server'".
std::string no_such(std::string_view what, std::string_view name, std::span<const std::string> known);

// The index of `typed` in `known`, ignoring case. Throws an InputError that lists `known` if it is absent.
std::size_t choose_word(std::string_view typed, std::span<const std::string_view> known);

// The same, for an enumeration whose values index `known`.
template <class Choice>
Choice choose(std::string_view typed, std::span<const std::string_view> known) {
  return static_cast<Choice>(choose_word(typed, known));
}

template <class Choice>
std::string_view name_of(Choice choice, std::span<const std::string_view> known) {
  return known[static_cast<std::size_t>(choice)];
}

}  // namespace linksmith::inline core
