// Writes the frames of one direction of a benchmark, from forms that are worked out beforehand.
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
  // From that side to the other. `next_hop` is the other's hardware address, or a router's.
  FrameMaker(const TestTraffic& traffic, std::size_t side, const MacAddress& next_hop);

  // Where the stream stands. Forms and flows are each taken in turn.
  struct Cursor {
    std::uint32_t number;
    std::uint32_t form;
    std::uint32_t flow;
  };

  // The next trial goes on with the flow after the last, so that short trials too fill a device's tables.
  void skip_flows(std::uint64_t count) noexcept { first_flow_ = (first_flow_ + count) % flows_; }

  Cursor at(std::uint64_t number) const noexcept {
    return {static_cast<std::uint32_t>(number), static_cast<std::uint32_t>(number % forms_.size()),
            static_cast<std::uint32_t>((first_flow_ + number) % flows_)};
  }

  std::uint32_t length(const Cursor& cursor) const noexcept { return forms_[cursor.form].length; }

  // Moves the cursor on. `frame` has room for at least 64 bytes. Where no checksum covers the payload, it is
  // left as it is.
  void write(std::uint8_t* frame, Cursor& cursor, std::uint64_t key, Time now) const noexcept {
    const Form& form = forms_[cursor.form];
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
    if (++cursor.form == forms_.size()) cursor.form = 0;
    if (++cursor.flow == flows_) cursor.flow = 0;
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  static constexpr std::size_t head_size = 48;  // IPv4's headers, with a tag
  // Flows differ in their ports, so that a router needs no more routes or neighbours for many.
  static constexpr std::uint32_t first_source_port = 1024;
  static constexpr std::uint32_t source_ports = 65536 - first_source_port;
  static constexpr std::uint32_t first_destination_port = 49184;

  struct Form {
    std::size_t start;
    std::uint32_t length;
    std::uint16_t checksum = 0;  // where it is, if there is one
    std::uint16_t sum = 0;       // of all but the ports and the mark, in the machine's byte order
    bool odd = false;            // the mark starts in the middle of a word
  };

  static std::uint16_t fold(std::uint64_t sum) noexcept {
    for (int step = 0; step < 3; ++step) sum = (sum & 0xffffU) + (sum >> 16U);
    return static_cast<std::uint16_t>(sum);
  }

  static void complete_checksum(std::uint8_t* frame, const Form& form, const TrialMark& mark,
                                std::uint32_t ports) noexcept {
    const std::uint16_t marks =
        fold((mark.time_and_check >> 32U) + (mark.time_and_check & 0xffff'ffffU) + mark.number);
    const std::uint16_t sum =
        fold(std::uint64_t{form.sum} + ports + (form.odd ? std::rotl(marks, 8) : marks));
    // To UDP, 0 means that there is none.
    const std::uint16_t checksum = sum == 0xffff ? sum : static_cast<std::uint16_t>(~sum);
    std::memcpy(frame + form.checksum, &checksum, sizeof checksum);
  }

  void add_form(std::vector<std::uint8_t> frame);

  std::vector<std::uint8_t> bytes_;
  std::vector<Form> forms_;
  std::uint32_t flows_;
  std::uint64_t first_flow_ = 0;
  std::size_t ports_at_ = 0;  // 0 where they stay as they are
  bool whole_;
};

}  // namespace linksmith::inline traffic
