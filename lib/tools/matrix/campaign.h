// One run of a plan: what the threads that look after its hosts have in common.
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

class Campaign : Immovable {
 public:
  // `tell` gets a line of progress, from one thread at a time. Throws an InputError for a lab that cannot be,
  // or a folder that cannot be written or holds other results. If it `resumes`, it takes up the labs that
  // were finished there.
  Campaign(Results& results, const std::filesystem::path& folder, bool resumes,
           std::function<void(const std::string&)> tell);

  // Runs the labs until all are done, no host is left, or a stop signal comes. Meanwhile it calls `save`,
  // when there are new results and that takes little of the time.
  void play(const std::function<void()>& save);
  std::size_t finished() const noexcept { return finished_; }
  // For when the results are safe, since it may take long and fill the disk. Throws a RunError.
  void merge_lab_logs();

  // The rest is for the hosts' threads.

  const Plan& plan() const noexcept { return results_.plan; }
  const Episode& episode(const Turn& turn) const { return results_.episodes[turn.episode]; }
  const std::filesystem::path& folder() const noexcept { return folder_; }
  JobQueue& queue() noexcept { return queue_; }
  // The copies of the files that conditions name, below the folder, by the paths of those.
  const std::map<std::filesystem::path, std::filesystem::path>& copies() const noexcept { return copies_; }
  bool is_called_off() const noexcept;
  // Why a lab cannot run, if one of its real hosts has failed.
  std::string obstacle_to(const Cast& cast) const;

  void note_machine(const std::string& host, std::map<std::string, std::string> facts);
  void warn(const std::string& warning);
  void say(const std::string& line);
  // Each ends the turn.
  void take(const Turn& turn, LabOutcome outcome, const Circumstances& circumstances);
  void give_up(const Turn& turn, Grade grade, const std::string& reason, const Circumstances& circumstances);

 private:
  // Returns the turns that are left.
  std::deque<Turn> open_folder(bool resumes);
  void keep_saving(const std::function<void()>& save, const std::atomic<std::size_t>& busy_hosts);
  void look_after(const HostPlan& host);
  // Waits for one, as long as it is wanted.
  void with_connection(const std::function<bool()>& is_wanted, const std::function<void()>& work);
  void visit_real_host(const HostPlan& host, const std::function<void(AgentLink&)>& step);
  void announce(const Turn& turn);

  Results& results_;
  std::filesystem::path folder_;
  std::function<void(const std::string&)> tell_;
  std::optional<Progress> progress_;
  Time began_ = machine_time();  // as if it had never been interrupted
  std::map<std::filesystem::path, std::filesystem::path> copies_;
  std::map<std::string, std::string> real_host_faults_;  // of each that has been visited; empty for none
  std::atomic<bool> has_failed_ = false;
  std::mutex use_;  // of all that follows, and of the results
  std::vector<std::filesystem::path> logs_;
  std::size_t finished_ = 0;
  JobQueue queue_;
};

}  // namespace linksmith::matrix
