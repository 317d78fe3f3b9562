#include "core/files/text_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/decimal_value.h"
#include "core/quantities.h"

namespace linksmith::inline files {

TextFile::TextFile(const std::filesystem::path& path) : TextFile(path, read_input(path, gibibyte)) {}

TextFile::TextFile(std::filesystem::path path, std::string content)
    : path_(std::move(path)), content_(std::move(content)) {
  if (content_.find('\0') != std::string::npos) {
    throw InputError({path_.string()}, "it is binary or UTF-16, not plain text; save it as UTF-8 text");
  }
}

std::optional<std::string_view> TextFile::next_line() {
  if (offset_ >= content_.size()) return std::nullopt;
  const std::string_view rest = std::string_view(content_).substr(offset_);
  std::string_view line(rest.begin(),
                        std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }));
  offset_ += line.size() + (rest.substr(line.size()).starts_with("\r\n") ? 2 : 1);
  ++line_;
  if (constexpr std::string_view mark = "\ufeff"; line.starts_with(mark)) line.remove_prefix(mark.size());
  return line;
}

std::optional<std::string> TextFile::next_entry() {
  while (const std::optional<std::string_view> line = next_line()) {
    if (std::string entry = trimmed(line->substr(0, line->find('#'))); !entry.empty()) return entry;
  }
  return std::nullopt;
}

Place TextFile::place() const { return {fmt::format("{}:{}", path_.string(), line_)}; }

}  // namespace linksmith::inline files
