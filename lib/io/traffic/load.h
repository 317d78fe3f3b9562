// A load: one even stream of numbered and stamped frames, at up to line rate. Its plan, and what came of it.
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
#include "io/traffic/sequence_ledger.h"

namespace linksmith::inline traffic {

// As in RFC 2544, a load's sizes include the FCS, and its bit rates also the preamble and the gap.
inline constexpr std::uint32_t fcs_size = 4;
inline constexpr std::uint32_t wire_overhead = 24;

struct LoadPlan {
  std::vector<std::uint32_t> lengths{shortest_load_frame};  // without the FCS; they are used in turn
  std::optional<double> frames_a_second{};                  // or as fast as the port takes them
  Duration duration = std::chrono::seconds(10);
  std::optional<std::uint64_t> count{};  // ends it sooner
  Duration expected{};                   // is taken off each latency
  Duration warm_up{};                    // from the first arrival; left out of the rate and the latencies
  Duration drain = std::chrono::milliseconds(500);
  bool sends = true;
  bool receives = true;
  bool one_clock = true;  // at both ends
};

// Of frames of these lengths, taken in turn.
double mean_wire_bits(std::span<const std::uint32_t> lengths) noexcept;

// Such as "64" or "imix". Throws an InputError.
std::vector<std::uint32_t> parse_load_size(std::string_view text);
// Such as "2Mpps" or "1Gbit", for frames of these lengths; nothing for "max". Throws an InputError.
std::optional<double> parse_load_rate(std::string_view text, std::span<const std::uint32_t> lengths);

// Of frames that came or went in bursts. A rate counts from the first burst to the last, without the first.
struct Throughput {
  std::uint64_t frames = 0;
  std::uint64_t bytes = 0;  // without the FCS
  std::uint64_t first_frames = 0;
  std::uint64_t first_bytes = 0;
  Time first{};
  Time last{};

  void add(std::uint64_t more_frames, std::uint64_t more_bytes, Time now) noexcept {
    if (more_frames == 0) return;
    frames += more_frames;
    bytes += more_bytes;
    last = now;
    if (frames == more_frames) restart();
  }

  // The latest burst becomes the first.
  void restart() noexcept { std::tie(first_frames, first_bytes, first) = std::tuple(frames, bytes, last); }

  // Nothing after fewer than two bursts.
  std::optional<double> frames_a_second() const noexcept;
  std::optional<double> wire_rate() const noexcept;
};

struct LoadArrivals {
  Throughput flow;  // of the stream's frames, copies too
  SequenceCounts sequence;
  std::uint64_t foreign = 0;  // of no load, of another, or with a damaged mark
  Latencies latencies{};        // centred on the expected one
  std::uint64_t missed = 0;   // by the tester's own port

  bool has_latencies() const noexcept { return latencies.count() != 0; }
};

struct LoadResult {
  std::optional<Throughput> sent;
  std::optional<LoadArrivals> arrivals;
  std::vector<std::string> warnings;  // each makes it invalid
  Duration paused{};                  // for which the sender was kept from running

  // Without the sender's count, only the gaps between the frames that came. What the tester's own port missed
  // is left out.
  std::uint64_t lost() const noexcept;
  void judge(const LoadPlan& plan, Duration sending_time);
};

}  // namespace linksmith::inline traffic
