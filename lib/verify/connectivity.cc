// Does anything cross, and come out at the right node?
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "verify/trial.h"

namespace linksmith {
namespace {

class ConnectivityTrial final : public Trial {
 public:
  explicit ConnectivityTrial(Subject& subject) : subject_(subject) {}

  StreamPlan plan() override {
    const double interval = std::max(subject_.safe_interval(), 20e-6);
    const double needed =
        subject_.loss() > 0 && subject_.loss() < 1 ? std::log(1e-9) / std::log(subject_.loss()) : 1;
    const double wanted = std::max(needed, std::min(32.0, 0.5 / interval));
    const std::uint64_t count = subject_.probes_to_spare(wanted, subject_.standards().budget / interval);
    StreamPlan plan = subject_.stream(shortest_probe, static_cast<double>(count), interval);
    plan.timed = true;
    // The delay may be far longer than the topology says.
    if (silent_before_) plan.patience += std::chrono::seconds(2);
    patience_ = plan.patience;
    return plan;
  }

  Check judge(const StreamResult& result) override {
    const Tally tally = subject_.absorb(result);
    const bool open = subject_.loss() < 1 && tally.free > 0;
    const bool heard = open ? result.heard : !result.times.empty();
    Check check = subject_.check(Quantity::connectivity);
    check.expected = open ? 1 : 0;
    check.measured = heard ? 1 : 0;
    check.probes = result.frames_sent;
    if (!open)
      return heard ? check.with(Verdict::fail, "probes arrived, though all should be lost")
                   : check.with(Verdict::pass);
    if (heard) {
      note_slowness(result);
      return check.with(Verdict::pass);
    }
    if (std::pow(subject_.loss(), static_cast<double>(tally.free)) > subject_.standards().alpha) {
      return check.with(Verdict::inconclusive,
                        "no probe arrived, but at this loss that may be chance; raise --budget");
    }
    const bool twice = std::exchange(silent_before_, true);
    return check.with(twice ? Verdict::fail : Verdict::inconclusive,
                      fmt::format("no probe arrived within {}", rounded_time(to_seconds(patience_))));
  }

 private:
  // A link that is far slower than expected would take minutes to drain a stream that was sized for it.
  void note_slowness(const StreamResult& result) {
    if (result.times.size() < 2) return;
    const double sending = to_seconds(result.times.back().sent - result.times.front().sent);
    const double arriving = to_seconds(result.times.back().received - result.times.front().received);
    if (arriving < 2 * sending + 2 * subject_.jitter() + 10e-3) return;
    const double bits = static_cast<double>(result.times.size() - 1) * subject_.bits_in(shortest_probe);
    subject_.learn_rate(bits / arriving, false);
  }

  Subject& subject_;
  Duration patience_{};
  bool silent_before_ = false;
};

}  // namespace

std::unique_ptr<Trial> connectivity_trial(Subject& subject) {
  return std::make_unique<ConnectivityTrial>(subject);
}

}  // namespace linksmith
