#include "io/port/trunk_port.h"

#include <fmt/format.h>
#include <rte_mbuf_dyn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "core/error.h"
#include "core/machine.h"
#include "io/port/mbuf_meta.h"
#include "io/port/mbuf_store.h"

namespace linksmith::inline port {
namespace {

class TrunkPort final : public Port {
 public:
  // `owned` is null for a further shard, whose `port` belongs to the first.
  TrunkPort(Port& port, std::unique_ptr<Port> owned)
      : owned_(std::move(owned)), port_(&port), stamps_(port_->stamps()) {
    for (auto& channel : channels_) channel.store(no_channel, std::memory_order_relaxed);
  }

  // NOLINTNEXTLINE(misc-no-recursion): a shard has no others
  void set_channel(std::uint32_t channel, std::uint16_t vlan, bool receives) noexcept override {
    if (vlans_[channel] != vlan) vlans_[channel] = vlan;
    const auto number = static_cast<std::uint16_t>(channel);
    if (receives || channels_[vlan] == number) channels_[vlan] = receives ? number : no_channel;
    for (const auto& other : others_) other->set_channel(channel, vlan, receives);
  }

  void add_shards() {
    for (std::size_t number = 1; number < port_->shard_count(); ++number)
      others_.push_back(std::make_unique<TrunkPort>(port_->shard(number), nullptr));
  }

  std::size_t shard_count() const noexcept override { return others_.size() + 1; }
  Port& shard(std::size_t number) noexcept override { return number == 0 ? *this : *others_[number - 1]; }

  void start() override { port_->start(); }

  // A frame that matches no channel is still returned, and the worker frees it.
  std::size_t receive(std::span<rte_mbuf*> frames) noexcept override {
    frames = frames.first(port_->receive(frames));
    const Time now = stamps_ || frames.empty() ? Time{} : machine_time();
    const std::uint16_t untagged = channels_[0].load(std::memory_order_relaxed);
    for (rte_mbuf* const frame : frames) {
      const Bytes bytes = MbufStore::bytes(frame);
      const bool tagged = bytes.size() >= ethernet_header_size + vlan_tag_size &&
                          load16(bytes, ether_type_offset) == ether_type::vlan;
      std::uint16_t channel =
          channels_[tagged ? load16(bytes, ether_type_offset + 2) % channels_.size() : 0].load(
              std::memory_order_relaxed);
      if (channel == no_channel) channel = untagged;
      if (channel != untagged) {
        MbufStore::set_priority(frame, bytes[ethernet_header_size] >> 4U);
        remove_tag(frame);
      } else if (channel == no_channel) {
        unknown_vlan_frames_.fetch_add(1, std::memory_order_relaxed);
      }
      meta_field_.of(frame) = {stamps_ ? meta_field_.of(frame).arrival : now, channel};
    }
    return frames.size();
  }

  std::size_t send(std::span<rte_mbuf*> frames) noexcept override {
    std::size_t count = 0;
    for (rte_mbuf* const frame : frames) {
      if (const std::uint16_t vlan = vlan_of(frame); vlan != 0) {
        if (rte_pktmbuf_headroom(frame) < vlan_tag_size) break;
        add_tag(frame, vlan);
      }
      ++count;
    }
    const std::size_t taken = port_->send(frames.first(count));
    for (rte_mbuf* const frame : frames.subspan(taken, count - taken)) {
      if (vlan_of(frame) != 0) remove_tag(frame);
    }
    return taken;
  }

  bool mixes_channels() const noexcept override { return true; }
  bool fills_up() const noexcept override { return port_->fills_up(); }
  bool makes_frames() const noexcept override { return port_->makes_frames(); }
  void reconnect() override { port_->reconnect(); }
  bool connected() noexcept override { return port_->connected(); }
  bool has_meta() const noexcept override { return true; }
  bool stamps() const noexcept override { return stamps_; }
  Duration stamp_lag() const noexcept override { return port_->stamp_lag(); }
  bool has_wire() const noexcept override { return port_->has_wire(); }
  Time next_departure(Time now) noexcept override { return port_->next_departure(now); }
  // A frame that waited in the NIC for its time would hold up other links' frames that are due sooner.
  PortAbilities abilities() const override {
    PortAbilities own = port_->abilities();
    own.tx_time = TimeSource::software;
    return own;
  }
  PortLosses losses() noexcept override { return port_->losses(); }
  std::optional<BitRate> speed() noexcept override { return port_->speed(); }
  std::vector<std::string> warnings() const override { return port_->warnings(); }
  std::uint64_t unknown_vlan_frames() const noexcept override {
    std::uint64_t all = unknown_vlan_frames_.load(std::memory_order_relaxed);
    for (const auto& other : others_) all += other->unknown_vlan_frames_.load(std::memory_order_relaxed);
    return all;
  }
  bool went_down() const noexcept override { return port_->went_down(); }
  std::optional<int> wake_descriptor() const noexcept override { return port_->wake_descriptor(); }

 private:
  static constexpr std::uint16_t no_channel = most_trunk_channels;

  std::uint16_t vlan_of(rte_mbuf* frame) const noexcept { return vlans_[meta_field_.of(frame).channel]; }

  static void move_addresses(void* to, const void* from) noexcept {
    std::array<std::uint8_t, ether_type_offset> addresses;
    std::memcpy(addresses.data(), from, addresses.size());
    std::memcpy(to, addresses.data(), addresses.size());
  }

  static void remove_tag(rte_mbuf* frame) noexcept {
    char* const start = rte_pktmbuf_mtod(frame, char*);
    move_addresses(start + vlan_tag_size, start);
    rte_pktmbuf_adj(frame, vlan_tag_size);
  }

  static void add_tag(rte_mbuf* frame, std::uint16_t vlan) noexcept {
    if (frame->data_len < ethernet_header_size) [[unlikely]] {  // pad a runt, as a NIC would
      const auto lacking = static_cast<std::uint16_t>(ethernet_header_size - frame->data_len);
      std::memset(rte_pktmbuf_append(frame, lacking), 0, lacking);
    }
    rte_pktmbuf_prepend(frame, vlan_tag_size);
    char* const start = rte_pktmbuf_mtod(frame, char*);
    move_addresses(start, start + vlan_tag_size);
    store32(MbufStore::bytes(frame), ether_type_offset,
            std::uint32_t{ether_type::vlan} << 16U | MbufStore::priority(frame) << 12U | vlan);
  }

  std::unique_ptr<Port> owned_;
  Port* port_;
  std::vector<std::unique_ptr<TrunkPort>> others_;
  std::array<std::uint16_t, most_trunk_channels> vlans_{};  // by channel
  bool stamps_;
  std::array<std::atomic<std::uint16_t>, 4096> channels_{};  // by VLAN ID
  MbufMetaField meta_field_;
  std::atomic<std::uint64_t> unknown_vlan_frames_ = 0;
};

}  // namespace

std::unique_ptr<Port> make_trunk(std::unique_ptr<Port> port, const std::vector<std::uint16_t>& vlans) {
  for (unsigned bit = 0; bit < 4; ++bit) {
    rte_mbuf_dynflag flag{};
    fmt::format_to_n(flag.name, sizeof flag.name - 1, "linksmith_vlan_priority_{}", bit);
    if (rte_mbuf_dynflag_register_bitnum(&flag, MbufStore::first_priority_flag + bit) < 0)
      throw RunError("a port's driver has taken the mbuf flags in which a VLAN's priority is kept");
  }
  Port& whole = *port;
  auto trunk = std::make_unique<TrunkPort>(whole, std::move(port));
  trunk->add_shards();
  for (std::uint32_t channel = 0; channel < vlans.size(); ++channel)
    trunk->set_channel(channel, vlans[channel], true);
  return trunk;
}

}  // namespace linksmith::inline port
