// Writes the frames of one direction of a benchmark, from precomputed templates.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include "io/traffic/test_traffic.h"
#include "io/traffic/trial_mark.h"

namespace linksmith::inline traffic {

class FrameMaker {
 public:
  // Makes frames from `side` to the other side. `next_hop` is the MAC address of the other side or
  // of a router.
  FrameMaker(const TestTraffic& traffic, std::size_t side, const MacAddress& next_hop);

  // A position in the stream. Templates and flows (pairs of UDP ports) are both used round-robin.
  struct Cursor {
    std::uint32_t number;
    std::uint32_t form;
    std::uint32_t flow;
  };

  // Makes the next trial continue from the next flow, so that even short trials fill a device's flow tables.
  void skip_flows(std::uint64_t count) noexcept { first_flow_ = (first_flow_ + count) % flows_; }

  // Each of several senders starts at another flow.
  Cursor at(std::uint64_t number, std::size_t sender = 0, std::size_t senders = 1) const noexcept {
    return {static_cast<std::uint32_t>(number), static_cast<std::uint32_t>(number % templates_.size()),
            static_cast<std::uint32_t>(
                (first_flow_ + number + (sender == 0 ? 0 : flows_ * sender / senders)) % flows_)};
  }

  std::uint32_t length(const Cursor& cursor) const noexcept { return templates_[cursor.form].length; }

  // Writes a frame and advances the cursor. `frame` must have room for at least 64 bytes. A payload that no
  // checksum covers is not written, unless it comes from a capture.
  void write(std::uint8_t* frame, Cursor& cursor, std::uint64_t key, Time now) const noexcept {
    const FrameTemplate& form = templates_[cursor.form];
    const std::uint8_t* const bytes = bytes_.data() + form.start;
    form.checksum == 0 && !whole_ ? std::memcpy(frame, bytes, head_size)
                                  : std::memcpy(frame, bytes, form.length);
    const TrialMark mark = TrialMark::of(key, cursor.number++, now);
    mark.write(frame + form.length - TrialMark::size);
    std::uint32_t ports = 0;
    if (ports_at_ != 0) {
      ports = __builtin_bswap32((first_source_port + cursor.flow % source_ports) << 16U |
                                (first_destination_port + cursor.flow / source_ports));
      std::memcpy(frame + ports_at_, &ports, sizeof ports);
    }
    if (form.checksum != 0) complete_checksum(frame, form, mark, ports);
    if (++cursor.form == templates_.size()) cursor.form = 0;
    if (++cursor.flow == flows_) cursor.flow = 0;
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  static constexpr std::size_t head_size = 48;  // covers the Ethernet, VLAN, IPv4 and UDP headers
  // Flows differ only in their UDP ports, so that a router needs no extra routes or neighbours for them.
  static constexpr std::uint32_t first_source_port = 1024;
  static constexpr std::uint32_t source_ports = 65536 - first_source_port;
  static constexpr std::uint32_t first_destination_port = 49184;

  struct FrameTemplate {
    std::size_t start;
    std::uint32_t length;
    std::uint16_t checksum = 0;  // the offset of the L4 checksum; 0 if there is none
    std::uint16_t sum = 0;       // partial checksum without the ports and the mark, in host byte order
    bool odd = false;            // the mark starts at an odd offset
  };

  static std::uint16_t fold(std::uint64_t sum) noexcept {
    for (int step = 0; step < 3; ++step) sum = (sum & 0xffffU) + (sum >> 16U);
    return static_cast<std::uint16_t>(sum);
  }

  static void complete_checksum(std::uint8_t* frame, const FrameTemplate& form, const TrialMark& mark,
                                std::uint32_t ports) noexcept {
    const std::uint16_t marks =
        fold((mark.time_and_check >> 32U) + (mark.time_and_check & 0xffff'ffffU) + mark.number);
    const std::uint16_t sum =
        fold(std::uint64_t{form.sum} + ports + (form.odd ? std::rotl(marks, 8) : marks));
    // In UDP a checksum of 0 means "no checksum", so 0xffff is sent in its place.
    const std::uint16_t checksum = sum == 0xffff ? sum : static_cast<std::uint16_t>(~sum);
    std::memcpy(frame + form.checksum, &checksum, sizeof checksum);
  }

  void add_template(std::vector<std::uint8_t> frame);

  std::vector<std::uint8_t> bytes_;
  std::vector<FrameTemplate> templates_;
  std::uint32_t flows_;
  std::uint64_t first_flow_ = 0;
  std::size_t ports_at_ = 0;  // the offset of the UDP ports; 0 if they are not rewritten
  bool whole_;
};

}  // namespace linksmith::inline traffic
