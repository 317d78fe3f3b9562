// Runs `bench`.
#pragma once

#include "system/hosts.h"

namespace linksmith {

inline Json bench_result(const Words& arguments, int status = 0) {
  const Outcome outcome = outcome_of(linksmith(Words{"bench", "--json"} + arguments));
  EXPECT_EQ(outcome.status, status) << outcome.errors;
  return Json::parse(outcome.output);
}

// Of the prober or listener with this name.
inline Json metrics_in(const Json& trial, const std::string& name) {
  for (const Json& evaluation : trial.at("evaluations")) {
    if (evaluation["name"] == name) return evaluation["metrics"];
  }
  throw std::runtime_error("the trial has no " + name + ": " + trial.dump());
}

}  // namespace linksmith
