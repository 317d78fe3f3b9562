// Saves the head and the tail of a program's output to a file, which is created at the first output.
#pragma once

#include <filesystem>
#include <string>

#include "core/descriptor.h"
#include "core/quantities.h"

namespace linksmith::matrix {

class OutputLog {
 public:
  static constexpr std::size_t kept_at_each_end = 512 * kibibyte;

  explicit OutputLog(std::filesystem::path path) : path_(std::move(path)) {}

  // Both throw a RunError if the file cannot be written.
  void add(std::string_view text);
  void finish();

  std::uint64_t printed() const noexcept { return printed_; }

 private:
  void put(std::string_view text);

  std::filesystem::path path_;
  Descriptor file_;
  std::uint64_t printed_ = 0;
  std::string end_;
};

}  // namespace linksmith::matrix
