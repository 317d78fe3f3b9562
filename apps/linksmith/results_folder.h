// Where a command that takes --out keeps its results.
#pragma once

#include <filesystem>

#include "base/pinned.h"
#include "command_line.h"

namespace linksmith {

// That of --out, or else `name` with the time.
std::filesystem::path results_folder(const CommandLine& line, const std::string& name);

// One that is new or empty. If it was made here and is still empty at the end, it is removed.
class FreshFolder : Pinned {
 public:
  // Throws an InputError.
  explicit FreshFolder(std::filesystem::path path);
  ~FreshFolder();

  const std::filesystem::path& path() const noexcept { return path_; }

 private:
  std::filesystem::path path_;
  bool made_ = false;
};

}  // namespace linksmith
