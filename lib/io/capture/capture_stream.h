// Presents a capture file as libpcap needs it: gunzipped if it is compressed, and with the same snapshot
// length on all the interfaces of a pcapng file.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/files/input_file.h"
#include "core/immovable.h"

namespace linksmith::inline capture {

class CaptureStream : Immovable {
 public:
  // Throws an InputError for a file that cannot be opened.
  explicit CaptureStream(const std::filesystem::path& path);

  // Close the returned stream before destroying this object.
  File open();

  // Whether the compressed data ended early.
  bool is_cut_short() const noexcept { return is_cut_short_; }
  // Why reading failed; empty if it has not.
  const std::string& failure() const noexcept { return failure_; }

 private:
  ssize_t read(std::span<char> room) noexcept;
  ssize_t unpack(std::span<char> room) noexcept;
  void read_block();
  void adapt_block(std::uint32_t type);
  std::uint32_t field(std::size_t at) const noexcept;
  void set_field(std::size_t at, std::size_t value) noexcept;

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  bool is_cut_short_ = false;
  std::string failure_;

  bool is_pcapng_ = true;  // until the bytes show otherwise
  bool is_big_endian_ = false;
  bool is_first_block_ = true;
  std::optional<std::uint32_t> first_snapshot_length_;  // of the current pcapng section
  std::string block_;
  std::size_t given_ = 0;  // bytes of `block_` already passed to libpcap
};

}  // namespace linksmith::inline capture
