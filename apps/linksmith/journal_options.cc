#include "journal_options.h"

#include <fmt/format.h>

#include "core/files/output_file.h"
#include "core/spelling.h"
#include "core/units.h"
#include "link/effects/values.h"

namespace linksmith {
namespace {

std::optional<std::filesystem::path> file_of(const CommandLine& line, std::string_view option) {
  if (!line.has(option)) return std::nullopt;
  return output_path(line.required(option));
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
  options.captured = captured_directions(topology, line.values("capture-link"));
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
