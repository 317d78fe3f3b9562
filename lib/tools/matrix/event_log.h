// Logs of one line for each event, in order of time: TIME NODE FLOW EVENT KEY=VALUE... The time is Unix time
// to the microsecond, at a fixed width, so the order of the lines is also that of their text.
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

// All throw an Error for a file that cannot be read or written.

// Takes lines in any order, with bounded memory: what does not fit is sorted in parts, beside `path`.
class LogSorter : Immovable {
 public:
  explicit LogSorter(std::filesystem::path path, std::size_t memory = 24 * mebibyte)
      : path_(std::move(path)), memory_(memory) {}

  // `rest` follows the time. Returns the whole line, which lasts until the next call.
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

// Each of `logs` is in order, and is removed.
void merge_logs(std::vector<std::filesystem::path> logs, const std::filesystem::path& merged,
                std::string_view heading = {});

// The first and the last lines that it is given.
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
