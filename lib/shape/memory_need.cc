#include "shape/memory_need.h"

#include <algorithm>

#include "shape/direction.h"

namespace linksmith {
namespace {

// An ARP message from a veth, which does not pad.
constexpr std::uint32_t shortest_frame = 42;
// Frames stay a little past their deadlines, since a worker has other things to do.
constexpr Duration slack = std::chrono::milliseconds(1);

}  // namespace

std::optional<std::uint64_t> frames_held(const DirectionSettings& settings, std::uint32_t length) {
  const Duration longest_delay = settings.delay + settings.jitter;
  if (!settings.rate.limited()) {
    return longest_delay == Duration::zero() ? std::optional(std::uint64_t{burst_size}) : std::nullopt;
  }
  const auto charged = static_cast<std::uint64_t>(std::max(std::int64_t{length} + settings.overhead, 1L));
  const std::uint64_t delayed =
      (bytes_in(settings.rate, longest_delay + slack) + settings.burst) / charged + 1;
  const std::uint64_t queued =
      std::min({settings.queue_frames, settings.queue_bytes / charged, unbounded >> 20U});
  return delayed + queued + 1;
}

std::optional<std::uint64_t> memory_need(const DirectionSettings& settings, std::uint32_t longest) {
  std::uint64_t chunks = 0;
  // Of the lengths that share a record size, the shortest makes the most frames.
  for (std::uint32_t length = shortest_frame; length <= longest; length = (length + 15) / 16 * 16 + 1) {
    const std::optional<std::uint64_t> frames = frames_held(settings, length);
    if (!frames) return std::nullopt;
    chunks = std::max(chunks, *frames / (RecordLog::chunk_room / Record::size_with(length)));
  }
  // The first and the last chunk are partly empty.
  return (chunks + 3) * Chunk::size;
}

}  // namespace linksmith
