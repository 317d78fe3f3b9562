#include "link/packet/frame_view.h"

#include <algorithm>
#include <utility>

#include "link/packet/header_fields.h"

namespace linksmith::inline packet {

namespace {

std::array<std::size_t, NamedHeaders::most_slots> slots_of(Bytes frame, std::size_t tags) {
  std::array<std::size_t, NamedHeaders::most_slots> slots{};
  const auto has = [&](std::size_t end) { return end <= frame.size(); };
  for (std::size_t i = 0; i < std::min(tags, NamedHeaders::most_tags); ++i) {
    const std::size_t at = ethernet_header_size + i * vlan_tag_size;
    slots[i] = NamedHeaders::present | (has(at + 2) ? load16(frame, at) & 0xfffU : 0xfffU);
  }
  std::size_t at = ethernet_header_size + tags * vlan_tag_size;
  const unsigned type = has(at) ? load16(frame, at - 2) : 0;
  if (type == ether_type::pppoe_session && has(at + 4)) {
    slots[NamedHeaders::pppoe_slot] = NamedHeaders::present;
    slots[NamedHeaders::pppoe_slot + 1] = load16(frame, at + 2);
  }
  for (std::size_t slot = NamedHeaders::label_slot;
       is_mpls(type) && slot < slots.size() && has(at + mpls_label_size); slot += 2, at += mpls_label_size) {
    const std::uint32_t entry = load32(frame, at);
    slots[slot] = NamedHeaders::present | entry >> 28U;
    slots[slot + 1] = entry >> 12U & 0xffffU;
    if ((entry & 0x100U) != 0) break;  // the bottom of the stack
  }
  return slots;
}

}  // namespace

Bytes FrameView::strip(Bytes frame, const NamedHeaders& named) noexcept {
  if (named.fields) {
    read_fields(frame, pcp_, named.tunnels, buffer_.data());
    return Bytes(buffer_).first(sizeof(HeaderFields));
  }
  const Encapsulation around = find_encapsulation(frame);
  const NetworkLayer& network = around.network;
  const std::optional<TransportLayer> transport = network.type == ether_type::ipv6 && !named.extension_headers
                                                      ? find_transport_layer(frame, network)
                                                      : std::nullopt;
  // A later fragment keeps its extension headers, or the filter would read its data as ports.
  const bool skips_extensions = transport && transport->fragment != Fragment::later &&
                                transport->offset != network.offset + ipv6_header_size;
  const bool keeps_link_layer =
      named.link_layer || (named.slots == 0 && network.offset == ethernet_header_size);
  if ((keeps_link_layer && !skips_extensions) || frame.size() < ethernet_header_size ||
      (named.link_layer && network.offset + ipv6_header_size > buffer_.size()))
    return frame;

  std::size_t size = 0;
  const auto keep = [&](std::size_t from, std::size_t to) {
    from = std::min(from, frame.size());
    const std::size_t count = std::min(std::min(to, frame.size()) - from, buffer_.size() - size);
    std::copy_n(frame.data() + from, count, buffer_.data() + size);
    size += count;
  };
  keep(0, keeps_link_layer ? network.offset : ether_type_offset);
  if (named.slots != 0) {
    const auto slots = slots_of(frame, around.tags);
    for (std::size_t i = 0; i < named.slots; ++i, size += vlan_tag_size)
      store32(buffer_, size, std::size_t{ether_type::vlan} << 16U | slots[i]);
  }
  if (!keeps_link_layer) store16(buffer_, std::exchange(size, size + 2), network.type);
  if (!skips_extensions) {
    keep(network.offset, frame.size());
    return Bytes(buffer_).first(size);
  }
  const std::size_t ip = size;
  const std::size_t skipped = transport->offset - network.offset - ipv6_header_size;
  keep(network.offset, network.offset + ipv6_header_size);
  keep(transport->offset, frame.size());
  store16(buffer_, ip + 4, load16(buffer_, ip + 4) - skipped);
  buffer_[ip + 6] = transport->protocol;
  return Bytes(buffer_).first(size);
}

}  // namespace linksmith::inline packet
