// The statistics of a running network, as JSON and as Prometheus metrics.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "link/admission.h"
#include "model/result/run_result.h"

namespace linksmith::inline report {

struct LiveStats {
  struct Direction {
    Conditions keys;
    Amount queued;
    // `sent` and `lateness` cover only the last `window`.
    Amount sent;
    Lateness lateness;
  };

  double recent_rate(const Direction& direction) const noexcept {
    return 8 * static_cast<double>(direction.sent.bytes) / to_seconds(window);
  }

  RunResult totals{};  // since the start; has no pattern or trigger results
  Duration window;     // the last second or two
  std::vector<Direction> directions{};
};

nlohmann::ordered_json json_of(const LiveStats& stats, const std::string& name,
                               std::optional<std::uint64_t> seed);
// Uses the Prometheus text exposition format.
std::string as_prometheus(const LiveStats& stats);

}  // namespace linksmith::inline report
