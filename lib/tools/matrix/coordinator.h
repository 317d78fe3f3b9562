// Coordinates one run of a plan. It starts a thread for each host, and holds the state that the threads
// share.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "core/machine.h"
#include "tools/matrix/agent_link.h"
#include "tools/matrix/job_queue.h"
#include "tools/matrix/progress.h"
#include "tools/matrix/results.h"

namespace linksmith::matrix {

class MatrixCoordinator : Immovable {
 public:
  // `tell` receives progress lines, from one thread at a time. Throws an InputError if a lab is invalid, or
  // if the folder is unwritable or holds other results. If `resumes`, the labs already finished there are
  // loaded.
  MatrixCoordinator(Results& results, const std::filesystem::path& folder, bool resumes,
                    std::function<void(const std::string&)> tell);

  // Runs the labs until all are done, no host is left, or a stop signal arrives. Calls `save` when there are
  // new results, rate-limited to about 5% of the time.
  void run_labs(const std::function<void()>& save);
  std::size_t finished() const noexcept { return finished_; }
  // Call this after saving the results, because merging may take long and fill the disk. Throws a RunError.
  void merge_lab_logs();

  // The methods below are called by the hosts' threads.

  const Plan& plan() const noexcept { return results_.plan; }
  const LabSpec& lab_spec(const LabJob& lab_job) const { return results_.lab_specs[lab_job.lab_spec]; }
  const std::filesystem::path& folder() const noexcept { return folder_; }
  JobQueue& queue() noexcept { return queue_; }
  // Maps each file that a condition names to its copy, whose path is relative to the results folder.
  const std::map<std::filesystem::path, std::filesystem::path>& copies() const noexcept { return copies_; }
  bool is_cancelled() const noexcept;
  // Returns the error of a real host that the lab needs and that has failed, or an empty string.
  std::string real_host_fault(const LabRoster& roster) const;

  void note_machine(const std::string& host, std::map<std::string, std::string> facts);
  void warn(const std::string& warning);
  void say(const std::string& line);
  // Both record the lab's result and remove its job from the queue.
  void take(const LabJob& lab_job, LabOutcome outcome, const RunContext& context);
  void give_up(const LabJob& lab_job, RunVerdict verdict, const std::string& reason,
               const RunContext& context);

 private:
  // Prepares the results folder, and returns the jobs that have yet to run.
  std::deque<LabJob> open_folder(bool resumes);
  void keep_saving(const std::function<void()>& save, const std::atomic<std::size_t>& busy_hosts);
  void drive_host(const HostPlan& host);
  // Waits for a free connection slot, then runs `work`. Gives up once `is_wanted` returns false.
  void with_connection(const std::function<bool()>& is_wanted, const std::function<void()>& work);
  void visit_real_host(const HostPlan& host, const std::function<void(AgentLink&)>& step);
  void announce(const LabJob& lab_job);

  Results& results_;
  std::filesystem::path folder_;
  std::function<void(const std::string&)> tell_;
  std::optional<Progress> progress_;
  Time began_ = machine_time();  // backdated by the time spent before a resume
  std::map<std::filesystem::path, std::filesystem::path> copies_;
  std::map<std::string, std::string> real_host_faults_;  // by host contacted; empty if it is healthy
  std::atomic<bool> has_failed_ = false;
  std::mutex mutex_;  // guards the members below, and results_
  std::vector<std::filesystem::path> logs_;
  std::size_t finished_ = 0;
  JobQueue queue_;
};

}  // namespace linksmith::matrix
