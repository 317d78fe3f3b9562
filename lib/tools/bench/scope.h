// The inputs that a part of an outline can see, and how they get into its values and commands.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/yaml/command_reader.h"
#include "core/yaml/input_values.h"
#include "runtime/agent_client/via.h"
#include "tools/bench/allowance.h"
#include "tools/bench/record.h"

namespace linksmith::bench {

// `{name}` stands for an input, and `{{name}}` for those very characters. A value is put in once, and is not
// looked at again. Every method throws an InputError with the entry's place.
class Scope {
 public:
  struct Value {
    std::string text;
    bool swept = false;
  };

  explicit Scope(Allowance& allowance) : allowance_(&allowance) {}

  void set(const std::string& name, Value value);
  // A copy that refuses swept inputs, for what happens only once. `what` says what that is.
  Scope without_sweep(std::string what) const;
  // Tells apart any two sets of values.
  std::string key() const;

  Value value(const YamlEntry& entry) const;
  std::string text(const YamlEntry& entry) const { return value(entry).text; }

  template <class Parser>
  auto read(const YamlEntry& entry, Parser parser) const {
    const std::string filled = text(entry);
    return at_place(entry.value_place(), [&] { return parser(filled); });
  }

  // A list of arguments, or words as a shell would part them. An input never makes more words, and is refused
  // where a shell would read it. If `starts_agent`, {node} and {agent} are left for later.
  CommandWords command(const YamlEntry& entry, bool starts_agent = false) const;
  // For text that ssh may hand to a shell.
  void require_plain_inputs(const std::string& text, const YamlEntry& entry) const;

 private:
  Value fill(const std::string& text, const YamlEntry& entry) const;
  void refuse_inputs_in(const std::string& script, const YamlEntry& entry, std::string_view remedy) const;

  using Values = std::map<std::string, Value>;

  Allowance* allowance_;
  std::shared_ptr<Values> values_ = std::make_shared<Values>();  // copies share it until one is set
  std::string unswept_;
};

}  // namespace linksmith::bench
