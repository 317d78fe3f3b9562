// The role that receives, shapes and sends. It alone touches its directions and their ports' queues.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "dataplane/crew.h"
#include "dataplane/mbuf_pool.h"
#include "dataplane/port.h"
#include "fabric/run_result.h"
#include "shape/chunk_pool.h"
#include "shape/settings.h"

namespace linksmith {

// A direction and the endpoints that it joins.
struct Route {
  DirectionName name;
  DirectionSettings settings;
  Endpoint in;
  Endpoint out;
};

struct Snapshot {
  Time time;
  std::vector<Accounts> accounts;  // in the order of the routes
};

class Worker : public Role {
 public:
  // For one other thread, while the worker runs: the snapshot that the previous call asked for, if it is
  // ready.
  virtual std::optional<Snapshot> exchange_snapshot() = 0;

  // The rest are for when it does not run.
  // The network is ready. Call it once, before the first poll.
  virtual void begin(Time now) noexcept = 0;
  // Fills in the directions and the triggers.
  virtual void report(RunResult& result) const = 0;
  // The longest that a frame may have waited unseen, in a port that does not say when frames arrive.
  virtual Duration longest_pause() const noexcept = 0;
  virtual std::uint32_t peak_held_mbufs() const noexcept = 0;
};

// A route's index is that of its settings. The pools and the routes' ports must outlive the worker.
std::unique_ptr<Worker> make_worker(std::span<const Route> routes, ChunkPool& chunks, const MbufPool& mbufs,
                                    std::uint32_t hold_limit);

}  // namespace linksmith
