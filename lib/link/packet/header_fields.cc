#include "link/packet/header_fields.h"

#include <algorithm>

#include "link/packet/tunnel.h"

namespace linksmith::inline packet {
namespace {

NetworkLayer read_link_fields(Bytes frame, MutableBytes to) {
  const Encapsulation around = find_encapsulation(frame);
  if (around.tags != 0 && frame.size() >= ethernet_header_size + 2) {
    store16(to, field::vlan, load16(frame, ethernet_header_size) & 0xfffU);
    to[field::pcp] = frame[ethernet_header_size] >> 5U;
  }
  const std::size_t labels = ethernet_header_size + around.tags * vlan_tag_size;
  if (labels + mpls_label_size <= frame.size() && is_mpls(load16(frame, labels - 2)))
    store32(to, field::mpls, std::uint32_t{field::present} << 24U | load32(frame, labels) >> 12U);
  return around.network;
}

}  // namespace

void read_any_fields(Bytes frame, std::uint8_t* to, bool into_tunnels) noexcept {
  const MutableBytes outer(to, field::layer_size);
  const MutableBytes inner(to + field::layer_size, field::layer_size);
  if (into_tunnels) std::ranges::fill(inner, 0);
  NetworkLayer network = read_link_fields(frame, outer);
  std::optional<TransportLayer> transport = find_transport_layer(frame, network);
  if (!transport) return;
  read_ip_fields(frame, network, *transport, to);
  const std::optional<Tunnel> tunnel = into_tunnels ? find_tunnel(frame, *transport) : std::nullopt;
  if (!tunnel) return;
  const bool has_inner = tunnel->inner.type != 0 && tunnel->inner.offset < frame.size();
  outer[field::tunnel] = static_cast<std::uint8_t>(tunnel->kind);
  outer[field::has_inner] = has_inner ? 1 : 0;
  store32(outer, field::tunnel_id, tunnel->id);
  if (!has_inner) return;
  frame = frame.subspan(tunnel->inner.offset);
  network = tunnel->inner.type == Tunnel::bridged ? read_link_fields(frame, inner)
                                                  : NetworkLayer{tunnel->inner.type, 0};
  transport = find_transport_layer(frame, network);
  if (transport) read_ip_fields(frame, network, *transport, inner.data());
}

}  // namespace linksmith::inline packet
