// Recognises other programs' files, so that a refusal can say what the file is.
#pragma once

#include <filesystem>
#include <string_view>

#include "core/error.h"

namespace linksmith::inline files {

enum class Expected { topology, capture, pattern, trace, series };

// For a file that could not be read as `expected`. If it is of another known kind, throws an InputError that
// names the kind, and what is accepted. A pipe cannot be read again, and is never recognised.
void refuse_foreign_file(const std::filesystem::path& path, Expected expected);

template <class Read>
decltype(auto) naming_foreign_files(const std::filesystem::path& path, Expected expected, Read&& read) {
  try {
    return read();
  } catch (const Error&) {
    refuse_foreign_file(path, expected);
    throw;
  }
}

}  // namespace linksmith::inline files
