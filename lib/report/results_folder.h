// The folder in which a command keeps its results.
#pragma once

#include <filesystem>
#include <initializer_list>

#include "core/immovable.h"

namespace linksmith::inline report {

// Creates the folder if necessary. A folder that it created is removed on destruction if still empty.
class ResultsFolder : Immovable {
 public:
  // Throws an InputError if the folder is not writable or already holds results. `others` are shell patterns
  // for further file names that count as results.
  explicit ResultsFolder(std::filesystem::path path, std::initializer_list<const char*> others = {});
  ~ResultsFolder();

  const std::filesystem::path& path() const noexcept { return path_; }

 private:
  std::filesystem::path path_;
  bool made_ = false;
};

}  // namespace linksmith::inline report
