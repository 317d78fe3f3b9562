// A path under test, from one node to a neighbour: across a direction of a link, or the two legs of a LAN.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/probe/probe_network.h"
#include "tools/verify/delay_model.h"
#include "tools/verify/settings.h"

namespace linksmith::verify {

// What all the paths of one verification share: the settings, and the tester's capabilities.
struct TestContext : VerifySettings, TesterCapabilities {
  double delay_rounding = 0;  // rounding error of a link map's delays, in seconds
  bool queues_given = true;
  double spare_probes = 0;  // probes that a stream may use for more precision than its verdict needs
};

// Probe counts of one stream. A probe is `marked` if a loss pattern should drop it, and otherwise `free`.
struct LossCounts {
  std::uint64_t free = 0;
  std::uint64_t free_lost = 0;
  std::uint64_t marked = 0;
  std::uint64_t marked_lost = 0;
  std::vector<bool> marks{};  // by sequence number
};

// The delays measured by one stream of isolated probes, in seconds.
struct DelaySample {
  std::vector<double> sorted{};  // minus serialisation; omits probes that a pause may have delayed
  double in_pause = 0;           // the fraction of probes omitted
  double clock_error = 0;
  double spacing = 0;      // interval between probes
  double delay = 0;        // the estimated delay
  double uncertainty = 0;  // of `delay`, due to jitter
  int attempt = 0;
  double overtaken = 0;  // fraction reordered, if significant and the link should preserve order
};

class TestPath {
 public:
  // The legs and the context must outlive the path.
  TestPath(std::vector<Leg*> legs, EndId from, EndId to, const TestContext& context);

  const TestContext& context() const noexcept { return context_; }
  std::span<Leg* const> legs() const noexcept { return legs_; }
  bool on_lan() const noexcept { return legs_.size() > 1; }
  // The slower leg, or the first if both are equally fast.
  Leg& bottleneck() const noexcept;
  const DelayModel& delays() const noexcept { return delays_; }
  double loss() const noexcept;
  bool exempt() const noexcept;
  bool has_patterns() const noexcept;
  std::uint32_t longest_probe() const noexcept;
  std::optional<std::string> skip_reason(Quantity quantity) const;

  void learn_rate(double bits_per_second, bool as_expected) noexcept;
  // Whether this is an external link on which probes could detect a token bucket that the topology omits.
  bool may_show_bucket() const noexcept {
    return context_.foreign && !on_lan() && delays_.jitter == 0 && legs_[0]->shaping().burst == 0;
  }
  // Detects a token bucket from the first `lead` probes, which were sent back to back.
  void learn_bucket(std::span<const ProbeTimes> times, std::uint32_t lead, std::uint32_t length) noexcept;
  // The serialisation time of an isolated probe, and its uncertainty, in seconds.
  double serialisation(std::uint32_t length = shortest_probe) const noexcept;
  double serialisation_doubt() const noexcept;
  // The shortest interval between probes, in seconds, that cannot overflow a queue.
  double safe_interval(std::uint32_t length = shortest_probe) const noexcept;

  // A new check of this path, with the topology's expected value filled in.
  Check check(Quantity quantity) const;
  StreamPlan stream(std::uint32_t length, double count, double interval) const;
  // How many probes to send so that `wanted` of them escape the loss patterns; at most `most`.
  std::uint64_t probes_to_spare(double wanted, double most) const;

  // Call this with every stream of the path, in order, because probes consume pattern positions.
  void absorb(const StreamResult& result);
  const LossCounts& loss_counts() const noexcept { return loss_counts_; }

  // The path's first check of this quantity, or null.
  const Check* result(Quantity quantity) const;
  bool has(Quantity quantity, Verdict verdict) const {
    return result(quantity) != nullptr && result(quantity)->verdict == verdict;
  }
  // Whether the bandwidth check found that only short probes get through.
  bool stops_long_probes() const {
    return has(Quantity::bandwidth, Verdict::fail) && result(Quantity::bandwidth)->measured == 0;
  }
  // Whether probes are known to get through.
  bool carries() const {
    return has(Quantity::connectivity, Verdict::pass) && result(Quantity::connectivity)->measured == 1;
  }

  const EndId from;  // every_end if the network lacks the interface
  const EndId to;
  // A pair on a LAN that is not thorough is checked only for connectivity and latency, with few probes.
  bool thorough = true;
  std::size_t neighbours = 1;  // how many ends receive a broadcast from `from`
  TestPath* opposite = nullptr;
  DelaySample sample;
  std::vector<Check> checks;
  mutable std::uint32_t longest_planned = 0;  // the longest probe of any stream so far

 private:
  std::vector<Leg*> legs_;
  const TestContext& context_;
  DelayModel delays_;
  double transit_;  // the larger of the expected delay and any stream's minimum delay
  LossCounts loss_counts_;
};

}  // namespace linksmith::verify
