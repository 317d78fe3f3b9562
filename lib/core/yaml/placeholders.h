// Finds and fills the placeholders, such as {rate}, in the commands and values of outlines, plans and `via`.
// Braces around anything but a name are plain text.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace linksmith::inline yaml {

// Letters, digits and underscores, and no digit first.
bool is_input_name(std::string_view text);

struct Placeholder {
  std::string name;
  std::size_t start;  // of its opening brace
  char before;        // the character before the brace, or 0
  bool is_escaped;    // it has double braces, as in {{name}}

  // As in ${HOME}, which belongs to a shell.
  bool is_shell_variable() const noexcept { return before == '$'; }
  // As in curl's -w '%{time_total}'.
  bool is_format_field() const noexcept { return before == '%'; }
};

std::vector<Placeholder> placeholders_in(std::string_view text);

// Returns a placeholder's value, or nothing to leave it as it is written. It may throw.
using PlaceholderValues = std::function<std::optional<std::string>(const Placeholder&)>;

// Replaces each {name} with its value. A value is not searched for placeholders again.
std::string replace_placeholders(std::string_view text, const PlaceholderValues& value_of);
// The same, except that ${name} is left alone and {{name}} becomes {name}. `value_of` sees neither.
std::string fill_placeholders(std::string_view text, const PlaceholderValues& value_of);

}  // namespace linksmith::inline yaml
