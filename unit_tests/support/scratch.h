// A folder for one test's files, removed afterwards.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>

#include "core/files/input_file.h"
#include "core/immovable.h"
#include "core/quantities.h"

namespace linksmith {

inline std::string content_of(const std::filesystem::path& path) { return read_input(path, gibibyte); }

class Scratch : Immovable {
 public:
  Scratch() {
    // The space finds any path that is split into words.
    std::string name = testing::TempDir() + "linksmith test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    folder_ = name;
  }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string path(const std::string& name) const { return folder_ / name; }

  std::string write(const std::string& name, std::string_view content) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::ofstream(folder_ / name, std::ios::binary) << content;
    return path(name);
  }

  std::set<std::string> names() const {
    std::set<std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder_))
      found.insert(entry.path().filename());
    return found;
  }

 private:
  std::filesystem::path folder_;
};

}  // namespace linksmith
