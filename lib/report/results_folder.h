// The folder in which a command keeps its results.
#pragma once

#include <filesystem>
#include <initializer_list>

#include "core/immovable.h"

namespace linksmith::inline report {

// If it was made here and is still empty at the end, it is removed.
class ResultsFolder : Immovable {
 public:
  // `others` are as for refuse_to_replace_results(). Throws an InputError.
  explicit ResultsFolder(std::filesystem::path path, std::initializer_list<const char*> others = {});
  ~ResultsFolder();

  const std::filesystem::path& path() const noexcept { return path_; }

 private:
  std::filesystem::path path_;
  bool made_ = false;
};

}  // namespace linksmith::inline report
