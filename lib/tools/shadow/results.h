// The results of a shadow, and their output as text, JSON and HTML.
#pragma once

#include "report/report.h"
#include "tools/shadow/clone_lab.h"
#include "tools/shadow/shadow_run.h"

namespace linksmith::shadow {

// What it cost to clone one of production's functions.
struct CloneFigures {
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
  // Why the policy was never exercised; empty if it was.
  std::string why_unexercised(std::size_t policy) const;
  // "cloned", "started afresh" or "new".
  std::string_view state_of(FunctionId function) const;

  std::string network;
  Topology topology;  // production's topology
  std::unique_ptr<ShadowSetup> setup;
  Duration to_unix_time{};
  std::vector<CloneFigures> clone_figures;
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
std::string violation_text(const Violation& violation, const ShadowSetup& setup);
// Context for a violation: the source's history, and addresses that earlier functions rewrote.
std::vector<std::string> notes_on(const Violation& violation, const ShadowSetup& setup);
// Such as "firewall eth0 in".
std::string where_seen(const Sample& sample, const ShadowSetup& setup);
// The path of the violation's pcap, relative to the results folder.
std::filesystem::path capture_of(const Violation& violation);
void write_captures(const Results& results, const std::filesystem::path& folder);

// The tables that the text and HTML reports share. The first row has the headings.
using Rows = std::vector<std::vector<std::string>>;
Rows policy_rows(const Results& results);
Rows function_rows(const Results& results);
Rows difference_rows(const Results& results, std::size_t most);
Rows mix_rows(const Results& results);
// A few sentences about the cloning and the traffic.
std::string summary_of(const Results& results);

std::string results_as_text(const Results& results);
std::string results_as_json(const Results& results);
std::string results_as_page(const Results& results);

inline Report report_of(const Results& results) {
  return report_from(results, results_as_text, results_as_json, results_as_page);
}

// With `is_strict`, a policy that no connection exercised makes the run inconclusive.
ExitStatus exit_status_of(const Results& results, bool is_strict);

}  // namespace linksmith::shadow
