// A burst of received frames, in a form that does not depend on the FrameStore.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "link/conditions.h"
#include "link/frame_store.h"
#include "link/packet/fragment_table.h"
#include "link/pipeline/record.h"

namespace linksmith::pipeline {

struct Arrival {
  void* frame;  // the FrameStore's handle; null once a record owns the frame
  std::uint8_t* data;
  std::uint32_t size;  // the contiguous bytes at `data`
  std::uint32_t length;
  // The values for Record::tag and Record::timing.
  std::uint32_t tag;
  std::int32_t timing;

  MutableBytes bytes() const noexcept { return {data, size}; }
  std::uint16_t type() const noexcept {
    return size < ethernet_header_size ? 0 : load16(bytes(), ether_type_offset);
  }
  std::uint16_t rule() const noexcept { return static_cast<std::uint16_t>(tag >> tag::rule_shift); }
};

inline std::uint64_t charge_of(std::span<const Arrival> frames, const FrameCost& frame_cost) noexcept {
  std::uint64_t bytes = 0;
  for (const Arrival& frame : frames) bytes += frame_cost.charge(frame.length);
  return bytes;
}

// Each mask has one bit per frame; bit 0 is the first frame.
struct Burst {
  std::size_t count = 0;
  std::uint32_t longest = 0;
  bool is_uniform = false;      // all frames have the same length and tag
  std::uint16_t type_bits = 0;  // the bitwise OR of all frames' EtherTypes
  std::uint64_t slow_path = 0;  // frames that must take the slow path
  std::uint64_t counted = 0;    // frames that the filtering patterns have already counted
  std::uint64_t exempt = 0;     // under the keys that were in force when the burst arrived
  std::uint64_t later_fragments = 0;
  std::array<Arrival, burst_size> frames;
  std::array<const FragmentTable::FirstFragment*, burst_size> first_fragments;  // set for `later_fragments`

  const FragmentTable::FirstFragment* first_fragment(std::size_t index) const noexcept {
    return (later_fragments >> index & 1U) != 0 ? first_fragments[index] : nullptr;
  }
};

// Gives the pipeline access to the FrameStore through virtual calls, for the few frames that need it.
class FrameAccess {
 public:
  virtual MutableBytes bytes_of(Record& record) noexcept = 0;
  virtual void free_record(Record& record) noexcept = 0;
  virtual LegCarry carry_of(const Arrival& frame) noexcept = 0;
  // Sets the priority of the VLAN tag with which the frame will leave.
  virtual void set_pcp(Arrival& frame, std::uint8_t pcp) noexcept = 0;
  // Returns false if there is no buffer. Otherwise the caller must call finish() on the copy.
  virtual bool clone(const Arrival& frame, Arrival& copy) noexcept = 0;
  // Frees the frame, unless a record owns it.
  virtual void finish(const Arrival& frame) noexcept = 0;

 protected:
  ~FrameAccess() = default;
};

}  // namespace linksmith::pipeline
