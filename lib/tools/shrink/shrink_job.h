// The two ways to find what makes a test fail: try seeds and shrink a failing run, or sweep single losses.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "core/ranges.h"
#include "model/topology/topology.h"
#include "tools/shrink/test_runner.h"

namespace linksmith::shrink {

struct ShrinkJob {
  const Topology& topology;  // must have a source file; its seed is the first to try
  TestRunner& runner;
  std::filesystem::path folder;  // the output folder, which must start empty
  unsigned confirmations;
  std::function<void(const std::string&)> tell;

  // The folder for temporary files.
  static std::filesystem::path scratch_folder_in(const std::filesystem::path& out) { return out / ".work"; }
  std::filesystem::path scratch_folder() const { return scratch_folder_in(folder); }
};

struct Answer {
  enum class Kind : std::uint8_t { shrunk, swept, fails_unimpaired, never_fails, unfinished };

  Kind kind;
  std::string account;  // one line
  std::string more{};   // whole lines
  nlohmann::ordered_json facts = nlohmann::ordered_json::object();
};

inline constexpr auto answer_names =
    std::to_array<std::string_view>({"shrunk", "swept", "fails-unimpaired", "never-fails", "unfinished"});

// The result of running the test without any impairment.
struct Baseline {
  unsigned runs = 0;
  unsigned failures = 0;
  double seconds = 0;             // the mean duration of the passing runs
  std::optional<Answer> verdict;  // set if the test fails in most runs
};
Baseline run_baseline(const ShrinkJob& shrink_job);

// Both write their files to the output folder. They throw SearchAborted only if nothing is found yet.
Answer search_and_shrink(const ShrinkJob& shrink_job, std::uint64_t seeds);
Answer sweep(const ShrinkJob& shrink_job, std::size_t direction, const std::vector<Range>& packets);

// Writes account.txt and results.json. Returns the JSON if `as_json`, and otherwise the text.
std::string conclude(const ShrinkJob& shrink_job, const Answer& answer, bool as_json);

// Sweeps `packets` on `direction` if there are any, and otherwise tries up to `seeds` seeds. Makes the
// folder, and prints and stores the answer.
ExitStatus run_shrink_job(const ShrinkJob& shrink_job, std::uint64_t seeds, std::size_t direction,
                          const std::optional<std::vector<Range>>& packets, bool prints_json);

// The shell command that reruns the test on `topology`.
std::string command_to_repeat(const ShrinkJob& shrink_job, const std::filesystem::path& topology,
                              const TestRun& failure);

}  // namespace linksmith::shrink
