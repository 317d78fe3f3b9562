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

// Frames that are due, with their deadlines in rising order.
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
  *record = {time, link, Record::describe(length, Record::Kind::packed)};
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
  if (record.kind() == Record::Kind::packed) return store.make({record.body(Extra), record.length()});
  const auto frame = held_frame<Extra, Store>(record);
  store.resume(frame);
  return frame;
}

template <std::size_t Extra, FrameStore Store>
void abandon(Store& store, Record& record) noexcept {
  if (record.kind() == Record::Kind::held) store.discard(unpack<Extra>(store, record));
}

}  // namespace linksmith
