#include "results_options.h"

#include <fmt/chrono.h>

namespace linksmith {

std::filesystem::path results_folder(const CommandLine& line, const std::string& name) {
  if (!line.has("out")) return fmt::format("{}-{:%Y%m%d-%H%M%S}", name, fmt::localtime(std::time(nullptr)));
  if (line.required("out").empty()) line.refuse("--out is empty");
  return line.required("out");
}

std::optional<ResultsFolder> folder_if_asked(const CommandLine& line,
                                             std::initializer_list<const char*> others) {
  if (!line.has("out")) return std::nullopt;
  return std::make_optional<ResultsFolder>(results_folder(line, ""), others);
}

}  // namespace linksmith
