#include "link/effects/values.h"

#include <fmt/format.h>

#include "core/decimal_value.h"
#include "core/units.h"

namespace linksmith::inline link {

std::uint64_t read_size(std::string_view text, std::uint64_t least, std::uint64_t most,
                        std::string_view range) {
  const std::uint64_t bytes = parse_bytes(text);
  require_range(bytes >= least && bytes <= most, text, range);
  return bytes;
}

Duration read_positive_time(std::string_view text) {
  const Duration time = parse_delay(text);
  require_range(time >= std::chrono::microseconds(1), text, "it runs from 1us to 60s");
  return time;
}

std::int32_t read_overhead(std::string_view text) {
  constexpr std::int32_t ethernet_overhead = 24;  // FCS, preamble and the gap between frames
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
  const DecimalValue decimal(text, "100 packets, 64KiB, 50ms or bdp");
  const std::string unit = lowered(decimal.unit());
  if (unit == "bdp" || unit == "xbdp" || unit == "*bdp") {
    const std::uint64_t thousandths = decimal.whole(1000, "thousandths of a bdp");
    require_range(thousandths <= 1'000'000, text, "a queue holds at most 1000 bdp");
    return {thousandths_of_bdp, thousandths};
  }
  for (const std::string_view word : {"", "p", "pkt", "pkts", "packet", "packets", "frame", "frames"}) {
    if (unit != word) continue;
    const std::uint64_t count = decimal.whole(1, "packets");
    require_range(count <= 1'000'000'000, text, "a queue holds at most 1000000000 packets");
    return {packets, count};
  }
  if (is_time_unit(unit)) return {nanoseconds, static_cast<std::uint64_t>(parse_delay(text).count())};
  if (unit == "k" || unit == "m" || unit == "g") {
    decimal.refuse("could be packets or bytes: write it as in 10000 packets or 10kB");
  }
  if (unit.find('b') == std::string::npos) decimal.refuse_unit();
  return {bytes, read_size(text, 0, 1024 * gibibyte, "a queue holds at most 1024GiB")};
}

Odds odds_in(const ParameterList& parameters) {
  if (!parameters.has("share")) throw InputError("the share of packets is missing; write one such as 1%");
  return {*parameters.read("share", parse_probability),
          parameters.read("correlation", parse_probability).value_or(Probability{})};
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

std::string to_text(const Distribution* distribution) {
  if (distribution == nullptr) return "uniform";
  return distribution->source ? std::filesystem::absolute(distribution->source->path).string()
                              : distribution->name;
}

}  // namespace linksmith::inline link
