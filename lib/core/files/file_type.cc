#include "core/files/file_type.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "core/quantities.h"

namespace linksmith::inline files {
namespace {

constexpr auto accepted_files = std::to_array<std::string_view>({
    "a linksmith topology in YAML, an Emulab NS script (.ns) or a link map",
    "a pcap or pcapng capture, which may be compressed with gzip",
    "a pattern from 'linksmith pattern create' or 'linksmith pattern import'",
    "a Mahimahi trace, with a whole number of milliseconds on each line",
    "a table with columns for the time and for rate, delay, RTT or loss, or a TheaterQ trace",
});

struct FileKind {
  std::string_view name;
  // Signatures that must all occur. A leading '^' anchors a signature to the start of the file.
  std::vector<std::string_view> marks;
  std::optional<Expected> own{};
};

// The first match wins.
std::vector<FileKind> file_kinds() {
  return {
      {"a packet capture", {"^\xd4\xc3\xb2\xa1"}, Expected::capture},
      {"a packet capture", {"^\xa1\xb2\xc3\xd4"}, Expected::capture},
      {"a packet capture", {"^\x4d\x3c\xb2\xa1"}, Expected::capture},
      {"a packet capture", {"^\xa1\xb2\x3c\x4d"}, Expected::capture},
      {"a packet capture", {"^\n\r\r\n"}, Expected::capture},
      {"compressed with gzip", {"^\x1f\x8b"}, Expected::capture},
      {"compressed with xz", {"^\3757zXZ"}},
      {"compressed with zstd", {"^\x28\xb5\x2f\xfd"}},
      {"a zip archive or a spreadsheet", {"^PK\3\4"}},
      {"a linksmith pattern", {"LSPAT"}, Expected::pattern},
      {"a linksmith topology", {"\nlinks:"}, Expected::topology},
      {"a linksmith topology", {"\nlans:"}, Expected::topology},
      {"an NS script", {"new Simulator"}, Expected::topology},
      {"a GraphML graph", {"<graphml"}},
      {"a GML graph", {"graph", "node [", " id "}},
      {"a GML graph", {"graph", "node\n", "[\n", " id "}},
      {"a Graphviz graph", {"digraph", "{", "->"}},
      {"a Graphviz graph", {"graph", "{", " -- "}},
      {"a containerlab topology", {"\ntopology:", " nodes:"}},
      {"a tcconfig file", {"\"outgoing\"", "\"incoming\""}},
      {"a Mininet script", {"from mininet"}},
      {"a Mininet script", {"import mininet"}},
      {"a Mininet (MiniEdit) topology", {"\"hosts\"", "\"switches\"", "\"controllers\""}},
      {"iperf3's output", {"\"intervals\"", "\"test_start\""}},
      {"iperf3's output", {"\"test_start\"", "\"num_streams\""}},
      {"iperf3's output", {"[ ID] Interval"}},
      {"ping's output", {"bytes from ", "icmp_seq="}},
      {"ping's output", {"Reply from ", "TTL="}},
      {"a tc script, whose netem command can be given to --netem or a link's 'netem' key",
       {"qdisc ", "netem"}},
  };
}

}  // namespace

void refuse_wrong_file_type(const std::filesystem::path& path, Expected expected) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return;
  std::string start(64 * kibibyte, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(start.data(), static_cast<std::streamsize>(start.size()));
  start.resize(static_cast<std::size_t>(file.gcount()));
  const std::string lines = '\n' + start;
  const auto occurs = [&](std::string_view mark) {
    return mark.starts_with('^') ? start.starts_with(mark.substr(1)) : lines.find(mark) != std::string::npos;
  };
  for (const FileKind& kind : file_kinds()) {
    if (!std::ranges::all_of(kind.marks, occurs)) continue;
    if (kind.own == expected) return;
    throw InputError({path.string()}, fmt::format("it is {}; give {}", kind.name,
                                                  accepted_files.at(static_cast<std::size_t>(expected))));
  }
}

}  // namespace linksmith::inline files
