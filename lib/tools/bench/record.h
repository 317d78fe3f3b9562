// The record of one trial of an outline: an evaluation from each prober and listener.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/agent/tool.h"

namespace linksmith::bench {

// Names and values, in the outline's order.
using Inputs = std::vector<std::pair<std::string, std::string>>;

// Such as "size=64 cores=1".
std::string inputs_text(const Inputs& inputs);

enum class Better : std::uint8_t { neither, higher, lower };
inline constexpr auto better_names = std::to_array<std::string_view>({"neither", "higher", "lower"});

struct Metric {
  std::string name;
  double value = 0;
  std::string unit{};
  Better better = Better::neither;
  std::optional<double> margin{};  // the error margin, as estimated from this one trial
  bool limited = false;            // the tester was the bottleneck
};

// Times are seconds from the start of the trial.
struct Sample {
  double time;
  double value;
};

struct Evaluation {
  std::string name;
  std::string tool;
  ToolKind kind = ToolKind::prober;
  std::string agent{};
  std::string failure{};
  double began = 0;  // the tool's start, or the start of its load if it reported that
  double ended = 0;
  std::vector<Metric> metrics{};
  std::map<std::string, std::vector<Sample>> series{};
  std::vector<std::string> warnings{};
  std::string detail{};              // tool-specific JSON, or empty
  std::vector<std::string> files{};  // paths relative to the results folder
};

struct TrialRecord {
  std::uint32_t number = 0;  // from 1, in the order of the plan
  std::string task;
  Inputs inputs{};  // the swept inputs only
  std::uint32_t repeat = 1;
  std::string started{};  // in UTC, as in ISO 8601
  double seconds = 0;
  std::string failure{};  // empty if it succeeded
  std::vector<Evaluation> evaluations{};
};

// The current time, in the format of TrialRecord::started.
std::string timestamp();

}  // namespace linksmith::bench
