// Reads what outlines, sketches and tasks have in common: steps, probers, listeners, and the sketches that
// they use.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tools/bench/input_scope.h"
#include "tools/bench/outline.h"

namespace linksmith::bench {

// Maps the name of an agent or a group to indexes into Outline::agents.
using AgentNames = std::map<std::string, std::vector<std::size_t>>;

struct Parts {
  std::vector<Step> setup;
  std::vector<Section> configure;
  std::vector<Step> between;
  std::vector<Step> teardown;
  std::vector<ToolUse> tools;
  std::uint64_t cost_of_tools = 0;  // what `tools` cost in the ExpansionBudget
};

// Checks the file's format version and returns its top-level keys. Appends the file's text to `files`.
std::vector<YamlEntry> read_outline_file(const std::filesystem::path& path,
                                         std::span<const std::string_view> keys,
                                         std::vector<SourceFile>& files);

// Returns the entries of the map under `key`, such as `inputs` or `with`. Empty if the key is absent.
std::vector<YamlEntry> values_under(const std::vector<YamlEntry>& keys, std::string_view key);

// Returns the entry's key as the name of an input. Throws an InputError if the name is invalid or reserved.
const std::string& input_name_of(const YamlEntry& entry);

// Every method throws an InputError with the location in the file.
class SketchReader {
 public:
  // `named` is the outline's `sketches` map, or null. Each sketch file that is read is added to
  // outline.files.
  SketchReader(Outline& outline, AgentNames agents, const YamlEntry* named, ExpansionBudget& budget);

  // The initial scope of a file in `folder`, which has only {run} and {here}.
  static InputScope base_scope(const std::string& run_folder, const std::filesystem::path& folder,
                               ExpansionBudget& budget);

  // Reads the keys of the outline itself, or of one of its tasks.
  Parts read(const std::vector<YamlEntry>& keys, const InputScope& scope);

 private:
  struct ReadContext {
    InputScope scope;
    std::filesystem::path folder;
    std::vector<std::size_t> agents;  // the default, if a step or a tool has no `on`
    int depth;
  };

  void read_into(Parts& parts, const std::vector<YamlEntry>& keys, const ReadContext& context);
  void use_sketch(Parts& parts, const YamlEntry& item, const ReadContext& outer);
  std::vector<YamlEntry> find_sketch(const YamlEntry& name, const ReadContext& outer,
                                     std::filesystem::path& folder);
  std::vector<std::size_t> agents_in(const std::vector<YamlEntry>& keys, const ReadContext& context) const;
  // Charges the budget for one copy of `item` per agent. `before` is what was spent before the item was read.
  void charge_for_copies(const YamlEntry& item, std::uint64_t before, std::size_t agents) const;
  std::vector<Step> read_steps(const YamlEntry& list, const ReadContext& context) const;
  std::vector<ToolUse> read_tools(const YamlEntry& list, const ReadContext& context) const;

  Outline& outline_;
  AgentNames agents_;
  ExpansionBudget& budget_;
  std::map<std::string, YamlEntry> named_;
  std::map<std::filesystem::path, std::vector<YamlEntry>> files_;
  int uses_left_ = 0;
};

}  // namespace linksmith::bench
