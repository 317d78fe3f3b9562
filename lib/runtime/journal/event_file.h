// The files that are written during a run: the packet log and pcap captures.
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

// In both functions, an event's time plus `to_unix_time` gives Unix time. Both throw an InputError if the
// file cannot be written.

// The packet log has one line of JSON for each event.
std::unique_ptr<EventFile> open_packet_log(const std::filesystem::path& path, Rotation rotation,
                                           Duration to_unix_time, const Topology& topology);
// The capture is a pcap file with nanosecond timestamps.
std::unique_ptr<EventFile> open_capture(const std::filesystem::path& path, Rotation rotation,
                                        Duration to_unix_time);

}  // namespace linksmith::inline journal
