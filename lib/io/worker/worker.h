// The task that receives, shapes and sends. It alone touches its directions and their ports' queues.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/statistics/histogram.h"
#include "io/port/mbuf_pool.h"
#include "io/port/port.h"
#include "io/port/thread_pool.h"
#include "io/worker/control_calls.h"
#include "io/worker/frame_tap.h"
#include "link/admission.h"
#include "link/chunk_pool.h"
#include "link/own_probe.h"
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
};

inline Lateness lateness_in(const Histogram& histogram) noexcept {
  return {histogram.quantile(0.5), histogram.quantile(0.99), histogram.max()};
}

struct LaneState {
  Accounts accounts;
  Amount queued;
};

// The longest that frames may have waited in a port that does not say when they arrive.
struct UnseenWaits {
  Duration pause{};    // between two looks
  Duration backlog{};  // while every look found more than it could take
};

// Revisions with all that they need, ready to be applied.
class PreparedRevisions : Immovable {
 public:
  virtual ~PreparedRevisions() = default;
};

// Directions go by the indices in their settings.
class Worker : public PollTask {
 public:
  // How another thread has the methods below called while the worker runs.
  virtual ControlCalls& control_calls() noexcept = 0;
  // For that thread itself. `revisions` must outlive the result.
  virtual std::unique_ptr<PreparedRevisions> prepare(std::span<const Revision> revisions) const = 0;

  // The rest are for an call, or for when it does not run.

  // The network is ready: this is time 0 for the schedule. Call it once.
  virtual void begin(Time now) noexcept = 0;
  virtual void revise(PreparedRevisions& prepared, Time now) = 0;
  virtual void rewind(std::uint32_t direction, Time now) = 0;
  virtual void watch(std::uint32_t direction, const Taps& taps, bool on) = 0;
  // Null takes it off. Call it again when the tap stops holding frames.
  virtual void set_tap(std::uint32_t direction, FrameTap* tap) noexcept = 0;
  // Sends a probe of the emulator's own, which `taker` gets back. Returns when it came to the direction, or
  // nothing if there was no room.
  virtual std::optional<Time> inject(std::uint32_t direction, Bytes probe, std::uint64_t draw,
                                     ProbeTaker& taker, Time now) noexcept = 0;
  virtual LaneState state(std::uint32_t direction) const noexcept = 0;
  virtual Transit transit(std::uint32_t direction) const noexcept = 0;
  virtual std::vector<RuleResult> rule_results(std::uint32_t direction) const = 0;
  virtual const Histogram& lateness(std::uint32_t direction) const noexcept = 0;
  virtual const Conditions& conditions(std::uint32_t direction, Time now) noexcept = 0;
  // Adds its directions and their triggers.
  virtual void report(RunResult& result) const = 0;
  virtual UnseenWaits unseen_waits() const noexcept = 0;
  virtual std::uint32_t peak_held_mbufs() const noexcept = 0;
};

// A LAN member's up leg has the index before its down leg's. The pools and the routes' ports must outlive
// the worker.
std::unique_ptr<Worker> make_worker(std::span<const Route> routes, ChunkPool& chunks, const MbufPool& mbufs,
                                    std::uint32_t hold_limit, ReadClock read_clock);

}  // namespace linksmith::inline worker
