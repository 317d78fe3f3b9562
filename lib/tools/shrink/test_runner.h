// Runs the user's test under `linksmith run`, in a new lab each time.
#pragma once

#include <filesystem>

#include "core/quantities.h"
#include "runtime/agent_client/via.h"

namespace linksmith::shrink {

struct TestRun {
  std::optional<int> status;  // nullopt if the test timed out
  double seconds = 0;
  bool valid = true;
  std::vector<std::uint64_t> packets{};         // packets received, by direction
  std::vector<std::uint64_t> pattern_losses{};  // by direction
  std::string stderr_tail{};

  bool failed() const noexcept { return status != 0; }
  // Such as "ended with status 1".
  std::string ending() const;
};

// Thrown when the total time limit expires, a stop signal arrives, or the test can no longer be started.
class SearchAborted : public RunError {
 public:
  SearchAborted(const std::string& why, bool out_of_time) : RunError(why), is_out_of_time(out_of_time) {}

  bool is_out_of_time;
};

class TestRunner {
 public:
  struct Limits {
    Duration timeout;   // for each run
    Duration duration;  // for all runs together
    Duration max_lateness;
  };

  // The nodes' start commands write to the folder `logs`.
  TestRunner(CommandWords command, Limits limits, std::filesystem::path logs);

  // Retries up to twice if the run is not valid or cannot start. Saves a recording in `record`, unless that
  // is empty. Throws SearchAborted, or a RunError if the very first run cannot start.
  TestRun run(const std::filesystem::path& topology, std::optional<std::uint64_t> seed = std::nullopt,
              const std::filesystem::path& record = {});

  const CommandWords& command() const noexcept { return command_; }
  Duration timeout() const noexcept { return limits_.timeout; }
  std::uint64_t count() const noexcept { return count_; }
  std::uint64_t invalid_count() const noexcept { return invalid_count_; }
  Duration elapsed() const noexcept;

 private:
  // Returns nullopt if the run could not start.
  std::optional<TestRun> run_once(const CommandWords& words, std::string& stderr_tail);

  CommandWords command_;
  Limits limits_;
  std::filesystem::path logs_;
  Time began_;
  std::uint64_t count_ = 0;
  std::uint64_t invalid_count_ = 0;
};

}  // namespace linksmith::shrink
