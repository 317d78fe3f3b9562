#include "tools/bench/tester_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <map>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "core/units.h"
#include "io/traffic/load.h"
#include "model/topology/keys.h"
#include "model/topology/port_name.h"

namespace linksmith::bench {
namespace {

using namespace std::chrono_literals;

constexpr auto tester_key_table = std::to_array<TesterKey>({
    {"port", "SPEC", "a PCI address, a kernel interface or a DPDK virtual device; the first sends"},
    {"size", "BYTES", "of a frame with its FCS, or imix"},
    {"tests", "LIST", "of throughput, latency, loss, back-to-back and fixed (default: the first two)"},
    {"trial", "TIME", "how long a trial sends (default: 1s)"},
    {"search_time", "TIME", "the most that a throughput search takes (default: 20 trials)"},
    {"drain", "TIME", "after a trial, wait until nothing new has come for this long (default: 100ms)"},
    {"rfc2544", "", "take the RFC's sizes, tests and durations, which last hours"},
    {"max_rate", "RATE", "offer no more than this, such as 2Mpps or 1Gbit on the wire"},
    {"line_rate", "RATE", "the speed of the medium (default: a NIC's own)"},
    {"rate", "RATE", "of the fixed trial; max for the top rate, or recorded for a capture's own"},
    {"latency_at", "LIST", "shares of the throughput at which to measure latency (default: 10%,50%,90%)"},
    {"both", "", "send in both directions; rates are for each"},
    {"flows", "NUMBER", "of UDP flows, up to 1048576 (default: 1)"},
    {"ipv6", "", "send IPv6"},
    {"vlan", "ID[,ID]", "tag the frames, at both ports or at each; 0 for no tag"},
    {"addresses", "A,B", "the tester's IP addresses at its two ports (default: 198.18.0.2,198.19.0.2)"},
    {"gateways", "A[,B]", "the device's IP addresses, if it is a router"},
    {"pacing", "KIND", "constant, poisson, bursts, or for a capture recorded"},
    {"burst_frames", "NUMBER", "of frames in each of those bursts (default: 32)"},
    {"seed", "NUMBER", "of Poisson pacing (default: 0)"},
    {"replay", "FILE", "send a capture's frames, over and over"},
    {"cores", "LIST",
     "the receivers' CPUs, then the senders' (default: from the first on, but not the last)"},
    {"queues", "NUMBER", "at each port, each with a CPU or two (default: by the rate for NICs, else 1)"},
    {"eal", "\"ARGS\"", "more arguments for DPDK"},
});

Duration parse_trial_time(std::string_view text) {
  const Duration time = parse_duration(text);
  require_range(time >= 1ms && time <= 24h, text, "it runs from 1ms to a day");
  return time;
}

auto count_within(std::uint64_t least, std::uint64_t most) {
  return [=](std::string_view text) {
    return static_cast<std::uint32_t>(parse_count_within(text, least, most));
  };
}

IpAddress parse_address(const std::string& text) {
  if (const std::optional<IpAddress> address = ip_address_in(text)) return *address;
  throw InputError(fmt::format("'{}' is not an IP address, such as 198.18.0.1", text));
}

class SettingsReader {
 public:
  SettingsReader(const ArgumentList& arguments, Place whole) : whole_(std::move(whole)) {
    std::vector<std::string_view> names;
    for (const TesterKey& key : tester_keys()) names.push_back(key.name);
    for (const Argument& argument : arguments) {
      if (std::ranges::count(names, argument.name) == 0)
        throw InputError(argument.place, fmt::format("the tester has no input '{}'{}", argument.name,
                                                     suggestion(argument.name, names)));
      if (argument.name == "port") settings_.ports.push_back({argument.value, argument.place});
      const auto [entry, is_new] =
          given_.try_emplace(argument.name, Placed<std::string>{argument.value, argument.place});
      if (!is_new) entry->second.value += (argument.name == "eal" ? " " : ",") + argument.value;
    }
  }

  TesterSettings read(bool with_files) {
    read_ports();
    settings_.rfc2544 = value("rfc2544", parse_switch).value_or(false);
    read_addresses();
    has("replay") ? read_capture(with_files) : read_sizes();
    read_pacing();
    read_tests();
    read_rates();
    read_times();
    return std::move(settings_);
  }

 private:
  bool has(const std::string& name) const { return given_.contains(name); }

  template <class Parser>
  auto value(const std::string& name, Parser parser) const -> std::optional<decltype(parser(std::string()))> {
    if (!has(name)) return std::nullopt;
    return at_place(given_.at(name).place, [&] { return parser(given_.at(name).value); });
  }

  template <class Parser>
  auto values(const std::string& name, Parser parser, std::size_t most) const {
    std::vector<decltype(parser(std::string()))> all;
    value(name, [&](const std::string& text) {
      for (const std::string& item : listed_items(text)) all.push_back(parser(item));
      if (all.empty() || all.size() > most) throw InputError(fmt::format("give 1 to {} values", most));
      return true;
    });
    return all;
  }

  void refuse_if(bool wrong, const std::string& name, const std::string& why) const {
    if (wrong && has(name)) throw InputError(given_.at(name).place, why);
  }

  void read_ports() {
    const auto& ports = settings_.ports;
    if (ports.empty()) throw InputError(whole_, "the tester needs a port, or two");
    std::set<std::string> devices;
    for (const auto& [port, place] : ports)
      devices.insert(at_place(place, [&, &name = port] { return parse_port_name(name); }).device);
    refuse_if(ports.size() > 2, "port",
              "the tester has one port or two; in a list, put a port that has commas in quotes");
    refuse_if(devices.size() < ports.size(), "port",
              "both ports have one name; number them apart, or give a port that is looped back only once");
    Topology holder;
    for (const RunKey& key : run_keys()) {
      const std::string name(key.name);
      if (name != "cores" && name != "queues" && name != "eal") continue;
      value(name,
            [&](const std::string& text) { return key.read(holder, text, given_.at(name).place), true; });
    }
    settings_.dataplane = holder.dataplane;
    settings_.traffic.both = value("both", parse_switch).value_or(false);
    refuse_if(settings_.traffic.both && ports.size() == 1, "both", "both directions need two ports");
  }

  void read_addresses() {
    TestTraffic& traffic = settings_.traffic;
    const std::vector<IpAddress> own = values("addresses", parse_address, 2);
    const std::vector<IpAddress> gateways = values("gateways", parse_address, 2);
    const bool v6 =
        value("ipv6", parse_switch).value_or(!own.empty() ? own[0].v6 : !gateways.empty() && gateways[0].v6);
    const auto of_other_family = [&](IpAddress address) { return address.v6 != v6; };
    const std::string family = fmt::format("the traffic is IPv{}, so these must be too", v6 ? 6 : 4);
    refuse_if(std::ranges::any_of(own, of_other_family), "addresses", family);
    refuse_if(std::ranges::any_of(gateways, of_other_family), "gateways", family);
    refuse_if(own.size() != 2 || own[0] == own[1], "addresses",
              "give two different addresses, one for each port");
    refuse_if(traffic.both && gateways.size() == 1, "gateways",
              "for both directions, give a gateway at each port");
    traffic.sides = TestTraffic::default_sides(v6);
    const std::vector<std::uint32_t> vlans = values("vlan", count_within(0, 4094), 2);
    for (const std::size_t side : {0U, 1U}) {
      if (!own.empty()) traffic.sides[side].address = own[side];
      if (!vlans.empty())
        traffic.sides[side].vlan = static_cast<std::uint16_t>(side == 0 ? vlans.front() : vlans.back());
      if (side < gateways.size()) traffic.gateways[side] = gateways[side];
      refuse_if(traffic.gateways[side] == traffic.sides[side].address, "gateways",
                to_text(traffic.sides[side].address) +
                    " is the tester's own address; give it others with 'addresses'");
    }
    traffic.flows = value("flows", count_within(1, TestTraffic::most_flows)).value_or(1);
  }

  void read_sizes() {
    TestTraffic& traffic = settings_.traffic;
    const std::uint32_t shortest = traffic.shortest_length();
    traffic.lengths = value("size", parse_load_size).value_or(std::vector{shortest});
    const bool mixed = traffic.lengths.size() > 1;
    refuse_if(!mixed && traffic.lengths[0] < shortest, "size",
              fmt::format("with these headers and the tester's mark, a frame has at least {} bytes",
                          shortest + fcs_size));
    for (std::uint32_t& length : traffic.lengths) length = std::max(length, shortest);
    settings_.size = mixed ? "imix" : std::to_string(traffic.lengths[0] + fcs_size);
    if (mixed)
      settings_.notes.push_back(
          fmt::format("imix is frames of {}, 570 and 1518 bytes at 7:4:1", shortest + fcs_size));
  }

  void read_capture(bool with_files) {
    for (const char* const name : {"size", "flows", "vlan"})
      refuse_if(true, name, "a capture's frames are sent as they are, so this does not go with 'replay'");
    settings_.size = "capture";
    if (!with_files) return;
    TestTraffic& traffic = settings_.traffic;
    traffic.capture = std::make_shared<ReplayedCapture>(*value("replay", read_replayed_capture));
    settings_.capture = digest_input(given_.at("replay").value);
    traffic.lengths.clear();
    for (const auto& frame : traffic.capture->frames)
      traffic.lengths.push_back(static_cast<std::uint32_t>(frame.size()));
    std::ranges::copy(traffic.capture->warnings, std::back_inserter(settings_.notes));
    if (traffic.capture->grown != 0)
      settings_.notes.push_back(
          fmt::format("{} of the capture's {} frames are up to 12 bytes longer, to hold the tester's mark",
                      traffic.capture->grown, traffic.lengths.size()));
  }

  void read_pacing() {
    TestTraffic& traffic = settings_.traffic;
    const Pacing usual = has("burst_frames") ? Pacing::bursts
                         : has("replay")     ? Pacing::recorded
                                             : Pacing::constant;
    traffic.pacing = value("pacing", [](std::string_view text) {
                       return choose<Pacing>(text, pacing_names);
                     }).value_or(usual);
    traffic.burst = value("burst_frames", count_within(1, 1'000'000)).value_or(traffic.burst);
    traffic.seed = value("seed", parse_count).value_or(0);
    refuse_if(traffic.pacing == Pacing::recorded && !has("replay"), "pacing",
              "recorded pacing is for 'replay'");
    refuse_if(traffic.pacing != Pacing::bursts, "burst_frames", "this is for pacing in bursts");
  }

  void read_tests() {
    const auto parse_test = [](std::string text) {
      std::ranges::replace(text, '_', '-');
      return choose<Test>(text, test_names);
    };
    std::set<Test>& tests = settings_.tests;
    for (const Test test : values("tests", parse_test, 10)) tests.insert(test);
    if (tests.empty() && settings_.rfc2544)
      tests = {Test::throughput, Test::latency, Test::loss, Test::back_to_back};
    if (tests.empty())
      tests = has("rate") ? std::set{Test::fixed} : std::set{Test::throughput, Test::latency};
    if (settings_.has(Test::latency) || settings_.has(Test::back_to_back)) tests.insert(Test::throughput);
    refuse_if(!settings_.has(Test::fixed), "rate",
              "this is for the test 'fixed'; the others are capped by the maximum rate");
    refuse_if(!settings_.has(Test::latency), "latency_at", "this is for the test 'latency'");
    const auto parse_share = [](const std::string& text) {
      const double share = parse_probability(text).fraction;
      require_range(share > 0, text, "it is more than 0");
      return share;
    };
    std::vector<double>& shares = settings_.latency_shares;
    if (has("latency_at")) shares = values("latency_at", parse_share, 20);
    if (settings_.rfc2544) has("latency_at") ? shares.push_back(1) : shares.assign(1, 1);
    std::ranges::sort(shares);
    shares.erase(std::ranges::unique(shares).begin(), shares.end());
  }

  void read_rates() {
    const TestTraffic& traffic = settings_.traffic;
    const auto rate = [&](const std::string& name) {
      return value(name,
                   [&](const std::string& text) -> std::optional<double> {
                     if (lowered(trimmed(text)) != "recorded") return parse_load_rate(text, traffic.lengths);
                     if (!has("replay")) throw InputError("a recorded rate is for 'replay'");
                     if (traffic.capture && !traffic.capture->frames_a_second())
                       throw InputError("the capture's frames all have one time, so it has no rate");
                     return traffic.capture ? traffic.capture->frames_a_second() : std::nullopt;
                   })
          .value_or(std::nullopt);
    };
    settings_.rate = rate("rate");
    settings_.max_rate = rate("max_rate");
    settings_.line_rate = rate("line_rate");
    refuse_if(settings_.rate > settings_.max_rate.value_or(HUGE_VAL), "rate", "it is above the maximum rate");
  }

  void read_times() {
    for (const char* const name : {"trial", "drain", "search_time"})
      refuse_if(settings_.rfc2544, name, "RFC 2544 sets the durations; leave out one of the two");
    settings_.trial = value("trial", parse_trial_time).value_or(settings_.rfc2544 ? 60s : settings_.trial);
    settings_.drain = value("drain", parse_delay).value_or(settings_.rfc2544 ? 2s : settings_.drain);
    settings_.search_time = value("search_time", parse_trial_time);
    refuse_if(settings_.search_time < 6 * (settings_.trial + settings_.drain), "search_time",
              "a search needs the time of six trials with their drains at least");
  }

  Place whole_;
  std::map<std::string, Placed<std::string>> given_;
  TesterSettings settings_;
};

}  // namespace

std::span<const TesterKey> tester_keys() { return tester_key_table; }

TesterSettings read_tester_settings(const ArgumentList& arguments, const Place& whole, bool with_files) {
  return SettingsReader(arguments, whole).read(with_files);
}

std::vector<std::string> listed_items(std::string_view text) {
  std::vector<std::string> items;
  const std::string whole(text);
  for (const std::string& item : boost::tokenizer(whole, boost::char_separator<char>(","))) {
    if (!trimmed(item).empty()) items.push_back(trimmed(item));
  }
  return items;
}

}  // namespace linksmith::bench
