// Reads the shaping of a link or of one direction: its keys, patterns, rules and seed.
#pragma once

#include <filesystem>
#include <vector>

#include "link/shaping.h"
#include "model/yaml_format/change_reader.h"

namespace linksmith::inline yaml_format {

class ShapingReader {
 public:
  // Files are relative to `directory`.
  explicit ShapingReader(std::filesystem::path directory) : files_(std::move(directory)) {}

  // Returns `shaping` overridden by the keys in `entries`. Throws an InputError with the source location.
  Shaping read(const std::vector<YamlEntry>& entries, Shaping shaping);

  KeyFiles& files() noexcept { return files_; }

 private:
  FlowRule read_rule(const YamlEntry& item, KeyExtras& extras);

  KeyFiles files_;
};

}  // namespace linksmith::inline yaml_format
