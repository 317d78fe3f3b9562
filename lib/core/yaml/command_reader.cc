#include "core/yaml/command_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/decimal_value.h"
#include "core/parameter_list.h"

namespace linksmith::inline yaml {

std::string template_in(const YamlEntry& entry) {
  if (entry.is_map()) {
    const std::vector<YamlEntry> inner = entry.entries();
    if (inner.size() == 1 && inner[0].is_empty()) return '{' + inner[0].key() + '}';
  }
  std::string text = entry.text();
  if (text.find('\0') != std::string::npos) entry.refuse("a value cannot hold a zero byte");
  return text;
}

std::vector<std::string> read_command(const YamlEntry& entry) {
  std::vector<std::string> words;
  if (entry.is_list()) {
    std::ranges::transform(entry.items(), std::back_inserter(words), template_in);
  } else {
    words = read_entry(entry, split_words);
    const std::string text = entry.text();
    const std::string bare = text.substr(0, text.find_first_of("\"'")) +
                             text.substr(std::min(text.find_last_of("\"'"), text.size()));
    if (const std::size_t at = trimmed(bare).find_first_of("|&;<>$`\n"); at != std::string::npos)
      entry.refuse(
          fmt::format("no shell reads this, so '{}' would be plain text; write [sh, -c, \"...\"], or "
                      "list the arguments in brackets",
                      trimmed(bare)[at]));
  }
  if (words.empty() || words[0].empty()) entry.refuse("the command is empty");
  return words;
}

}  // namespace linksmith::inline yaml
