#include "journal_options.h"

#include <fmt/core.h>

#include "base/output_file.h"
#include "base/spelling.h"
#include "base/units.h"
#include "link/effects/values.h"

namespace linksmith {
namespace {

std::optional<std::filesystem::path> file_of(const CommandLine& line, std::string_view option) {
  if (!line.has(option)) return std::nullopt;
  return output_path(line.required(option));
}

std::vector<bool> captured_directions(const CommandLine& line, const Topology& topology) {
  const std::vector<LinkDirection> directions = topology.directions();
  std::vector<bool> captured(directions.size(), !line.has("capture-link"));
  std::vector<std::string> names;
  for (const LinkDirection& direction : directions) {
    names.push_back(direction.link().name);
    names.push_back(direction.link().id());
    names.push_back(fmt::format("{}/{}", direction.link().id(), side_names[direction.side()]));
  }
  for (const std::string& given : line.values("capture-link")) {
    if (std::ranges::count(names, given) == 0) {
      const std::vector<std::string_view> known(names.begin(), names.end());
      throw InputError({"--capture-link"},
                       fmt::format("there is no link '{}'{}", given, suggestion(given, known)));
    }
    for (std::size_t i = 0; i < names.size(); ++i) captured[i / 3] = captured[i / 3] || names[i] == given;
  }
  return captured;
}

}  // namespace

void add_journal_options(CommandLine& line) {
  line.option("record", "DIR", "save the random decisions as patterns, with a topology that repeats them");
  line.option("packet-log", "FILE", "write a JSON line for each effect on a packet");
  line.option("capture", "FILE", "write the frames that were sent, as pcap");
  line.option("capture-incoming", "FILE", "write the frames that were taken in, as pcap");
  line.add("capture-link", CommandLine::Takes::many_values, "NAME",
           "capture only this link, or NAME/forward or NAME/reverse; may be repeated");
  line.option("rotate", "SIZE",
              "go on in FILE.1, FILE.2 and so on when a log or a capture reaches this size");
  line.option("rotate-keep", "NUMBER", "keep only so many of the last parts of each");
}

JournalOptions journal_options(const CommandLine& line, const Topology& topology) {
  const bool captures = line.has("capture") || line.has("capture-incoming");
  if (line.has("capture-link") && !captures)
    line.refuse("--capture-link needs --capture or --capture-incoming");
  if (line.has("rotate") && !captures && !line.has("packet-log"))
    line.refuse("--rotate needs --packet-log, --capture or --capture-incoming");
  if (line.has("rotate-keep") && !line.has("rotate")) line.refuse("--rotate-keep needs --rotate");
  JournalOptions options;
  options.packet_log = file_of(line, "packet-log");
  options.capture_sent = file_of(line, "capture");
  options.capture_taken_in = file_of(line, "capture-incoming");
  if (line.has("record")) options.record = line.required("record");
  options.rotation.size = line.read(
      "rotate", [](std::string_view text) { return read_size(text, 1000, unbounded, "it is at least 1kB"); });
  options.rotation.keep = line.read("rotate-keep", parse_positive_count);
  options.captured = captured_directions(line, topology);
  return options;
}

bool journal_takes_standard_output(const CommandLine& line, const JournalOptions& options) {
  const std::array files{options.packet_log, options.capture_sent, options.capture_taken_in};
  const bool takes =
      std::ranges::any_of(files, [](const auto& file) { return file && is_standard_output(*file); });
  if (takes && line.has("json"))
    line.refuse("--json needs standard output to itself, so a log or a capture cannot go there");
  return takes;
}

}  // namespace linksmith
