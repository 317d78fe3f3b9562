#include "results_folder.h"

#include <fmt/chrono.h>

namespace linksmith {

std::filesystem::path results_folder(const CommandLine& line, const std::string& name) {
  if (!line.has("out")) return fmt::format("{}-{:%Y%m%d-%H%M%S}", name, fmt::localtime(std::time(nullptr)));
  if (line.required("out").empty()) line.refuse("--out is empty");
  return line.required("out");
}

FreshFolder::FreshFolder(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  made_ = create_directories(path_, error);
  if (error) throw InputError({path_.string()}, "cannot keep results there: " + error.message());
  if (!is_empty(path_))
    throw InputError({path_.string()}, "it is not empty; choose another --out, or remove it");
}

FreshFolder::~FreshFolder() {
  if (std::error_code stays; made_) remove(path_, stays);
}

}  // namespace linksmith
