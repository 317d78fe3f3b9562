// Reads pcap and pcapng files, compressed or not, as Ethernet frames, and writes nanosecond pcap.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/files/output_file.h"
#include "core/quantities.h"
#include "link/packet/headers.h"
#include "link/packet/pcap_handle.h"

namespace linksmith::inline capture {

struct CapturedFrame {
  Time time;             // since the Unix epoch
  Bytes bytes;           // shorter than `length` if the capture had a snapshot length
  std::uint32_t length;  // on the wire
};

class CaptureStream;

class CaptureReader {
 public:
  explicit CaptureReader(std::filesystem::path path);
  ~CaptureReader();

  // The frame's bytes are valid until the next call. A damaged file throws an InputError with the
  // frame's number.
  std::optional<CapturedFrame> next();
  int snapshot_length() const;
  // Complete only once the whole file has been read.
  const std::vector<std::string>& warnings() const noexcept { return warnings_; }

 private:
  void note_end(int outcome);
  [[noreturn]] void refuse_frame(std::string_view why) const;

  std::filesystem::path path_;
  std::unique_ptr<CaptureStream> stream_;
  Pcap handle_;
  int link_type_ = 0;
  std::vector<std::uint8_t> converted_;  // the latest frame, if it had no Ethernet header
  std::uint64_t frame_number_ = 0;
  std::vector<std::string> warnings_;
};

class CaptureWriter {
 public:
  CaptureWriter(OutputFile& file, int snapshot_length);

  void write(const CapturedFrame& frame);
  void commit();

 private:
  OutputFile& file_;
  Pcap format_;
  std::unique_ptr<pcap_dumper, ClosePcap> dumper_;
};

}  // namespace linksmith::inline capture
