// The result of a verification, and its output as text, JSON, JUnit XML and HTML.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "model/topology/topology.h"
#include "report/report.h"
#include "tools/verify/settings.h"

namespace linksmith::verify {

enum class Mode : std::uint8_t { in_process, lab, external };
inline constexpr auto mode_names = std::to_array<std::string_view>({"in-process", "lab", "external"});

struct Verification {
  Mode mode;
  VerifySettings verify_settings;
  Topology expected;
  std::optional<Topology> actual{};                  // built instead of `expected` (--actual)
  std::size_t agents = 0;                            // 0 unless the network was probed by agents
  std::map<std::string, std::string> lost_agents{};  // by node
  std::vector<Check> checks{};
  std::vector<std::string> warnings{};
  Duration duration{};

  const Topology& built() const { return actual ? *actual : expected; }
  Verdict verdict() const { return overall_verdict(checks); }
};

// A table with a row for each path, then a line for each finding, then the verdict.
std::string verification_as_text(const Verification& verification);
// Omits the provenance (program, kernel, topology and inputs), which verification_as_json() adds.
nlohmann::ordered_json json_of(const Verification& verification);
std::string verification_as_json(const Verification& verification);
std::string verification_as_junit(const Verification& verification);
std::string verification_as_html(const Verification& verification);

inline Report report_of(const Verification& verification) {
  return report_from(verification, verification_as_text, verification_as_json, verification_as_html,
                     verification_as_junit);
}

}  // namespace linksmith::verify
