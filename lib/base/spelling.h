// Finds what a mistyped word was meant to be.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace linksmith {

// The word of `known`, which is not empty, that the fewest edits turn `typed` into.
std::string_view nearest_word(std::string_view typed, std::span<const std::string_view> known);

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

}  // namespace linksmith
