// The two roles that test a network from outside: the generator injects probes, and stats takes them in.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "dataplane/crew.h"
#include "dataplane/mbuf_pool.h"
#include "dataplane/wire.h"
#include "probe/stream_run.h"

namespace linksmith {

// Streams, and the wire's channel for each.
struct StreamSet {
  std::deque<StreamRun> streams;
  std::vector<std::uint32_t> channels;
};

// The arguments must outlive the roles.
std::unique_ptr<Role> make_generator(StreamSet& set, Wire& wire, const MbufPool& pool);
std::unique_ptr<Role> make_stats(StreamSet& set, Port& port);

}  // namespace linksmith
