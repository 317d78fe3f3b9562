// Reads all that a link, or one of its directions, says about shaping.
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

  // Each key among the entries replaces that of `shaping`. Throws an InputError that begins with the place.
  Shaping read(const std::vector<YamlEntry>& entries, Shaping shaping);

  KeyFiles& files() noexcept { return files_; }

 private:
  FlowRule read_rule(const YamlEntry& item, KeyExtras& extras);

  KeyFiles files_;
};

}  // namespace linksmith::inline yaml_format
