// Reads what outlines, sketches and tasks have in common: steps, probers, listeners, and the sketches that
// they use.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tools/bench/outline.h"
#include "tools/bench/scope.h"

namespace linksmith::bench {

// Of agents and groups, the agents' places in the outline's list.
using AgentNames = std::map<std::string, std::vector<std::size_t>>;

struct Parts {
  std::vector<Step> setup;
  std::vector<Section> configure;
  std::vector<Step> between;
  std::vector<Step> teardown;
  std::vector<ToolUse> tools;
  std::uint64_t cost_of_tools = 0;  // as an Allowance counts
};

// The file's keys, once its version has been checked. Its text goes to `files`.
std::vector<YamlEntry> read_outline_file(const std::filesystem::path& path,
                                         std::span<const std::string_view> keys,
                                         std::vector<SourceFile>& files);

// Those of a map such as `inputs` or `with`; none if the key is not there.
std::vector<YamlEntry> values_under(const std::vector<YamlEntry>& keys, std::string_view key);

// A name that the user has made up, for an input. Throws an InputError if it cannot be one.
const std::string& input_name_of(const YamlEntry& entry);

// Every method throws an InputError with the place.
class SketchReader {
 public:
  // `named` is the outline's `sketches`, or null. Sketches' files are added to the outline's.
  SketchReader(Outline& outline, AgentNames agents, const YamlEntry* named, Allowance& allowance);

  // The scope that any file in this folder starts with.
  static Scope base_scope(const std::string& run_folder, const std::filesystem::path& folder,
                          Allowance& allowance);

  // Of the outline itself, or of one of its tasks.
  Parts read(const std::vector<YamlEntry>& keys, const Scope& scope);

 private:
  struct Setting {
    Scope scope;
    std::filesystem::path folder;
    std::vector<std::size_t> agents;  // unless a step or a tool says otherwise
    int depth;
  };

  void read_into(Parts& parts, const std::vector<YamlEntry>& keys, const Setting& setting);
  void use_sketch(Parts& parts, const YamlEntry& item, const Setting& outer);
  std::vector<YamlEntry> find_sketch(const YamlEntry& name, const Setting& outer,
                                     std::filesystem::path& folder);
  std::vector<std::size_t> agents_in(const std::vector<YamlEntry>& keys, const Setting& setting) const;
  // For an item that has been read since the allowance stood at `before`, and goes to so many agents.
  void pay_for_copies(const YamlEntry& item, std::uint64_t before, std::size_t agents) const;
  std::vector<Step> read_steps(const YamlEntry& list, const Setting& setting) const;
  std::vector<ToolUse> read_tools(const YamlEntry& list, const Setting& setting) const;

  Outline& outline_;
  AgentNames agents_;
  Allowance& allowance_;
  std::map<std::string, YamlEntry> named_;
  std::map<std::filesystem::path, std::vector<YamlEntry>> files_;
  int uses_left_ = 0;
};

}  // namespace linksmith::bench
