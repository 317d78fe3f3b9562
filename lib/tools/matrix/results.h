// A matrix's results: a run for each flow under each seed, gathered in cells by their conditions.
#pragma once

#include <map>
#include <optional>

#include "core/statistics/estimate.h"
#include "tools/matrix/cast.h"
#include "tools/matrix/outcome.h"

namespace linksmith::matrix {

inline constexpr unsigned results_format_version = 1;

// A cell has the last of its runs' in this order.
enum class Grade : std::uint8_t { pass, skipped, inconclusive, fail };
inline constexpr auto grade_names =
    std::to_array<std::string_view>({"pass", "skipped", "inconclusive", "fail"});

// How a lab came to its outcome.
struct Circumstances {
  std::string host{};
  unsigned attempts = 0;
  unsigned beside = 0;  // the most other labs that ran there meanwhile
  CommandWords test{};  // runs its client on its saved topology, if that can be done
  double lateness_p99 = 0;
  double lateness_max = 0;
};

struct Run {
  std::string flow;
  std::uint64_t seed;
  std::uint64_t repeat;
  std::filesystem::path folder;  // below that of the results
  Grade grade = Grade::skipped;
  std::string reason{};
  // Its client ended by itself with a status that is accepted, and the lab can be trusted.
  bool is_complete = false;
  std::optional<double> goodput{};  // in bit/s
  Circumstances circumstances{};
  FlowOutcome outcome{};

  bool has_started() const noexcept { return outcome.client.ending != Ending::not_started; }
  bool is_in_detail() const noexcept { return !outcome.events.empty(); }
};

// Sets its grade and all that goes with that, from its outcome.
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
  std::optional<std::string> server;  // nothing where a client deals with all its peers
  std::vector<Run> runs{};
  std::optional<Comparison> against_baseline{};

  std::string name() const { return client + ':' + server.value_or("*"); }
  std::size_t count(Grade grade) const {
    return static_cast<std::size_t>(std::ranges::count(runs, grade, &Run::grade));
  }
  // The first with the cell's grade.
  const Run& telling_run() const { return *std::ranges::max_element(runs, {}, &Run::grade); }
  Grade grade() const { return telling_run().grade; }
  // These two are of the complete runs.
  Estimate seconds() const;
  Estimate goodput() const;
};

struct Results {
  // Every run is there, and skipped. Throws an InputError if they are too many.
  explicit Results(const Plan& its_plan);

  // The runs of a lab, in the order of its cast's flows.
  std::vector<Run*> runs_of(std::size_t episode);
  void take(std::size_t episode, LabOutcome outcome, Circumstances circumstances);
  // For a lab that has given no outcome.
  void give_up(std::size_t episode, Grade grade, const std::string& reason,
               const Circumstances& circumstances);

  Grade grade() const { return std::ranges::max_element(cells, {}, &Cell::grade)->grade(); }

  const Plan& plan;
  const std::vector<Episode> episodes;
  std::vector<Cell> cells;  // row by row
  std::vector<std::string> warnings;
  std::map<std::string, std::map<std::string, std::string>>
      machines;  // the facts of each host that took part
  std::uint64_t record_count = 0;
  double seconds = 0;
  bool interrupted = false;
  std::string baseline;       // its folder
  std::string baseline_note;  // how its inputs differed, to follow that
  double threshold = 0;

 private:
  std::vector<std::vector<std::pair<std::size_t, std::size_t>>>
      places_;  // by episode and flow: the cell and the run
};

}  // namespace linksmith::matrix
