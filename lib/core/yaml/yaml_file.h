// A YAML reader that keeps each value's source line, so that every error message begins with FILE:LINE.
#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace linksmith::inline yaml {

// A value and its key. Every method throws an InputError if the value has the wrong type.
class YamlEntry {
 public:
  // Parses a file, which must have exactly one document.
  static YamlEntry parse(const std::string& text, const std::filesystem::path& path);

  // Wraps a command-line flag's values as an entry under `key`: a list if `many`. A value that starts with a
  // brace is parsed as YAML.
  static YamlEntry of_flag(const std::string& flag, std::string key, const std::vector<std::string>& values,
                           bool many);

  const std::string& key() const noexcept { return key_; }
  Place place() const;
  // The location followed by the key, as the prefix of an error message about the value.
  Place value_place() const;
  bool is_list() const { return value_.IsSequence(); }
  bool is_empty() const { return value_.IsNull(); }
  bool is_map() const { return value_.IsMap(); }

  std::string text() const;
  // Flattens a map into text that ParameterList can parse. Returns a scalar unchanged.
  std::string parameters() const;
  // A list's items; a plain value or a map counts as a list of one.
  std::vector<YamlEntry> items() const;
  // A map's entries in the file's order, with those that `<<` merges in first. A repeated key is refused.
  std::vector<YamlEntry> entries() const;
  // The same, and a key that is not in `known` is refused.
  std::vector<YamlEntry> entries(std::span<const std::string_view> known) const;

  [[noreturn]] void refuse(std::string_view why) const;

 private:
  YamlEntry(std::string file, int line, std::string key, const YAML::Node& value)
      : file_(std::move(file)), line_(line), key_(std::move(key)), value_(value) {}

  std::string file_;
  int line_;
  std::string key_;
  YAML::Node value_;
  bool is_flag_ = false;
};

// Returns null if no entry has that key.
const YamlEntry* find_entry(const std::vector<YamlEntry>& entries, std::string_view key);

// Throws if the file has a `version` other than `known`. Call this first, since a newer file may have keys
// that this program does not know.
void check_format_version(const YamlEntry& root, std::uint64_t known);

// Parses the entry's text with `parser`, and prefixes any error with the entry's location.
template <class Parser>
auto read_entry(const YamlEntry& entry, Parser parser) {
  const std::string text = entry.text();
  return at_place(entry.value_place(), [&] { return parser(text); });
}

}  // namespace linksmith::inline yaml
