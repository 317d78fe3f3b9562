// Reads what a trigger or an event does to links.
#pragma once

#include <array>
#include <optional>

#include "link/shaping.h"
#include "model/yaml_format/change_reader.h"

namespace linksmith::inline yaml_format {

inline constexpr auto action_keys = std::to_array<std::string_view>({"set", "state", "link", "direction"});
inline constexpr auto sides_names = std::to_array<std::string_view>({"forward", "reverse", "both"});

// Also accepts "up" and "down", for a LAN's legs. Throws an InputError without a source location.
Action::Sides parse_sides(std::string_view text);

// `entries` are the children of `whole`. Returns nullopt if they include none of action_keys. With
// `may_be_idle`, the action may name a link and set nothing. Throws an InputError with the source location.
std::optional<Action> read_action(const YamlEntry& whole, const std::vector<YamlEntry>& entries,
                                  KeyFiles& files, KeyExtras& extras, bool may_be_idle = false);

}  // namespace linksmith::inline yaml_format
