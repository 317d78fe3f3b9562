// Tries linksmith on the user's own NICs, and keeps everything that a bug report about them needs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/topology/topology.h"
#include "tools/selftest/step.h"

namespace linksmith::selftest {

struct Plan {
  // Two that are cabled together. Or four, cabled in pairs, with a link between the second and the third.
  std::vector<std::string> ports;
  std::vector<std::string> bench_options;
  DataplaneOptions dataplane;
};

struct Result {
  std::vector<std::string> ports;
  StepResult machine{};
  StepResult frames{};
  StepResult jumbo{};
  StepResult speed{};
  std::vector<StepResult> links{};  // the emulator's runs beside the other steps
};

// A step that fails is kept in the result. So is one that a stop signal ends, and none follows it. Throws
// only for bad input.
Result run_selftest(const Plan& plan, const std::function<void(std::string_view)>& tell);

std::string result_as_text(const Result& result);
std::string result_as_json(const Result& result);
// Whether every step ran, and no check failed.
bool has_passed(const Result& result);

}  // namespace linksmith::selftest
