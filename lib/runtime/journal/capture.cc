// Writes pcap files. libpcap's writer is not used, because stdio can neither wait on a non-blocking pipe nor
// report which frames a failed write lost.
#include <pcap/pcap.h>

#include <array>

#include "io/capture/capture_file.h"
#include "runtime/journal/event_file.h"

namespace linksmith::inline journal {
namespace {

constexpr std::uint32_t nanosecond_magic = 0xa1b23c4d;

template <class Value>
std::string as_stored(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

class Capture final : public EventFile {
 public:
  Capture(const std::filesystem::path& path, Rotation rotation, Duration to_unix_time)
      : EventFile(path, rotation,
                  as_stored(pcap_file_header{nanosecond_magic, PCAP_VERSION_MAJOR, PCAP_VERSION_MINOR, 0, 0,
                                             longest_captured_frame, DLT_EN10MB})),
        to_unix_time_(to_unix_time) {}

  void take(const Event& event, Bytes frame) noexcept override {
    const Duration time = event.time.time_since_epoch() + to_unix_time_;
    const auto second = std::chrono::floor<std::chrono::seconds>(time);
    entry_ = as_stored(std::array{static_cast<std::uint32_t>(second.count()),
                                  static_cast<std::uint32_t>((time - second).count()),
                                  static_cast<std::uint32_t>(frame.size()), event.length});
    entry_.append(reinterpret_cast<const char*>(frame.data()), frame.size());
    file().add(entry_);
  }

 private:
  Duration to_unix_time_;
  std::string entry_;
};

}  // namespace

std::unique_ptr<EventFile> open_capture(const std::filesystem::path& path, Rotation rotation,
                                        Duration to_unix_time) {
  return std::make_unique<Capture>(path, rotation, to_unix_time);
}

}  // namespace linksmith::inline journal
