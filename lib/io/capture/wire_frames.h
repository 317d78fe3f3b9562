// Reads a capture as a wire carried it. A host with segmentation or receive offload captures TCP segments of
// up to 64 KiB, and these are cut into the frames that they stand for.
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
  // `mtu` is the link's, if it states one. `capture` must outlive this.
  WireFrames(CaptureReader& capture, std::optional<std::uint32_t> mtu) noexcept
      : capture_(capture), mtu_(mtu) {}

  // As CaptureReader's.
  std::optional<CapturedFrame> next();

  // These are for when it has been read to its end.
  std::vector<std::string> warnings() const;
  // Why some frames are not those of a wire; empty if all are.
  std::string fault() const;

 private:
  // What the capture has shown of one way of a connection. Sizes are MSS values, and 0 is unknown.
  struct Way {
    std::uint32_t receivers_mss = 0;
    std::uint32_t senders_mss = 0;
    std::uint32_t inferred_mss = 0;
  };
  using Ways = std::unordered_map<FlowKey, Way, boost::hash<FlowKey>>;

  Way& way_of(const FlowKey& key);
  void note_syn(Bytes frame, const Datagram& datagram);
  // The payload of each frame; 0 to leave it whole.
  std::size_t segment_size(Bytes frame, const Datagram& datagram);
  bool start_cutting(const CapturedFrame& frame);
  CapturedFrame next_piece();

  CaptureReader& capture_;
  std::optional<std::uint32_t> mtu_;
  // When the newer is full it becomes the older, which bounds the memory.
  Ways newer_;
  Ways older_;
  std::size_t least_mss_ = 0xffff;

  // The segment that is being cut.
  Segmenter segmenter_;
  std::vector<std::uint8_t> whole_;
  std::vector<std::uint8_t> piece_;
  Time time_{};
  std::size_t header_size_ = 0;
  std::size_t captured_payload_ = 0;  // that the pieces still to come have in the capture

  std::uint64_t cut_ = 0;
  std::uint64_t pieces_ = 0;
  std::uint64_t guessed_ = 0;
  std::uint64_t taken_for_jumbo_ = 0;
  std::uint64_t uncut_ = 0;
};

}  // namespace linksmith::inline capture
