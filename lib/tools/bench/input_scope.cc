#include "tools/bench/input_scope.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "core/parameter_list.h"
#include "core/yaml/placeholders.h"

namespace linksmith::bench {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

// Scans a command argument by argument, to detect which arguments a shell will interpret.
class ShellScriptDetector {
 public:
  bool at_script(const std::string& word) const {
    return (script_next_ && !word.starts_with('-')) || (in_shell_ && word.starts_with("--command="));
  }
  bool after_ssh() const noexcept { return after_ssh_; }

  void pass(const std::string& word) {
    const std::string program = std::filesystem::path(word).filename();
    if (at_script(word)) {
      in_shell_ = script_next_ = false;
    } else if (in_shell_ && word.starts_with('-')) {
      script_next_ = script_next_ ||
                     (word.starts_with("--") ? word == "--command" : word.find('c') != std::string::npos);
    } else {
      in_shell_ = in_shell_ || is_among(program, {"sh", "bash", "dash", "ash", "ksh", "zsh", "csh", "tcsh",
                                                  "fish", "su", "runuser", "sg", "flock", "script"});
      after_ssh_ = after_ssh_ || program == "ssh";
    }
  }

 private:
  bool in_shell_ = false;
  bool script_next_ = false;
  bool after_ssh_ = false;
};

}  // namespace

void InputScope::set(const std::string& name, Value value) {
  if (values_.use_count() > 1) values_ = std::make_shared<Values>(*values_);
  (*values_)[name] = std::move(value);
}

InputScope InputScope::without_sweep(std::string what) const {
  InputScope copy = *this;
  copy.unswept_ = std::move(what);
  return copy;
}

std::string InputScope::key() const {
  std::string all;
  for (const auto& [name, value] : *values_) all += value.text + '\0';
  return all;
}

InputScope::Value InputScope::value(const YamlEntry& entry) const { return fill(template_in(entry), entry); }

InputScope::Value InputScope::fill(const std::string& text, const YamlEntry& entry) const {
  budget_->spend(ExpansionBudget::value_cost + text.size(), entry);
  Value filled;
  filled.text = fill_placeholders(text, [&](const Placeholder& placeholder) -> std::optional<std::string> {
    const std::string& name = placeholder.name;
    const auto input = values_->find(name);
    if (input == values_->end()) {
      if (placeholder.is_format_field()) return std::nullopt;
      std::vector<std::string_view> names;
      names.reserve(values_->size());
      for (const auto& [known, value] : *values_) names.emplace_back(known);
      entry.refuse(
          fmt::format("there is no input '{0}' here, only {1}; for the text itself, write {{{{{0}}}}}", name,
                      fmt::join(names, ", ")));
    }
    if (input->second.swept && !unswept_.empty())
      entry.refuse(fmt::format("'{}' is swept, so it cannot be used in {}", name, unswept_));
    budget_->spend(input->second.text.size(), entry);
    filled.swept = filled.swept || input->second.swept;
    return input->second.text;
  });
  return filled;
}

void InputScope::refuse_inputs_in(const std::string& script, const YamlEntry& entry,
                                  std::string_view remedy) const {
  for (const Placeholder& found : placeholders_in(script)) {
    if (!found.is_shell_variable() && values_->contains(found.name))
      entry.refuse(fmt::format("a shell would read {{{}}} as part of its script; {}", found.name, remedy));
  }
}

void InputScope::require_plain_inputs(const std::string& text, const YamlEntry& entry) const {
  for (const Placeholder& found : placeholders_in(text)) {
    const auto input = values_->find(found.name);
    if (!found.is_shell_variable() && input != values_->end() && !is_plain_word(input->second.text))
      entry.refuse(fmt::format("ssh would hand '{}' to a shell, so {{{}}} must be a plain word here",
                               input->second.text, found.name));
  }
}

CommandWords InputScope::command(const YamlEntry& entry, bool starts_agent) const {
  CommandWords words;
  if (entry.is_list()) {
    for (const YamlEntry& item : entry.items()) words.push_back(template_in(item));
  } else {
    const std::string text = template_in(entry);
    words = at_place(entry.value_place(), [&] { return split_words(text); });
    for (const std::string& word : words) {
      if (is_among(word, {"|", "||", "&", "&&", ";", "<", ">", ">>", "2>&1"}) || word.starts_with(">/") ||
          word.starts_with("2>/"))
        entry.refuse(fmt::format(
            "no shell reads this command, so '{}' would be a plain argument; write [sh, -c, SCRIPT], "
            "or a list if that is meant",
            word));
    }
  }
  if (words.empty() || words[0].empty()) entry.refuse("the command is empty");
  InputScope scope = *this;
  if (starts_agent) {
    for (const std::string name : {"node", "agent"}) scope.set(name, {'{' + name + '}'});
  }
  ShellScriptDetector watch;
  std::string last;
  for (std::string& word : words) {
    const bool is_filled = !watch.at_script(word) && (!watch.after_ssh() || starts_agent);
    if (!is_filled) budget_->spend(ExpansionBudget::value_cost + word.size(), entry);
    if (watch.at_script(word)) {
      refuse_inputs_in(
          word, entry,
          R"(pass it as an argument, as in [sh, -c, 'echo "$1"', sh, "{name}"], or under 'env')");
    } else if (watch.after_ssh() && !starts_agent) {
      refuse_inputs_in(word, entry, "ssh hands it to one, so run the step on an agent with 'via'");
    } else {
      // The paths after -i and -F are used by the local ssh, and never reach the remote shell.
      if (watch.after_ssh() && !is_among(std::exchange(last, word), {"-i", "-F"}))
        require_plain_inputs(word, entry);
      word = scope.fill(word, entry).text;
    }
    watch.pass(word);
  }
  return words;
}

}  // namespace linksmith::bench
