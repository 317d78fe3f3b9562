// A text file as editors and spreadsheets save it, line by line.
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
  // For one that has been read already.
  TextFile(std::filesystem::path path, std::string content);

  // Without its line end, or a byte-order mark. Nothing at the end of the file.
  std::optional<std::string_view> next_line();

  // The next that has more than blanks and a `#` comment, and without those.
  std::optional<std::string> next_entry();

  // Calls `take` with each such entry. An error that it throws gets the line's place.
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

  // Of the line that was read last.
  Place place() const;
  InputDigest digest() const { return {path_, sha256(content_)}; }

 private:
  std::filesystem::path path_;
  std::string content_;
  std::size_t offset_ = 0;
  std::size_t line_ = 0;
};

}  // namespace linksmith::inline files
