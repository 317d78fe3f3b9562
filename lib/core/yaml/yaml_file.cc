#include "core/yaml/yaml_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "core/decimal_value.h"
#include "core/parameter_list.h"
#include "core/spelling.h"
#include "core/units.h"
#include "core/yaml/yaml_bounds.h"

namespace linksmith::inline yaml {
namespace {

// For an entry from a flag, `file` is the flag's name and there is no line number.
Place place_of(const std::string& file, int line) {
  return {file.starts_with("--") ? file : fmt::format("{}:{}", file, line)};
}

// Catches common mistakes for which yaml-cpp's own error message would mislead.
void check_lines(const std::string& text, const std::string& file) {
  if (text.find('\r') != std::string::npos && text.find('\n') == std::string::npos) {
    throw InputError(place_of(file, 1), "its lines end in a lone CR; save it with LF or CRLF line ends");
  }
  std::istringstream lines(text);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    line.erase(std::min(line.find('#'), line.size()));
    if (trimmed(line).empty()) continue;
    const Place place = place_of(file, number);
    line.erase(0, line.find_first_not_of(' '));
    if (line.starts_with('\t')) throw InputError(place, "the line is indented with a tab; YAML needs spaces");
    if (line.starts_with("\u00a0") || line.find(":\u00a0") != std::string::npos) {
      throw InputError(place, "the line has a no-break space where YAML needs a plain one");
    }
    if (line.starts_with("```")) throw InputError(place, "a Markdown fence is not YAML; remove the line");
  }
}

std::string syntax_hint(const std::string& complaint) {
  if (complaint == YAML::ErrorMsg::END_OF_MAP || complaint == YAML::ErrorMsg::MAP_VALUE) {
    return "; check the indents up to here, and that a space follows each key's colon";
  }
  if (complaint == YAML::ErrorMsg::END_OF_SEQ_FLOW) return "; a ']' is missing at or before this line";
  if (complaint == YAML::ErrorMsg::END_OF_MAP_FLOW) return "; a '}' or ',' is missing at or before this line";
  return "";
}

}  // namespace

YamlEntry YamlEntry::parse(const std::string& text, const std::filesystem::path& path) {
  const std::string file = path.string();
  check_lines(text, file);
  std::vector<YAML::Node> documents;
  try {
    check_yaml_bounds(text);
    documents = YAML::LoadAll(text);
  } catch (const YamlLimitError& error) {
    throw InputError(place_of(file, error.line), error.what());
  } catch (const YAML::Exception& error) {
    throw InputError(place_of(file, error.mark.line + 1),
                     "not valid YAML: " + error.msg + syntax_hint(error.msg));
  }
  const auto has_content = [](const YAML::Node& document) { return !document.IsNull(); };
  const auto first = std::ranges::find_if(documents, has_content);
  if (first == documents.end()) throw InputError(place_of(file, 1), "the file is empty");
  if (const auto second = std::find_if(first + 1, documents.end(), has_content); second != documents.end()) {
    throw InputError(place_of(file, second->Mark().line + 1), "a second YAML document starts here; keep one");
  }
  return {file, first->Mark().line + 1, "", *first};
}

Place YamlEntry::place() const { return place_of(file_, line_); }

YamlEntry YamlEntry::of_flag(const std::string& flag, std::string key, const std::vector<std::string>& values,
                             bool many) {
  YAML::Node list(YAML::NodeType::Sequence);
  for (const std::string& text : values)
    list.push_back(text.starts_with('{') ? parse(text, flag).value_ : YAML::Node(text));
  YamlEntry entry(flag, 0, std::move(key), many ? list : list[0]);
  entry.is_flag_ = true;
  return entry;
}

Place YamlEntry::value_place() const {
  return key_.empty() || is_flag_ ? place() : Place{place().text + ": " + key_};
}

void YamlEntry::refuse(std::string_view why) const { throw InputError(value_place(), std::string(why)); }

std::string YamlEntry::parameters() const {
  if (!is_map()) return text();
  std::vector<std::string> words;
  for (const YamlEntry& entry : entries()) {
    if (entry.key_ != "type" && entry.key_ != "model") words.push_back(entry.key_);
    if (!entry.value_.IsNull()) words.push_back(entry.text());
  }
  return join_words(words);
}

const YamlEntry* find_entry(const std::vector<YamlEntry>& entries, std::string_view key) {
  const auto found = std::ranges::find(entries, key, &YamlEntry::key);
  return found == entries.end() ? nullptr : &*found;
}

void check_format_version(const YamlEntry& root, std::uint64_t known) {
  const std::vector<YamlEntry> all = root.entries();
  const YamlEntry* const entry = find_entry(all, "version");
  const std::uint64_t version = entry == nullptr ? known : read_entry(*entry, parse_count);
  if (version == known) return;
  entry->refuse(fmt::format("this linksmith reads version {}, not {}{}", known, version,
                            version > known ? "; the file needs a newer one" : ""));
}

std::string YamlEntry::text() const {
  if (value_.IsNull()) refuse("the value is missing");
  if (!value_.IsScalar()) refuse(fmt::format("expected one value, not a {}", is_map() ? "map" : "list"));
  return value_.Scalar();
}

std::vector<YamlEntry> YamlEntry::items() const {
  if (value_.IsScalar() || is_map()) return {*this};
  if (!value_.IsSequence()) refuse("expected a list, such as [a, b]");
  std::vector<YamlEntry> items;
  // yaml-cpp gives an empty item the position of the next token, so use the list's line.
  for (const auto& item : value_) {
    items.push_back({file_, item.IsNull() ? line_ : item.Mark().line + 1, key_, item});
    items.back().is_flag_ = is_flag_;
  }
  return items;
}

// NOLINTNEXTLINE(misc-no-recursion): check_yaml_bounds() limits the depth
std::vector<YamlEntry> YamlEntry::entries() const {
  if (value_.IsNull()) return {};
  if (!is_map()) {
    const bool cramped = value_.IsScalar() && value_.Scalar().find(':') != std::string::npos;
    refuse(fmt::format("expected 'key: value' entries, not {}{}", value_.IsScalar() ? "plain text" : "a list",
                       cramped ? "; a space must follow each key's colon" : ""));
  }
  std::vector<YamlEntry> own;
  std::vector<YamlEntry> merged;
  std::map<std::string, int> lines;
  for (const auto& pair : value_) {
    const int line = pair.first.Mark().line + 1;
    if (!pair.first.IsScalar()) throw InputError(place_of(file_, line), "a key must be a plain word");
    const YamlEntry entry{file_, line, trimmed(pair.first.Scalar()), pair.second};
    if (const auto [earlier, is_new] = lines.emplace(entry.key_, line); !is_new) {
      throw InputError(entry.place(), fmt::format("the key '{}' is repeated; it is also on line {}",
                                                  entry.key_, earlier->second));
    }
    if (entry.key_ != "<<") {
      own.push_back(entry);
      continue;
    }
    for (const YamlEntry& source : entry.is_map() ? std::vector{entry} : entry.items()) {
      for (const YamlEntry& inherited : source.entries()) merged.push_back(inherited);
    }
  }
  std::vector<YamlEntry> all;
  for (const YamlEntry& entry : merged) {
    if (lines.emplace(entry.key_, entry.line_).second) all.push_back(entry);
  }
  for (const YamlEntry& entry : own) all.push_back(entry);
  return all;
}

std::vector<YamlEntry> YamlEntry::entries(std::span<const std::string_view> known) const {
  std::vector<YamlEntry> all = entries();
  for (const YamlEntry& entry : all) {
    if (std::ranges::find(known, entry.key_) != known.end()) continue;
    if (entry.value_.IsNull() && entry.key_.find_first_of("0123456789") == 0) {
      throw InputError(entry.place(), fmt::format("a comma cuts '{}' off from its value; use a decimal point "
                                                  "and no separators, and put a list in [brackets]",
                                                  entry.key_));
    }
    const std::size_t colon = entry.key_.find(':');
    throw InputError(entry.place(),
                     fmt::format("unknown key '{}'{}{}", entry.key_,
                                 colon == std::string::npos ? "" : "; a space must follow a key's colon",
                                 suggestion(entry.key_.substr(0, colon), known, "nearest valid key here")));
  }
  return all;
}

}  // namespace linksmith::inline yaml
