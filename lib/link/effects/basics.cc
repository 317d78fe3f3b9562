// The keys that the queue, its server and the delay line implement directly, without a Stage.
#include <fmt/format.h>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "link/effects/descriptor.h"

namespace linksmith::effects {
namespace {

constexpr auto state_names = std::to_array<std::string_view>({"up", "down"});

// Setting a rate clears the trace, and setting a trace clears the rate.
constexpr auto copy_pace = copy_members<&Conditions::rate, &Conditions::trace>;

std::uint64_t read_burst(std::string_view text) {
  return read_size(text, 0, gibibyte, "it runs from 0 to 1GiB");
}
std::string write_burst(std::uint64_t burst) { return fmt::format("{}B", burst); }

// Ethernet pads a frame to 64 bytes with its FCS.
void read_frame_overhead(Conditions& keys, std::string_view text, Files& /*files*/) {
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

std::uint8_t read_priority(std::string_view text) {
  return static_cast<std::uint8_t>(parse_count_within(text, 0, Conditions::priorities - 1, "a priority"));
}

double read_weight(std::string_view text) {
  const double weight = parse_number(text);
  require_range(weight >= 0.001 && weight <= 1000, text, "a weight runs from 0.001 to 1000");
  return weight;
}

constexpr auto write_number = [](auto number) { return fmt::format("{}", number); };

constexpr auto too_big_names = std::to_array<std::string_view>({"default", "drop", "icmp"});
TooBig read_too_big(std::string_view text) { return choose<TooBig>(text, too_big_names); }
std::string write_too_big(TooBig answer) { return std::string(name_of(answer, too_big_names)); }

using C = Conditions;

}  // namespace

const Key rate_key(10, {"rate",
                        "RATE",
                        "such as 100Mbit or 12.5MB/s (default: no limit)",
                        {"quantity", "From 1kbit to 400Gbit. The default is no limit.",
                         R"({"examples": ["100Mbit", "12.5MB/s"]})"},
                        {[](C& c, std::string_view text, Files&) { c.rate = parse_link_rate(text); },
                         [](const C& c) { return to_text(c.rate); }, copy_pace},
                        false,
                        "60Mbit|70000001bit|1Gbit"});

const Key trace_key(20, {.name = "trace",
                         .value_name = "FILE",
                         .help = "follow a Mahimahi trace instead of a rate",
                         .schema = {"", "A Mahimahi trace, in place of a rate.",
                                    R"({"anyOf": [{"$ref": "#/$defs/text"}, {"$ref": "#/$defs/trace"}]})"},
                         .value = {[](C& c, std::string_view text, Files& files) {
                                     c.trace = text == "none" ? nullptr : files.trace(text);
                                   },
                                   [](const C& c) {
                                     return c.trace ? std::filesystem::absolute(c.trace->source.path).string()
                                                    : "none";
                                   },
                                   copy_pace},
                         .spreads = false});

const Key burst_key(30, {"burst",
                         "SIZE",
                         "make the rate a token bucket of this size",
                         {"size", "Makes the rate a token bucket of this size.", R"({"examples": ["15kB"]})"},
                         member<&C::burst, read_burst, write_burst>,
                         false,
                         "5kB",
                         Scope::queue});

const Key overhead_key(40,
                       {"overhead",
                        "BYTES",
                        "added to each frame's length; 'ethernet' is 24, and the padding of short frames",
                        {"text", "Bytes added to each frame's length.",
                         R"({"examples": ["ethernet", 24, -14]})"},
                        {read_frame_overhead, write_overhead, copy_members<&C::overhead, &C::padded_length>},
                        false,
                        "ethernet|-14",
                        Scope::queue});

const Key queue_key(60,
                    {"queue",
                     "SIZE",
                     "such as 100 packets, 64KiB, 50ms or bdp (default: the larger of 1000 packets and bdp)",
                     {"size", "What may wait for the rate. A bare number is packets.",
                      R"({"examples": ["1000 packets", "64KiB", "50ms", 100]})"},
                     member<&C::queue, read_queue, write_queue>,
                     false,
                     "30|5ms|100kB",
                     Scope::queue});

const Key priority_key(62, {"priority",
                            "NUMBER",
                            "of a rule among its parent's: 0 goes first, and 7 last (default: 4)",
                            {"text", "Strict priority among the parent's rules. 0 goes first, and 7 last.",
                             R"({"examples": [0]})"},
                            member<&C::priority, read_priority, write_number>,
                            false,
                            "1",
                            Scope::queue});

const Key weight_key(64, {"weight",
                          "NUMBER",
                          "of a rule, for its share among those of equal priority (default: 1)",
                          {"text", "The share among rules of equal priority. From 0.001 to 1000.",
                           R"({"examples": [0.25]})"},
                          member<&C::weight, read_weight, write_number>,
                          false,
                          "0.25",
                          Scope::queue});

const Key delay_key(90, {"delay",
                         "TIME",
                         "one way, such as 20ms",
                         {"quantity", "One way, from 0 to 60s.", R"({"examples": ["20ms", 0]})"},
                         markable<&C::delay, &C::delay_is_end_to_end, parse_delay>,
                         false,
                         "1ms|3ms"});

const Key ecn_key(170,
                  {"ecn",
                   "",
                   "mark ECN-capable packets instead of losing them",
                   {"switch", "Marks ECN-capable packets instead of losing them.", R"({"examples": [true]})"},
                   member<&C::ecn, parse_switch, write_switch>,
                   false,
                   "true"});

const Key mtu_key(220, {"mtu",
                        "BYTES",
                        "drop longer packets (default: 1500; none in replay)",
                        {"size", "Longer packets are dropped. From 68 to 16000.", R"({"examples": [9000]})"},
                        member<&C::mtu, read_mtu, write_mtu>,
                        false,
                        "1200",
                        Scope::direction});

const Key too_big_key(
    225,
    {.name = "too_big",
     .value_name = "ACTION",
     .help = "for packets over the MTU: icmp to answer them, or drop for a black hole",
     .schema = {"", "What a packet over the MTU gets: an ICMP answer, or none.",
                R"({"anyOf": [{"enum": ["icmp", "drop"]}, {"enum": ["default", "none", "off", false]}]})"},
     .value = member<&C::too_big, read_too_big, write_too_big>,
     .samples = "icmp",
     .scope = Scope::direction,
     .spreads = false});

const Key exempt_key(
    230,
    {"exempt",
     "FILTER",
     "frames spared from patterns and chance: a libpcap filter, or none (default: ARP and IPv6 discovery)",
     {"text", "A libpcap filter for frames that patterns and chance spare.",
      R"({"examples": ["none", "arp or icmp"]})"},
     member<&C::exempt, read_exempt, write_filter>,
     false,
     "none|udp port 1002",
     Scope::direction});

const Key state_key(240, {"state",
                          "STATE",
                          "up (the default) or down",
                          {"", "A link that is down drops what comes.", R"({"enum": ["up", "down"]})"},
                          member<&C::down, read_state, write_state>,
                          false,
                          "down"});

const Key bypassed_key(250, {"bypassed",
                             "",
                             "take all effects but state and mtu out, and keep their settings",
                             {"switch", "Takes all effects but state and mtu out, and keeps their settings.",
                              R"({"examples": [true]})"},
                             member<&C::is_bypassed, parse_switch, write_switch>,
                             false,
                             "true"});

}  // namespace linksmith::effects
