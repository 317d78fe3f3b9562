#include "tools/matrix/job_queue.h"

#include <algorithm>

namespace linksmith::matrix {

bool LabJob::try_again(unsigned beside) noexcept {
  constexpr unsigned most_alone = 3;
  attempts_alone += beside == 0 ? 1 : 0;
  most_beside = attempts < 3 ? beside / 2 : 0;
  return attempts_alone < most_alone;
}

std::optional<LabJob> JobQueue::take(JobFilter job_filter, unsigned running) {
  const std::scoped_lock lock(mutex_);
  const auto is_busy = [&](const std::string& host) {
    return std::ranges::any_of(in_progress_, [&](const LabJob& lab_job) {
      return std::ranges::count(lab_job.real_hosts, host) != 0;
    });
  };
  const auto next = std::ranges::find_if(waiting_, [&](const LabJob& lab_job) {
    return job_filter.takes(lab_job) && lab_job.real_hosts.size() <= free_connections_ &&
           std::ranges::none_of(lab_job.real_hosts, is_busy);
  });
  if (next == waiting_.end() || next->most_beside < running) return std::nullopt;
  free_connections_ -= next->real_hosts.size();
  in_progress_.push_back(*next);
  waiting_.erase(next);
  return in_progress_.back();
}

void JobQueue::settle(const LabJob& lab_job) {
  in_progress_.erase(std::ranges::find(in_progress_, lab_job.lab_spec, &LabJob::lab_spec));
  free_connections_ += lab_job.real_hosts.size();
}

void JobQueue::finish(const LabJob& lab_job) {
  const std::scoped_lock lock(mutex_);
  settle(lab_job);
}

void JobQueue::put_back(const LabJob& lab_job) {
  const std::scoped_lock lock(mutex_);
  settle(lab_job);
  waiting_.insert(
      std::ranges::upper_bound(waiting_, lab_job.most_beside, std::greater(), &LabJob::most_beside), lab_job);
}

bool JobQueue::has_work_for(JobFilter job_filter) const {
  const std::scoped_lock lock(mutex_);
  const auto suits = [&](const LabJob& lab_job) { return job_filter.takes(lab_job); };
  return std::ranges::any_of(in_progress_, suits) || std::ranges::any_of(waiting_, suits);
}

bool JobQueue::has_waiting() const {
  const std::scoped_lock lock(mutex_);
  return !waiting_.empty();
}

bool JobQueue::take_connection() {
  const std::scoped_lock lock(mutex_);
  if (free_connections_ == 0) return false;
  --free_connections_;
  return true;
}

void JobQueue::return_connection() {
  const std::scoped_lock lock(mutex_);
  ++free_connections_;
}

}  // namespace linksmith::matrix
