#include "link/packet/fragment_table.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

#include "link/packet/datagram.h"

namespace linksmith::inline packet {

namespace {

std::uint64_t datagram_key(Bytes frame, std::uint32_t length, const TransportLayer& transport) {
  FlowKey ends = dissect(frame, length)->flow;
  ends.source_port = ends.destination_port = 0;
  if (ends.version == 6) ends.protocol = 0;  // IPv6 fragments may differ in Next Header
  std::size_t key = hash_value(ends);
  boost::hash_combine(key, transport.datagram_id);
  return key;
}

}  // namespace

FragmentTable::Lookup FragmentTable::visit(Bytes frame, std::uint32_t length, Time arrival) noexcept {
  // The reassembly timeout of RFC 8200.
  constexpr Duration lifetime = std::chrono::seconds(60);
  const std::optional<TransportLayer> transport = find_transport_layer(frame, find_network_layer(frame));
  if (!transport || transport->fragment == Fragment::none) return {};
  const std::uint64_t key = datagram_key(frame, length, *transport);
  if (transport->fragment == Fragment::first) {
    const std::size_t place = count_++ % capacity;
    ring_->keys[place] = key;
    FirstFragment& first = ring_->fragments[place];
    first.arrival = arrival;
    first.length = length;
    first.size = static_cast<std::uint32_t>(std::min(frame.size(), first.bytes.size()));
    std::copy_n(frame.begin(), first.size, first.bytes.begin());
    return {};
  }
  const FirstFragment* const first = find(key);
  return {true, first != nullptr && arrival - first->arrival <= lifetime ? first : nullptr};
}

const FragmentTable::FirstFragment* FragmentTable::first_of(Bytes frame,
                                                            std::uint32_t length) const noexcept {
  const std::optional<TransportLayer> transport = find_transport_layer(frame, find_network_layer(frame));
  return transport && transport->fragment == Fragment::later ? find(datagram_key(frame, length, *transport))
                                                             : nullptr;
}

const FragmentTable::FirstFragment* FragmentTable::find(std::uint64_t key) const noexcept {
  for (std::uint64_t age = 1; age <= std::min<std::uint64_t>(count_, capacity); ++age) {
    const std::size_t place = (count_ - age) % capacity;
    if (ring_->keys[place] == key) return &ring_->fragments[place];
  }
  return nullptr;
}

}  // namespace linksmith::inline packet
