// A file that grows by whole entries while a run goes on, and may go on in FILE.1, FILE.2 and so on. A
// failure to write ends the file, not the run: what could not be written is counted.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/descriptor.h"
#include "core/immovable.h"
#include "core/quantities.h"

namespace linksmith::inline journal {

struct Rotation {
  std::optional<std::uint64_t> size;  // that no part exceeds, unless a single entry does
  std::optional<std::uint64_t> keep;  // this many of the latest parts
};

class RotatingFile : Immovable {
 public:
  // Each part starts with `header`. Throws an InputError if it cannot be written. An old file is left as it
  // is until the first flush().
  RotatingFile(std::filesystem::path path, Rotation rotation, std::string header);
  ~RotatingFile();

  void add(std::string_view entry);
  void flush();

  // For any thread: from `time` on the machine's clock, a pipe that is not being read is no longer waited
  // for.
  void give_up_at(Time time) noexcept { patience_ends_ = time; }

  const std::filesystem::path& path() const noexcept { return path_; }
  std::uint64_t written() const noexcept { return written_; }
  std::uint64_t lost() const noexcept { return lost_; }
  // Empty unless writing has failed.
  const std::string& failure() const noexcept { return failure_; }

 private:
  std::filesystem::path part_path(std::uint64_t part) const;
  void refuse_old_parts() const;
  void next_part();
  std::size_t write_buffer();

  std::filesystem::path path_;
  Rotation rotation_;
  std::string header_;
  Descriptor descriptor_;
  bool regular_ = false;
  bool created_ = false;
  bool started_ = false;
  std::uint64_t part_ = 0;
  std::uint64_t part_size_ = 0;  // with the buffer
  std::string buffer_;
  std::vector<std::size_t> entry_ends_;  // in the buffer
  std::atomic<Time> patience_ends_ = never;
  std::uint64_t written_ = 0;
  std::uint64_t lost_ = 0;
  std::string failure_;
};

}  // namespace linksmith::inline journal
