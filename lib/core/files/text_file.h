// Reads a text file line by line. It accepts LF, CRLF and CR line endings, and a byte-order mark.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/files/input_file.h"

namespace linksmith::inline files {

class TextFile {
 public:
  // Throws an InputError for a file that cannot be read, or is not plain text.
  explicit TextFile(const std::filesystem::path& path);
  // Takes content that has already been read.
  TextFile(std::filesystem::path path, std::string content);

  // Returns the next line without its line ending or byte-order mark, or nullopt at the end of the file.
  std::optional<std::string_view> next_line();

  // Returns the next line that is not empty once whitespace and any `#` comment are stripped.
  std::optional<std::string> next_entry();

  // Calls `take` with each entry. An InputError from `take` is prefixed with FILE:LINE.
  template <class Take>
  void for_each_entry(Take take) {
    while (const std::optional<std::string> entry = next_entry()) {
      try {
        take(*entry);
      } catch (const InputError& error) {
        throw InputError(place(), error.what());
      }
    }
  }

  // FILE:LINE of the last line that was read.
  Place place() const;
  InputDigest digest() const { return {path_, sha256(content_)}; }

 private:
  std::filesystem::path path_;
  std::string content_;
  std::size_t offset_ = 0;
  std::size_t line_ = 0;
};

}  // namespace linksmith::inline files
