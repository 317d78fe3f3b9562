#include "tools/bench/record.h"

#include <fmt/chrono.h>

#include <ctime>

namespace linksmith::bench {

std::string inputs_text(const Inputs& inputs) {
  std::string text;
  for (const auto& [name, value] : inputs)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  return text;
}

std::string timestamp() { return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))); }

}  // namespace linksmith::bench
