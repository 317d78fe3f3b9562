// What a trial of an outline leaves behind: an evaluation from each prober and listener.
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
  std::optional<double> margin{};  // how far it may be off, as far as one trial can tell
  bool limited = false;            // by the tester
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
  double began = 0;  // of a prober's load, if it said when that was
  double ended = 0;
  std::vector<Metric> metrics{};
  std::map<std::string, std::vector<Sample>> series{};
  std::vector<std::string> warnings{};
  std::string detail{};              // JSON of the tool's own, or empty
  std::vector<std::string> files{};  // within the result folder
};

struct TrialRecord {
  std::uint32_t number = 0;  // from 1, in the order of the plan
  std::string task;
  Inputs inputs{};  // those that are swept
  std::uint32_t repeat = 1;
  std::string started{};  // in UTC, as in ISO 8601
  double seconds = 0;
  std::string failure{};  // empty if it succeeded
  std::vector<Evaluation> evaluations{};
};

// Now, as `started` has it.
std::string timestamp();

}  // namespace linksmith::bench
