// The plan and the result of a load: one constant-rate stream of numbered, timestamped frames at up
// to line rate.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/statistics/histogram.h"
#include "io/traffic/latencies.h"
#include "io/traffic/sequence_tracker.h"
#include "model/result/port_abilities.h"

namespace linksmith::inline traffic {

// As in RFC 2544, frame sizes include the FCS, and bit rates also include the preamble and inter-frame gap.
inline constexpr std::uint32_t fcs_size = 4;

struct LoadPlan {
  std::vector<std::uint32_t> lengths{shortest_load_frame};  // without the FCS; used round-robin
  std::optional<double> frames_a_second{};                  // nullopt: as fast as the port accepts
  Duration duration = std::chrono::seconds(10);
  std::optional<std::uint64_t> count{};  // stop after this many frames, even before `duration`
  Duration expected{};                   // the expected latency, subtracted from each sample
  Duration warm_up{};                    // from the first arrival; left out of the rate and the latencies
  Duration drain = std::chrono::milliseconds(500);
  bool sends = true;
  bool receives = true;
  bool one_clock = true;  // the sender and the receiver share a clock
};

// The mean number of bits that a frame of these lengths occupies on the wire, including `wire_overhead`.
double mean_wire_bits(std::span<const std::uint32_t> lengths) noexcept;

// Parses a size such as "64" or "imix" into frame lengths without the FCS. Throws an InputError.
std::vector<std::uint32_t> parse_load_size(std::string_view text);
// Parses a rate such as "2Mpps" or "1Gbit" into frames per second; nullopt for "max". Throws an InputError.
std::optional<double> parse_load_rate(std::string_view text, std::span<const std::uint32_t> lengths);

// Counts frames that are sent or received in bursts. Rates span the time from the first burst to the last,
// and exclude the frames of the first burst.
struct Throughput {
  std::uint64_t frames = 0;
  std::uint64_t bytes = 0;  // without the FCS
  std::uint64_t first_frames = 0;
  std::uint64_t first_bytes = 0;
  Time first{};
  Time last{};
  // The frames and bytes of the bursts at `first` and at `last`.
  std::pair<std::uint64_t, std::uint64_t> first_burst{};
  std::pair<std::uint64_t, std::uint64_t> last_burst{};

  void add(std::uint64_t more_frames, std::uint64_t more_bytes, Time now) noexcept {
    if (more_frames == 0) return;
    frames += more_frames;
    bytes += more_bytes;
    last = now;
    last_burst = {more_frames, more_bytes};
    if (frames == more_frames) restart();
  }

  // Adds what another queue counted over the same time.
  void operator+=(const Throughput& other) noexcept;

  // Restarts the rate measurement from the latest burst.
  void restart() noexcept {
    std::tie(first_frames, first_bytes, first, first_burst) = std::tuple(frames, bytes, last, last_burst);
  }

  // Both rates are nullopt until there have been two bursts.
  std::optional<double> frames_a_second() const noexcept;
  std::optional<double> wire_rate() const noexcept;
};

struct LoadArrivals {
  Throughput flow;  // the stream's frames, including duplicates
  SequenceCounts sequence;
  std::uint64_t foreign = 0;     // frames with no mark, a damaged mark or another stream's mark
  Latencies latencies{};         // centred on LoadPlan::expected
  std::uint64_t missed = 0;      // dropped by the tester's own port
  bool may_have_missed = false;  // that port cannot count its drops, and its ring was nearly full

  bool has_latencies() const noexcept { return latencies.count() != 0; }
};

struct LoadResult {
  std::optional<Throughput> sent;
  std::optional<LoadArrivals> arrivals;
  std::vector<std::string> warnings;  // any warning makes the result invalid
  Duration paused{};                  // time for which the sender was descheduled
  std::vector<PortAbilities> ports{};

  // Excludes the frames that the tester's own port dropped. Without `sent`, it can count only the gaps in the
  // received sequence numbers.
  std::uint64_t lost() const noexcept;
  void judge(const LoadPlan& plan, Duration sending_time);
};

}  // namespace linksmith::inline traffic
