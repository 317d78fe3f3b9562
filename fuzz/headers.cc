// All that looks into a frame's headers, or changes them. The first bytes say what the kernel left undone,
// and the rest is the frame.
#include <vector>

#include "link/packet/coalescer.h"
#include "link/packet/edits.h"
#include "link/packet/filter.h"
#include "link/packet/neighbour.h"
#include "link/packet/segmenter.h"
#include "target.h"
#include "tools/matrix/tcp_tracker.h"
#include "tools/shadow/packet.h"

namespace linksmith {
namespace {

// Each has a block of its own, so that a byte too far is seen.
using Frame = std::vector<std::uint8_t>;

constexpr std::size_t settings_size = 6;

// A capture may hold less than the `length` that was on the wire.
void look_into(Frame frame, std::uint32_t length, std::uint64_t bit) {
  Filter().matches(frame, length);
  read_neighbour_message(frame);
  const std::optional<Datagram> datagram = dissect(frame, length);
  if (datagram) {
    to_text(datagram->flow);
    promise(datagram->payload + datagram->payload_size <= length, "a payload lies within its frame");
    matrix::TcpSegment::in(frame, *datagram);
    if (datagram->payload_size != 0) flip_payload_bit(frame, *datagram, bit % (8 * datagram->payload_size));
  }
  if (shadow::read_packet(frame, length) && datagram) {
    shadow::translate(frame, datagram->flow);
    shadow::readdress(frame, shadow::L2Header::of(frame));
  }
  if (is_ecn_capable(frame)) mark_congestion(frame);
  flip_bit(frame, bit);
}

void cut_and_join(const Frame& packet, const Offloads& offloads, std::size_t room) {
  std::vector<Frame> frames;
  std::optional<Segmenter> segmenter = Segmenter::open(packet, offloads);
  while (segmenter && !segmenter->done()) {
    promise(frames.size() <= packet.size(), "cutting ends");
    Frame out(room);
    const std::size_t length = std::min(segmenter->next(out), room);
    frames.emplace_back(out.data(), out.data() + length);
  }
  if (frames.empty()) frames = {packet, packet};
  const std::optional<Coalesced> joined = coalesce(std::vector<Bytes>(frames.begin(), frames.end()));
  promise(!joined || (joined->frames >= 2 && joined->frames <= frames.size()), "what is joined was there");
}

}  // namespace

void try_input(const std::string& input) {
  if (input.size() < settings_size) return;
  const Frame settings(input.begin(), input.begin() + settings_size);
  const Frame frame(input.begin() + settings_size, input.end());
  look_into(frame, static_cast<std::uint32_t>(frame.size()) + settings[4], settings[5]);
  const Offloads offloads{(settings[0] & 1U) != 0, settings[1], settings[2], settings[3],
                          (settings[0] & 2U) != 0};
  cut_and_join(frame, offloads, (settings[0] & 4U) != 0 ? longest_frame(68) : longest_frame(1500));
}

}  // namespace linksmith
