// linksmith bench compare and export: compares and converts folders of results.

#include <fmt/format.h>

#include <map>

#include "bench.h"
#include "core/decimal_value.h"
#include "core/files/output_file.h"
#include "core/spelling.h"
#include "core/units.h"
#include "results_options.h"
#include "threshold_option.h"
#include "tools/bench/comparison_report.h"
#include "tools/bench/export.h"

namespace linksmith {
namespace {

constexpr Usage compare_usage{
    "bench compare", "A B [OPTIONS]",
    "Say which figures in the result folder B differ from those in A by more than their noise and the\n"
    "threshold. The exit status is 1 if one is worse, and 3 if that cannot be told.",
    "linksmith bench compare before after --threshold 3% --out difference"};

constexpr Usage export_usage{
    "bench export", "FOLDER [OPTIONS]",
    "Print a folder's results in another form, also while its benchmark runs or after it was killed.",
    "linksmith bench export results --format csv --rows aggregates -o figures.csv"};

bench::Format format_for(const std::filesystem::path& file) {
  using enum bench::Format;
  const std::map<std::string, bench::Format> endings{{".yaml", yaml}, {".yml", yaml},
                                                     {".csv", csv},   {".ndjson", elasticsearch},
                                                     {".html", html}, {".txt", table}};
  const auto found = endings.find(lowered(file.extension().string()));
  return found == endings.end() ? json : found->second;
}

}  // namespace

int bench_compare_command(Arguments arguments) {
  CommandLine line(compare_usage);
  add_threshold_option(line);
  line.option("out,o", "DIR", "also write results.json and report.html there");
  line.flag("json", "print the result as JSON");
  if (!line.parse(arguments, 2)) return 0;
  const std::vector<std::string>& folders = line.operands();
  if (folders.size() != 2) line.refuse("give two folders of results");
  const double threshold = threshold_of(line);
  const bench::Results before = bench::read_results(folders[0]);
  const bench::Comparison comparison =
      bench::compare(before, bench::read_results(folders[1]), {folders[0], folders[1]}, threshold);
  if (const std::optional<ResultsFolder> folder = folder_if_asked(line, {"profile.db"}))
    report_of(comparison).write(folder->path());
  report_of(comparison).print(line.has("json"));
  return static_cast<int>(comparison.status());
}

int bench_export_command(Arguments arguments) {
  using bench::Format;
  CommandLine line(export_usage);
  line.option("format", "FORMAT",
              "json, yaml, csv, elasticsearch, html or table (default: by FILE's ending, or json)");
  line.option("rows", "KIND", "for csv and elasticsearch: metrics (the default), aggregates or samples");
  line.option("out,o", "FILE", "write it there");
  line.flag("json", "the same as --format json");
  if (!line.parse(arguments, 1)) return 0;
  const Format format =
      line.read("format", [](std::string_view text) { return choose<Format>(text, bench::format_names); })
          .value_or(line.has("out") && !line.has("json") ? format_for(line.required("out")) : Format::json);
  if (line.has("json") && format != Format::json) line.refuse("--json and --format disagree");
  const auto rows =
      line.read("rows", [](std::string_view text) { return choose<bench::Rows>(text, bench::rows_names); });
  if (rows && format != Format::csv && format != Format::elasticsearch)
    line.refuse("--rows is for csv and elasticsearch");
  const std::filesystem::path folder = line.operand("folder of results");
  const std::string text =
      bench::export_results(bench::read_results(folder), format, rows.value_or(bench::Rows::metrics));
  if (line.has("out")) refuse_to_overwrite(line.required("out"), std::array{folder, folder / "profile.db"});
  line.has("out") ? write_file(output_path(line.required("out")), text) : fmt::print("{}", text);
  return 0;
}

}  // namespace linksmith
