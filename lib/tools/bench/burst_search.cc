#include "tools/bench/burst_search.h"

#include <algorithm>
#include <cmath>

#include "core/statistics/estimate.h"

namespace linksmith::bench {
namespace {

class BurstSearch {
 public:
  BurstSearch(const BurstPlan& plan, const BurstMeasurer& measure)
      : plan_(plan), measure_(measure), result_{plan.rate, plan.forwarding} {}

  BurstResult run() {
    while (std::ssize(result_.bursts) < plan_.searches && !result_.lossless) {
      const double rate = result_.rate;
      search();
      // Results at different burst rates cannot be averaged, so start over.
      if (result_.rate != rate) result_.bursts.clear();
    }
    return result_;
  }

 private:
  // Whether a burst is forwarded without loss. A trial that the tester invalidated is retried, and never
  // passes.
  bool passes(std::uint64_t frames) {
    double best_rate = 0;
    for (int attempt = 0; attempt < 5; ++attempt) {
      const TrialOutcome outcome = measure_(result_.rate, frames);
      if (!outcome.spoiled()) return outcome.clean();
      best_rate = std::max(best_rate, outcome.offered_rate());
    }
    result_.tester_limited = true;
    if (best_rate < 0.95 * result_.rate && 0.8 * best_rate > 1.25 * plan_.forwarding)
      result_.rate = 0.8 * best_rate;
    return false;
  }

  void search() {
    const double rate = result_.rate;
    const auto most = static_cast<std::uint64_t>(std::max(1.0, rate * to_seconds(plan_.longest)));
    std::uint64_t good = 0;
    std::uint64_t bad = most + 1;
    // Later searches start from the last one's result, with small steps.
    const bool first = result_.bursts.empty();
    double stride = first ? 4 : 1.01;
    std::uint64_t frames =
        std::clamp<std::uint64_t>(first ? 64 : static_cast<std::uint64_t>(result_.bursts.back()), 1, most);
    while (bad - good > std::max<std::uint64_t>(1, good / 200) && rate == result_.rate) {
      (passes(frames) ? good : bad) = frames;
      const auto scaled = [&](double factor) {
        return static_cast<std::uint64_t>(static_cast<double>(frames) * factor);
      };
      frames = bad > most  ? std::min(scaled(stride) + 1, most)
               : good == 0 ? scaled(1 / stride)
                           : (good + bad) / 2;
      frames = std::max<std::uint64_t>(frames, 1);
      stride = std::min(4.0, stride * stride * stride);
    }
    result_.lossless = good == most;
    result_.bursts.push_back(static_cast<double>(good));
  }

  const BurstPlan& plan_;
  const BurstMeasurer& measure_;
  BurstResult result_;
};

}  // namespace

double BurstResult::burst() const { return Estimate(bursts).mean; }

BurstResult search_bursts(const BurstPlan& plan, const BurstMeasurer& measure) {
  return BurstSearch(plan, measure).run();
}

}  // namespace linksmith::bench
