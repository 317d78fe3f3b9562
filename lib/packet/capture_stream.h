// A capture's bytes as libpcap needs them: unpacked if the file is gzip's, and with one snapshot length for
// all of a pcapng's interfaces.
#pragma once

#include <zlib.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "base/input_file.h"
#include "base/pinned.h"

namespace linksmith {

class CaptureStream : Pinned {
 public:
  // Throws an InputError for a file that cannot be opened.
  explicit CaptureStream(const std::filesystem::path& path);

  // It must be closed before this is destroyed.
  File open();

  // Whether the compressed data ended early.
  bool is_cut_short() const noexcept { return is_cut_short_; }
  // Why reading failed; empty if it has not.
  const std::string& failure() const noexcept { return failure_; }

 private:
  ssize_t read(std::span<char> room) noexcept;
  void unify_snapshot_lengths(std::span<char> bytes) noexcept;

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  bool is_cut_short_ = false;
  std::string failure_;

  // The pcapng block that is being read.
  bool is_pcapng_ = true;  // until the first bytes show otherwise
  bool is_big_endian_ = false;
  bool is_first_block_ = true;
  std::array<std::uint8_t, 12> head_{};  // its type, its length, and a section's byte-order mark
  std::uint64_t offset_ = 0;
};

}  // namespace linksmith
