// The queue of labs that have yet to run, and the limit on open connections. The hosts' threads share it.
#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/immovable.h"

namespace linksmith::matrix {

struct LabJob {
  std::size_t lab_spec;
  // The hosts of the lab's real nodes. If there are any, the lab runs locally and needs a connection to each.
  std::vector<std::string> real_hosts{};
  unsigned attempts = 0;
  unsigned attempts_alone = 0;
  unsigned most_beside = std::numeric_limits<unsigned>::max();

  // Call after an invalid attempt that ran alongside `beside` other labs. Lowers `most_beside`, the number of
  // other labs allowed during the next attempt, and returns whether to retry.
  bool try_again(unsigned beside) noexcept;
};

class JobQueue : Immovable {
 public:
  struct JobFilter {
    bool takes_any;
    bool takes_real_nodes;

    bool takes(const LabJob& lab_job) const noexcept {
      return lab_job.real_hosts.empty() ? takes_any : takes_real_nodes;
    }
  };

  // The jobs are handed out first to last.
  JobQueue(std::deque<LabJob> lab_jobs, unsigned connections)
      : waiting_(std::move(lab_jobs)), free_connections_(connections) {}

  // Returns the next job for a host that is running `running` labs, or nothing if that job needs a less busy
  // host. A real host joins only one lab at a time, because two labs would share its network.
  std::optional<LabJob> take(JobFilter job_filter, unsigned running);
  // Call exactly one of these for each job that take() returns.
  void finish(const LabJob& lab_job);
  void put_back(const LabJob& lab_job);

  // Whether the host may still get a job. Jobs that are running elsewhere count, because they may be
  // requeued.
  bool has_work_for(JobFilter job_filter) const;

  bool has_waiting() const;

  bool take_connection();
  void return_connection();

 private:
  void settle(const LabJob& lab_job);

  mutable std::mutex mutex_;
  std::deque<LabJob> waiting_;  // sorted by most_beside, largest first
  std::deque<LabJob> in_progress_;
  std::size_t free_connections_;
};

}  // namespace linksmith::matrix
