#include "core/parameter_list.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/tokenizer.hpp>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "core/units.h"

namespace linksmith::inline core {
namespace {

std::vector<std::string> split_at(const std::string& text, const char* separators) {
  using Separator = boost::escaped_list_separator<char>;
  std::vector<std::string> words;
  try {
    for (const std::string& word : boost::tokenizer<Separator>(text, Separator("\\", separators, "\"'"))) {
      if (!word.empty()) words.push_back(word);
    }
  } catch (const boost::escaped_list_error& error) {
    throw InputError(fmt::format("'{}': {}", text, error.what()));
  }
  return words;
}

bool is_among(std::string_view word, const ParameterList::Names& names) {
  return std::ranges::count(names, word) != 0;
}
bool is_number(std::string_view word) {
  return word.find_first_not_of("0123456789.eE+-") == std::string::npos;
}
bool starts_with_letter(std::string_view word) {
  return std::isalpha(static_cast<unsigned char>(word[0])) != 0;
}

}  // namespace

std::vector<std::string> split_words(std::string_view text) { return split_at(std::string(text), " \t\r\n"); }

std::string join_words(const std::vector<std::string>& words) {
  std::vector<std::string> escaped = words;
  for (std::string& word : escaped) {
    boost::replace_all(word, "\\", "\\\\");
    for (const std::string special : {" ", "\t", "\r", "\n", "\"", "'"})
      boost::replace_all(word, special, '\\' + special);
  }
  return fmt::format("{}", fmt::join(escaped, " "));
}

ParameterList::ParameterList(std::string_view text, const Names& names, const Names& switches) {
  std::vector<std::string_view> known(names);
  known.insert(known.end(), switches.begin(), switches.end());
  std::string* value = nullptr;
  bool of_switch = false;
  for (const std::string& word : split_at(boost::replace_all_copy(trimmed(text), ", ", " "), " \t\r\n=")) {
    std::string name = lowered(word);
    const bool named = is_among(name, names) || is_among(name, switches);
    const bool fits_switch = is_among(name, {"true", "false", "yes", "no", "on", "off"});
    if (!named && value != nullptr && value->empty() && (!of_switch || fits_switch)) {
      *value = word;
      continue;
    }
    if (!named && value != nullptr && !of_switch && is_number(*value) && !is_number(word)) {
      *value += ' ' + word;  // the unit of the preceding number
      continue;
    }
    if (!named) {
      name = unnamed_ = known.front();
      if (!starts_with_letter(word) && has(name)) {
        throw InputError(fmt::format("'{}' is not understood in '{}'; say what it is, with one of: {}", word,
                                     trimmed(text), fmt::join(std::span(known).subspan(1), ", ")));
      }
      if (starts_with_letter(word)) {
        throw InputError(fmt::format("'{}' is not understood in '{}'{}", word, trimmed(text),
                                     suggestion(word, known, "nearest word")));
      }
    }
    const auto [part, is_new] = parts_.emplace(name, named ? "" : word);
    if (!is_new) throw InputError(fmt::format("'{}' is given twice", name));
    value = &part->second;
    of_switch = is_among(name, switches);
  }
  if (parts_.empty()) throw InputError("the value is missing");
  for (const auto& [name, given] : parts_) {
    if (given.empty() && !is_among(name, switches)) throw InputError(fmt::format("'{}' needs a value", name));
  }
  for (const auto& [name, given] : parts_) {
    if (is_among(name, switches) && !given.empty() && !parse_switch(given)) switched_off_.insert(name);
  }
  for (const std::string& name : switched_off_) parts_.erase(name);
}

void ParameterList::allow_only(const Names& names, std::string_view form) const {
  for (const auto& [name, value] : parts_) {
    if (is_among(name, names)) continue;
    throw InputError(fmt::format("'{}' does not go with {}, which takes: {}", name == unnamed_ ? value : name,
                                 form, fmt::join(names, ", ")));
  }
}

}  // namespace linksmith::inline core
