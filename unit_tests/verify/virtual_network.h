// A topology's directions and the probe streams, run in virtual time on a machine that can be made to stall.
#pragma once

#include <map>
#include <random>

#include "fabric/heap_store.h"
#include "fabric/wiring.h"
#include "probe/pauses.h"
#include "probe/stream_run.h"
#include "shape/direction.h"

namespace linksmith {

class VirtualNetwork final : public ProbeNetwork {
 public:
  // For `stall` at the start of every 10 ms, nothing runs.
  VirtualNetwork(Topology topology, std::uint64_t seed, Duration stall = {})
      : topology_(std::move(topology)), stall_(stall) {
    topology_.use_seed(seed);
    rewind();
  }

  void rewind() override {
    directions_.clear();
    conductor_.emplace();
    for (const DirectionSettings& settings : settings_for(topology_))
      directions_.try_emplace(topology_.directions()[settings.index].name(), settings, store_, pool_,
                              *conductor_);
    conductor_->begin(now_);
  }

  double reach() const override { return 2e6; }

  // The streams do not meet, so they can run one after another.
  std::vector<StreamResult> measure(std::span<const StreamPlan> plans) override {
    using namespace std::chrono_literals;
    std::vector<StreamResult> results;
    Time period = now_ - now_.time_since_epoch() % 10ms;
    for (const StreamPlan& plan : plans) {
      const auto found = directions_.find(plan.path);
      results.push_back(run(plan, found == directions_.end() ? dead_ : found->second));
    }
    std::vector<Pause> pauses;
    for (; stall_ > 0ms && period <= now_; period += 10ms) pauses.push_back({period, period + stall_});
    mark_pauses(pauses, results);
    return results;
  }

  Duration elapsed() const { return now_.time_since_epoch(); }

 private:
  StreamResult run(const StreamPlan& plan, Direction<HeapStore>& direction) {
    using namespace std::chrono_literals;
    StreamRun stream(plan, ++id_);
    std::vector<std::uint8_t> bytes;
    for (stream.begin(now_); !stream.finished(); stream.review(now_)) {
      now_ = std::max(now_, std::min({stream.next_send(), direction.next_deadline(), now_ + 10ms}));
      now_ += std::max(stall_ - now_.time_since_epoch() % 10ms, 0ns);
      if (stream.next_send() <= now_) {
        bytes.resize(stream.next_length());
        stream.send(bytes, now_);
        HeapFrame* const frame = store_.make(bytes);
        direction.receive({&frame, 1}, now_);
      }
      Departures<HeapFrame*> due;
      direction.release(now_, now_, due);
      for (HeapFrame* const frame : std::span(due.frames.data(), due.count)) {
        const std::optional<Probe> probe = read_probe(frame->bytes);
        if (probe) stream.receive(*probe, now_);
        store_.discard(frame);
      }
    }
    return stream.result();
  }

  Topology topology_;
  Duration stall_;
  ChunkPool pool_{gibibyte};
  HeapStore store_{gibibyte};
  std::optional<Conductor> conductor_{std::in_place};
  std::map<DirectionName, Direction<HeapStore>> directions_;
  Direction<HeapStore> dead_{{{{.exempt = Filter("none"), .loss = {{1}}}}}, store_, pool_, *conductor_};
  Time now_{};
  std::uint32_t id_ = 0;
};

}  // namespace linksmith
