#include "tools/matrix/coordinator.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>

#include "core/files/output_file.h"
#include "core/spelling.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "tools/matrix/event_log.h"
#include "tools/matrix/host_scheduler.h"
#include "tools/matrix/lab_run.h"
#include "tools/matrix/lab_topology.h"

namespace linksmith::matrix {
namespace {

namespace fs = std::filesystem;

// Sorts the jobs by repeat, and within a repeat slowest first, so that the last lab to start ends soon.
std::deque<LabJob> lab_jobs_of(const Results& results) {
  const Plan& plan = results.plan;
  std::deque<LabJob> lab_jobs;
  for (const LabSpec& lab_spec : results.lab_specs) {
    std::vector<std::string> real_hosts = LabRoster(plan, lab_spec).real_hosts(plan);
    if (real_hosts.size() > plan.connections)
      throw InputError(
          {plan.source.path},
          fmt::format("{} has {} real nodes, which need a connection each, and 'connections' allows {}",
                      lab_spec.name, real_hosts.size(), plan.connections));
    lab_jobs.push_back({lab_jobs.size(), std::move(real_hosts)});
  }
  std::ranges::stable_sort(lab_jobs, {}, [&](const LabJob& lab_job) {
    const LabSpec& lab_spec = results.lab_specs[lab_job.lab_spec];
    return std::pair(lab_spec.repeat, -likely_seconds(plan, lab_spec.client, lab_spec.server));
  });
  return lab_jobs;
}

void claim_folder(const fs::path& folder, bool resumes) {
  const bool was_begun = Progress::seed_in(folder).has_value();
  if (was_begun && !resumes)
    throw InputError({folder.string()}, "it already holds a matrix; choose another --out, or give --resume");
  if (!was_begun)
    refuse_to_replace_results(folder, {"junit.xml", "runs.csv", "events.log", "runs", "inputs"});
  std::error_code error;
  fs::create_directories(folder / "runs", error);
  if (error) throw InputError({folder.string()}, "cannot keep results there: " + error.message());
}

}  // namespace

MatrixCoordinator::MatrixCoordinator(Results& results, const fs::path& folder, bool resumes,
                                     std::function<void(const std::string&)> tell)
    : results_(results),
      folder_(absolute(folder)),
      tell_(std::move(tell)),
      queue_(open_folder(resumes), results.plan.connections) {}

std::deque<LabJob> MatrixCoordinator::open_folder(bool resumes) {
  std::deque<LabJob> lab_jobs = lab_jobs_of(results_);
  const std::vector<InputDigest> inputs = files_named_in(plan());
  for (const LabSpec& each : results_.lab_specs) {
    if (each.repeat == 1 &&
        (plan().shape != Shape::pairwise || each.client == each.server || !plan().only.empty()))
      topology_of(plan(), LabRoster(plan(), each), each.seed);
  }
  claim_folder(folder_, resumes);
  progress_.emplace(folder_, plan());
  fs::create_directory(folder_ / "inputs");
  write_file(folder_ / "inputs" / plan().source.path.filename(), plan().text);
  for (const InputDigest& input : inputs) {
    const fs::path& copy = copies_[input.path] =
        fmt::format("inputs/{}-{}", copies_.size() + 1, input.path.filename().string());
    fs::remove(folder_ / copy);
    fs::copy_file(input.path, folder_ / copy);
  }
  double seconds = 0;
  std::erase_if(lab_jobs, [&](const LabJob& lab_job) {
    std::optional<FinishedLab> lab = progress_->find(lab_job.lab_spec);
    if (!lab) return false;
    ++finished_;
    seconds = std::max(seconds, lab->seconds);
    results_.machines[lab->context.host] = lab->machine;
    // The lab's log is gone if an earlier run has already merged it.
    if (const fs::path log = folder_ / lab_spec(lab_job).folder() / lab_log_file; exists(log))
      logs_.push_back(log);
    results_.take(lab_job.lab_spec, std::move(lab->outcome), lab->context);
    return true;
  });
  began_ -= from_seconds(seconds);
  return lab_jobs;
}

bool MatrixCoordinator::is_cancelled() const noexcept { return has_failed_ || stop_signal() != 0; }

void MatrixCoordinator::keep_saving(const std::function<void()>& save,
                                    const std::atomic<std::size_t>& busy_hosts) {
  constexpr int rest_to_work = 20;
  std::size_t saved = 0;
  for (Time next{}; busy_hosts != 0; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    const std::scoped_lock lock(mutex_);
    const Time now = machine_time();
    if (now < next || std::exchange(saved, finished_) == finished_) continue;
    results_.interrupted = true;  // true of this snapshot, if it is the last one saved
    results_.seconds = to_seconds(now - began_);
    try {
      save();
    } catch (const Error& error) {
      tell_(fmt::format("warning: {}", error.what()));
    }
    next = machine_time() + rest_to_work * (machine_time() - now);
  }
}

void MatrixCoordinator::run_labs(const std::function<void()>& save) {
  {
    std::atomic<std::size_t> busy_hosts = 0;
    std::vector<std::jthread> threads;
    for (const HostPlan& host : plan().hosts) {
      if (host.is_real_node) continue;
      ++busy_hosts;
      threads.emplace_back([&] {
        try {
          drive_host(host);
        } catch (const std::exception& error) {
          if (stop_signal() == 0 && !has_failed_.exchange(true))
            warn(fmt::format("the matrix cannot go on: {}", error.what()));
        }
        --busy_hosts;
      });
    }
    keep_saving(save, busy_hosts);
  }
  results_.interrupted = stop_signal() != 0 && finished_ < results_.lab_specs.size();
  std::string why = results_.interrupted ? "the matrix was interrupted" : "no host was left to run it";
  if (has_failed_) why = "the matrix could not go on";
  for (std::size_t lab_spec = 0; lab_spec < results_.lab_specs.size(); ++lab_spec) {
    if (const Run& run = *results_.runs_of(lab_spec).front();
        run.verdict != RunVerdict::skipped || !run.reason.empty())
      continue;
    results_.give_up(lab_spec, RunVerdict::skipped, why, {});
    remove_all(folder_ / results_.lab_specs[lab_spec].folder());
  }
  results_.seconds = to_seconds(machine_time() - began_);
}

void MatrixCoordinator::merge_lab_logs() {
  std::ranges::sort(logs_);
  const fs::path whole = folder_ / lab_log_file;
  const fs::path part = fs::path(whole) += ".part";
  try {
    // A merged log from before an interruption already has the heading.
    const bool goes_on = exists(whole);
    if (goes_on) logs_.push_back(whole);
    merge_logs(logs_, part, goes_on ? "" : log_heading);
    fs::rename(part, whole);
  } catch (const std::exception& error) {
    std::error_code absent;
    fs::remove(part, absent);
    throw RunError(fmt::format("the logs stay apart, in the runs' folders: {}", error.what()));
  }
}

void MatrixCoordinator::with_connection(const std::function<bool()>& is_wanted,
                                        const std::function<void()>& work) {
  for (; !queue_.take_connection(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    if (!is_wanted()) return;
  }
  const std::unique_ptr<JobQueue, void (*)(JobQueue*)> held(
      &queue_, [](JobQueue* queue) { queue->return_connection(); });
  if (is_wanted()) work();
}

void MatrixCoordinator::drive_host(const HostPlan& host) {
  const JobQueue::JobFilter job_filter{host.takes_cells, host.is_local};
  const auto is_wanted = [&] { return !is_cancelled() && queue_.has_work_for(job_filter); };
  const auto work = [&] {
    try {
      run_host_scheduler(host, job_filter, *this);
    } catch (const HostLost& loss) {
      if (!is_cancelled()) warn(fmt::format("'{}' takes no more cells: {}", host.name, loss.what()));
    }
  };
  if (!host.is_local) return with_connection(is_wanted, work);
  std::vector<const HostPlan*> built;
  for (const HostPlan& real : plan().hosts) {
    if (!real.is_real_node || !queue_.has_work_for({false, true})) continue;
    with_connection(is_wanted, [&] {
      visit_real_host(real, [&](AgentLink& agent) {
        built.push_back(&real);
        build_on_host(agent, real, *this);
      });
    });
  }
  if (is_wanted()) work();
  for (const HostPlan* const real : built) {
    with_connection(
        [&] { return !real->setting.clean.value.empty(); },
        [&] { visit_real_host(*real, [&](AgentLink& agent) { clean_host(agent, *real, *this); }); });
  }
}

void MatrixCoordinator::visit_real_host(const HostPlan& host, const std::function<void(AgentLink&)>& step) {
  try {
    AgentLink agent(host.name, host.agent_commands, real_host_faults_.contains(host.name));
    note_machine(host.name, open_host(agent, host, plan(), ""));
    real_host_faults_.try_emplace(host.name);
    step(agent);
  } catch (const RunError& loss) {
    if (!is_cancelled())
      warn(real_host_faults_[host.name] =
               fmt::format("the real host '{}' cannot be used: {}", host.name, loss.what()));
  }
}

std::string MatrixCoordinator::real_host_fault(const LabRoster& roster) const {
  for (const std::string& host : roster.real_hosts(plan())) {
    if (const auto fault = real_host_faults_.find(host);
        fault != real_host_faults_.end() && !fault->second.empty())
      return fault->second;
  }
  return "";
}

void MatrixCoordinator::note_machine(const std::string& host, std::map<std::string, std::string> facts) {
  const std::scoped_lock lock(mutex_);
  results_.machines[host] = std::move(facts);
}

void MatrixCoordinator::warn(const std::string& warning) {
  const std::scoped_lock lock(mutex_);
  results_.warnings.push_back(warning);
  tell_("warning: " + warning);
}

void MatrixCoordinator::say(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  tell_(line);
}

void MatrixCoordinator::take(const LabJob& lab_job, LabOutcome outcome, const RunContext& context) {
  const std::scoped_lock lock(mutex_);
  if (outcome.unprepared.empty()) logs_.push_back(folder_ / lab_spec(lab_job).folder() / lab_log_file);
  const std::size_t told = results_.warnings.size();
  FinishedLab lab{std::move(outcome), context, results_.machines[context.host],
                  to_seconds(machine_time() - began_)};
  progress_->keep(lab_job.lab_spec, lab);
  results_.take(lab_job.lab_spec, std::move(lab.outcome), context);
  announce(lab_job);
  for (const std::string& warning : std::span(results_.warnings).subspan(told)) tell_("warning: " + warning);
}

void MatrixCoordinator::give_up(const LabJob& lab_job, RunVerdict verdict, const std::string& reason,
                                const RunContext& context) {
  const std::scoped_lock lock(mutex_);
  results_.give_up(lab_job.lab_spec, verdict, reason, context);
  announce(lab_job);
}

void MatrixCoordinator::announce(const LabJob& lab_job) {
  queue_.finish(lab_job);
  const std::vector<Run*> runs = results_.runs_of(lab_job.lab_spec);
  const Run& run = **std::ranges::max_element(runs, {}, &Run::verdict);
  std::string how =
      run.verdict == RunVerdict::pass ? " in " + rounded_time(run.outcome.client.seconds) : ": " + run.reason;
  if (runs.size() > 1)
    how =
        fmt::format(" in {} of {} flows", std::ranges::count(runs, run.verdict, &Run::verdict), runs.size());
  tell_(fmt::format("{}/{} {} {}{}", ++finished_, results_.lab_specs.size(), lab_spec(lab_job).name,
                    name_of(run.verdict, run_verdict_names), how));
}

}  // namespace linksmith::matrix
