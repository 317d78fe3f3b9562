#include "core/yaml/yaml_bounds.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>
#include <vector>

#include "core/units.h"

namespace linksmith::inline yaml {
namespace {

// yaml-cpp takes up to 240 bytes for a token, and 700 for a value.
constexpr std::size_t most_yaml_tokens = 2'500'000;
constexpr std::size_t most_yaml_values = 1'000'000;
constexpr std::size_t most_yaml_bytes = 64 * mebibyte;
constexpr std::size_t deepest_yaml = 64;

// Tokens are counted first, because yaml-cpp buffers a whole [flow sequence] before it emits any event.
void count_tokens(const std::string& text) {
  std::size_t tokens = 0;
  int line = 1;
  bool in_word = false;
  for (const char letter : text) {
    const bool is_mark = std::string_view("[]{},:\"'").find(letter) != std::string_view::npos;
    const bool is_blank = static_cast<unsigned char>(letter) <= ' ';
    if ((is_mark || (!is_blank && !in_word)) && ++tokens > most_yaml_tokens) {
      throw YamlLimitError(line,
                           fmt::format("by here, the file is over the limit of {} words and punctuation "
                                       "marks",
                                       most_yaml_tokens));
    }
    in_word = !is_mark && !is_blank;
    if (letter == '\n') ++line;
  }
}

// Checks the size and depth that a file would have with every alias expanded.
class YamlSizeChecker final : public YAML::EventHandler {
 public:
  // yaml-cpp does not step past a comma outside any list or map, and would make empty documents without end.
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (mark.pos == std::exchange(previous_start_, mark.pos))
      throw YAML::ParserException(mark, "a stray comma");
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { OnScalar(mark, "", anchor, ""); }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    const Extent extent{1, value.size(), 0};
    add(mark, extent);
    anchors_[anchor] = extent;
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      throw YamlLimitError(mark.line + 1, "the alias is circular: it stands within what it names");
    has_aliases_ = true;
    add(mark, found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    const Extent before = total_;
    add(mark, {1, 0, 1});
    open_.push_back({anchor, before, 0});
  }

  void OnSequenceEnd() override {
    const Open ended = open_.back();
    open_.pop_back();
    anchors_[ended.anchor] = {total_.values - ended.before.values, total_.bytes - ended.before.bytes,
                              ended.levels_within + 1};
    note_levels(ended.levels_within + 1);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    OnSequenceStart(mark, tag, anchor, style);
  }
  void OnMapEnd() override { OnSequenceEnd(); }

 private:
  struct Extent {
    std::size_t values;
    std::size_t bytes;
    std::size_t levels;
  };

  // A list or a map that is still being parsed.
  struct Open {
    YAML::anchor_t anchor;
    Extent before;
    std::size_t levels_within;
  };

  void note_levels(std::size_t levels) {
    if (!open_.empty()) open_.back().levels_within = std::max(open_.back().levels_within, levels);
  }

  void add(const YAML::Mark& mark, Extent extent) {
    const auto refuse = [&](const std::string& limit) {
      throw YamlLimitError(mark.line + 1, fmt::format("by here, the file is over the limit of {}{}", limit,
                                                      has_aliases_ ? ", with its aliases written out" : ""));
    };
    total_.values += extent.values;
    total_.bytes += extent.bytes;
    if (total_.values > most_yaml_values) refuse(fmt::format("{} keys and values", most_yaml_values));
    if (total_.bytes > most_yaml_bytes) refuse(rounded_bytes(most_yaml_bytes));
    if (open_.size() + extent.levels > deepest_yaml)
      refuse(fmt::format("{} levels of nesting", deepest_yaml));
    note_levels(extent.levels);
  }

  Extent total_{};
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Extent> anchors_;  // completed nodes only; 0 means no anchor
  bool has_aliases_ = false;
  int previous_start_ = -1;
};

}  // namespace

void check_yaml_bounds(const std::string& text) {
  count_tokens(text);
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (YamlSizeChecker gauge; parser.HandleNextDocument(gauge);) {
  }
}

}  // namespace linksmith::inline yaml
