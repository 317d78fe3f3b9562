#include "topology/keys.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>

#include "base/phrase.h"
#include "base/ranges.h"
#include "base/reading.h"
#include "base/spelling.h"
#include "base/units.h"
#include "topology/key_values.h"

namespace linksmith {
namespace {

constexpr auto state_names = std::to_array<std::string_view>({"up", "down"});

template <auto... Members>
void copy_members(Conditions& to, const Conditions& from) {
  ((to.*Members = from.*Members), ...);
}

constexpr auto write_plainly = [](const auto& value) { return to_text(value); };
constexpr auto write_switch = [](bool value) { return std::string(value ? "true" : "false"); };

// A key for one member. `Read` takes the text, and `Write` the member.
template <auto Member, auto Read, auto Write = write_plainly>
constexpr LinkKey key(std::string_view name, std::string_view value_name, std::string_view help) {
  return {name,
          value_name,
          help,
          [](Conditions& c, std::string_view text, KeyFiles&) { c.*Member = Read(text); },
          [](const Conditions& c) { return Write(c.*Member); },
          copy_members<Member>};
}

constexpr std::string_view end_to_end_mark = " end-to-end";

// The same for a value that may end in that mark, which the member `Marked` holds.
template <auto Member, auto Marked, auto Read>
constexpr LinkKey markable_key(std::string_view name, std::string_view value_name, std::string_view help) {
  return {
      name,
      value_name,
      help,
      [](Conditions& c, std::string_view text, KeyFiles&) {
        c.*Marked = text.ends_with(end_to_end_mark);
        c.*Member = Read(text.substr(0, text.size() - (c.*Marked ? end_to_end_mark.size() : 0)));
      },
      [](const Conditions& c) { return to_text(c.*Member) + std::string(c.*Marked ? end_to_end_mark : ""); },
      copy_members<Member, Marked>};
}

// A rate and a trace each take the other's place.
constexpr auto copy_pace = copy_members<&Conditions::rate, &Conditions::trace>;

std::uint64_t read_burst(std::string_view text) {
  return read_size(text, 0, gibibyte, "it runs from 0 to 1GiB");
}
std::string write_burst(std::uint64_t burst) { return fmt::format("{}B", burst); }

// Ethernet pads a frame to 64 bytes with its FCS.
void read_frame_overhead(Conditions& keys, std::string_view text, KeyFiles& /*files*/) {
  constexpr std::uint32_t shortest_on_wire = 60;
  keys.overhead = read_overhead(text);
  keys.padded_length = lowered(trimmed(text)) == "ethernet" ? shortest_on_wire : 0;
}
std::string write_overhead(const Conditions& keys) {
  return keys.padded_length != 0 ? "ethernet" : std::to_string(keys.overhead);
}

std::string write_queue(std::optional<QueueSize> size) { return size ? to_text(*size) : "default"; }
std::uint32_t read_mtu(std::string_view text) {
  return static_cast<std::uint32_t>(read_size(text, 68, 16000, "it runs from 68 to 16000"));
}
std::string write_mtu(std::optional<std::uint32_t> mtu) { return mtu ? std::to_string(*mtu) : "default"; }
Filter read_exempt(std::string_view text) { return Filter(is_none(text) ? "none" : text); }
std::string write_filter(const Filter& filter) { return filter.text(); }
bool read_state(std::string_view text) { return choose_word(text, state_names) != 0; }
std::string write_state(bool down) { return std::string(name_of(down, state_names)); }

using C = Conditions;

constexpr auto link_key_table = std::to_array<LinkKey>({
    {"rate", "RATE", "such as 100Mbit or 12.5MB/s (default: no limit)",
     [](C& c, std::string_view text, KeyFiles&) { c.rate = parse_link_rate(text); },
     [](const C& c) { return to_text(c.rate); }, copy_pace},
    {"trace", "FILE", "follow a Mahimahi trace instead of a rate",
     [](C& c, std::string_view text, KeyFiles& files) {
       c.trace = text == "none" ? nullptr : files.trace(text);
     },
     [](const C& c) { return c.trace ? std::filesystem::absolute(c.trace->source.path).string() : "none"; },
     copy_pace},
    key<&C::burst, read_burst, write_burst>("burst", "SIZE", "make the rate a token bucket of this size"),
    {"overhead", "BYTES", "added to each frame's length; 'ethernet' is 24, and the padding of short frames",
     read_frame_overhead, write_overhead, copy_members<&C::overhead, &C::padded_length>},
    key<&C::cell, read_cells>("cell", "CELLS", "charge whole cells, such as \"48 overhead 5\" for ATM"),
    key<&C::queue, read_queue, write_queue>(
        "queue", "SIZE",
        "such as 100 packets, 64KiB, 50ms or bdp (default: the larger of 1000 packets and bdp)"),
    key<&C::aqm, read_aqm>("aqm", "AQM", "red, gentle-red, codel or pie; or such as \"codel target 5ms\""),
    key<&C::policer, read_policing>("policer", "RATE",
                                    "drop what exceeds a rate, such as \"10Mbit burst 15kB\""),
    markable_key<&C::delay, &C::delay_is_end_to_end, parse_delay>("delay", "TIME", "one way, such as 20ms"),
    key<&C::jitter, parse_delay>("jitter", "TIME", "the delay varies by this much"),
    {"distribution", "NAME",
     "of the jitter: uniform (the default), normal, pareto, paretonormal or a .dist file",
     [](C& c, std::string_view text, KeyFiles& files) { c.distribution = files.distribution(text); },
     [](const C& c) { return to_text(c.distribution.get()); }, copy_members<&C::distribution>},
    key<&C::jitter_correlation, parse_probability>("jitter_correlation", "SHARE",
                                                   "of successive packets' jitter"),
    key<&C::jitter_reorders, parse_switch, write_switch>("jitter_reorders", "",
                                                         "let jitter change the order of packets"),
    key<&C::jitter_waits, parse_switch, write_switch>(
        "jitter_waits", "",
        "draw each packet's jitter anew, and wait behind the one ahead, as netem with a rate"),
    {"slot", "GAP", "send only in slots, such as \"1ms max 10ms packets 42\"",
     [](C& c, std::string_view text, KeyFiles& files) { c.slot = read_slots(text, files); },
     [](const C& c) { return to_text(c.slot); }, copy_members<&C::slot>},
    markable_key<&C::loss, &C::loss_is_end_to_end, parse_loss_model>(
        "loss", "MODEL", R"(such as 0.1%, "1% burst 4", "p 1% r 25%" or "p13 1% p31 25%")"),
    key<&C::ecn, parse_switch, write_switch>("ecn", "", "mark ECN-capable packets instead of losing them"),
    key<&C::duplicate, read_odds>("duplicate", "SHARE", "send this share of packets twice"),
    key<&C::corrupt, read_corruption>("corrupt", "SHARE",
                                      "flip a bit in this share of packets; or such as \"ber 1e-6 payload\""),
    key<&C::reorder, read_reordering>("reorder", "SHARE",
                                      "send this share after the next packet; or such as \"1% distance 3\""),
    key<&C::reorder_timeout, parse_delay>(
        "reorder_timeout", "TIME", "the longest that a packet waits for its followers (default: 100ms)"),
    key<&C::mtu, read_mtu, write_mtu>("mtu", "BYTES", "drop longer packets (default: 1500; none in replay)"),
    key<&C::exempt, read_exempt, write_filter>("exempt", "FILTER",
                                               "frames spared from patterns and chance: a libpcap filter, or "
                                               "none (default: ARP and IPv6 discovery)"),
    key<&C::down, read_state, write_state>("state", "STATE", "up (the default) or down"),
});

constexpr auto run_key_table = std::to_array<RunKey>({
    {"seed", "NUMBER", "repeat the random decisions of a run (default: drawn and printed)",
     [](Topology& t, std::string_view text, const Place&) { t.seed = parse_count(text); },
     [](const Topology& t) { return t.seed ? std::to_string(*t.seed) : ""; }},
    {"memory", "SIZE", "for packets in flight (default: what the links need)",
     [](Topology& t, std::string_view text, const Place& place) {
       t.dataplane.memory = {read_size(text, 64 * kibibyte, 32 * gibibyte, "it runs from 64KiB to 32GiB"),
                             place};
     },
     [](const Topology& t) {
       return t.dataplane.memory ? fmt::format("{}B", t.dataplane.memory->value) : "";
     }},
    {"cores", "LIST", "the CPUs to use, such as 2,4-5; the workers take the last",
     [](Topology& t, std::string_view text, const Place& place) {
       t.dataplane.cores = {read_cores(text), place};
     },
     [](const Topology& t) {
       return t.dataplane.cores ? fmt::format("{}", fmt::join(t.dataplane.cores->value, ",")) : "";
     },
     [](const std::vector<std::string>& items) { return fmt::format("{}", fmt::join(items, ",")); }},
    {"workers", "NUMBER",
     "the threads that carry the links (default: as many as are of use, with a CPU left over)",
     [](Topology& t, std::string_view text, const Place& place) {
       t.dataplane.workers = {parse_worker(text), place};
     },
     [](const Topology& t) { return t.dataplane.workers ? std::to_string(t.dataplane.workers->value) : ""; }},
    {"eal", "\"ARGS\"", "more arguments for DPDK's EAL",
     [](Topology& t, std::string_view text, const Place& place) {
       t.dataplane.eal = {split_words(text), place};
     },
     [](const Topology& t) { return t.dataplane.eal ? join_words(t.dataplane.eal->value) : ""; }, join_words},
});

}  // namespace

std::string LinkKey::text_if_set(const Conditions& conditions) const {
  const std::string text = write(conditions);
  return text == write({}) ? "" : text;
}

std::vector<unsigned> read_cores(std::string_view text) {
  std::vector<unsigned> cores;
  for (const Range& range : parse_ranges(text)) {
    if (range.last >= CPU_SETSIZE) throw InputError(fmt::format("there is no CPU {}", range.last));
    for (auto cpu = static_cast<unsigned>(range.first); cpu <= range.last; ++cpu) {
      if (std::ranges::count(cores, cpu) != 0) throw InputError(fmt::format("CPU {} is listed twice", cpu));
      cores.push_back(cpu);
    }
  }
  return cores;
}

std::uint32_t parse_worker(std::string_view text) {
  return static_cast<std::uint32_t>(parse_count_within(text, 1, most_workers));
}

std::span<const LinkKey> link_keys() { return link_key_table; }
Change change_to(const Conditions& values) {
  Change change{values};
  for (const LinkKey& key : link_key_table) change.keys.push_back({key.name, key.copy});
  return change;
}

const LinkKey& link_key(std::string_view name) {
  return *std::ranges::find(link_key_table, name, &LinkKey::name);
}
std::span<const RunKey> run_keys() { return run_key_table; }

}  // namespace linksmith
