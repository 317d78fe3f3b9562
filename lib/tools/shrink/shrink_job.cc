#include "tools/shrink/shrink_job.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "core/decimal_value.h"
#include "core/files/output_file.h"
#include "core/process/job.h"
#include "core/spelling.h"
#include "core/units.h"
#include "report/json.h"
#include "tools/shrink/impairments.h"

namespace linksmith::shrink {

Baseline run_baseline(const ShrinkJob& shrink_job) {
  const ImpairedRun bare(shrink_job.topology, 0);
  const std::filesystem::path topology = bare.save({}, shrink_job.scratch_folder() / "control");
  Baseline baseline;
  TestRun failure;
  for (; std::max(baseline.failures, baseline.runs - baseline.failures) < shrink_job.confirmations;
       ++baseline.runs) {
    const TestRun run = shrink_job.runner.run(topology);
    baseline.failures += run.failed() ? 1U : 0U;
    baseline.seconds += run.failed() ? 0 : run.seconds / shrink_job.confirmations;
    if (run.failed()) failure = run;
  }
  if (baseline.failures < shrink_job.confirmations) return baseline;
  write_file(shrink_job.folder / "failure.log", failure.stderr_tail);
  std::string last_line = trimmed(failure.stderr_tail);
  last_line.erase(0, last_line.rfind('\n') + 1);
  baseline.verdict = {
      Answer::Kind::fails_unimpaired,
      "the test fails with no impairment at all, so there is nothing to shrink",
      fmt::format("It {} in {} of {} runs without loss, duplicates, corruption, reordering or "
                  "jitter. failure.log has the end of its output. To see it:\n  {}\n",
                  failure.ending() + error_suffix(last_line), baseline.failures, baseline.runs,
                  command_to_repeat(shrink_job, bare.save({}, shrink_job.folder), failure)),
      {{"status", or_null(failure.status)}}};
  return baseline;
}

std::string command_to_repeat(const ShrinkJob& shrink_job, const std::filesystem::path& topology,
                              const TestRun& failure) {
  CommandWords words{"linksmith", "run", topology, "--"};
  if (!failure.status) words.insert(words.end() - 1, {"--duration", to_text(shrink_job.runner.timeout())});
  words.insert(words.end(), shrink_job.runner.command().begin(), shrink_job.runner.command().end());
  for (std::string& word : words) {
    if (word.empty() || !is_plain_word('x' + word))
      word = '\'' + boost::replace_all_copy(word, "'", "'\\''") + '\'';
  }
  return fmt::format("{}", fmt::join(words, " "));
}

std::string conclude(const ShrinkJob& shrink_job, const Answer& answer, bool as_json) {
  const TestRunner& runner = shrink_job.runner;
  std::vector<std::string> warnings;
  if (runner.invalid_count() != 0)
    warnings.push_back(
        fmt::format("in {} runs the emulator was late or dropped packets of its own, three times in a row; "
                    "set lower rates, or raise --max-lateness",
                    runner.invalid_count()));
  std::string text = fmt::format("{}\n\n{}It ran the test {} times, in {}.\n", answer.account, answer.more,
                                 runner.count(), rounded_time(to_seconds(runner.elapsed())));
  for (const std::string& warning : warnings) text += fmt::format("Warning: {}.\n", warning);
  Json document = {{"version", json_version},
                   {"result", name_of(answer.kind, answer_names)},
                   {"account", answer.account},
                   {"seed", or_null(shrink_job.topology.seed)}};
  document.update(answer.facts);
  document.update({{"command", runner.command()},
                   {"timeout_s", to_seconds(runner.timeout())},
                   {"confirm", shrink_job.confirmations},
                   {"runs", runner.count()},
                   {"duration_s", to_seconds(runner.elapsed())},
                   {"warnings", warnings}});
  document.update(provenance(shrink_job.topology, default_mtu, shrink_job.topology.inputs()));
  write_file(shrink_job.folder / "account.txt", text);
  write_file(shrink_job.folder / "results.json", json_text(document));
  return as_json ? json_text(document) : text;
}

}  // namespace linksmith::shrink
