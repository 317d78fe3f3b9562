// Reads the link keys that a link, a rule or a trigger sets.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/yaml/yaml_file.h"
#include "link/conditions.h"
#include "model/topology/key_files.h"

namespace linksmith::inline yaml_format {

// Returns `others` plus the names of all link keys and `netem`.
std::vector<std::string_view> key_names_with(std::vector<std::string_view> others);

// Settings and notes that are found while reading keys, but belong to the whole direction.
struct KeyExtras {
  std::optional<std::uint64_t> seed;
  std::optional<ClockStart> trace_start;
  std::vector<std::string> notes;
};

// Ignores entries that are not link keys. Throws an InputError with the source location.
Change read_change(const std::vector<YamlEntry>& entries, KeyFiles& files, KeyExtras& extras);

}  // namespace linksmith::inline yaml_format
