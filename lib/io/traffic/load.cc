#include "io/traffic/load.h"

#include <fmt/format.h>

#include <numeric>

#include "core/decimal_value.h"
#include "core/error.h"
#include "core/units.h"

namespace linksmith::inline traffic {

double mean_wire_bits(std::span<const std::uint32_t> lengths) noexcept {
  return 8 * (wire_overhead +
              std::accumulate(lengths.begin(), lengths.end(), 0.0) / static_cast<double>(lengths.size()));
}

std::vector<std::uint32_t> parse_load_size(std::string_view text) {
  // Seven of 64 bytes, four of 570 and one of 1518.
  if (lowered(trimmed(text)) == "imix") return {60, 566, 60, 60, 566, 60, 1514, 60, 566, 60, 566, 60};
  const std::uint64_t size = parse_bytes(text);
  require_range(size >= 64 && size <= 9018, text, "a size is imix, or runs from 64 to 9018 with the FCS");
  return {static_cast<std::uint32_t>(size) - fcs_size};
}

std::optional<double> parse_load_rate(std::string_view text, std::span<const std::uint32_t> lengths) {
  if (lowered(trimmed(text)) == "max") return std::nullopt;
  const DecimalValue decimal(text, "2Mpps, 1Gbit or max");
  const std::string unit = lowered(decimal.unit());
  if (unit.empty())
    decimal.refuse(decimal.is_zero()
                       ? "would send nothing; for no limit, give max"
                       : fmt::format("needs a unit, as in {0}pps or {0}Mbit", decimal.number()));
  if (!unit.ends_with("pps"))
    return static_cast<double>(parse_link_rate(text).bits_per_second) / mean_wire_bits(lengths);
  if (unit != "pps" && unit != "kpps" && unit != "mpps") decimal.refuse_unit();
  const double rate = decimal.real(unit == "pps" ? 0 : unit == "kpps" ? 3 : 6);
  require_range(rate >= 1 && rate <= 1e9, text, "it runs from 1pps to 1000Mpps");
  return rate;
}

void Throughput::operator+=(const Throughput& other) noexcept {
  if (other.frames == 0) return;
  if (frames == 0) return void(*this = other);
  // The burst with which the later queue began is within the time that is measured.
  const Throughput later = other.first > first ? other : *this;
  if (other.first == first) {
    first_burst = {first_burst.first + other.first_burst.first,
                   first_burst.second + other.first_burst.second};
  } else {
    first_frames -= later.first_burst.first;
    first_bytes -= later.first_burst.second;
  }
  if (other.first < first) std::tie(first, first_burst) = std::tie(other.first, other.first_burst);
  last = std::max(last, other.last);
  frames += other.frames;
  bytes += other.bytes;
  first_frames += other.first_frames;
  first_bytes += other.first_bytes;
}

std::optional<double> Throughput::frames_a_second() const noexcept {
  if (last == first) return std::nullopt;
  return static_cast<double>(frames - first_frames) / to_seconds(last - first);
}

std::optional<double> Throughput::wire_rate() const noexcept {
  if (last == first) return std::nullopt;
  return 8 * static_cast<double>(bytes - first_bytes + (frames - first_frames) * wire_overhead) /
         to_seconds(last - first);
}

std::uint64_t LoadResult::lost() const noexcept {
  if (!arrivals) return 0;
  const std::uint64_t absent =
      sent ? sent->frames - std::min(sent->frames, arrivals->sequence.received) : arrivals->sequence.missing;
  return absent - std::min(absent, arrivals->missed);
}

void LoadResult::judge(const LoadPlan& plan, Duration sending_time) {
  if (sent && plan.frames_a_second) {
    const double planned = *plan.frames_a_second * to_seconds(sending_time);
    if (static_cast<double>(sent->frames) + 1 < 0.995 * planned) {
      const double share = static_cast<double>(sent->frames) / planned;
      const bool was_held_back = to_seconds(paused) > (1 - share) * to_seconds(sending_time) / 2;
      warnings.push_back(fmt::format(
          "only {} of the rate was offered, because {}", rounded_percent(share),
          was_held_back
              ? fmt::format("the sender was paused for {} while its CPU ran something else; give it an "
                            "idle CPU with --cores",
                            rounded_time(to_seconds(paused)))
              : "the port or this CPU could do no more; lower --rate"));
    }
  }
  if (sent && !plan.frames_a_second) {
    const Duration stalled = sending_time - (sent->last - sent->first);
    if (sent->frames == 0 || stalled > std::max<Duration>(sending_time / 10, std::chrono::milliseconds(50)))
      warnings.push_back(fmt::format("the port took no frame for {}, which the rate leaves out",
                                     rounded_time(to_seconds(stalled))));
  }
  if (!arrivals) return;
  if (!sent && arrivals->flow.frames == 0) warnings.emplace_back("no frame of a load came");
  if (sent && sent->frames != 0 && arrivals->flow.frames == 0 && plan.expected == Duration::zero())
    warnings.push_back(fmt::format(
        "no frame came within {} of the last one sent; if the path's delay is longer, give it with --expect",
        rounded_time(to_seconds(plan.drain))));
  if (plan.warm_up != Duration::zero() && arrivals->flow.frames != 0 && !arrivals->has_latencies())
    warnings.emplace_back("no frame came after the warm-up; send for longer, or shorten --warm-up");
  if (arrivals->missed != 0) {
    warnings.push_back(
        fmt::format("the tester's own port lost {} frames, which are not counted as lost; lower --rate, or "
                    "give the tester "
                    "two idle CPUs with --cores",
                    arrivals->missed));
  }
  if (arrivals->may_have_missed && lost() != 0) {
    warnings.emplace_back(
        "the tester's own port may have lost the missing frames, and cannot count them; lower --rate, or "
        "give the tester two idle CPUs with --cores");
  }
  if (arrivals->sequence.unplaced != 0) {
    warnings.push_back(fmt::format("{} frames came so far behind that they cannot be told from copies",
                                   arrivals->sequence.unplaced));
  }
}

}  // namespace linksmith::inline traffic
