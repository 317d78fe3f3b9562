// Frames that arrive together, as the pipeline sees them whatever their store.
#pragma once

#include <array>
#include <cstdint>

#include "link/frame_store.h"
#include "link/packet/fragment_table.h"
#include "link/pipeline/record.h"

namespace linksmith::pipeline {

struct Arrival {
  void* frame;  // the store's; null once a record holds it
  std::uint8_t* data;
  std::uint32_t size;  // of what lies there in one piece
  std::uint32_t length;
  // As its record will have them.
  std::uint32_t tag;
  std::int32_t timing;

  MutableBytes bytes() const noexcept { return {data, size}; }
  std::uint16_t type() const noexcept {
    return size < ethernet_header_size ? 0 : load16(bytes(), ether_type_offset);
  }
  std::uint16_t rule() const noexcept { return static_cast<std::uint16_t>(tag >> tag::rule_shift); }
};

// The masks have a bit for each frame, the first lowest.
struct Burst {
  std::size_t count = 0;
  std::uint32_t longest = 0;
  bool is_uniform = false;      // in length and tag
  std::uint16_t type_bits = 0;  // those that any frame's EtherType has
  std::uint64_t special = 0;    // something may set it apart from its neighbours
  std::uint64_t counted = 0;    // by the patterns that pick their packets
  std::uint64_t later_fragments = 0;
  std::array<Arrival, burst_size> frames;
  std::array<const FragmentTable::FirstFragment*, burst_size> first_fragments;  // of those

  const FragmentTable::FirstFragment* first_fragment(std::size_t index) const noexcept {
    return (later_fragments >> index & 1U) != 0 ? first_fragments[index] : nullptr;
  }
};

// Reaches the store for the few frames that need it.
class FrameKeeper {
 public:
  virtual MutableBytes bytes_of(Record& record) noexcept = 0;
  virtual void give_up(Record& record) noexcept = 0;
  virtual LegCarry carry_of(const Arrival& frame) noexcept = 0;
  // False if there is no buffer. Otherwise finish() must follow.
  virtual bool clone(const Arrival& frame, Arrival& copy) noexcept = 0;
  // Frees the frame, unless a record holds it.
  virtual void finish(const Arrival& frame) noexcept = 0;

 protected:
  ~FrameKeeper() = default;
};

}  // namespace linksmith::pipeline
