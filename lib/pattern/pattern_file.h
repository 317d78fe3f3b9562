// A pattern as a file: a header, the words, and a checksum over both. docs/patterns.md gives the layout.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "base/input_file.h"
#include "pattern/pattern.h"

namespace linksmith {

inline constexpr unsigned pattern_format_version = 1;

std::string encode_pattern(const Pattern& pattern);
// Throws an InputError that says what is wrong with a foreign, newer, truncated or damaged file.
Pattern decode_pattern(std::string_view bytes);

struct PatternFile {
  InputDigest source;
  std::shared_ptr<const Pattern> pattern;
};

PatternFile load_pattern(const std::filesystem::path& path);

}  // namespace linksmith
