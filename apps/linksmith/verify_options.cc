#include "verify_options.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/machine.h"
#include "core/parameter_list.h"
#include "core/spelling.h"
#include "core/units.h"

namespace linksmith {

using namespace verify;

namespace {

struct CheckOption {
  std::string_view name;
  std::string_view value_name;
  std::string_view help;
};

constexpr auto check_options = std::to_array<CheckOption>({
    {"tests", "LIST",
     "only these of connectivity, bandwidth, latency, jitter, loss, queue, pattern, routing and isolation"},
    {"check-schedule", "", "also check each state that the events will pass through"},
    {"budget", "TIME", "the longest that one check may send probes for (default: 10s)"},
    {"settle", "TIME", "routing is dynamic: expect every route there can be, within this time"},
    {"latency-tolerance", "TIME", "default: 20us in-process, otherwise 200us"},
    {"bandwidth-tolerance", "SHARE", "of the rate (default: 0.5% in-process, otherwise 1%)"},
    {"jitter-tolerance", "SHARE", "of the jitter, beyond what chance explains (default: 5%)"},
    {"loss-tolerance", "SHARE", "of the probes, beyond what chance explains (default: 0)"},
    {"queue-tolerance", "SHARE", "of the queue's size (default: 2%)"},
    {"false-alarms", "SHARE", "of the runs on a right network that may fail (default: 0.1%)"},
    {"junit", "FILE", "write the checks as JUnit XML"},
    {"html", "FILE", "write the checks as a page, with a drawing of the topology"},
});

std::set<Quantity> parse_tests(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::set<Quantity> tests;
  for (const std::string& word : split_words(text))
    tests.insert(
        choose<Quantity>(word, std::span(quantity_names).first(static_cast<std::size_t>(Quantity::readers))));
  if (tests.empty()) throw InputError("name at least one test, as in latency,loss");
  return tests;
}

}  // namespace

void add_check_options(CommandLine& line) {
  for (const auto& [name, value_name, help] : check_options)
    value_name.empty() ? line.flag(name, help) : line.option(name, value_name, help);
}

std::optional<std::string_view> given_check_option(const CommandLine& line) {
  const auto given =
      std::ranges::find_if(check_options, [&](const CheckOption& option) { return line.has(option.name); });
  return given == check_options.end() ? std::nullopt : std::optional(given->name);
}

VerifySettings verify_settings_of(const CommandLine& line, Mode mode) {
  VerifySettings verify_settings = mode == Mode::in_process ? VerifySettings{} : VerifySettings::for_hosts();
  const auto read_time = [&](std::string_view name, Duration least, double& seconds) {
    const auto parse = [&](std::string_view text) {
      return to_seconds(parse_duration_within(text, least, std::chrono::hours(24)));
    };
    seconds = line.read(name, parse).value_or(seconds);
  };
  const auto read_share = [&](std::string_view name, Probability least, double& share) {
    const auto parse = [&](std::string_view text) {
      const Probability given = parse_probability(text);
      require_range(given >= least && given.fraction <= 0.5, text,
                    fmt::format("it runs from {} to 50%", to_text(least)));
      return given.fraction;
    };
    share = line.read(name, parse).value_or(share);
  };
  read_time("budget", std::chrono::milliseconds(100), verify_settings.budget);
  read_time("latency-tolerance", std::chrono::microseconds(1), verify_settings.latency_tolerance);
  read_share("bandwidth-tolerance", {1e-4}, verify_settings.bandwidth_tolerance);
  read_share("jitter-tolerance", {}, verify_settings.jitter_tolerance);
  read_share("loss-tolerance", {}, verify_settings.loss_tolerance);
  read_share("queue-tolerance", {}, verify_settings.queue_tolerance);
  read_share("false-alarms", {1e-9}, verify_settings.alpha);
  double settle = 0;
  read_time("settle", {}, settle);
  if (line.has("settle")) verify_settings.settle = from_seconds(settle);
  verify_settings.tests = line.read("tests", parse_tests).value_or(verify_settings.tests);
  verify_settings.whole_schedule = line.has("check-schedule");
  return verify_settings;
}

ReportFiles report_files_of(const CommandLine& line) {
  const auto file = [&](const char* name) -> std::optional<std::filesystem::path> {
    if (!line.has(name)) return std::nullopt;
    if (is_standard_output(line.required(name)) && !std::filesystem::is_character_file(line.required(name)))
      line.refuse(
          fmt::format("--{} needs a file of its own; standard output has the table or the JSON", name));
    return line.required(name);
  };
  ReportFiles files{file("junit"), file("html")};
  if (files.junit && files.html &&
      weakly_canonical(absolute(*files.junit)) == weakly_canonical(absolute(*files.html)))
    line.refuse("--junit and --html need a file each");
  return files;
}

}  // namespace linksmith
