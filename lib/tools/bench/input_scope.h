// The inputs that are visible to one part of an outline, and their substitution into values and commands.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/yaml/command_reader.h"
#include "core/yaml/input_values.h"
#include "runtime/agent_client/via.h"
#include "tools/bench/expansion_budget.h"
#include "tools/bench/record.h"

namespace linksmith::bench {

// `{name}` expands to an input's value, and `{{name}}` to the literal text `{name}`. Substituted values are
// not expanded again. Every method throws an InputError with the entry's location.
class InputScope {
 public:
  struct Value {
    std::string text;
    bool swept = false;
  };

  explicit InputScope(ExpansionBudget& budget) : budget_(&budget) {}

  void set(const std::string& name, Value value);
  // Returns a copy that rejects swept inputs, for parts that run only once. `what` names the part in errors.
  InputScope without_sweep(std::string what) const;
  // A string that differs for any two different sets of values.
  std::string key() const;

  Value value(const YamlEntry& entry) const;
  std::string text(const YamlEntry& entry) const { return value(entry).text; }

  template <class Parser>
  auto read(const YamlEntry& entry, Parser parser) const {
    const std::string filled = text(entry);
    return at_place(entry.value_place(), [&] { return parser(filled); });
  }

  // Reads a command: a list of arguments, or a string that is split by shell quoting rules. An input never
  // splits into more arguments, and is rejected where a shell would interpret it. If `starts_agent`, {node}
  // and {agent} are left unexpanded.
  CommandWords command(const YamlEntry& entry, bool starts_agent = false) const;
  // Rejects inputs in `text` whose values are not plain words, because ssh may pass the text to a shell.
  void require_plain_inputs(const std::string& text, const YamlEntry& entry) const;

 private:
  Value fill(const std::string& text, const YamlEntry& entry) const;
  void refuse_inputs_in(const std::string& script, const YamlEntry& entry, std::string_view remedy) const;

  using Values = std::map<std::string, Value>;

  ExpansionBudget* budget_;
  std::shared_ptr<Values> values_ = std::make_shared<Values>();  // copy-on-write
  std::string unswept_;
};

}  // namespace linksmith::bench
