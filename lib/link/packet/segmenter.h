// Segmentation and checksum offloads in software. A veth delivers 64 KiB GSO packets with partial checksums,
// and a NIC with GRO merges frames, but a link must see the frames that a wire would carry.
#pragma once

#include <cstddef>
#include <optional>

#include "link/packet/headers.h"

namespace linksmith::inline packet {

// The offload work that is pending on a packet, as the kernel reports it.
struct Offloads {
  bool needs_checksum = false;
  std::size_t checksum_start = 0;   // from the start of the frame
  std::size_t checksum_offset = 0;  // of the checksum field, from checksum_start
  std::size_t segment_size = 0;     // payload bytes per frame; 0 for a packet that is one frame
  bool udp_segments = false;        // otherwise TCP
};

class Segmenter {
 public:
  Segmenter() = default;

  // Returns nullopt if the headers contradict `offloads`. `packet` must outlive the segmenter.
  static std::optional<Segmenter> open(Bytes packet, const Offloads& offloads) noexcept;

  bool done() const noexcept { return done_; }

  // Writes the next frame and returns its full length. A frame longer than `out` is truncated, and its
  // lengths and checksums are not fixed up.
  std::size_t next(MutableBytes out) noexcept;

 private:
  bool find_headers() noexcept;
  void finish_checksum(MutableBytes frame) const noexcept;
  void finish_segment(MutableBytes frame) const noexcept;
  void finish_ip(MutableBytes frame, NetworkLayer ip) const noexcept;
  void finish_tunnel(MutableBytes frame) const noexcept;

  Bytes packet_;
  Offloads offloads_;
  NetworkLayer outer_{};     // the first IP header
  TransportLayer tunnel_{};  // the header after outer_
  NetworkLayer inner_{};     // the IP header of the segmented protocol: outer_, unless there is a tunnel
  std::size_t transport_ = 0;
  std::size_t header_size_ = 0;
  std::size_t index_ = 0;
  bool in_pppoe_ = false;
  bool done_ = true;
};

}  // namespace linksmith::inline packet
