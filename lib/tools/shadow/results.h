// What a shadow has found, and its three forms.
#pragma once

#include "report/report.h"
#include "tools/shadow/clone_lab.h"
#include "tools/shadow/shadow_run.h"

namespace linksmith::shadow {

// Of a function that production has.
struct Portrait {
  FunctionId function;
  Duration paused;
  Duration held;
  std::uint64_t held_frames;
  std::uint64_t snapshot_bytes;
};

struct Results {
  enum class Verdict : std::uint8_t { held, violated, inconclusive };

  Verdict verdict() const;
  // "held", "violated" or "never exercised".
  std::string_view verdict_on(std::size_t policy) const;
  // Why it was never exercised.
  std::string excuse_for(std::size_t policy) const;
  // "cloned", "started afresh" or "new".
  std::string_view state_of(FunctionId function) const;

  std::string network;
  Topology topology;  // production's
  std::unique_ptr<Scene> scene;
  Duration to_unix_time{};
  std::vector<Portrait> portraits;
  Duration clone_time{};
  Findings findings;
  TrafficFigures traffic;
  std::vector<CommandResult> changes;  // in the plan's order
  std::vector<CommandResult> inspections;
  std::vector<std::string> warnings;
  bool valid = true;
  bool interrupted = false;
};

inline constexpr auto shadow_verdict_names =
    std::to_array<std::string_view>({"held", "violated", "inconclusive"});

// Such as "firewall stopped it: tcp 10.1.1.2:4000 > 10.1.5.3:80 (firewall, stopped there)".
std::string violation_text(const Violation& violation, const Scene& scene);
// What else helps to explain it: the source's history, and addresses that were changed on the way.
std::vector<std::string> notes_on(const Violation& violation, const Scene& scene);
// Such as "firewall eth0 in".
std::string where_seen(const Sample& sample, const Scene& scene);
// Within the folder of the results.
std::filesystem::path capture_of(const Violation& violation);
void write_captures(const Results& results, const std::filesystem::path& folder);

// The tables that the text and the page share. The first row has the headings.
using Rows = std::vector<std::vector<std::string>>;
Rows policy_rows(const Results& results);
Rows function_rows(const Results& results);
Rows difference_rows(const Results& results, std::size_t most);
Rows mix_rows(const Results& results);
// A few sentences: the clone, and the traffic.
std::string summary_of(const Results& results);

std::string results_as_text(const Results& results);
std::string results_as_json(const Results& results);
std::string results_as_page(const Results& results);

inline Report report_of(const Results& results) {
  return report_from(results, results_as_text, results_as_json, results_as_page);
}

// With `is_strict`, a policy that no connection exercised makes the run undecided.
ExitStatus exit_status_of(const Results& results, bool is_strict);

}  // namespace linksmith::shadow
