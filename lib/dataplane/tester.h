// The two roles that test a network from outside: the generator injects probes, and stats takes them in.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "dataplane/crew.h"
#include "dataplane/mbuf_pool.h"
#include "dataplane/port.h"
#include "probe/stream_run.h"

namespace linksmith {

struct StreamSet {
  std::span<const Endpoint> ends;  // by EndId; without a port where the tester has none
  std::uint32_t first_id;          // the streams' ids follow each other
  std::deque<StreamRun> streams{};
  std::vector<std::vector<bool>> heard_at{};  // by stream and end; empty unless it is of broadcasts
};

// The arguments must outlive the roles.
std::unique_ptr<Role> make_generator(StreamSet& set, const MbufPool& pool);
std::unique_ptr<Role> make_stats(StreamSet& set);

// Lets the switch behind an end learn its address. For when no role runs.
void announce(const Endpoint& endpoint, EndId end, const MbufPool& pool);

}  // namespace linksmith
