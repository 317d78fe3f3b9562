#include "tools/shadow/mix.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/stop_signal.h"
#include "io/capture/capture_file.h"

namespace linksmith::shadow {

bool is_http_request(std::string_view payload) {
  return std::ranges::any_of(std::array{"GET ", "HEAD ", "POST ", "PUT ", "DELETE ", "OPTIONS ", "PATCH "},
                             [&](std::string_view method) { return payload.starts_with(method); });
}

void MixFigures::add(const FlowProfile& profile) {
  Share& share = kinds[static_cast<std::size_t>(profile.kind)];
  ++share.flows;
  for (const std::size_t way : {0U, 1U}) {
    const std::vector<std::uint16_t>& sizes = profile.sizes[way];
    share.packets += profile.packets[way];
    if (!sizes.empty())
      share.bytes += std::accumulate(sizes.begin(), sizes.end(), 0.0) / static_cast<double>(sizes.size()) *
                     static_cast<double>(profile.packets[way]);
  }
}

std::uint64_t MixFigures::flows() const noexcept {
  return std::accumulate(kinds.begin(), kinds.end(), std::uint64_t{0},
                         [](std::uint64_t sum, const Share& share) { return sum + share.flows; });
}

Mix Mix::of_capture(const std::filesystem::path& path) {
  constexpr std::size_t most_remembered = 2'000'000;
  struct Known {
    std::uint64_t flow;
    bool backward;
    std::uint32_t first_sequence;
  };
  Mix mix;
  std::unordered_map<FlowKey, Known, HashKey> ways;
  std::uint64_t flows = 0;
  for (CaptureReader reader(path); const std::optional<CapturedFrame> frame = reader.next();
       throw_if_stopped()) {
    const std::optional<Packet> packet = read_packet(frame->bytes, frame->length);
    if (!packet) continue;
    if (const auto known = ways.find(packet->key);
        known == ways.end() || (packet->opens() && known->second.first_sequence != packet->sequence)) {
      if (ways.size() >= most_remembered) ways.clear();
      ways[reversed(packet->key)] = {++flows, !packet->seems_an_answer(), 0};
      ways[packet->key] = {flows, packet->seems_an_answer(), packet->sequence};
    }
    mix.take(ways[packet->key].flow, ways[packet->key].backward, *packet);
  }
  if (mix.flows() == 0) throw InputError({path.string()}, "it has no TCP, UDP or ping flow to learn from");
  return mix;
}

void Mix::take(std::uint64_t flow, bool backward, const Packet& packet) {
  constexpr std::size_t most_profiles = 100'000;
  constexpr std::size_t most_sizes = 32;
  if (!packet.is_tcp() && !packet.is_icmp() && packet.key.protocol != IPPROTO_UDP) return;
  if (!places_.contains(flow)) {
    flows_ += learning_.size() < most_profiles || flow > last_flow_ ? 1 : 0;
    last_flow_ = std::max(last_flow_, flow);
    if (learning_.size() == most_profiles) return;
    places_[flow] = learning_.size();
    using enum FlowProfile::Kind;
    learning_.push_back({{packet.opens()     ? failed
                          : packet.is_tcp()  ? tcp
                          : packet.is_icmp() ? icmp
                                             : udp,
                          backward ? packet.key.source_port : packet.key.destination_port}});
  }
  auto& [profile, strides] = learning_[places_[flow]];
  if (packet.is_tcp() &&
      (packet.accepts() || (packet.payload_size != 0 && !packet.has(tcp_flag::syn | tcp_flag::reset))))
    profile.kind = FlowProfile::Kind::tcp;
  if (packet.is_tcp() && (packet.payload_size == 0 || profile.kind != FlowProfile::Kind::tcp)) return;
  const std::size_t way = backward ? 1 : 0;
  if (!backward && profile.packets[0] == 0)
    profile.is_web = packet.is_tcp() && is_http_request(packet.payload);
  std::vector<std::uint16_t>& sizes = profile.sizes[way];
  if (profile.packets[way]++ % strides[way] != 0) return;
  if (sizes.size() == most_sizes) {
    for (std::size_t i = 0; i < most_sizes / 2; ++i) sizes[i] = sizes[2 * i];
    sizes.resize(most_sizes / 2);
    strides[way] *= 2;
  }
  sizes.push_back(static_cast<std::uint16_t>(packet.payload_size));
}

std::vector<FlowProfile> Mix::profiles() const {
  std::vector<FlowProfile> all;
  std::ranges::transform(learning_, std::back_inserter(all), &Learning::profile);
  return all;
}

}  // namespace linksmith::shadow
