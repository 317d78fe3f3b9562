#include "runtime/control/live_captures.h"

#include <fmt/format.h>

#include "core/machine.h"
#include "io/capture/capture_file.h"
#include "runtime/journal/async_sink.h"
#include "runtime/journal/event_file.h"

namespace linksmith::inline control {

class LiveCaptures::Capture {
 public:
  Selection selection;
  std::unique_ptr<EventFile> file;
  std::unique_ptr<AsyncSink> async_sink;
  bool taken_in = false;
};

std::shared_ptr<LiveCaptures::Capture> LiveCaptures::start(Selection selection, bool taken_in,
                                                           Descriptor& reading_end) {
  constexpr std::size_t most_captures = 16;
  ending_.remove_if(
      [](const auto& each) { return each.wait_for(Duration::zero()) == std::future_status::ready; });
  if (running_ + ending_.size() >= most_captures)
    throw RunError(fmt::format("{} captures are running, which is the limit; end one first", most_captures));
  PipeEnds ends;
  reading_end = std::move(ends.reading);
  auto capture = std::make_unique<Capture>();
  capture->selection = std::move(selection);
  // The machine clock and the wall clock drift apart by seconds a day, so measure the offset afresh.
  const Duration to_unix_time = -wall_clock_epoch().time_since_epoch();
  capture->file = open_capture(fmt::format("/proc/self/fd/{}", ends.writing.get()), {}, to_unix_time);
  RotatingFile& file = capture->file->file();
  // A reader needs the pcap header even before the first frame arrives.
  file.flush();
  capture->async_sink = std::make_unique<AsyncSink>(
      *capture->file, [&file] { file.flush(); },
      AsyncSinkConfig{32 * mebibyte, longest_captured_frame, false, cpus_, worker_set_.size()});
  capture->taken_in = taken_in;
  watch(*capture, true);
  ++running_;
  return {capture.release(), [this](Capture* ended) { end(ended); }};
}

std::uint64_t LiveCaptures::frames_lost(const Capture& capture) { return capture.async_sink->lost(); }

void LiveCaptures::watch(const Capture& capture, bool on) {
  Taps taps;
  (capture.taken_in ? taps.taken_in : taps.sent) = &capture.async_sink->sink_for(0);
  std::vector<std::uint32_t> directions;
  for (const auto& [direction, rules] : capture.selection) directions.push_back(direction);
  worker_set_.visit(directions, [&](Worker& worker, std::uint32_t direction, Time) {
    worker.watch(direction, taps.for_worker(worker_set_.number_of(worker)), on,
                 capture.selection.at(direction));
  });
}

void LiveCaptures::end(Capture* capture) {
  std::unique_ptr<Capture> owned(capture);
  watch(*capture, false);
  --running_;
  capture->file->file().give_up_at(machine_time() + std::chrono::seconds(1));
  ending_.push_back(std::async(std::launch::async, [owned = std::move(owned)]() mutable { owned.reset(); }));
}

}  // namespace linksmith::inline control
