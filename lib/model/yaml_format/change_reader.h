// Reads the link keys of a link, a flow rule or a trigger.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/yaml/yaml_file.h"
#include "link/conditions.h"
#include "model/topology/key_files.h"

namespace linksmith::inline yaml_format {

// The link keys and `netem`, and `others`.
std::vector<std::string_view> key_names_with(std::vector<std::string_view> others);

// What may come with the keys, and concerns a whole direction.
struct KeyExtras {
  std::optional<std::uint64_t> seed;
  std::optional<ClockStart> trace_start;
  std::vector<std::string> notes;
};

// Other entries are left alone. Throws an InputError that begins with the place.
Change read_change(const std::vector<YamlEntry>& entries, KeyFiles& files, KeyExtras& extras);

}  // namespace linksmith::inline yaml_format
