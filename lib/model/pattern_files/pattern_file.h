// The binary pattern file format: a header, 16-bit words, and a CRC-32. docs/patterns.md gives the layout.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/files/input_file.h"
#include "link/pattern/pattern.h"

namespace linksmith::inline pattern_files {

inline constexpr unsigned pattern_format_version = 1;

std::string encode_pattern(const Pattern& pattern);
// Throws an InputError that says what is wrong with a foreign, newer, truncated or damaged file.
Pattern decode_pattern(std::string_view bytes);

struct PatternFile {
  InputDigest source;
  std::shared_ptr<const Pattern> pattern;
};

PatternFile load_pattern(const std::filesystem::path& path);

// Writes all files before committing any, so that a failure normally leaves none. Refuses to overwrite any of
// `inputs`.
void save_patterns(std::span<const Pattern> patterns, std::span<const std::filesystem::path> paths,
                   std::span<const std::filesystem::path> inputs);

}  // namespace linksmith::inline pattern_files
