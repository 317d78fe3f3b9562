#include "tools/matrix/job_queue.h"

#include <algorithm>

namespace linksmith::matrix {

bool Turn::try_again(unsigned beside) noexcept {
  constexpr unsigned most_alone = 3;
  attempts_alone += beside == 0 ? 1 : 0;
  most_beside = attempts < 3 ? beside / 2 : 0;
  return attempts_alone < most_alone;
}

std::optional<Turn> JobQueue::take(Taker taker, unsigned running) {
  const std::scoped_lock lock(use_);
  const auto is_busy = [&](const std::string& host) {
    return std::ranges::any_of(
        out_, [&](const Turn& turn) { return std::ranges::count(turn.real_hosts, host) != 0; });
  };
  const auto next = std::ranges::find_if(waiting_, [&](const Turn& turn) {
    return taker.takes(turn) && turn.real_hosts.size() <= free_connections_ &&
           std::ranges::none_of(turn.real_hosts, is_busy);
  });
  if (next == waiting_.end() || next->most_beside < running) return std::nullopt;
  free_connections_ -= next->real_hosts.size();
  out_.push_back(*next);
  waiting_.erase(next);
  return out_.back();
}

void JobQueue::settle(const Turn& turn) {
  out_.erase(std::ranges::find(out_, turn.episode, &Turn::episode));
  free_connections_ += turn.real_hosts.size();
}

void JobQueue::finish(const Turn& turn) {
  const std::scoped_lock lock(use_);
  settle(turn);
}

void JobQueue::put_back(const Turn& turn) {
  const std::scoped_lock lock(use_);
  settle(turn);
  waiting_.insert(std::ranges::upper_bound(waiting_, turn.most_beside, std::greater(), &Turn::most_beside),
                  turn);
}

bool JobQueue::has_work_for(Taker taker) const {
  const std::scoped_lock lock(use_);
  const auto suits = [&](const Turn& turn) { return taker.takes(turn); };
  return std::ranges::any_of(out_, suits) || std::ranges::any_of(waiting_, suits);
}

bool JobQueue::has_waiting() const {
  const std::scoped_lock lock(use_);
  return !waiting_.empty();
}

bool JobQueue::take_connection() {
  const std::scoped_lock lock(use_);
  if (free_connections_ == 0) return false;
  --free_connections_;
  return true;
}

void JobQueue::return_connection() {
  const std::scoped_lock lock(use_);
  ++free_connections_;
}

}  // namespace linksmith::matrix
