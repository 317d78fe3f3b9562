#include "topology/key_values.h"

#include <fmt/format.h>

#include "base/phrase.h"
#include "base/reading.h"
#include "base/spelling.h"
#include "base/units.h"
#include "pattern/effect.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

constexpr std::int32_t ethernet_overhead = 24;  // FCS, preamble and the gap between frames
constexpr auto aqm_names = std::to_array<std::string_view>({"none", "red", "gentle-red", "codel", "pie"});

Duration read_positive_time(std::string_view text) {
  const Duration time = parse_delay(text);
  require_range(time >= 1us, text, "it runs from 1us to 60s");
  return time;
}

Odds odds_in(const Phrase& phrase) {
  if (!phrase.has("share")) throw InputError("the share of packets is missing; write one such as 1%");
  return {*phrase.read("share", parse_probability),
          phrase.read("correlation", parse_probability).value_or(Probability{})};
}

double read_bit_error_rate(std::string_view text) {
  const double rate = text.ends_with('%') ? parse_probability(text).fraction : parse_number(text);
  require_range(rate <= 0.1, text, "a bit error rate runs from 0 to 0.1");
  return rate;
}

Aqm read_red(const Phrase& phrase, Aqm aqm) {
  phrase.allow_only({"red", "gentle-red", "gred", "gentle", "min", "max", "probability", "weight"}, "RED");
  const std::optional<QueueSize> min = phrase.read("min", read_queue);
  aqm.min = min.value_or(aqm.min);
  aqm.max = phrase.read("max", read_queue).value_or(QueueSize{aqm.min.unit, 3 * aqm.min.amount});
  if (!min) aqm.min = {aqm.max.unit, aqm.max.amount / 3};
  if (aqm.min.unit != aqm.max.unit || aqm.min.unit > QueueSize::Unit::bytes)
    throw InputError("RED's min and max are both in packets, or both in bytes");
  if (aqm.min.amount >= aqm.max.amount) throw InputError("RED's min must be below its max");
  aqm.probability = phrase.read("probability", parse_probability).value_or(aqm.probability);
  aqm.weight = phrase.read("weight", parse_number).value_or(aqm.weight);
  if (aqm.weight <= 0 || aqm.weight > 1) throw InputError("RED's weight is above 0, and at most 1");
  return aqm;
}

}  // namespace

std::uint64_t read_size(std::string_view text, std::uint64_t least, std::uint64_t most,
                        std::string_view range) {
  const std::uint64_t bytes = parse_bytes(text);
  require_range(bytes >= least && bytes <= most, text, range);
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
  require_range(bytes <= (negative ? 32 : 1024), text, "it runs from -32 to 1024 bytes");
  return (negative ? -1 : 1) * static_cast<std::int32_t>(bytes);
}

QueueSize read_queue(std::string_view text) {
  using enum QueueSize::Unit;
  if (lowered(trimmed(text)) == "bdp") return {thousandths_of_bdp, 1000};
  const Reading reading(text, "100 packets, 64KiB, 50ms or bdp");
  const std::string unit = lowered(reading.unit());
  if (unit == "bdp" || unit == "xbdp" || unit == "*bdp") {
    const std::uint64_t thousandths = reading.whole(1000, "thousandths of a bdp");
    require_range(thousandths <= 1'000'000, text, "a queue holds at most 1000 bdp");
    return {thousandths_of_bdp, thousandths};
  }
  for (const std::string_view word : {"", "p", "pkt", "pkts", "packet", "packets", "frame", "frames"}) {
    if (unit != word) continue;
    const std::uint64_t count = reading.whole(1, "packets");
    require_range(count <= 1'000'000'000, text, "a queue holds at most 1000000000 packets");
    return {packets, count};
  }
  if (is_time_unit(unit)) return {nanoseconds, static_cast<std::uint64_t>(parse_delay(text).count())};
  if (unit == "k" || unit == "m" || unit == "g") {
    reading.refuse("could be packets or bytes: write it as in 10000 packets or 10kB");
  }
  if (unit.find('b') == std::string::npos) reading.refuse_unit();
  return {bytes, read_size(text, 0, 1024 * gibibyte, "a queue holds at most 1024GiB")};
}

Odds read_odds(std::string_view text) {
  return is_none(text) ? Odds{} : odds_in(Phrase(text, {"share", "correlation"}));
}

Corruption read_corruption(std::string_view text) {
  if (is_none(text)) return {};
  const Phrase phrase(text, {"share", "correlation", "ber"}, {"payload"});
  if (lowered(text).find("e-") != std::string::npos && !phrase.has("ber") &&
      text.find('%') == std::string::npos)
    throw InputError(
        fmt::format("'{0}' could be of packets or of bits; write a share such as 0.1%, or 'ber {0}'", text));
  if (!phrase.has("ber")) return {odds_in(phrase), 0, phrase.has("payload")};
  phrase.allow_only({"ber", "payload"}, "a bit error rate");
  return {{}, *phrase.read("ber", read_bit_error_rate), phrase.has("payload")};
}

Reordering read_reordering(std::string_view text) {
  if (is_none(text)) return {};
  const Phrase phrase(text, {"share", "correlation", "distance", "gap"}, {"early"});
  if (phrase.has("early") && phrase.has("distance"))
    throw InputError("a packet goes either early or a distance late, not both");
  const auto distance = [](std::string_view given) {
    return parse_value(Effect::reorder, Driven::data, given);
  };
  return {odds_in(phrase),
          static_cast<std::uint16_t>(
              phrase.read("distance", distance).value_or(phrase.has("early") ? skips_delay : 1)),
          phrase.read("gap", parse_positive_count).value_or(1)};
}

Policing read_policing(std::string_view text) {
  if (is_none(text)) return {};
  const Phrase phrase(text, {"rate", "burst"});
  if (!phrase.has("rate"))
    throw InputError("the rate is missing; write a policer such as '10Mbit burst 15kB'");
  const BitRate rate = *phrase.read("rate", parse_link_rate);
  const auto burst = [](std::string_view given) {
    return read_size(given, 1, gibibyte, "it runs from 1B to 1GiB");
  };
  constexpr std::uint64_t two_frames = 3028;
  return {rate, phrase.read("burst", burst).value_or(std::max(bytes_in(rate, 10ms), two_frames))};
}

Aqm read_aqm(std::string_view text) {
  using enum Aqm::Kind;
  if (is_none(text) || lowered(trimmed(text)) == "droptail") return {};
  constexpr auto aqms = std::to_array<std::string_view>({"droptail", "red", "gentle-red", "codel", "pie"});
  const std::vector<std::string> words = split_words(lowered(text));
  const auto is_aqm = [&](const std::string& word) {
    return std::ranges::count(aqms, word.substr(0, word.find_first_of("=,"))) != 0 ||
           word.starts_with("gred") || word.starts_with("gentle");
  };
  if (!words.empty() && std::ranges::none_of(words, is_aqm) &&
      (!nearest_word(words.front(), aqms) || words.front().starts_with("fq"))) {
    throw InputError(fmt::format("'{}' is not an AQM that linksmith has; it has {}", words.front(),
                                 fmt::join(aqms, ", ")));
  }
  const Phrase phrase(text,
                      {"target", "interval", "burst", "alpha", "beta", "min", "max", "probability", "weight"},
                      {"red", "gentle-red", "gred", "gentle", "codel", "pie"});
  if (phrase.has("gentle-red") || phrase.has("gred") || phrase.has("gentle"))
    return read_red(phrase, {gentle_red});
  if (phrase.has("red")) return read_red(phrase, {red});
  if (!phrase.has("codel") && !phrase.has("pie"))
    throw InputError("name the AQM: red, gentle-red, codel or pie");
  Aqm aqm{phrase.has("codel") ? codel : pie};
  if (aqm.kind == codel) phrase.allow_only({"codel", "target", "interval"}, "CoDel");
  if (aqm.kind == pie) phrase.allow_only({"pie", "target", "interval", "burst", "alpha", "beta"}, "PIE");
  aqm.target = phrase.read("target", read_positive_time).value_or(aqm.kind == codel ? 5ms : 15ms);
  aqm.interval = phrase.read("interval", read_positive_time).value_or(aqm.kind == codel ? 100ms : 15ms);
  aqm.burst = phrase.read("burst", parse_delay).value_or(aqm.burst);
  aqm.alpha = phrase.read("alpha", parse_number).value_or(aqm.alpha);
  aqm.beta = phrase.read("beta", parse_number).value_or(aqm.beta);
  return aqm;
}

Cells read_cells(std::string_view text) {
  if (is_none(text)) return {};
  const Phrase phrase(text, {"size", "overhead"});
  if (!phrase.has("size")) throw InputError("the size is missing; write cells such as '48 overhead 5'");
  const auto size = [](std::string_view given) {
    return read_size(given, 8, 16000, "it runs from 8 to 16000 bytes");
  };
  const Cells cells{static_cast<std::uint32_t>(*phrase.read("size", size)),
                    phrase.read("overhead", read_overhead).value_or(0)};
  if (static_cast<std::int32_t>(cells.size) + cells.overhead < 1)
    throw InputError("the overhead leaves nothing of a cell");
  return cells;
}

Slots read_slots(std::string_view text, KeyFiles& files) {
  if (is_none(text)) return {};
  const Phrase phrase(text, {"gap", "min", "max", "jitter", "distribution", "packets", "bytes"});
  if (phrase.has("gap") == phrase.has("min"))
    throw InputError("give the time between slots once, as in '5ms', 'min 5ms max 20ms' or '5ms jitter 1ms'");
  Slots slots{*phrase.read(phrase.has("gap") ? "gap" : "min", parse_delay)};
  if (phrase.has("jitter") || phrase.has("distribution")) {
    phrase.allow_only({"gap", "jitter", "distribution", "packets", "bytes"}, "a jitter");
    if (!phrase.has("jitter")) throw InputError("a distribution needs a jitter");
    slots.spread = *phrase.read("jitter", parse_delay);
    slots.distribution =
        phrase.read("distribution", [&](std::string_view name) { return files.distribution(name); })
            .value_or(nullptr);
    if (!slots.distribution && slots.spread > slots.gap)
      throw InputError("a uniform jitter cannot be more than the gap");
    if (!slots.distribution) slots = {slots.gap - slots.spread, 2 * slots.spread};
  } else {
    slots.spread = phrase.read("max", parse_delay).value_or(slots.gap) - slots.gap;
    if (slots.spread < 0s) throw InputError("the longest gap is less than the shortest");
  }
  slots.packets = phrase.read("packets", parse_positive_count).value_or(unbounded);
  const auto bytes = [](std::string_view given) {
    return read_size(given, 1, 4 * gibibyte, "it runs from 1B to 4GiB");
  };
  slots.bytes = phrase.read("bytes", bytes).value_or(unbounded);
  return slots;
}

std::string to_text(QueueSize size) {
  using enum QueueSize::Unit;
  if (size.unit == packets || size.amount == 0) return fmt::format("{} packets", size.amount);
  if (size.unit == bytes) return fmt::format("{}B", size.amount);
  if (size.unit == nanoseconds) return to_text(Duration(size.amount));
  return size.amount == 1000 ? "bdp" : fmt::format("{} bdp", static_cast<double>(size.amount) / 1000);
}

std::string to_text(Odds odds) {
  return to_text(odds.share) +
         (odds.correlation.fraction == 0 ? "" : " correlation " + to_text(odds.correlation));
}

std::string to_text(const Corruption& corruption) {
  return (corruption.bit_error_rate > 0 ? fmt::format("ber {}", corruption.bit_error_rate)
                                        : to_text(corruption.odds)) +
         (corruption.payload ? " payload" : "");
}

std::string to_text(const Reordering& reordering) {
  return to_text(reordering.odds) +
         (reordering.distance == skips_delay ? " early" : fmt::format(" distance {}", reordering.distance)) +
         (reordering.gap == 1 ? "" : fmt::format(" gap {}", reordering.gap));
}

std::string to_text(Policing policing) {
  return policing.rate.limited() ? fmt::format("{} burst {}B", to_text(policing.rate), policing.burst)
                                 : "none";
}

std::string to_text(const Aqm& aqm) {
  std::string text(name_of(aqm.kind, aqm_names));
  if (aqm.kind == Aqm::Kind::none) return text;
  if (aqm.kind == Aqm::Kind::red || aqm.kind == Aqm::Kind::gentle_red) {
    const char* const unit = aqm.min.unit == QueueSize::Unit::bytes ? "B" : "";
    return text + fmt::format(" min {}{} max {}{} probability {} weight {}", aqm.min.amount, unit,
                              aqm.max.amount, unit, to_text(aqm.probability), aqm.weight);
  }
  text += fmt::format(" target {} interval {}", to_text(aqm.target), to_text(aqm.interval));
  if (aqm.kind == Aqm::Kind::pie)
    text += fmt::format(" burst {} alpha {} beta {}", to_text(aqm.burst), aqm.alpha, aqm.beta);
  return text;
}

std::string to_text(Cells cells) {
  return cells.size == 0 ? "none" : fmt::format("{} overhead {}", cells.size, cells.overhead);
}

std::string to_text(const Slots& slots) {
  if (!slots.on() && slots.packets == unbounded && slots.bytes == unbounded) return "none";
  std::string text = to_text(slots.gap);
  if (slots.distribution) {
    text += fmt::format(" jitter {} distribution {}", to_text(slots.spread),
                        join_words({to_text(slots.distribution.get())}));
  } else if (slots.spread != 0s) {
    text += " max " + to_text(slots.gap + slots.spread);
  }
  if (slots.packets != unbounded) text += fmt::format(" packets {}", slots.packets);
  if (slots.bytes != unbounded) text += fmt::format(" bytes {}", slots.bytes);
  return text;
}

std::string to_text(const Distribution* distribution) {
  if (distribution == nullptr) return "uniform";
  return distribution->source ? std::filesystem::absolute(distribution->source->path).string()
                              : distribution->name;
}

}  // namespace linksmith
