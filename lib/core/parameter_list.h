// Parses a value that has named parameters, such as "codel target 5 ms interval=100ms".
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace linksmith::inline core {

// Splits at whitespace, except within quotes or after a backslash. Nothing is expanded.
std::vector<std::string> split_words(std::string_view text);
// The text that split_words() turns back into `words`.
std::string join_words(const std::vector<std::string>& words);

class ParameterList {
 public:
  using Names = std::vector<std::string_view>;

  // Each of `names` takes a value; a value before any name belongs to the first. A switch stands alone, or
  // takes true or false. Throws InputError for an unknown or repeated name, or a missing value.
  ParameterList(std::string_view text, const Names& names, const Names& switches = {});

  // A switch that is false counts as absent.
  bool has(std::string_view name) const { return parts_.contains(name); }

  // nullopt only if the switch is not given at all.
  std::optional<bool> switch_of(std::string_view name) const {
    return has(name) || switched_off_.contains(name) ? std::optional(has(name)) : std::nullopt;
  }

  template <class Parser>
  auto read(std::string_view name, Parser parser) const -> std::optional<decltype(parser(std::string()))> {
    const auto part = parts_.find(name);
    if (part == parts_.end()) return std::nullopt;
    if (name == unnamed_) return parser(part->second);
    return at_place({part->first}, [&] { return parser(part->second); });
  }

  // Throws if a parameter is not among `names`. `form` names the variant in the message, such as "RED".
  void allow_only(const Names& names, std::string_view form) const;

 private:
  std::map<std::string, std::string, std::less<>> parts_;
  std::set<std::string, std::less<>> switched_off_;
  std::string unnamed_;
};

}  // namespace linksmith::inline core
