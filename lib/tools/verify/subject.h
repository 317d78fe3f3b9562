// A path under test, from one node to a neighbour: across a direction of a link, or the two legs of a LAN.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/probe/probe_network.h"
#include "tools/verify/delay_model.h"
#include "tools/verify/standards.h"

namespace linksmith::verify {

// What all the subjects of one verification share.
struct Terms : Standards, Abilities {
  double delay_rounding = 0;  // of the description, in seconds
  bool queues_given = true;
  double spare_probes = 0;  // how many a stream may take for a finer figure than its verdict needs
};

// The probes of a stream, sorted by whether a loss pattern should have hit them.
struct Tally {
  std::uint64_t free = 0;
  std::uint64_t free_lost = 0;
  std::uint64_t marked = 0;
  std::uint64_t marked_lost = 0;
  std::vector<bool> marks{};  // by sequence number
};

// The delays of one stream of lone probes.
struct DelaySample {
  std::vector<double> sorted{};  // less their serialisation, and without those that a pause blurred
  double blurred = 0;            // the share that was left out
  double clock_error = 0;
  double spacing = 0;      // from probe to probe
  double delay = 0;        // as estimated
  double uncertainty = 0;  // of that, from jitter
  int attempt = 0;
  double overtaken = 0;  // the share that came out of order, if the link should keep it and they are not few
};

class Subject {
 public:
  // All that it is given must outlive it.
  Subject(std::vector<Leg*> legs, EndId from, EndId to, const Terms& terms);

  const Terms& terms() const noexcept { return terms_; }
  std::span<Leg* const> legs() const noexcept { return legs_; }
  bool on_lan() const noexcept { return legs_.size() > 1; }
  // The slower leg, or else the first.
  Leg& narrowest() const noexcept;
  const DelayModel& delays() const noexcept { return delays_; }
  double loss() const noexcept;
  bool exempt() const noexcept;
  bool has_patterns() const noexcept;
  std::uint32_t longest_probe() const noexcept;
  std::optional<std::string> blind_to(Quantity quantity) const;

  void learn_rate(double bits_per_second, bool as_expected) noexcept;
  // Whether it is a foreign link in which probes could find a token bucket that the topology lacks.
  bool may_show_bucket() const noexcept {
    return terms_.foreign && !on_lan() && delays_.jitter == 0 && legs_[0]->shaping().burst == 0;
  }
  // From the first `lead` probes, which were sent at once.
  void learn_bucket(std::span<const ProbeTimes> times, std::uint32_t lead, std::uint32_t length) noexcept;
  // In seconds, for a lone probe, and how far that may be off.
  double serialisation(std::uint32_t length = shortest_probe) const noexcept;
  double serialisation_doubt() const noexcept;
  // The least interval at which probes cannot overflow a queue.
  double safe_interval(std::uint32_t length = shortest_probe) const noexcept;

  // With what the topology expects.
  Check check(Quantity quantity) const;
  StreamPlan stream(std::uint32_t length, double count, double interval) const;
  // How many probes from now on it takes until the loss patterns have spared `wanted`; at most `most`.
  std::uint64_t probes_to_spare(double wanted, double most) const;

  // Must see every stream of this path, in order: probes use up pattern positions.
  void absorb(const StreamResult& result);
  const Tally& tally() const noexcept { return tally_; }

  // The first of this quantity, or null.
  const Check* result(Quantity quantity) const;
  bool has(Quantity quantity, Verdict verdict) const {
    return result(quantity) != nullptr && result(quantity)->verdict == verdict;
  }
  // Whether the test of bandwidth found that only short ones cross.
  bool stops_long_probes() const {
    return has(Quantity::bandwidth, Verdict::fail) && result(Quantity::bandwidth)->measured == 0;
  }
  // Whether probes are known to cross.
  bool carries() const {
    return has(Quantity::connectivity, Verdict::pass) && result(Quantity::connectivity)->measured == 1;
  }

  const EndId from;  // every_end where the network lacks it
  const EndId to;
  // A pair on a LAN that is not thorough is checked only for connectivity and latency, with few probes.
  bool thorough = true;
  std::size_t neighbours = 1;  // that hear a broadcast from its first end
  Subject* opposite = nullptr;
  DelaySample sample;
  std::vector<Check> checks;
  mutable std::uint32_t longest_planned = 0;  // of the probes of all its streams

 private:
  std::vector<Leg*> legs_;
  const Terms& terms_;
  DelayModel delays_;
  double transit_;  // the shortest seen or expected, whichever is longer
  Tally tally_;
};

}  // namespace linksmith::verify
