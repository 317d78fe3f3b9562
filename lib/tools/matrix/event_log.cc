#include "tools/matrix/event_log.h"

#include <fmt/compile.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <queue>

#include "core/error.h"

namespace linksmith::matrix {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t time_width = 17;

void close_log(std::ofstream& log, const fs::path& path) {
  log.close();
  checked(log ? 0 : -1, "write " + path.string());
}

struct MergeSource {
  explicit MergeSource(const fs::path& path) {
    file.rdbuf()->pubsetbuf(buffer.data(), std::ssize(buffer));
    file.open(path);
    checked(file ? 0 : -1, "read " + path.string());
  }

  std::array<char, 64 * kibibyte> buffer;
  std::ifstream file;
  std::string line;
};

void merge_at_once(std::span<const fs::path> logs, const fs::path& merged, std::string_view heading) {
  std::deque<MergeSource> sources(logs.begin(), logs.end());
  using Head = std::pair<std::string_view, std::size_t>;  // a source's next time, and its number
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto advance = [&](std::size_t number) {
    MergeSource& source = sources[number];
    if (std::getline(source.file, source.line))
      heads.emplace(std::string_view(source.line).substr(0, time_width), number);
    checked(source.file.bad() ? -1 : 0, "read a part of the log");
  };
  for (std::size_t number = 0; number < sources.size(); ++number) advance(number);
  std::ofstream log(merged);
  log << heading;
  while (!heads.empty() && log) {
    const std::size_t number = heads.top().second;
    heads.pop();
    sources[number].line += '\n';
    log.write(sources[number].line.data(), std::ssize(sources[number].line));
    advance(number);
  }
  close_log(log, merged);
  for (const fs::path& path : logs) fs::remove(path);
}

}  // namespace

std::string_view LogSorter::add(Duration unix_time, std::string_view rest) {
  if (text_.size() + lines_.size() * sizeof(Line) + rest.size() > memory_) write_part();
  const std::int64_t microseconds = std::clamp(unix_time, Duration{}, latest_log_time).count() / 1000;
  const std::size_t offset = text_.size();
  std::array<char, time_width + 1> time{};
  fmt::format_to(time.data(), FMT_COMPILE("{:010}.{:06} "), microseconds / 1'000'000,
                 microseconds % 1'000'000);
  text_.append(time.data(), time.size()).append(rest) += '\n';
  lines_.push_back(
      {microseconds, static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(text_.size() - offset)});
  return std::string_view(text_).substr(offset, text_.size() - offset - 1);
}

void LogSorter::write_part() {
  std::ranges::stable_sort(lines_, {}, &Line::microseconds);
  const fs::path& path = parts_.emplace_back(fmt::format("{}.{}", path_.string(), parts_.size()));
  std::ofstream part(path);
  for (const Line& line : lines_) part.write(&text_[line.offset], line.size);
  text_.clear();
  lines_.clear();
  close_log(part, path);
}

void LogSorter::finish() {
  write_part();
  merge_logs(std::move(parts_), path_);
}

void merge_logs(std::vector<fs::path> logs, const fs::path& merged, std::string_view heading) {
  constexpr std::size_t most_open = 200;
  for (int round = 0; logs.size() > most_open; ++round) {
    std::vector<fs::path> fewer;
    for (std::size_t first = 0; first < logs.size(); first += most_open)
      merge_at_once(std::span(logs).subspan(first, std::min(most_open, logs.size() - first)),
                    fewer.emplace_back(fmt::format("{}.{}-{}", merged.string(), round, first)), {});
    logs = std::move(fewer);
  }
  logs.size() == 1 && heading.empty() ? fs::rename(logs[0], merged) : merge_at_once(logs, merged, heading);
}

void Excerpt::add(std::string_view line) {
  constexpr std::size_t at_each_end = 60;
  constexpr std::size_t longest = 300;
  line = line.substr(0, longest);
  if (count_ < 2 * at_each_end) {
    lines_.emplace_back(line);
  } else {
    lines_[at_each_end + count_ % at_each_end] = line;
  }
  ++count_;
}

}  // namespace linksmith::matrix
