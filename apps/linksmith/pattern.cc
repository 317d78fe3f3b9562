// linksmith pattern: makes, imports and inspects patterns.

#include <fmt/format.h>

#include "commands.h"
#include "core/draw.h"
#include "core/files/output_file.h"
#include "core/spelling.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "link/pattern/recipe.h"
#include "model/pattern_files/pattern_file.h"
#include "model/pattern_files/recipe_reader.h"
#include "model/pattern_files/series.h"
#include "report/console.h"
#include "report/pattern_report.h"

namespace linksmith {
namespace {

namespace fs = std::filesystem;

constexpr Usage create_usage{
    "pattern create", "(--at LIST | --every N | --exact AMOUNT | --values LIST | ...) -o FILE [OPTIONS]",
    "Write a pattern that places an effect at exact positions. Position n is the n-th packet to enter a\n"
    "direction, or with --driven time its n-th millisecond.",
    "linksmith pattern create --effect loss --driven data --length 1000 --at 3,7,20-25 -o third.pat\n"
    "  linksmith pattern create --effect delay --driven time --length 5000 --values 1=10ms,2001=50ms -o "
    "step.pat"};
constexpr Usage import_usage{
    "pattern import", "SERIES -o FILE [OPTIONS]",
    "Make time-driven patterns from a CSV time series of rate, delay and loss, or from a TheaterQ trace,\n"
    "and print their names. With several columns, -o drive.pat writes drive.rate.pat, drive.delay.pat and\n"
    "so on; a folder gets rate.pat, delay.pat and so on.",
    "linksmith pattern import drive.csv -o drive.pat"};
constexpr Usage show_usage{"pattern show", "FILE [--json]", "Print what a pattern holds, with a plot.",
                           "linksmith pattern show third.pat"};

int create(Arguments arguments) {
  CommandLine line(create_usage);
  for (const RecipeKey& key : recipe_keys) line.option(flag_name(key.name), key.value_name, key.help);
  line.option("out,o", "FILE", "the file to write");
  if (!line.parse(arguments, 0)) return 0;

  Recipe recipe;
  std::vector<fs::path> inputs;
  for (const RecipeKey& key : recipe_keys) {
    const std::string flag = flag_name(key.name);
    if (!line.has(flag)) continue;
    recipe.emplace(key.name, Placed<std::string>{line.required(flag), CommandLine::place_of(flag)});
    if (key.name.ends_with("_file")) inputs.emplace_back(line.required(flag));
  }
  const fs::path path = output_path(line.required("out"));
  const std::uint64_t seed = fresh_seed();
  const Pattern pattern = make_pattern(recipe, seed, {"pattern create"});
  save_patterns({&pattern, 1}, {&path, 1}, inputs);
  if (is_drawn(recipe) && !line.has("seed")) tell(fmt::format("placed with seed {}", seed));
  if (!is_drawn(recipe) && line.has("seed")) tell("warning: only --exact and --gilbert-elliott use --seed");
  return 0;
}

fs::path path_for(const fs::path& output, Effect effect, bool only) {
  const std::string name = fmt::format("{}.pat", name_of(effect, effect_names));
  if (std::error_code absent; fs::is_directory(output, absent)) return output / name;
  if (only || output.empty()) return output;
  if (is_standard_output(output))
    throw InputError({"--out"}, "standard output takes one pattern; choose it with --effect");
  return fmt::format(
      "{}.{}", (output.extension() == ".pat" ? fs::path(output).replace_extension() : output).string(), name);
}

int import_series(Arguments arguments) {
  constexpr auto format_names = std::to_array<std::string_view>({"csv", "theaterq"});
  CommandLine line(import_usage);
  line.option(
      "format", "FORMAT",
      "csv (the default), with a header such as \"time (s),rate (Mbit/s),delay (ms),loss (%)\"; or theaterq");
  line.option("effect", "EFFECT", "import only this: rate, delay, loss-rate or queue");
  line.add(
      "column", CommandLine::Takes::many_values, "KIND=COLUMN:UNIT",
      "where time, duration, rate, delay, rtt or loss is, by number or heading: rate=2:Mbit/s, loss=none");
  line.option("dates", "ORDER", "day-first or month-first, if the dates leave it open");
  line.option("zero-rate", "MEANING",
              "of a TheaterQ rate of 0, if the file leaves it open: stops or unlimited");
  line.option("length", "NUMBER",
              "a time, or milliseconds (default: the last row lasts as long as the one before)");
  line.option("end", "RULE", "after the last position: wrap (the default), hold or stop");
  line.option("out,o", "FILE", "the file to write, the start of the files' names, or a folder");
  if (!line.parse(arguments, 1)) return 0;
  const fs::path input = line.operand("file to import");
  const fs::path output = output_path(line.required("out"));
  const auto chosen = [&](std::string_view option, std::span<const std::string_view> names) {
    return line.read(option, [&](std::string_view text) { return choose_word(text, names); }).value_or(0);
  };
  const auto length =
      line.read("length", [](std::string_view text) { return parse_pattern_length(text, Driven::time); });

  SeriesOptions options;
  if (line.has("effect")) {
    const auto given = static_cast<Effect>(chosen("effect", effect_names));
    options.effect = given == Effect::loss ? Effect::loss_rate : given;
  }
  for (const std::string& text : line.values("column"))
    options.columns.push_back(at_place({"--column"}, [&] { return parse_column_choice(text); }));
  if (line.has("dates")) options.dates = static_cast<DateOrder>(chosen("dates", date_order_names));
  if (line.has("zero-rate")) options.zero_rate = static_cast<ZeroRate>(chosen("zero-rate", zero_rate_names));
  const bool is_csv = chosen("format", format_names) == 0;
  for (const char* const option : {"column", "dates", "zero-rate"}) {
    if (line.has(option) && is_csv == (option == std::string_view("zero-rate")))
      line.refuse(fmt::format("--{} is for --format {}", option, is_csv ? "theaterq" : "csv"));
  }
  const PatternEnd end =
      line.has("end") ? static_cast<PatternEnd>(chosen("end", pattern_end_names)) : PatternEnd::wrap;

  Series series = (is_csv ? read_csv_series : read_theaterq_series)(input, options);
  if (series.columns.empty())
    throw InputError({input.string()}, fmt::format("it has no {} column", line.required("effect")));
  const std::vector<Pattern> patterns =
      at_place({input.string()}, [&] { return patterns_of(series, end, length); });
  if (!output.empty() && !output.has_filename()) fs::create_directories(output);
  std::vector<fs::path> paths;
  paths.reserve(patterns.size());
  for (const Pattern& pattern : patterns)
    paths.push_back(path_for(output, pattern.header().effect, patterns.size() == 1));
  save_patterns(patterns, paths, {&input, 1});
  for (const std::string& note : series.notes) tell(fmt::format("warning: {}: {}", input.string(), note));
  for (const fs::path& path : paths) {
    if (!is_standard_output(path)) fmt::print("{}\n", path.string());
  }
  return 0;
}

int show(Arguments arguments) {
  CommandLine line(show_usage);
  line.flag("json", "print it as JSON, with every position");
  if (!line.parse(arguments, 1)) return 0;
  const PatternFile file = load_pattern(line.operand("pattern file"));
  if (line.has("json")) {
    write_pattern_json(*file.pattern, stdout);
  } else {
    fmt::print("{}", pattern_as_text(*file.pattern));
  }
  return 0;
}

}  // namespace

int pattern_command(Arguments arguments) {
  constexpr auto subcommands = std::to_array<Subcommand>(
      {{"create", "Write a pattern", create},
       {"import", "Make patterns from a CSV time series or a TheaterQ trace", import_series},
       {"show", "Print what a pattern holds", show}});
  return dispatch({"pattern", "COMMAND [OPTIONS]",
                   "Make, import and inspect patterns, which place an effect at exact packets or times.",
                   "linksmith pattern create --length 1000 --at 3,7,20-25 -o third.pat"},
                  subcommands, arguments);
}

}  // namespace linksmith
