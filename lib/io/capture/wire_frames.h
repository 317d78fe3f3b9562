// Reads a capture as the frames that were on the wire. A host with TSO or GRO captures TCP segments of up to
// 64 KiB, so this reader splits such segments into MSS-sized frames.
#pragma once

#include <boost/container_hash/hash.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/capture/capture_file.h"
#include "link/packet/datagram.h"
#include "link/packet/segmenter.h"

namespace linksmith::inline capture {

class WireFrames {
 public:
  // `mtu` is the link's MTU, if the link sets one. `capture` must outlive this object.
  WireFrames(CaptureReader& capture, std::optional<std::uint32_t> mtu) noexcept
      : capture_(capture), mtu_(mtu) {}

  // Has the same contract as CaptureReader::next().
  std::optional<CapturedFrame> next();

  // warnings() and fault() are complete only once the whole capture has been read.
  std::vector<std::string> warnings() const;
  // Explains why some frames are too long for any wire; empty if none is.
  std::string fault() const;

 private:
  // The MSS values seen so far for one direction of a TCP connection. 0 means unknown.
  struct Way {
    std::uint32_t receivers_mss = 0;
    std::uint32_t senders_mss = 0;
    std::uint32_t inferred_mss = 0;
  };
  using Ways = std::unordered_map<FlowKey, Way, boost::hash<FlowKey>>;

  Way& way_of(const FlowKey& key);
  void note_syn(Bytes frame, const Datagram& datagram);
  // The payload size of each frame to split the segment into; 0 means that it is not split.
  std::size_t segment_size(Bytes frame, const Datagram& datagram);
  bool start_cutting(const CapturedFrame& frame);
  CapturedFrame next_piece();

  CaptureReader& capture_;
  std::optional<std::uint32_t> mtu_;
  // Two generations bound the memory: when `newer_` is full, it replaces `older_`.
  Ways newer_;
  Ways older_;
  std::size_t least_mss_ = 0xffff;

  // The segment that is being split.
  Segmenter segmenter_;
  std::vector<std::uint8_t> whole_;
  std::vector<std::uint8_t> piece_;
  Time time_{};
  std::size_t header_size_ = 0;
  std::size_t captured_payload_ = 0;  // captured payload bytes left for the remaining pieces

  std::uint64_t cut_ = 0;
  std::uint64_t pieces_ = 0;
  std::uint64_t guessed_ = 0;
  std::uint64_t taken_for_jumbo_ = 0;
  std::uint64_t uncut_ = 0;
};

}  // namespace linksmith::inline capture
