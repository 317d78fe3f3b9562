// Reads the shaping of a link or of one direction: its keys, patterns, rules and seed.
#pragma once

#include <filesystem>
#include <vector>

#include "link/shaping.h"
#include "model/yaml_format/change_reader.h"

namespace linksmith::inline yaml_format {

class ShapingReader {
 public:
  // Files are relative to `directory`. `is_stored` is for a file that states its format's version.
  explicit ShapingReader(std::filesystem::path directory, bool is_stored = false)
      : files_(std::move(directory)), is_stored_(is_stored) {}

  // Returns `shaping` overridden by the keys in `entries`. Throws an InputError with the source location.
  Shaping read(const std::vector<YamlEntry>& entries, Shaping shaping);

  // The same, without checking the rules, which may be only changes to others.
  Shaping read_unchecked(const std::vector<YamlEntry>& entries, Shaping shaping);
  // Reads one rule's entries, and adds it with its nested rules to `shaping`. `prefix` goes before its name.
  void read_rule(const std::vector<YamlEntry>& entries, const Place& place, const std::string& prefix,
                 Shaping& shaping, std::size_t level = 1);

  KeyFiles& files() noexcept { return files_; }

 private:
  void read_rules(const YamlEntry& list, const std::string& prefix, Shaping& shaping, std::size_t level);

  KeyFiles files_;
  bool is_stored_;
};

}  // namespace linksmith::inline yaml_format
