#include "tools/matrix/matrix_run.h"

#include <fmt/format.h>

#include "core/draw.h"
#include "core/stop_signal.h"
#include "report/console.h"
#include "report/report.h"
#include "report/table.h"
#include "tools/matrix/coordinator.h"
#include "tools/matrix/exports.h"

namespace linksmith::matrix {

ExitStatus run_matrix(Plan plan, const RunOptions& options) {
  const std::filesystem::path& folder = options.folder;
  const std::optional<Baseline>& baseline = options.baseline;
  if (!plan.seed && options.resumes) plan.seed = Progress::seed_in(folder);
  if (!plan.seed) plan.seed = baseline ? baseline->seed : fresh_seed();

  Results results(plan);
  MatrixCoordinator coordinator(results, folder, options.resumes,
                                [](const std::string& text) { tell(printable(text)); });
  catch_stop_signals();
  tell(fmt::format("{} cell{}, with seed {}", results.cells.size(), results.cells.size() == 1 ? "" : "s",
                   *plan.seed));
  if (coordinator.finished() != 0)
    tell(fmt::format("{} of {} labs were finished before", coordinator.finished(), results.lab_specs.size()));
  const Report report = report_from(results, results_as_text, results_as_json, results_as_page,
                                    results_as_junit, results_as_csv);
  const auto save = [&] {
    if (baseline) compare(results, *baseline, options.threshold);
    report.write(folder);
  };
  coordinator.run_labs(save);
  save();
  report.print(options.prints_json);
  tell(fmt::format("{}the report is {}", results.interrupted ? "interrupted, and --resume goes on; " : "",
                   (folder / "report.html").string()));
  coordinator.merge_lab_logs();
  const RunVerdict verdict = results.verdict();
  return verdict == RunVerdict::pass   ? ExitStatus::success
         : verdict == RunVerdict::fail ? ExitStatus::check_failed
                                       : ExitStatus::could_not_run;
}

}  // namespace linksmith::matrix
