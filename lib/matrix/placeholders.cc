#include "matrix/placeholders.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/reading.h"
#include "base/spelling.h"

namespace linksmith::matrix {
namespace {

// `value_of` gives nothing for a name that is no placeholder.
std::string fill_word(const std::string& word,
                      const std::function<std::optional<std::string>(const std::string&)>& value_of) {
  std::string text;
  std::size_t done = 0;
  for (std::size_t close = 0; (close = word.find('}', close)) != std::string::npos; ++close) {
    const std::size_t open = word.rfind('{', close);
    if (open == std::string::npos || open < done) continue;
    const std::string name = word.substr(open + 1, close - open - 1);
    const char before = open > done ? word[open - 1] : ' ';
    if (!is_placeholder_name(name) || before == '$' || before == '%') continue;
    if (before == '{' && word[close + 1] == '}') {
      text += word.substr(done, open - done) + name + '}';
      done = ++close + 1;
    } else if (const std::optional<std::string> value = value_of(name)) {
      text += word.substr(done, open - done) + *value;
      done = close + 1;
    }
  }
  return text + word.substr(done);
}

// By case, one letter or a swap, or as `server_ip` is like `server`.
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

bool is_placeholder_name(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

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
  for (const std::string& word : command.value) {
    if (word == "{peers}") {
      std::istringstream peers(values.at("peers"));
      for (std::string peer; std::getline(peers, peer, ',');) words.push_back(peer);
      continue;
    }
    words.push_back(fill_word(word, [&](const std::string& name) {
      const auto found = values.find(name);
      return found == values.end() ? std::nullopt : std::optional(found->second);
    }));
  }
  return words;
}

Inputs overlaid(const Inputs& base, Inputs more) {
  more.insert(base.begin(), base.end());
  return more;
}

}  // namespace linksmith::matrix
