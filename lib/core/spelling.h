// Finds what a mistyped word was meant to be.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace linksmith::inline core {

// The word of `known` that `typed` may be a slip or another name for. Nothing if none is near.
std::optional<std::string_view> nearest_word(std::string_view typed, std::span<const std::string_view> known);

// The end of a message about `typed`: "; the nearest is 'delay'", with `nearest` for "nearest". If none is
// near, it lists `known`, or is empty if they are many.
std::string suggestion(std::string_view typed, std::span<const std::string_view> known,
                       std::string_view nearest = "nearest");

// Such as "there is no node 'sever'; the nearest is 'server'".
std::string no_such(std::string_view what, std::string_view name, std::span<const std::string> known);

// The index of `typed` in `known`, in any case. Otherwise throws an InputError that lists them.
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
