// An append-only file of whole entries, with optional rotation into FILE.1, FILE.2 and so on. A write error
// ends the file but not the run, and the lost entries are counted.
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
  std::optional<std::uint64_t> size;  // maximum bytes per part; a larger entry gets a part to itself
  std::optional<std::uint64_t> keep;  // how many of the newest parts to keep
};

class RotatingFile : Immovable {
 public:
  // Each part starts with `header`. Throws an InputError if the file cannot be written. An existing file is
  // not truncated until the first flush().
  RotatingFile(std::filesystem::path path, Rotation rotation, std::string header);
  ~RotatingFile();

  void add(std::string_view entry);
  void flush();

  // Sets the machine time after which writes stop waiting for a full pipe. Thread-safe.
  void give_up_at(Time time) noexcept { deadline_ = time; }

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
  std::uint64_t part_size_ = 0;  // in bytes, including the buffer
  std::string buffer_;
  std::vector<std::size_t> entry_ends_;  // offsets into the buffer
  std::atomic<Time> deadline_ = never;
  std::uint64_t written_ = 0;
  std::uint64_t lost_ = 0;
  std::string failure_;
};

}  // namespace linksmith::inline journal
