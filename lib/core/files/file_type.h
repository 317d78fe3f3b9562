// Detects a file's type from its content, so that an error message can say what the user passed by mistake.
#pragma once

#include <filesystem>
#include <string_view>

#include "core/error.h"

namespace linksmith::inline files {

enum class Expected { topology, capture, pattern, trace, series };

// Call this after a file has failed to parse as `expected`. If the file is of another known type, throws an
// InputError that names that type and the accepted ones. Pipes are skipped, since they cannot be reread.
void refuse_wrong_file_type(const std::filesystem::path& path, Expected expected);

template <class Read>
decltype(auto) with_file_type_hint(const std::filesystem::path& path, Expected expected, Read&& read) {
  try {
    return read();
  } catch (const Error&) {
    refuse_wrong_file_type(path, expected);
    throw;
  }
}

}  // namespace linksmith::inline files
