#include "core/yaml/placeholders.h"

#include <algorithm>
#include <cctype>

namespace linksmith::inline yaml {

bool is_input_name(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

std::vector<Placeholder> placeholders_in(std::string_view text) {
  std::vector<Placeholder> all;
  for (std::size_t open = 0; (open = text.find('{', open)) != std::string_view::npos; ++open) {
    const std::size_t close = text.find_first_of("{}", open + 1);
    if (close == std::string_view::npos) break;
    const std::string_view name = text.substr(open + 1, close - open - 1);
    if (text[close] != '}' || !is_input_name(name)) continue;
    const char before = open == 0 ? '\0' : text[open - 1];
    all.push_back({std::string(name), open, before, before == '{' && text.substr(close).starts_with("}}")});
  }
  return all;
}

std::string replace_placeholders(std::string_view text, const PlaceholderValues& value_of) {
  std::string replaced;
  std::size_t done = 0;
  for (const Placeholder& placeholder : placeholders_in(text)) {
    const std::optional<std::string> value = value_of(placeholder);
    if (!value) continue;
    replaced.append(text.substr(done, placeholder.start - done)).append(*value);
    done = placeholder.start + placeholder.name.size() + 2;
  }
  return replaced.append(text.substr(done));
}

std::string fill_placeholders(std::string_view text, const PlaceholderValues& value_of) {
  return replace_placeholders(text, [&](const Placeholder& placeholder) -> std::optional<std::string> {
    if (placeholder.is_shell_variable()) return std::nullopt;
    return placeholder.is_escaped ? placeholder.name : value_of(placeholder);
  });
}

}  // namespace linksmith::inline yaml
