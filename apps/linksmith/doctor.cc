// linksmith doctor: reports what keeps this machine from reaching line rate.

#include <fmt/format.h>

#include <algorithm>

#include "commands.h"
#include "core/machine.h"
#include "core/units.h"
#include "network_options.h"
#include "report/report.h"
#include "results_options.h"
#include "runtime/emulator/resources.h"
#include "tools/doctor/finding.h"

namespace linksmith {
namespace {

constexpr Usage doctor_usage{
    "doctor", "[OPTIONS]",
    "Report huge pages, the IOMMU, NICs and their drivers, isolated CPUs, the frequency governor, the "
    "clock,\n"
    "and the gaps in a poll loop. Each problem comes with the commands that mend it. Nothing is changed.",
    "linksmith doctor --cores 6,7"};

Duration parse_watch_time(std::string_view text) {
  return parse_duration_within(text, std::chrono::milliseconds(1), std::chrono::hours(1));
}

}  // namespace

int doctor_command(Arguments arguments) {
  CommandLine line(doctor_usage);
  line.option("cores", "LIST",
              "the CPUs that workers are to use (default: the last isolated one, or else the last)");
  line.option("duration", "TIME", "of the poll loop, on each of them in turn (default: 2s)");
  line.option("out,o", "DIR", "also write results.json there");
  line.flag("json", "print the result as JSON");
  line.flag("strict", "exit with status 3 if there is a problem");
  if (!line.parse(arguments, 0)) return 0;
  Topology options;
  apply_run_options(line, options);
  std::vector<unsigned> cpus = chosen_cpus(options.dataplane);
  if (!line.has("cores")) cpus = {doctor::likely_worker_cpu(cpus)};
  const Duration time = line.read("duration", parse_watch_time).value_or(std::chrono::seconds(2));
  const std::optional<ResultsFolder> folder = folder_if_asked(line);

  const doctor::Diagnosis diagnosis = doctor::diagnose(cpus, time);
  const Report report = report_from(diagnosis, doctor::diagnosis_as_text, doctor::diagnosis_as_json);
  report.print(line.has("json"));
  if (folder) report.write(folder->path());
  return static_cast<int>(line.has("strict") && diagnosis.problems() != 0 ? ExitStatus::could_not_run
                                                                          : ExitStatus::success);
}

}  // namespace linksmith
