// A YAML file whose every value knows its place, so that each complaint begins FILE:LINE.
#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace linksmith::inline yaml {

// A value, and the key that it stands under. Every method throws an InputError for a value of another shape.
class YamlEntry {
 public:
  // The file's only document.
  static YamlEntry parse(const std::string& text, const std::filesystem::path& path);

  // The values of a flag, as if they stood under `key`: a list if `many`. One that opens with a brace is
  // YAML.
  static YamlEntry of_flag(const std::string& flag, std::string key, const std::vector<std::string>& values,
                           bool many);

  const std::string& key() const noexcept { return key_; }
  Place place() const;
  // The place with the key, to go before a complaint about the value.
  Place value_place() const;
  bool is_list() const { return value_.IsSequence(); }
  bool is_empty() const { return value_.IsNull(); }
  bool is_map() const { return value_.IsMap(); }

  std::string text() const;
  // A map's entries as the words of a Phrase, or else the plain value.
  std::string phrase() const;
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

// Null if there is none.
const YamlEntry* find_entry(const std::vector<YamlEntry>& entries, std::string_view key);

// Throws unless the file's `version`, if it has one, is `known`. A newer file may have keys that this program
// does not know, so this comes first.
void check_format_version(const YamlEntry& root, std::uint64_t known);

// The entry's text as `parser` reads it, with its place in front of any error.
template <class Parser>
auto read_entry(const YamlEntry& entry, Parser parser) {
  const std::string text = entry.text();
  return at_place(entry.value_place(), [&] { return parser(text); });
}

}  // namespace linksmith::inline yaml
