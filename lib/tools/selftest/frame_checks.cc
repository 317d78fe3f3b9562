#include "tools/selftest/frame_checks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/machine.h"
#include "io/probe/probe_frame.h"
#include "io/tester/single_frames.h"
#include "report/json.h"
#include "runtime/emulator/carrier_watch.h"
#include "runtime/tester_run/tester_ports.h"

namespace linksmith::selftest {
namespace {

using namespace std::chrono_literals;
using Frame = std::vector<std::uint8_t>;

constexpr std::uint32_t shortest_payload = 46;

struct FrameKind {
  std::string_view name;
  std::vector<std::uint8_t> destination{};  // the first bytes of the MAC address
  std::vector<std::uint16_t> tag_types{};
  std::uint32_t mtu = ethernet_mtu;
};

// A UDP frame that fills the MTU, from one side to the other.
Frame frame_of(const FrameKind& kind, std::size_t side) {
  Frame frame(ethernet_header_size + kind.mtu);
  for (std::size_t i = 0; i < frame.size(); ++i) frame[i] = static_cast<std::uint8_t>(i * 7);
  write_probe_headers(frame, frame.size(), static_cast<EndId>(side), static_cast<EndId>(side ^ 1U));
  std::ranges::copy(kind.destination, frame.begin());
  for (const std::uint16_t type : kind.tag_types) {
    frame.insert(frame.begin() + ether_type_offset, vlan_tag_size, 0);
    store32(frame, ether_type_offset, std::uint32_t{type} << 16U | 0xa064U);  // priority 5, VLAN 100
  }
  return frame;
}

Topology topology_for(const std::vector<std::string>& ports, DataplaneOptions dataplane, std::uint32_t mtu) {
  Topology topology = tester_topology(ports, mtu + std::uint32_t{ethernet_header_size});
  topology.dataplane = std::move(dataplane);
  topology.dataplane.queues = {1, {}};
  return topology;
}

class FrameChecks {
 public:
  FrameChecks(const std::vector<std::string>& ports, const DataplaneOptions& dataplane, std::uint32_t mtu)
      : ports_(topology_for(ports, dataplane, mtu), std::nullopt, true) {
    // A link between the ports starts to forward only some time after they have a carrier.
    const Time end = machine_time() + link_up_timeout;
    for (const std::size_t side : {0U, 1U}) {
      while (count_passing(frame_of({"", {}, {}, shortest_payload}, side), side, 1, 100ms) == 0) {
        if (machine_time() > end)
          throw RunError(fmt::format("no frame from {} comes to {}; check the cables", name_of(side),
                                     name_of(side ^ 1U)));
      }
    }
  }

  void check(const FrameKind& kind) {
    constexpr std::size_t count = 10;
    std::vector<std::string> faults;
    for (const std::size_t side : {0U, 1U}) {
      if (const std::size_t passed = count_passing(frame_of(kind, side), side, count, 2s); passed != count)
        faults.push_back(fmt::format("{} of {} came unchanged to {}", passed, count, name_of(side ^ 1U)));
    }
    note(kind.name, faults.empty() ? "pass" : "fail", fmt::format("{}", fmt::join(faults, "; ")));
  }

  // Lets the port's ring overflow. Every frame must then have been received, or counted as missed.
  void check_counters(std::size_t side) {
    constexpr std::uint64_t most = 30'000;
    const std::string name = "the counters of " + name_of(side);
    Port& port = ports_[side];
    if (!port.abilities().is_nic) return note(name, "not measured", "it is not a NIC");
    const Frame frame = frame_of({"", {}, {}, shortest_payload}, side ^ 1U);
    port.discard_waiting();
    const PortLosses before = port.losses();
    std::uint64_t sent = 0;
    for (Time next = machine_time(), end = next + 10s; sent < most && next < end;
         next = machine_time() + 20us) {
      while (machine_time() < next) {
      }
      sent += send_frame(ports_[side ^ 1U], ports_.sending_pool(0), frame) ? 1U : 0U;
    }
    std::uint64_t received = 0;
    std::uint64_t missed = 0;
    // Some drivers bring their counters up to date only once a second.
    for (const Time end = machine_time() + 3s; received + missed < sent && machine_time() < end;) {
      const std::vector<Frame> frames = receive_frames(port);
      received += static_cast<std::uint64_t>(std::ranges::count(frames, frame));
      if (frames.empty()) missed = port.losses().missed - before.missed;
    }
    const std::string counts =
        fmt::format("of {} frames, it received {} and counted {} as missed", sent, received, missed);
    if (received == sent) return note(name, "not measured", "its ring could not be made to overflow");
    // A full ring also loses what else is on the cable, such as LLDP from a NIC's firmware.
    constexpr std::uint64_t most_foreign = 20;
    if (received + missed >= sent && received + missed <= sent + most_foreign)
      return note(name, "pass", counts);
    const bool was_noticed = port.losses().full_rings != before.full_rings;
    note(name, was_noticed ? "not measured" : "fail",
         counts + (was_noticed ? "; its driver cannot count losses, but linksmith saw its ring fill" : ""));
  }

  std::string result() {
    for (const std::size_t side : {0U, 1U}) {
      const std::optional<BitRate> speed = ports_[side].speed();
      Json& port = result_["ports"].emplace_back(json_of(ports_[side].abilities()));
      port.update({{"port", name_of(side)}, {"speed_bps", speed ? Json(speed->bits_per_second) : Json()}});
      port.erase("queues");
      for (const std::string& warning : ports_[side].warnings()) result_["warnings"].push_back(warning);
    }
    return json_line(result_);
  }

 private:
  std::string name_of(std::size_t side) const { return ports_.named(side).name.device; }

  std::size_t count_passing(const Frame& frame, std::size_t side, std::size_t count, Duration timeout) {
    for (std::size_t i = 0; i < count; ++i) send_frame(ports_[side], ports_.sending_pool(0), frame);
    std::size_t passed = 0;
    for (const Time end = machine_time() + timeout; passed < count && machine_time() < end;)
      passed += static_cast<std::size_t>(std::ranges::count(receive_frames(ports_[side ^ 1U]), frame));
    return passed;
  }

  void note(std::string_view name, std::string_view verdict, const std::string& detail) {
    result_["checks"].push_back({{"name", name}, {"verdict", verdict}, {"detail", detail}});
  }

  TesterPorts ports_;
  Json result_{{"warnings", Json::array()}};
};

}  // namespace

std::string check_usual_frames(const std::vector<std::string>& ports, const DataplaneOptions& dataplane) {
  FrameChecks checks(ports, dataplane, ethernet_mtu);
  for (const FrameKind& kind : {FrameKind{"unicast"},
                                {"broadcast", {0xff, 0xff, 0xff, 0xff, 0xff, 0xff}},
                                {"IPv4 multicast", {0x01, 0x00, 0x5e, 0x00, 0x00, 0x05}},
                                {"IPv6 multicast", {0x33, 0x33, 0xff}},
                                {"one VLAN tag", {}, {ether_type::vlan}},
                                {"two VLAN tags", {}, {ether_type::vlan, ether_type::service_vlan}}})
    checks.check(kind);
  for (const std::size_t side : {0U, 1U}) checks.check_counters(side);
  return checks.result();
}

std::string check_jumbo_frames(const std::vector<std::string>& ports, const DataplaneOptions& dataplane) {
  FrameChecks checks(ports, dataplane, jumbo_mtu);
  checks.check({"jumbo frames", {}, {}, jumbo_mtu});
  return checks.result();
}

}  // namespace linksmith::selftest
