#include "tools/matrix/command_values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "core/yaml/input_values.h"
#include "core/yaml/placeholders.h"

namespace linksmith::matrix {
namespace {

// In a plan, %{name} always belongs to the program, whatever the name.
std::string fill_word(const std::string& word,
                      const std::function<std::optional<std::string>(const std::string&)>& value_of) {
  return fill_placeholders(word, [&](const Placeholder& placeholder) {
    return placeholder.is_format_field() ? std::nullopt : value_of(placeholder.name);
  });
}

// Whether `typed` looks like a typo of `name`: it differs in case, one letter, a swap, or a suffix like
// `_ip`.
bool is_like(const std::string& typed, std::string_view name) {
  const std::string word = lowered(typed);
  if (word.starts_with(std::string(name) + '_')) return true;
  const auto [rest, other] = std::ranges::mismatch(word, name);
  const std::string_view a(rest, word.end());
  const std::string_view b(other, name.end());
  const auto tail = [](std::string_view text, std::size_t count) {
    return text.substr(std::min(count, text.size()));
  };
  if (a.empty() && b.empty()) return true;
  return name.size() > 3 && (tail(a, 1) == tail(b, 1) || tail(a, 1) == b || a == tail(b, 1) ||
                             (std::ranges::is_permutation(a, b) && tail(a, 2) == tail(b, 2)));
}

}  // namespace

bool uses_placeholder(const Command& command, std::string_view name) {
  bool found = false;
  for (const std::string& word : command.value) {
    fill_word(word, [&](const std::string& each) {
      found = found || each == name;
      return std::nullopt;
    });
  }
  return found;
}

void check_placeholders(const Command& command, std::span<const std::string_view> own, const Inputs& inputs) {
  std::vector<std::string_view> known(own.begin(), own.end());
  for (const auto& [name, value] : inputs) known.push_back(name);
  for (const std::string& word : command.value) {
    const std::string& before = &word == command.value.data() ? word : *(&word - 1);
    const bool follows_script_flag =
        before.starts_with('-') && !before.starts_with("--") && before.ends_with('c');
    fill_word(word, [&](const std::string& name) {
      const auto refuse = [&](const std::string& why) {
        throw InputError(command.place, fmt::format("{{{}}} {}", name, why));
      };
      if (const auto input = inputs.find(name); input != inputs.end()) {
        const bool is_script = word.find_first_of(" \t\n") != std::string::npos ||
                               (follows_script_flag && word != '{' + name + '}');
        if (is_script && !is_plain_word('x' + input->second))
          refuse(
              fmt::format("is '{}', which a shell could read as more than a word; make it an argument of its "
                          "own, and use $0 in the script",
                          input->second));
      } else if (std::ranges::count(own, name) == 0) {
        const bool is_elsewhere = std::ranges::count(node_placeholders, name) != 0;
        if (is_elsewhere || word == '{' + name + '}' ||
            std::ranges::any_of(known, [&](std::string_view other) { return is_like(name, other); })) {
          refuse(fmt::format("{}; it can use {{{}}}. For those very characters, write {{{{{}}}}}",
                             is_elsewhere ? "has no value in this step" : "is no placeholder of this command",
                             fmt::join(known, "}, {"), name));
        }
      }
      return std::nullopt;
    });
  }
}

CommandWords filled(const Command& command, const Inputs& values) {
  CommandWords words;
  std::size_t size = 0;
  const auto value_of = [&](const std::string& name) -> std::optional<std::string> {
    const auto found = values.find(name);
    if (found == values.end()) return std::nullopt;
    size += found->second.size();
    if (size > mebibyte) throw InputError(command.place, "its placeholders come to over 1 MiB");
    return found->second;
  };
  for (const std::string& word : command.value) {
    if (word == "{peers}") {
      std::istringstream peers(value_of("peers").value_or(""));
      for (std::string peer; std::getline(peers, peer, ',');) words.push_back(peer);
      continue;
    }
    words.push_back(fill_word(word, value_of));
  }
  return words;
}

Inputs overlaid(const Inputs& base, Inputs more) {
  more.insert(base.begin(), base.end());
  return more;
}

}  // namespace linksmith::matrix
