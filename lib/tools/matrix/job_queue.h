// The labs that have yet to run, and the connections that may be open, for the hosts' threads to share.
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

struct Turn {
  std::size_t episode;
  // Of its real nodes. With any, it runs on this machine, and needs a connection for each.
  std::vector<std::string> real_hosts{};
  unsigned attempts = 0;
  unsigned attempts_alone = 0;
  unsigned most_beside = std::numeric_limits<unsigned>::max();

  // For an attempt that cannot be trusted, and had so many labs beside it. Whether there is to be another,
  // with less beside it.
  bool try_again(unsigned beside) noexcept;
};

class JobQueue : Immovable {
 public:
  struct Taker {
    bool takes_any;
    bool takes_real_nodes;

    bool takes(const Turn& turn) const noexcept {
      return turn.real_hosts.empty() ? takes_any : takes_real_nodes;
    }
  };

  // They are taken in this order.
  JobQueue(std::deque<Turn> turns, unsigned connections)
      : waiting_(std::move(turns)), free_connections_(connections) {}

  // The next for a host that runs `running` labs now, unless that one must have fewer beside it. A real host
  // is in one lab at a time, since two would share its network.
  std::optional<Turn> take(Taker taker, unsigned running);
  // One of these follows each take().
  void finish(const Turn& turn);
  void put_back(const Turn& turn);

  // Whether it may still get any: one that is out elsewhere may come back.
  bool has_work_for(Taker taker) const;

  bool has_waiting() const;

  bool take_connection();
  void return_connection();

 private:
  void settle(const Turn& turn);

  mutable std::mutex use_;
  std::deque<Turn> waiting_;  // those that may have the most beside them first
  std::deque<Turn> out_;
  std::size_t free_connections_;
};

}  // namespace linksmith::matrix
