#include "tools/shrink/inquiry.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include <fmt/ranges.h>
#include "core/files/output_file.h"
#include "core/process/job.h"
#include "core/reading.h"
#include "core/spelling.h"
#include "core/units.h"
#include "report/json.h"
#include "tools/shrink/impairments.h"

namespace linksmith::shrink {

Control run_control(const Inquiry& inquiry) {
  const Dissection bare(inquiry.topology, 0);
  const std::filesystem::path topology = bare.save({}, inquiry.workbench() / "control");
  Control control;
  TestRun failure;
  for (; std::max(control.failures, control.runs - control.failures) < inquiry.confirmations;
       ++control.runs) {
    const TestRun run = inquiry.runner.run(topology);
    control.failures += run.failed() ? 1U : 0U;
    control.seconds += run.failed() ? 0 : run.seconds / inquiry.confirmations;
    if (run.failed()) failure = run;
  }
  if (control.failures < inquiry.confirmations) return control;
  write_file(inquiry.folder / "failure.log", failure.last_words);
  std::string last_line = trimmed(failure.last_words);
  last_line.erase(0, last_line.rfind('\n') + 1);
  control.verdict = {Answer::Kind::fails_unimpaired,
                     "the test fails with no impairment at all, so there is nothing to shrink",
                     fmt::format("It {} in {} of {} runs without loss, duplicates, corruption, reordering or "
                                 "jitter. failure.log has the end of its output. To see it:\n  {}\n",
                                 failure.ending() + in_brackets(last_line), control.failures, control.runs,
                                 command_to_repeat(inquiry, bare.save({}, inquiry.folder), failure)),
                     {{"status", or_null(failure.status)}}};
  return control;
}

std::string command_to_repeat(const Inquiry& inquiry, const std::filesystem::path& topology,
                              const TestRun& failure) {
  CommandWords words{"linksmith", "run", topology, "--"};
  if (!failure.status) words.insert(words.end() - 1, {"--duration", to_text(inquiry.runner.timeout())});
  words.insert(words.end(), inquiry.runner.command().begin(), inquiry.runner.command().end());
  for (std::string& word : words) {
    if (word.empty() || !is_plain_word('x' + word))
      word = '\'' + boost::replace_all_copy(word, "'", "'\\''") + '\'';
  }
  return fmt::format("{}", fmt::join(words, " "));
}

std::string conclude(const Inquiry& inquiry, const Answer& answer, bool as_json) {
  const TestRunner& runner = inquiry.runner;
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
                   {"seed", or_null(inquiry.topology.seed)}};
  document.update(answer.facts);
  document.update({{"command", runner.command()},
                   {"timeout_s", to_seconds(runner.timeout())},
                   {"confirm", inquiry.confirmations},
                   {"runs", runner.count()},
                   {"duration_s", to_seconds(runner.elapsed())},
                   {"warnings", warnings}});
  document.update(provenance(inquiry.topology, default_mtu, inquiry.topology.inputs()));
  write_file(inquiry.folder / "account.txt", text);
  write_file(inquiry.folder / "results.json", json_text(document));
  return as_json ? json_text(document) : text;
}

}  // namespace linksmith::shrink
