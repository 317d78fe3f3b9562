#include "model/yaml_format/shaping_writer.h"

#include "core/spelling.h"
#include "core/units.h"
#include "model/topology/keys.h"
#include "model/topology/rule_list.h"
#include "model/yaml_format/action_reader.h"

namespace linksmith::inline yaml_format {
namespace {

namespace fs = std::filesystem;

class ShapingWriter {
 public:
  ShapingWriter(YAML::Emitter& out, const FileNamer& name_file) : out_(out), name_file_(name_file) {}

  void write(const Shaping& shaping) {
    if (shaping.patterns.empty() && shaping.flows.empty()) out_ << YAML::Flow;
    out_ << YAML::BeginMap;
    for (const effects::Descriptor& link_key : effects::all()) {
      if (link_key.name == "trace" && shaping.trace_start != ClockStart::direction) {
        key("trace") << YAML::Flow << YAML::BeginMap;
        key("file") << text_of(link_key, shaping);
        key("start") << std::string(name_of(shaping.trace_start, clock_start_names)) << YAML::EndMap;
      } else if (!link_key.text_if_set(shaping).empty()) {
        key(link_key.name) << text_of(link_key, shaping);
      }
    }
    if (shaping.seed) key("seed") << *shaping.seed;
    if (shaping.recorded_seed) key("recorded_seed") << *shaping.recorded_seed;
    write_patterns(shaping.patterns);
    write_rules(shaping, 0);
    out_ << YAML::EndMap;
  }

  void write_action(const Action& action) {
    if (!action.link.empty()) key("link") << action.link;
    if (action.sides) key("direction") << std::string(name_of(*action.sides, sides_names));
    if (action.change.keys.empty()) return;
    key("set") << YAML::BeginMap;
    write_change(action.change);
    out_ << YAML::EndMap;
  }

 private:
  YAML::Emitter& key(std::string_view name) { return out_ << YAML::Key << std::string(name) << YAML::Value; }

  std::string path_text(const fs::path& path) const { return name_file_(path); }

  std::string text_of(const effects::Descriptor& link_key, const Conditions& values) const {
    return link_key.name == "trace" && values.trace ? path_text(values.trace->source.path)
                                                    : link_key.value.write(values);
  }

  void write_change(const Change& change) {
    for (const Change::Key& changed : change.keys)
      key(changed.name) << text_of(effects::named(changed.name), change.values);
  }

  void write_match(const Filter& match) {
    match.fields() != nullptr ? key("match") << YAML::Load(match.text()) : key("match") << match.text();
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as the rules are nested
  void write_rules(const Shaping& shaping, std::size_t parent) {
    if (shaping.end_of(parent) == parent) return;
    key("flows") << YAML::BeginSeq;
    for (const std::size_t number : children_of(shaping, parent)) {
      const FlowRule& rule = shaping.flows[number - 1];
      out_ << YAML::BeginMap;
      if (rule.match) write_match(*rule.match);
      if (!rule.match || rule.own_name() != rule.match->text()) key("name") << rule.own_name();
      if (rule.bypass) key("bypass") << true;
      write_change(rule.change);
      write_patterns(rule.patterns);
      write_rules(shaping, number);
      out_ << YAML::EndMap;
    }
    out_ << YAML::EndSeq;
  }

  void write_patterns(const std::vector<PatternUse>& patterns) {
    if (patterns.empty()) return;
    key("patterns") << YAML::BeginSeq;
    for (const PatternUse& use : patterns) {
      out_ << YAML::Flow << YAML::BeginMap;
      write_source(use);
      write_options(use);
      write_actions(use.actions);
      out_ << YAML::EndMap;
    }
    out_ << YAML::EndSeq;
  }

  void write_source(const PatternUse& use) {
    for (const RecipeKey& part : recipe_keys) {
      if (const auto given = use.recipe.find(part.name); given != use.recipe.end())
        key(part.name) << given->second.value;
    }
    std::vector<std::string> paths;
    paths.reserve(use.files.size());
    for (const InputDigest& file : use.files) paths.push_back(path_text(file.path));
    if (paths.size() == 1) key("file") << paths.front();
    if (paths.size() > 1) {
      key("file") << YAML::BeginSeq;
      for (const std::string& path : paths) out_ << path;
      out_ << YAML::EndSeq;
    }
    if (use.end != use.pattern->header().end) key("end") << std::string(name_of(use.end, pattern_end_names));
    if (paths.size() != 1 || use.name != paths.front()) key("name") << use.name;
  }

  void write_options(const PatternUse& use) {
    const PatternUse usual{use.pattern};
    if (use.start != usual.start) key("start") << std::string(name_of(use.start, clock_start_names));
    if (use.match) write_match(*use.match);
    if (use.per_flow) key("per_flow") << true;
    if (use.count != usual.count) key("count") << std::string(name_of(use.count, counting_names));
    if (use.max_flows != usual.max_flows) key("max_flows") << use.max_flows;
    if (use.flow_timeout != usual.flow_timeout) key("flow_timeout") << to_text(use.flow_timeout);
    if (use.ecn) key("ecn") << *use.ecn;
    if (use.payload) key("payload") << true;
    if (use.end_to_end) key("end_to_end") << true;
    if (use.drifts) key("drifts") << true;
  }

  void write_actions(const std::vector<Action>& actions) {
    if (actions.empty()) return;
    key("actions") << YAML::BeginMap;
    // The reader keeps the actions for one value together.
    for (auto action = actions.begin(); action != actions.end();) {
      const std::optional<std::uint64_t> value = action->value;
      key(value ? std::to_string(*value) : "any") << YAML::BeginSeq;
      for (; action != actions.end() && action->value == value; ++action) {
        out_ << YAML::BeginMap;
        write_action(*action);
        out_ << YAML::EndMap;
      }
      out_ << YAML::EndSeq;
    }
    out_ << YAML::EndMap;
  }

  YAML::Emitter& out_;
  const FileNamer& name_file_;
};

}  // namespace

void emit_shaping(YAML::Emitter& out, const Shaping& shaping, const FileNamer& name_file) {
  ShapingWriter(out, name_file).write(shaping);
}

void emit_action(YAML::Emitter& out, const Action& action, const FileNamer& name_file) {
  ShapingWriter(out, name_file).write_action(action);
}

}  // namespace linksmith::inline yaml_format
