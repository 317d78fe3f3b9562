#include <fmt/format.h>
#include "core/stop_signal.h"
#include "report/results_folder.h"
#include "tools/shrink/inquiry.h"

namespace linksmith::shrink {
namespace {

// On destruction, removes the temporary files, and the output folder too if it is then empty.
class InquiryFolder : Immovable {
 public:
  // The folder must be empty, since the inputs are copied into it under their own names.
  explicit InquiryFolder(const Inquiry& inquiry)
      : folder_(inquiry.folder, {"*"}), workbench_(inquiry.workbench()) {}

  ~InquiryFolder() {
    std::error_code stays;
    remove_all(workbench_.path(), stays);
  }

 private:
  ResultsFolder folder_;
  ResultsFolder workbench_;
};

}  // namespace

ExitStatus run_inquiry(const Inquiry& inquiry, std::uint64_t seeds, std::size_t direction,
                       const std::optional<std::vector<Range>>& packets, bool prints_json) {
  const InquiryFolder folder(inquiry);
  catch_stop_signals();
  using enum Answer::Kind;
  Answer answer{unfinished, ""};
  try {
    answer = packets ? sweep(inquiry, direction, *packets) : search_and_shrink(inquiry, seeds);
  } catch (const CutShort& cause) {
    answer.account = fmt::format("nothing was found, since {}", cause.what());
  }
  fmt::print("{}", conclude(inquiry, answer, prints_json));
  if (answer.kind == shrunk || answer.kind == swept) return ExitStatus::success;
  return answer.kind == fails_unimpaired ? ExitStatus::check_failed : ExitStatus::could_not_run;
}

}  // namespace linksmith::shrink
