#include "packet/frame_view.h"

#include <algorithm>

namespace linksmith {

Bytes FrameView::strip(Bytes frame, const NamedHeaders& named) noexcept {
  const Encapsulation around = find_encapsulation(frame);
  const NetworkLayer& network = around.network;
  const std::size_t tags = std::min<std::size_t>(around.tags, named.tags);
  const std::size_t labels = std::min<std::size_t>(around.labels, named.labels);
  const bool pppoe = around.pppoe && named.pppoe;
  const std::optional<TransportLayer> transport = network.type == ether_type::ipv6 && !named.extension_headers
                                                      ? find_transport_layer(frame, network)
                                                      : std::nullopt;
  // Of a later fragment, data would be taken for ports.
  const bool skips_extensions = transport && transport->fragment != Fragment::later &&
                                transport->offset != network.offset + ipv6_header_size;
  const bool is_whole =
      tags == around.tags && labels == around.labels && pppoe == around.pppoe && !skips_extensions;
  if (is_whole || network.offset > frame.size() || network.offset + ipv6_header_size > buffer_.size())
    return frame;

  std::size_t size = 0;
  const auto keep = [&](std::size_t from, std::size_t to) {
    from = std::min(from, frame.size());
    const std::size_t count = std::min(std::min(to, frame.size()) - from, buffer_.size() - size);
    std::copy_n(frame.data() + from, count, buffer_.data() + size);
    size += count;
  };
  const std::size_t after_tags = ethernet_header_size + around.tags * vlan_tag_size;
  keep(0, ether_type_offset + tags * vlan_tag_size);
  keep(after_tags - 2, after_tags + labels * mpls_label_size + (pppoe ? pppoe_header_size : 0));
  if (labels != 0) buffer_[size - 2] |= 1U;  // the bottom of the stack
  if (labels == 0 && !pppoe) store16(buffer_, size - 2, network.type);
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

}  // namespace linksmith
