// The task that receives, shapes and sends frames. No other thread touches its directions or its port queues.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "io/port/mbuf_pool.h"
#include "io/port/port.h"
#include "io/port/thread_pool.h"
#include "io/worker/control_calls.h"
#include "io/worker/frame_tap.h"
#include "io/worker/lateness_histograms.h"
#include "link/admission.h"
#include "link/chunk_pool.h"
#include "link/internal_probe.h"
#include "link/pipeline/shared_direction.h"
#include "link/revision.h"
#include "link/settings.h"
#include "model/result/run_result.h"

namespace linksmith::inline worker {

using ReadClock = Time (*)() noexcept;

// A direction and the endpoints that it joins.
struct Route {
  DirectionName name;
  DirectionSettings settings;
  Endpoint in;
  Endpoint out;
  pipeline::Shard shard{};
};

struct DirectionCounters {
  Accounts accounts;
  Amount queued;
  bool is_trunk_busy = false;

  void operator+=(const DirectionCounters& other) noexcept {
    accounts += other.accounts;
    queued += other.queued;
  }
};

// Upper bounds on how long frames waited in the RX ring of a port that has no RX timestamps.
struct RxRingWaits {
  Duration pause{};    // the longest gap between two polls
  Duration backlog{};  // the longest time for which every poll returned a full burst
};

// Live changes whose memory has been allocated in advance, so that the worker can apply them quickly.
class PreparedRevisions : Immovable {
 public:
  virtual ~PreparedRevisions() = default;
};

// A `direction` argument is the index in that direction's DirectionSettings.
class Worker : public PollTask {
 public:
  // Other threads use this to call the control methods while the worker runs.
  virtual ControlCalls& control_calls() noexcept = 0;
  // Call this directly on the other thread. `revisions` must outlive the result.
  virtual std::unique_ptr<PreparedRevisions> prepare(std::span<const Revision> revisions) const = 0;

  // Control methods. Call them only from a ControlCall, or while the worker is stopped.

  // Sets time 0 of the event schedule. Call it once, when the network is ready.
  virtual void begin(Time now) noexcept = 0;
  // See Direction::catch_up(). It covers all of the worker's shards.
  virtual void catch_up() noexcept = 0;
  // Adds a direction between ports that the worker already uses.
  virtual void add(const Route& route) = 0;
  virtual void revise(PreparedRevisions& prepared, Time now) = 0;
  virtual void rewind(std::uint32_t direction, Time now) = 0;
  virtual void watch(std::uint32_t direction, const Taps& taps, bool on,
                     const std::vector<std::string>& rules) = 0;
  // A null `tap` removes the tap. Call this again when the tap stops holding frames, to release them.
  virtual void set_tap(std::uint32_t direction, FrameTap* tap) noexcept = 0;
  // Injects one of the emulator's own probes, which is delivered to `probe_sink` and not to a port. Returns
  // the time at which the probe entered the direction, or nullopt if there was no room.
  virtual std::optional<Time> inject(std::uint32_t direction, Bytes probe, std::uint64_t draw,
                                     InternalProbeSink& probe_sink, Time now) noexcept = 0;
  virtual DirectionCounters state(std::uint32_t direction) const noexcept = 0;
  virtual const TransitTimes& transit(std::uint32_t direction) const noexcept = 0;
  virtual std::vector<RuleResult> rule_results(std::uint32_t direction) const = 0;
  virtual void add_lateness(std::uint32_t direction, LatenessHistograms& sum) const = 0;
  virtual bool hands_over_early(std::uint32_t direction) const noexcept = 0;
  virtual const Conditions& conditions(std::uint32_t direction, Time now) noexcept = 0;
  virtual std::vector<std::pair<std::string, Change>> rule_changes(std::uint32_t direction) const = 0;
  virtual std::vector<std::uint64_t> sent_bytes_by_rule(std::uint32_t direction) const = 0;
  // Adds the results of this worker's directions and triggers. A shard's result covers only its own frames.
  // Lateness is left to add_lateness().
  virtual void report(RunResult& result) const = 0;
  virtual RxRingWaits rx_ring_waits() const noexcept = 0;
  virtual std::uint32_t peak_held_mbufs() const noexcept = 0;
};

// The index of a LAN member's down leg must be that of its up leg plus 1. The pools and the routes' ports
// must outlive the worker.
std::unique_ptr<Worker> make_worker(std::span<const Route> routes, ChunkPool& chunks, const MbufPool& mbufs,
                                    std::uint32_t hold_limit, ReadClock read_clock);

}  // namespace linksmith::inline worker
