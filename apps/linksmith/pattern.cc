// linksmith pattern: makes and inspects patterns.
#include <fmt/core.h>

#include "base/draw.h"
#include "base/output_file.h"
#include "base/reading.h"
#include "base/spelling.h"
#include "base/stop_signal.h"
#include "base/units.h"
#include "commands.h"
#include "console.h"
#include "pattern/generators.h"
#include "pattern/pattern_file.h"
#include "report/pattern_report.h"

namespace linksmith {
namespace {

constexpr Usage create_usage{
    "pattern create", "--length N (--at LIST | --every N | --exact AMOUNT) -o FILE [OPTIONS]",
    "Write a pattern that loses exact packets. Position n is the n-th packet to enter a direction.",
    "linksmith pattern create --effect loss --driven data --length 1000 --at 3,7,20-25 -o third.pat"};
constexpr Usage show_usage{"pattern show", "FILE [--json]", "Print what a pattern holds.",
                           "linksmith pattern show third.pat"};

template <class Choice, class Names>
Choice chosen(const CommandLine& line, std::string_view option, const Names& names) {
  return static_cast<Choice>(
      line.read(option, [&](std::string_view text) { return choose_word(text, names); }).value_or(0));
}

PatternHeader header_of(const CommandLine& line) {
  const std::string& length = line.required("length");
  PatternHeader header{chosen<Effect>(line, "effect", effect_names),
                       chosen<Driven>(line, "driven", driven_names),
                       chosen<PatternEnd>(line, "end", pattern_end_names)};
  header.length = at_place({"--length"}, [&] { return checked_pattern_length(parse_count(length)); });
  return header;
}

std::uint64_t hits_of(const std::string& amount, std::uint64_t length) {
  const Reading reading(amount, "2 or 0.2%");
  if (!reading.unit().empty()) return exact_hits(parse_probability(amount), length);
  if (reading.real() > 0 && reading.real() < 1) parse_probability(amount);  // refuses it, with both readings
  return parse_count(amount);
}

int create(Arguments arguments) {
  CommandLine line(create_usage);
  line.option("effect", "EFFECT", "loss (the default)");
  line.option("driven", "BY", "data (the default): positions count packets");
  line.option("length", "N", "the number of positions");
  line.option("at", "LIST", "hit these positions, such as 3,7,20-25");
  line.option("every", "N", "hit every N-th position");
  line.option("exact", "AMOUNT", "hit exactly this count or share, such as 2 or 0.2%, placed by --seed");
  line.option("seed", "NUMBER", "for --exact (default: drawn and printed)");
  line.option("end", "RULE", "after the last position: stop (the default), wrap or hold");
  line.option("output,o", "FILE", "the file to write");
  if (!line.parse(arguments, 0)) return 0;
  if (line.values("at").size() + line.values("every").size() + line.values("exact").size() != 1) {
    line.refuse("give exactly one of --at, --every and --exact");
  }

  const std::string& path = line.required("output");
  const PatternHeader header = header_of(line);
  const std::uint64_t seed = line.read("seed", parse_count).value_or(fresh_seed());
  const char* const way = line.has("at") ? "at" : line.has("every") ? "every" : "exact";
  const std::string bytes = encode_pattern(at_place(CommandLine::place_of(way), [&] {
    const std::string& text = line.required(way);
    if (line.has("at")) return pattern_at(header, parse_ranges(text));
    if (line.has("every")) return pattern_every(header, parse_count(text));
    return pattern_exactly(header, hits_of(text, header.length), seed);
  }));

  catch_stop_signals();
  OutputFile file(path, {});
  file.write(bytes);
  throw_if_stopped();
  file.commit();
  if (line.has("exact") && !line.has("seed")) tell(fmt::format("placed with seed {}", seed));
  if (line.has("seed") && !line.has("exact")) tell("warning: only --exact uses --seed");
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
      {{"create", "Write a pattern", create}, {"show", "Print what a pattern holds", show}});
  return dispatch("linksmith pattern", subcommands, arguments);
}

}  // namespace linksmith
