// The two files that are written as a run goes on: the packet log, and a capture.
#pragma once

#include <memory>
#include <string>

#include "link/events.h"
#include "model/topology/topology.h"
#include "runtime/journal/rotating_file.h"

namespace linksmith::inline journal {

class EventFile : public EventSink {
 public:
  RotatingFile& file() noexcept { return file_; }

 protected:
  EventFile(const std::filesystem::path& path, Rotation rotation, std::string header)
      : file_(path, rotation, std::move(header)) {}

 private:
  RotatingFile file_;
};

// An event's time plus `to_unix_time` is the time since 1970. Both throw an InputError if the file cannot be
// written.

// A JSON line for each event.
std::unique_ptr<EventFile> open_packet_log(const std::filesystem::path& path, Rotation rotation,
                                           Duration to_unix_time, const Topology& topology);
// Nanosecond pcap.
std::unique_ptr<EventFile> open_capture(const std::filesystem::path& path, Rotation rotation,
                                        Duration to_unix_time);

}  // namespace linksmith::inline journal
