#include "topology/keys.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/tokenizer.hpp>

#include "base/ranges.h"
#include "base/reading.h"
#include "base/units.h"

namespace linksmith {
namespace {

constexpr BitRate slowest_rate{1000};
constexpr BitRate fastest_rate{400'000'000'000};
constexpr Duration longest_delay = std::chrono::seconds(60);
constexpr std::int32_t ethernet_overhead = 24;  // FCS, preamble and the gap between frames

void require(bool in_range, std::string_view text, std::string_view range) {
  if (!in_range) throw InputError(fmt::format("'{}' is out of range: {}", trimmed(text), range));
}

BitRate read_rate(std::string_view text) {
  const BitRate rate = parse_rate(text);
  require(!rate.limited() || (rate >= slowest_rate && rate <= fastest_rate), text,
          "rates run from 1kbit to 400Gbit, and 0 means no limit");
  return rate;
}

Duration read_delay(std::string_view text) {
  const Duration delay = parse_duration(text);
  require(delay <= longest_delay, text, "it runs from 0 to 60s");
  return delay;
}

std::uint64_t read_bytes(std::string_view text, Range range, std::string_view range_text) {
  const std::uint64_t bytes = parse_bytes(text);
  require(bytes >= range.first && bytes <= range.last, text, range_text);
  return bytes;
}

std::int32_t read_overhead(std::string_view text) {
  const std::string word = lowered(trimmed(text));
  if (word == "ethernet") return ethernet_overhead;
  if (word.find_first_of("0123456789") == std::string::npos) {
    throw InputError(fmt::format("'{}' is neither 'ethernet' nor a number of bytes", text));
  }
  const bool negative = word.starts_with('-');
  const std::uint64_t bytes = parse_bytes(trimmed(text).substr(negative ? 1 : 0));
  require(bytes <= (negative ? 32 : 1024), text, "it runs from -32 to 1024 bytes");
  return (negative ? -1 : 1) * static_cast<std::int32_t>(bytes);
}

QueueSize read_queue(std::string_view text) {
  using enum QueueSize::Unit;
  if (lowered(trimmed(text)) == "bdp") return {thousandths_of_bdp, 1000};
  const Reading reading(text, "100 packets, 64KiB, 50ms or bdp");
  const std::string unit = lowered(reading.unit());
  if (unit == "bdp" || unit == "xbdp" || unit == "*bdp") {
    const std::uint64_t thousandths = reading.whole(1000, "thousandths of a bdp");
    require(thousandths <= 1'000'000, text, "a queue holds at most 1000 bdp");
    return {thousandths_of_bdp, thousandths};
  }
  for (const std::string_view word : {"", "p", "pkt", "pkts", "packet", "packets", "frame", "frames"}) {
    if (unit != word) continue;
    const std::uint64_t count = reading.whole(1, "packets");
    require(count <= 1'000'000'000, text, "a queue holds at most 1000000000 packets");
    return {packets, count};
  }
  if (is_time_unit(unit)) return {nanoseconds, static_cast<std::uint64_t>(read_delay(text).count())};
  if (unit == "k" || unit == "m" || unit == "g") {
    reading.refuse("could be packets or bytes: write it as in 10000 packets or 10kB");
  }
  if (unit.find('b') == std::string::npos) reading.refuse_unit();
  return {bytes, read_bytes(text, {0, 1024 * gibibyte}, "a queue holds at most 1024GiB")};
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

// Blanks part the words, except within quotes or after a backslash. Nothing is expanded.
std::vector<std::string> read_words(const std::string& text) {
  using Separator = boost::escaped_list_separator<char>;
  std::vector<std::string> words;
  try {
    for (const std::string& word : boost::tokenizer<Separator>(text, Separator("\\", " \t\n", "\"'"))) {
      if (!word.empty()) words.push_back(word);
    }
  } catch (const boost::escaped_list_error& error) {
    throw InputError(fmt::format("'{}': {}", text, error.what()));
  }
  return words;
}

std::string write_words(const std::vector<std::string>& words) {
  std::vector<std::string> escaped = words;
  for (std::string& word : escaped) {
    boost::replace_all(word, "\\", "\\\\");
    for (const std::string special : {" ", "\t", "\"", "'"})
      boost::replace_all(word, special, '\\' + special);
  }
  return fmt::format("{}", fmt::join(escaped, " "));
}

template <class Value>
std::string text_if_set(Value value) {
  return value == Value{} ? "" : to_text(value);
}

constexpr auto link_key_table = std::to_array<LinkKey>({
    {"rate", "RATE", "such as 100Mbit or 12.5MB/s (default: no limit)",
     [](Shaping& s, std::string_view text) { s.rate = read_rate(text); },
     [](const Shaping& s) { return text_if_set(s.rate); }},
    {"burst", "SIZE", "make the rate a token bucket of this size",
     [](Shaping& s, std::string_view text) {
       s.burst = read_bytes(text, {0, gibibyte}, "it runs from 0 to 1GiB");
     },
     [](const Shaping& s) { return s.burst == 0 ? "" : fmt::format("{}B", s.burst); }},
    {"overhead", "BYTES", "added to each frame's length; 'ethernet' is 24",
     [](Shaping& s, std::string_view text) { s.overhead = read_overhead(text); },
     [](const Shaping& s) { return s.overhead == 0 ? "" : std::to_string(s.overhead); }},
    {"queue", "SIZE", "1000 packets (the default), 64KiB, 50ms or bdp",
     [](Shaping& s, std::string_view text) { s.queue = read_queue(text); },
     [](const Shaping& s) { return s.queue ? to_text(*s.queue) : ""; }},
    {"delay", "TIME", "one way, such as 20ms",
     [](Shaping& s, std::string_view text) { s.delay = read_delay(text); },
     [](const Shaping& s) { return text_if_set(s.delay); }},
    {"jitter", "TIME", "the delay is uniform on delay +- jitter",
     [](Shaping& s, std::string_view text) { s.jitter = read_delay(text); },
     [](const Shaping& s) { return text_if_set(s.jitter); }},
    {"jitter_reorders", "", "let jitter change the order of packets",
     [](Shaping& s, std::string_view text) { s.jitter_reorders = parse_switch(text); },
     [](const Shaping& s) { return std::string(s.jitter_reorders ? "true" : ""); }},
    {"loss", "SHARE", "random loss, such as 0.1%",
     [](Shaping& s, std::string_view text) { s.loss = parse_probability(text); },
     [](const Shaping& s) { return text_if_set(s.loss); }},
    {"mtu", "BYTES", "drop longer packets (default: 1500; none in replay)",
     [](Shaping& s, std::string_view text) {
       s.mtu = read_bytes(text, {68, 16000}, "it runs from 68 to 16000");
     },
     [](const Shaping& s) { return s.mtu ? std::to_string(*s.mtu) : ""; }},
    {"exempt", "FILTER",
     "frames spared from loss and jitter: a libpcap filter, or none (default: ARP and IPv6 discovery)",
     [](Shaping& s, std::string_view text) { s.exempt = Filter(text); },
     [](const Shaping& s) { return s.exempt.text() == "default" ? "" : s.exempt.text(); }},
});

constexpr auto run_key_table = std::to_array<RunKey>({
    {"seed", "NUMBER", "repeat the random decisions of a run (default: drawn and printed)",
     [](Topology& t, std::string_view text, const Place&) { t.seed = parse_count(text); },
     [](const Topology& t) { return t.seed ? std::to_string(*t.seed) : ""; }},
    {"memory", "SIZE", "for packets in flight (default: what the links need)",
     [](Topology& t, std::string_view text, const Place& place) {
       t.dataplane.memory = {read_bytes(text, {64 * kibibyte, 32 * gibibyte}, "it runs from 64KiB to 32GiB"),
                             place};
     },
     [](const Topology& t) {
       return t.dataplane.memory ? fmt::format("{}B", t.dataplane.memory->value) : "";
     }},
    {"cores", "LIST", "the CPUs to use, such as 2,4-5; the worker takes the last",
     [](Topology& t, std::string_view text, const Place& place) {
       t.dataplane.cores = {read_cores(text), place};
     },
     [](const Topology& t) {
       return t.dataplane.cores ? fmt::format("{}", fmt::join(t.dataplane.cores->value, ",")) : "";
     },
     [](const std::vector<std::string>& items) { return fmt::format("{}", fmt::join(items, ",")); }},
    {"eal", "\"ARGS\"", "more arguments for DPDK's EAL",
     [](Topology& t, std::string_view text, const Place& place) {
       t.dataplane.eal = {read_words(std::string(text)), place};
     },
     [](const Topology& t) { return t.dataplane.eal ? write_words(t.dataplane.eal->value) : ""; },
     write_words},
});

}  // namespace

std::span<const LinkKey> link_keys() { return link_key_table; }
std::span<const RunKey> run_keys() { return run_key_table; }

std::string to_text(QueueSize size) {
  using enum QueueSize::Unit;
  if (size.unit == packets || size.amount == 0) return fmt::format("{} packets", size.amount);
  if (size.unit == bytes) return fmt::format("{}B", size.amount);
  if (size.unit == nanoseconds) return to_text(Duration(size.amount));
  return size.amount == 1000 ? "bdp" : fmt::format("{} bdp", static_cast<double>(size.amount) / 1000);
}

}  // namespace linksmith
