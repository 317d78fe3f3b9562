#include "results_folder.h"

#include <fmt/chrono.h>

namespace linksmith {

std::filesystem::path results_folder(const CommandLine& line, const std::string& name) {
  if (!line.has("out")) return fmt::format("{}-{:%Y%m%d-%H%M%S}", name, fmt::localtime(std::time(nullptr)));
  if (line.required("out").empty()) line.refuse("--out is empty");
  return line.required("out");
}

}  // namespace linksmith
