#include "tools/bench/profile.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>

#include "core/files/output_file.h"
#include "core/machine.h"
#include "core/spelling.h"
#include "schema.h"

namespace linksmith::bench {
namespace {

using Row = Database::Row;

constexpr const char* profile_file = "profile.db";
constexpr int application_id = 0x4c53'4250;  // "LSBP"

Database::Parameter unless_empty(const std::string& text) {
  return text.empty() ? Database::Parameter(nullptr) : Database::Parameter(text);
}

std::int64_t number_from(Database& database, const char* query) {
  std::int64_t number = 0;
  database.read(query, [&](const Row& row) { number = row.whole(0); });
  return number;
}

// Returns false for an empty database. Throws if the database is not a profile of this version.
bool holds_profile(Database& database, const Place& place) {
  if (number_from(database, "SELECT count(*) FROM sqlite_schema") == 0) return false;
  if (number_from(database, "PRAGMA application_id") != application_id)
    throw InputError(place, "it is a database, but not a profile of linksmith's");
  if (const std::int64_t version = number_from(database, "PRAGMA user_version");
      version != profile_format_version)
    throw InputError(place,
                     fmt::format("this linksmith reads profiles of version {}, not {}; it needs a newer one",
                                 profile_format_version, version));
  return true;
}

void read_evaluations(Database& database, std::map<std::int64_t, TrialRecord>& trials) {
  std::map<std::int64_t, Evaluation> all;
  database.read("SELECT id, name, tool, kind, agent, failure, began_s, ended_s, detail FROM evaluations",
                [&](const Row& row) {
                  all[row.whole(0)] = {
                      row.text(1), row.text(2), choose<ToolKind>(row.text(3), tool_kind_names),
                      row.text(4), row.text(5), row.real(6),
                      row.real(7), {},          {},
                      {},          row.text(8)};
                });
  database.read("SELECT evaluation, kind, text FROM notes ORDER BY rowid", [&](const Row& row) {
    (row.text(1) == "file" ? all[row.whole(0)].files : all[row.whole(0)].warnings).push_back(row.text(2));
  });
  database.read("SELECT evaluation, name, value, unit, better, margin, limited FROM metrics ORDER BY rowid",
                [&](const Row& row) {
                  all[row.whole(0)].metrics.push_back(
                      {row.text(1), row.real(2), row.text(3), choose<Better>(row.text(4), better_names),
                       row.is_null(5) ? std::nullopt : std::optional(row.real(5)), row.whole(6) != 0});
                });
  database.read("SELECT evaluation, series, time_s, value FROM samples ORDER BY rowid", [&](const Row& row) {
    all[row.whole(0)].series[row.text(1)].push_back({row.real(2), row.real(3)});
  });
  database.read("SELECT id, trial FROM evaluations ORDER BY id", [&](const Row& row) {
    trials[row.whole(1)].evaluations.push_back(std::move(all[row.whole(0)]));
  });
}

Results results_in(Database& database) {
  Results results;
  std::map<std::int64_t, TrialRecord> trials;
  // Read in one transaction, because a running benchmark may be adding trials.
  database.transact([&] {
    database.read("SELECT name, program, kernel, created, planned_trials FROM profile", [&](const Row& row) {
      results = {row.text(0), row.text(1), row.text(2), row.text(3), static_cast<std::size_t>(row.whole(4))};
    });
    database.read("SELECT path, content FROM files ORDER BY rowid",
                  [&](const Row& row) { results.files.push_back({row.text(0), row.text(1)}); });
    database.read("SELECT name, value FROM inputs ORDER BY rowid",
                  [&](const Row& row) { results.inputs.emplace_back(row.text(0), row.text(1)); });
    database.read("SELECT agent, kind, name, value FROM facts ORDER BY rowid", [&](const Row& row) {
      results.facts.push_back({row.text(0), row.text(1), row.text(2), row.text(3)});
    });
    database.read("SELECT trial, name, value FROM trial_inputs ORDER BY rowid", [&](const Row& row) {
      trials[row.whole(0)].inputs.emplace_back(row.text(1), row.text(2));
    });
    read_evaluations(database, trials);
    database.read(
        "SELECT number, task, repeat, started, duration_s, failure FROM trials ORDER BY number",
        [&](const Row& row) {
          TrialRecord& parts = trials[row.whole(0)];
          results.trials.push_back({static_cast<std::uint32_t>(row.whole(0)), row.text(1),
                                    std::move(parts.inputs), static_cast<std::uint32_t>(row.whole(2)),
                                    row.text(3), row.real(4), row.text(5), std::move(parts.evaluations)});
        });
  });
  return results;
}

void store(Database& database, std::uint32_t trial, const Evaluation& evaluation) {
  database.run("INSERT INTO evaluations VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               {trial, evaluation.name, evaluation.tool, name_of(evaluation.kind, tool_kind_names),
                evaluation.agent, unless_empty(evaluation.failure), evaluation.began, evaluation.ended,
                unless_empty(evaluation.detail)});
  const std::int64_t id = database.last_row();
  for (const std::string& text : evaluation.warnings)
    database.run("INSERT INTO notes VALUES (?, 'warning', ?)", {id, text});
  for (const std::string& path : evaluation.files)
    database.run("INSERT INTO notes VALUES (?, 'file', ?)", {id, path});
  for (const Metric& metric : evaluation.metrics)
    database.run("INSERT INTO metrics VALUES (?, ?, ?, ?, ?, ?, ?)",
                 {id, metric.name, metric.value, metric.unit, name_of(metric.better, better_names),
                  metric.margin ? Database::Parameter(*metric.margin) : nullptr, metric.limited ? 1 : 0});
  for (const auto& [name, samples] : evaluation.series) {
    for (const Sample& sample : samples)
      database.run("INSERT INTO samples VALUES (?, ?, ?, ?)", {id, name, sample.time, sample.value});
  }
}

std::string what_differs(const Results& results, const Outline& outline) {
  if (!std::ranges::equal(results.files, outline.files, {}, &SourceFile::content, &SourceFile::content))
    return "they are of another outline, or it or a sketch has been edited";
  const auto only_in = [](Inputs some, const Inputs& others) {
    std::erase_if(some, [&](const auto& input) { return std::ranges::count(others, input) != 0; });
    return some.empty() ? "the defaults" : inputs_text(some);
  };
  if (results.inputs != outline.inputs)
    return fmt::format("they had other inputs, {} in place of {}", only_in(results.inputs, outline.inputs),
                       only_in(outline.inputs, results.inputs));
  return "they had other inputs in their sweep, which began with " +
         inputs_text(results.trials.front().inputs);
}

}  // namespace

Profile::Profile(const std::optional<std::filesystem::path>& folder, const Outline& outline,
                 std::size_t planned, bool resume)
    : results_{
          outline.name,  "linksmith " LINKSMITH_VERSION, kernel_name(), timestamp(), planned, outline.files,
          outline.inputs} {
  if (!folder) return;
  const Place place{folder->string()};
  std::error_code error;
  if (resume && !exists(*folder / profile_file, error))
    throw InputError(place, "it has no results to resume");
  if (!exists(*folder / profile_file, error)) refuse_to_replace_results(*folder);
  create_directories(*folder, error);
  if (error) throw InputError(place, "cannot make this folder: " + error.message());
  lock_ =
      Descriptor(checked(open(folder->c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open " + place.text));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw RunError(fmt::format("another benchmark is writing to {}", place.text));
  Database& database = database_.emplace(*folder / profile_file, true);
  const bool has_tables = holds_profile(database, {*folder / profile_file});
  // A user may have deleted trials, to have them run again.
  if (has_tables)
    database.run_script(
        "DELETE FROM trial_inputs WHERE trial NOT IN (SELECT number FROM trials);"
        "DELETE FROM evaluations WHERE trial NOT IN (SELECT number FROM trials);"
        "DELETE FROM notes WHERE evaluation NOT IN (SELECT id FROM evaluations);"
        "DELETE FROM metrics WHERE evaluation NOT IN (SELECT id FROM evaluations);"
        "DELETE FROM samples WHERE evaluation NOT IN (SELECT id FROM evaluations)");
  if (has_tables && number_from(database, "SELECT count(*) FROM trials") != 0) {
    if (!resume)
      throw InputError(place, "it has results already; go on with --resume, or choose another --out");
    results_ = results_in(database);
    database.read("SELECT fingerprint FROM profile", [&](const Row& row) {
      if (row.text(0) != outline.fingerprint())
        throw InputError(place,
                         "its results would not belong with these: " + what_differs(results_, outline));
    });
    // More repeats may be added.
    results_.planned_trials = std::max<std::size_t>(planned, results_.trials.back().number);
    database.run("UPDATE profile SET planned_trials = ?",
                 {static_cast<std::int64_t>(results_.planned_trials)});
    return;
  }
  database.transact([&] { create(outline); });
}

// The tables may already exist, if an earlier run ended before it stored a trial.
void Profile::create(const Outline& outline) {
  Database& database = *database_;
  database.run_script(holds_profile(database, {})
                          ? "DELETE FROM profile; DELETE FROM files; DELETE FROM inputs; DELETE FROM facts"
                          : schema);
  database.run_script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id,
                                  profile_format_version));
  database.run("INSERT INTO profile VALUES (?, ?, ?, ?, ?, ?)",
               {results_.name, results_.program, results_.kernel, results_.created, outline.fingerprint(),
                static_cast<std::int64_t>(results_.planned_trials)});
  for (const SourceFile& file : outline.files)
    database.run("INSERT INTO files VALUES (?, CAST(? AS BLOB))", {file.path.native(), file.content});
  for (const auto& [name, value] : outline.inputs)
    database.run("INSERT INTO inputs VALUES (?, ?)", {name, value});
}

std::set<std::uint32_t> Profile::finished_trials() const {
  std::set<std::uint32_t> numbers;
  for (const TrialRecord& trial : results_.trials) numbers.insert(trial.number);
  return numbers;
}

void Profile::add(const TrialRecord& record, const std::vector<Fact>& facts) {
  for (const Fact& fact : facts) {
    if (std::ranges::count(results_.facts, fact) == 0) results_.facts.push_back(fact);
  }
  results_.trials.insert(std::ranges::upper_bound(results_.trials, record.number, {}, &TrialRecord::number),
                         record);
  if (!database_) return;
  Database& database = *database_;
  database.transact([&] {
    for (const Fact& fact : facts)
      database.run("INSERT OR IGNORE INTO facts VALUES (?, ?, ?, ?, ?)",
                   {fact.agent, fact.kind, fact.name, fact.value, record.number});
    database.run("INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?)",
                 {record.number, record.task, record.repeat, record.started, record.seconds,
                  unless_empty(record.failure)});
    for (const auto& [name, value] : record.inputs)
      database.run("INSERT INTO trial_inputs VALUES (?, ?, ?)", {record.number, name, value});
    for (const Evaluation& evaluation : record.evaluations) store(database, record.number, evaluation);
  });
}

Results read_results(const std::filesystem::path& path) {
  std::error_code absent;
  const std::filesystem::path file = is_directory(path, absent) ? path / profile_file : path;
  if (!is_regular_file(file, absent))
    throw InputError({path.string()}, "it is not a folder of results, as 'linksmith bench --out' makes");
  Database database(file, false);
  if (!holds_profile(database, {file.string()})) throw InputError({file.string()}, "it is empty");
  Results results = results_in(database);
  results.source = digest_input(file);
  return results;
}

}  // namespace linksmith::bench
