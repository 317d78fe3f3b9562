// A matrix's results: one run for each pair and seed, grouped into cells by their conditions.
#pragma once

#include <map>
#include <optional>

#include "core/statistics/estimate.h"
#include "tools/matrix/lab_roster.h"
#include "tools/matrix/outcome.h"

namespace linksmith::matrix {

inline constexpr unsigned results_format_version = 1;

// From best to worst. A cell has the worst verdict among its runs.
enum class RunVerdict : std::uint8_t { pass, skipped, inconclusive, fail };
inline constexpr auto run_verdict_names =
    std::to_array<std::string_view>({"pass", "skipped", "inconclusive", "fail"});

// Where and how a lab was run.
struct RunContext {
  std::string host{};
  unsigned attempts = 0;
  unsigned beside = 0;  // the peak number of other labs on the same host
  CommandWords test{};  // the command that reruns the client on the saved topology, if possible
  double lateness_p99 = 0;
  double lateness_max = 0;
};

struct Run {
  std::string flow;
  std::uint64_t seed;
  std::uint64_t repeat;
  std::filesystem::path folder;  // relative to the results folder
  RunVerdict verdict = RunVerdict::skipped;
  std::string reason{};
  // The client exited by itself with an accepted status, the server did not fail, and the emulation was
  // valid.
  bool is_complete = false;
  std::optional<double> goodput{};  // in bit/s
  RunContext context{};
  FlowOutcome outcome{};

  bool has_started() const noexcept { return outcome.client.ending != Ending::not_started; }
  bool is_in_detail() const noexcept { return !outcome.events.empty(); }
};

// Sets the run's verdict, reason, is_complete and goodput from its outcome.
void judge(Run& run, const Plan& plan);

enum class Trend : std::uint8_t { same, better, worse, unknown, added };
inline constexpr auto trend_names =
    std::to_array<std::string_view>({"same", "better", "worse", "unknown", "new"});

struct Comparison {
  Trend trend;
  std::string why;
};

struct Cell {
  std::string client;
  std::optional<std::string> server;  // empty if a client talks to all its peers
  std::vector<Run> runs{};
  std::optional<Comparison> against_baseline{};

  std::string name() const { return client + ':' + server.value_or("*"); }
  std::size_t count(RunVerdict verdict) const {
    return static_cast<std::size_t>(std::ranges::count(runs, verdict, &Run::verdict));
  }
  // The first run that has the cell's verdict.
  const Run& worst_run() const { return *std::ranges::max_element(runs, {}, &Run::verdict); }
  RunVerdict verdict() const { return worst_run().verdict; }
  // Both are computed over the complete runs only.
  Estimate seconds() const;
  Estimate goodput() const;
};

struct Results {
  // Creates every run, marked as skipped. Throws an InputError if there are too many.
  explicit Results(const Plan& its_plan);

  // The runs of a lab, indexed like LabRoster::flows.
  std::vector<Run*> runs_of(std::size_t lab_spec);
  void take(std::size_t lab_spec, LabOutcome outcome, RunContext context);
  // Sets the verdict of all runs of a lab that produced no outcome.
  void give_up(std::size_t lab_spec, RunVerdict verdict, const std::string& reason,
               const RunContext& context);

  RunVerdict verdict() const { return std::ranges::max_element(cells, {}, &Cell::verdict)->verdict(); }

  const Plan& plan;
  const std::vector<LabSpec> lab_specs;
  std::vector<Cell> cells;  // row by row
  std::vector<std::string> warnings;
  std::map<std::string, std::map<std::string, std::string>>
      machines;  // the facts of each host that took part
  std::uint64_t record_count = 0;
  double seconds = 0;
  bool interrupted = false;
  std::string baseline;       // the baseline's folder
  std::string baseline_note;  // how the baseline's inputs differed, for display
  double threshold = 0;

 private:
  std::vector<std::vector<std::pair<std::size_t, std::size_t>>>
      places_;  // [lab][pair] gives the indexes of the cell and the run
};

}  // namespace linksmith::matrix
