// Moves frames between a store and a log's records. `Extra` records' worth of room lies between head and
// body.
#pragma once

#include <array>
#include <cstring>

#include "shape/frame_store.h"
#include "shape/record_log.h"

namespace linksmith {

// Twice the usual, which halves the clock reads and other work for each burst: about a tenth more packets.
inline constexpr std::size_t burst_size = 64;

// Frames that are due, with their deadlines. Those of one direction rise.
template <class Frame>
struct Departures {
  std::size_t count = 0;
  std::array<Frame, burst_size> frames;
  std::array<Time, burst_size> deadlines;
};

// Takes over the frame, unless there is no room: then it returns null.
template <std::size_t Extra, FrameStore Store>
Record* pack(Store& store, RecordLog& log, typename Store::Frame frame, Time time,
             std::uint32_t link) noexcept {
  const std::uint32_t length = Store::length(frame);
  const Bytes bytes = Store::bytes(frame);
  const bool whole = bytes.size() == length;
  constexpr std::size_t room = Extra * sizeof(Record);
  if ((length > longest_small_frame || !whole) && store.hold(frame)) {
    Record* const record = log.append(room + sizeof(void*));
    if (record == nullptr) {
      store.resume(frame);
      return nullptr;
    }
    *record = {time, link, Record::describe(length, Record::Kind::held)};
    std::memcpy(record->body(Extra), &frame, sizeof(void*));
    return record;
  }
  Record* const record =
      whole && room + length <= RecordLog::longest_body ? log.append(room + length) : nullptr;
  if (record == nullptr) return nullptr;
  *record = {time, link, Record::describe(length, Record::Kind::packed, Store::priority(frame))};
  copy_frame(record->body(Extra), bytes);
  store.discard(frame);
  return record;
}

template <std::size_t Extra, FrameStore Store>
typename Store::Frame held_frame(Record& record) noexcept {
  typename Store::Frame frame = nullptr;
  std::memcpy(&frame, record.body(Extra), sizeof(void*));
  return frame;
}

// Null if the store has no buffer for it.
template <std::size_t Extra, FrameStore Store>
typename Store::Frame unpack(Store& store, Record& record) noexcept {
  if (record.kind() == Record::Kind::packed)
    return store.make({record.body(Extra), record.length()}, record.priority());
  const auto frame = held_frame<Extra, Store>(record);
  store.resume(frame);
  return frame;
}

// Adds the frames of a plain path's records to `out`, but for those that the store has no buffers for.
// Returns their bytes.
template <FrameStore Store>
std::uint64_t unpack_run(Store& store, const RecordRun& run,
                         Departures<typename Store::Frame>& out) noexcept {
  const std::uint32_t length = run.first->length();
  const std::size_t first = out.count;
  auto* const frames = out.frames.data() + first;
  Time* const deadlines = out.deadlines.data() + first;
  if (run.count > 1 && is_tiny(length) && run.first->kind() == Record::Kind::packed &&
      store.take_blanks({frames, run.count})) {
    const std::uint32_t priority = run.first->priority();
    run.for_each([=](Record& record, std::size_t i) {
      deadlines[i] = record.time;
      copy_tiny_frame(Store::resize(frames[i], length, priority), record.body(0), length);
    });
    out.count += run.count;
  } else {
    run.for_each([&](Record& record, std::size_t) {
      out.deadlines[out.count] = record.time;
      out.frames[out.count] = unpack<0>(store, record);
      if (out.frames[out.count] != nullptr) ++out.count;
    });
  }
  return (out.count - first) * length;
}

template <std::size_t Extra, FrameStore Store>
void abandon(Store& store, Record& record) noexcept {
  if (record.kind() == Record::Kind::held) store.discard(unpack<Extra>(store, record));
}

}  // namespace linksmith
