// Results as JUnit XML, which CI systems read.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/quantities.h"

namespace linksmith::inline report {

struct TestCase {
  enum class Outcome : std::uint8_t { passed, failed, broken, skipped };

  std::string group;
  std::string name;
  Outcome outcome;
  std::string message;
  std::optional<double> seconds{};
};

std::string as_junit(const std::string& suite, Duration duration, std::span<const TestCase> cases);

}  // namespace linksmith::inline report
