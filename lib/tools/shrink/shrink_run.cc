#include <fmt/format.h>

#include "core/stop_signal.h"
#include "report/results_folder.h"
#include "tools/shrink/shrink_job.h"

namespace linksmith::shrink {
namespace {

// On destruction, removes the temporary files, and the output folder too if it is then empty.
class ShrinkFolder : Immovable {
 public:
  // The folder must be empty, since the inputs are copied into it under their own names.
  explicit ShrinkFolder(const ShrinkJob& shrink_job)
      : folder_(shrink_job.folder, {"*"}), scratch_folder_(shrink_job.scratch_folder()) {}

  ~ShrinkFolder() {
    std::error_code stays;
    remove_all(scratch_folder_.path(), stays);
  }

 private:
  ResultsFolder folder_;
  ResultsFolder scratch_folder_;
};

}  // namespace

ExitStatus run_shrink_job(const ShrinkJob& shrink_job, std::uint64_t seeds, std::size_t direction,
                          const std::optional<std::vector<Range>>& packets, bool prints_json) {
  const ShrinkFolder folder(shrink_job);
  catch_stop_signals();
  using enum Answer::Kind;
  Answer answer{unfinished, ""};
  try {
    answer = packets ? sweep(shrink_job, direction, *packets) : search_and_shrink(shrink_job, seeds);
  } catch (const SearchAborted& cause) {
    answer.account = fmt::format("nothing was found, since {}", cause.what());
  }
  fmt::print("{}", conclude(shrink_job, answer, prints_json));
  if (answer.kind == shrunk || answer.kind == swept) return ExitStatus::success;
  return answer.kind == fails_unimpaired ? ExitStatus::check_failed : ExitStatus::could_not_run;
}

}  // namespace linksmith::shrink
