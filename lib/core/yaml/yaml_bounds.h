// Refuses YAML that would take yaml-cpp or a reader too much time or memory, before it is loaded.
#pragma once

#include <stdexcept>
#include <string>

namespace linksmith::inline yaml {

// Throws a YAML::Exception for bad syntax, or a YamlLimitError.
void check_yaml_bounds(const std::string& text);

struct YamlLimitError : std::runtime_error {
  YamlLimitError(int where, const std::string& why) : std::runtime_error(why), line(where) {}

  int line;
};

}  // namespace linksmith::inline yaml
