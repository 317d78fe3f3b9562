// The statistics of a running network, as JSON and as Prometheus metrics.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "link/admission.h"
#include "model/result/run_result.h"

namespace linksmith::inline report {

// Directions by their indices, each with the names of some of its rules; none stand for all of it.
using Selection = std::map<std::uint32_t, std::vector<std::string>>;

struct LiveStats {
  struct Direction {
    Conditions keys;
    Amount queued;
    // `sent` and `lateness` cover only the last `window`.
    Amount sent;
    Lateness lateness;
    std::vector<std::uint64_t> rule_bytes{};  // likewise; by RuleResult::id
  };

  double recent_rate(const Direction& direction) const noexcept {
    return 8 * static_cast<double>(direction.sent.bytes) / to_seconds(window);
  }

  double recent_rate(const Direction& direction, const RuleResult& rule) const noexcept {
    return rule.id < direction.rule_bytes.size()
               ? 8 * static_cast<double>(direction.rule_bytes[rule.id]) / to_seconds(window)
               : 0;
  }
  // A selected rule keeps those that are nested in it.
  void keep_only(const Selection& selection);

  RunResult totals{};  // since the start; has no pattern or trigger results
  Duration window;     // the last second or two
  std::vector<Direction> directions{};
};

nlohmann::ordered_json json_of(const LiveStats& stats, const std::string& name,
                               std::optional<std::uint64_t> seed);
// Uses the Prometheus text exposition format.
std::string as_prometheus(const LiveStats& stats);

}  // namespace linksmith::inline report
