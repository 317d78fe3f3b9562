// Event logs, sorted by time, with one line per event: TIME NODE FLOW EVENT KEY=VALUE... TIME is fixed-width
// Unix time in microsecond resolution, so sorting the lines as text also sorts them by time.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/immovable.h"
#include "core/quantities.h"

namespace linksmith::matrix {

// The first line of a matrix's merged log. As text it sorts before any time.
inline constexpr std::string_view log_heading = "# linksmith events version=1\n";

inline constexpr Duration latest_log_time = std::chrono::seconds(9'000'000'000);

// Everything below throws an Error if a file cannot be read or written.

// An external merge sort with bounded memory. Lines that do not fit spill to temporary files next to `path`.
class LogSorter : Immovable {
 public:
  explicit LogSorter(std::filesystem::path path, std::size_t memory = 24 * mebibyte)
      : path_(std::move(path)), memory_(memory) {}

  // `rest` is the text after the timestamp. Returns the whole line, which is valid until the next call.
  std::string_view add(Duration unix_time, std::string_view rest);
  // Writes the log. Lines of equal times keep their order.
  void finish();

 private:
  struct Line {
    std::int64_t microseconds;
    std::uint32_t offset;
    std::uint32_t size;
  };

  void write_part();

  std::filesystem::path path_;
  std::size_t memory_;
  std::string text_;
  std::vector<Line> lines_;
  std::vector<std::filesystem::path> parts_;
};

// Merges `logs`, each of which must be sorted, and deletes them.
void merge_logs(std::vector<std::filesystem::path> logs, const std::filesystem::path& merged,
                std::string_view heading = {});

// Keeps only the first and the last 60 of the lines added.
class Excerpt {
 public:
  void add(std::string_view line);

  std::span<const std::string> lines() const noexcept { return lines_; }
  std::uint64_t count() const noexcept { return count_; }

 private:
  std::vector<std::string> lines_;
  std::uint64_t count_ = 0;
};

}  // namespace linksmith::matrix
