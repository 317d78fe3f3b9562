// A YAML file whose every value knows its place, so that each complaint begins FILE:LINE.
#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace linksmith {

// A value, and the key that it stands under. Every method throws an InputError for a value of another shape.
class YamlEntry {
 public:
  // The file's only document.
  static YamlEntry parse(const std::string& text, const std::filesystem::path& path);

  const std::string& key() const noexcept { return key_; }
  Place place() const;
  bool is_list() const { return value_.IsSequence(); }
  bool is_map() const { return value_.IsMap(); }

  std::string text() const;
  // A list's items; one plain value counts as a list of one.
  std::vector<YamlEntry> items() const;
  // A map's entries in the file's order, with those that `<<` merges in first. A repeated key is refused.
  std::vector<YamlEntry> entries() const;
  // The same, and a key that is not in `known` is refused.
  std::vector<YamlEntry> entries(std::span<const std::string_view> known) const;

  [[noreturn]] void refuse(std::string_view why) const;

 private:
  YamlEntry(std::string file, int line, std::string key, const YAML::Node& value)
      : file_(std::move(file)), line_(line), key_(std::move(key)), value_(value) {}

  std::vector<YamlEntry> entries_within(int& merges_left) const;

  std::string file_;
  int line_;
  std::string key_;
  YAML::Node value_;
};

}  // namespace linksmith
