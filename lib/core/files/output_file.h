// Writes output files atomically, and never overwrites one of the command's inputs.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <span>
#include <string_view>

#include "core/descriptor.h"
#include "core/files/input_file.h"
#include "core/immovable.h"

namespace linksmith::inline files {

// Writes go to a hidden temporary file beside the target, which commit() renames. A device, a pipe or
// standard output is written directly.
class OutputFile : Immovable {
 public:
  OutputFile(std::filesystem::path path, std::span<const std::filesystem::path> inputs);
  ~OutputFile();

  // Opens a separate stdio stream on the file. Flush the stream before commit().
  File open_stream() const;
  void write(std::string_view bytes) const;
  void commit();

  // Throws the error for a write that has just failed.
  [[noreturn]] void fail() const;

 private:
  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path temporary_path_;
  Descriptor descriptor_;
};

// Writes a whole file atomically, through an OutputFile.
void write_file(const std::filesystem::path& path, std::string_view content);

// Throws an InputError if `path` is one of `inputs`.
void refuse_to_overwrite(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs);

// Results are never replaced. Throws an InputError if `folder` holds results.json, report.html or a name that
// matches one of the shell patterns in `others`.
void refuse_to_replace_results(const std::filesystem::path& folder,
                               std::initializer_list<const char*> others = {});

// Whether writing to `path` writes to the pipe, terminal or file behind standard output.
bool is_standard_output(const std::filesystem::path& path);
// Duplicates stdout if `path` refers to it and is a regular file or a socket. Otherwise the result is empty.
// Reopening the file would lose the offset that the shell gave it.
Descriptor shared_standard_output(const std::filesystem::path& path);

}  // namespace linksmith::inline files
