// A direction under test: what the topology promises, and what the probes have shown so far.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "pattern/cursor.h"
#include "probe/stream.h"
#include "topology/topology.h"
#include "verify/check.h"

namespace linksmith {

inline constexpr Duration default_budget = std::chrono::seconds(10);

struct Standards {
  double latency_tolerance = 20e-6;            // seconds
  double bandwidth_tolerance = 0.005;          // a fraction
  double budget = to_seconds(default_budget);  // the longest that one stream may send for
  double alpha = 0.001;                        // the chance that one statistical test rejects a right network
  double reach = 0;                            // probes a second
};

// Probes sorted by whether a pattern should have hit them.
struct Tally {
  std::uint64_t free = 0;
  std::uint64_t free_lost = 0;
  std::uint64_t marked = 0;
  std::uint64_t marked_lost = 0;
  std::optional<std::uint64_t> first_missed_hit;
};

class Subject {
 public:
  Subject(LinkDirection direction, const Standards& standards);

  const Standards& standards() const noexcept { return standards_; }
  const Shaping& shaping() const noexcept { return direction_.shaping(); }
  // How many frames of this length can wait for the rate.
  double queue_frames(std::uint32_t length) const noexcept;
  double bits_in(std::uint32_t length) const noexcept {
    return 8.0 * (static_cast<double>(length) + shaping().overhead);
  }

  // These are 0 if the link's `exempt` filter spares probes.
  bool exempt() const noexcept { return exempt_; }
  double loss() const noexcept { return exempt_ ? 0 : shaping().loss.mean(); }
  double jitter() const noexcept { return exempt_ ? 0 : to_seconds(shaping().jitter); }

  // The measured rate once there is one, so that a wrong rate is not blamed on latency or loss too.
  double rate() const noexcept { return rate_; }
  void learn_rate(double bits_per_second, bool as_expected) noexcept;
  // The least interval at which short probes cannot build a queue.
  double safe_interval() const noexcept;

  // With what the topology expects.
  Check check(Quantity quantity) const;
  StreamPlan stream(std::uint32_t length, double count, double interval) const;

  // How many probes from now on it takes until the patterns have spared `wanted`; at most `most`.
  std::uint64_t probes_to_spare(double wanted, double most) const;
  std::uint64_t last_pattern_hit() const noexcept;

  // Must see every stream of this direction, in order: probes use up pattern positions.
  const Tally& absorb(const StreamResult& result);
  const Tally& latest_tally() const noexcept { return tally_; }
  // Goes with a rewind of the network.
  void rewind();

 private:
  LinkDirection direction_;
  Standards standards_;
  bool exempt_;
  double rate_;
  bool rate_as_expected_ = true;
  Duration transit_;  // the shortest seen or expected, whichever is longer
  PatternUnion hits_;
  std::uint64_t position_ = 0;
  std::uint64_t closing_probes_ = 0;  // of the last stream; they may still be in the queue
  Tally tally_;
};

}  // namespace linksmith
