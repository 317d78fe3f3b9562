#include "core/yaml/input_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/decimal_value.h"
#include "core/quantities.h"
#include "core/spelling.h"

namespace linksmith::inline yaml {

std::vector<YamlEntry> named_values_in(const YamlEntry& map) {
  constexpr std::size_t most_names = 200;
  std::vector<YamlEntry> entries = map.entries();
  if (entries.size() > most_names) map.refuse(fmt::format("it has over {} names", most_names));
  std::size_t size = 0;
  for (const YamlEntry& entry : entries) {
    const bool is_text = !entry.is_empty() && !entry.is_list() && !entry.is_map();
    size += entry.key().size() + (is_text ? entry.text().size() : 0);
    if (size > 64 * kibibyte)
      map.refuse("its names and values come to over 64 KiB; keep long text in a file");
  }
  return entries;
}

std::map<std::string, std::string> read_input_settings(std::span<const std::string> settings,
                                                       std::span<const std::string> names) {
  const Place place{"--set"};
  std::map<std::string, std::string> values;
  for (const std::string& setting : settings) {
    const std::size_t sign = setting.find('=');
    if (sign == std::string::npos) throw InputError(place, fmt::format("'{}' is not NAME=VALUE", setting));
    const std::string name = trimmed(setting.substr(0, sign));
    if (std::ranges::count(names, name) == 0) throw InputError(place, no_such("input", name, names));
    if (!values.emplace(name, setting.substr(sign + 1)).second)
      throw InputError(place, fmt::format("'{}' is set twice; keep one", name));
  }
  return values;
}

}  // namespace linksmith::inline yaml
