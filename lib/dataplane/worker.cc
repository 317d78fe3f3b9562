#include "dataplane/worker.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <utility>

#include "base/machine.h"
#include "dataplane/agenda.h"
#include "dataplane/label.h"
#include "dataplane/mbuf_store.h"
#include "probe/histogram.h"
#include "shape/direction.h"

namespace linksmith {
namespace {

// Sending goes first under overload, but not so far that the receive rings overflow while a backlog drains.
constexpr int bursts_per_turn = 4;

struct Lane;

struct Inlet {
  Port* port;
  bool labelled = port->labelled();
  std::vector<Lane*> lanes{};  // by channel; null where there is none
  Time polled_at = never;
  Time received_until = never;  // a labelled port may still hold frames that arrived after this
};

struct Lane : Appointment {
  Lane(const Route& route, const Inlet& inlet, MbufStore& store, ChunkPool& chunks, Conductor& conductor)
      : in(inlet),
        out(route.out),
        labels_out(out.port->labelled()),
        direction(route.settings, store, chunks, conductor),
        name(route.name) {}

  const Inlet& in;
  Endpoint out;
  bool labels_out;
  Direction<MbufStore> direction;
  Histogram lateness;
  DirectionName name;
};

class PollingWorker final : public Worker {
 public:
  PollingWorker(std::span<const Route> routes, ChunkPool& chunks, const MbufPool& mbufs,
                std::uint32_t hold_limit)
      : store_(mbufs, hold_limit), snapshot_{{}, std::vector<Accounts>(routes.size())} {
    inlets_.reserve(routes.size());  // lanes point into it
    for (const Route& route : routes) {
      auto inlet = std::ranges::find(inlets_, route.in.port, &Inlet::port);
      if (inlet == inlets_.end()) inlet = inlets_.insert(inlet, Inlet{route.in.port});
      if (inlet->lanes.size() <= route.in.channel) inlet->lanes.resize(route.in.channel + 1);
      inlet->lanes[route.in.channel] = &lanes_.emplace_back(route, *inlet, store_, chunks, conductor_);
    }
  }

  Time poll(Time now) noexcept override {
    bool received = false;
    for (Inlet& inlet : inlets_) received = receive(inlet, now) || received;
    while (Lane* const lane = agenda_.pop_due(now)) send(*lane, now);
    wake_stirred(now);
    latest_poll_ = now;
    if (snapshot_wanted_.load(std::memory_order_acquire)) [[unlikely]] {
      take_snapshot(now);
    }
    return received ? now : agenda_.next_deadline();
  }

  std::optional<Snapshot> exchange_snapshot() override {
    if (snapshot_wanted_.load(std::memory_order_acquire)) return std::nullopt;
    Snapshot copy = snapshot_;
    snapshot_wanted_.store(true, std::memory_order_release);
    return copy;
  }

  void begin(Time now) noexcept override {
    conductor_.begin(now);
    wake_stirred(now);
  }

  void report(RunResult& result) const override {
    for (const Lane& lane : lanes_) {
      const Histogram& late = lane.lateness;
      result.directions.push_back({lane.name,
                                   lane.direction.accounts(),
                                   {late.quantile(0.5), late.quantile(0.99), late.max()},
                                   static_cast<std::uint32_t>(result.directions.size()),
                                   lane.direction.pattern_results(latest_poll_)});
    }
    result.note_firings(conductor_);
  }

  Duration longest_pause() const noexcept override { return longest_pause_; }
  std::uint32_t peak_held_mbufs() const noexcept override { return store_.peak_held(); }

 private:
  void wake_stirred(Time now) noexcept {
    conductor_.for_each_stirred([&](std::uint32_t index) { agenda_.by(now, lanes_[index]); });
  }

  // Brings `now` up to date if there were frames.
  bool receive(Inlet& inlet, Time& now) noexcept {
    std::array<rte_mbuf*, burst_size> burst;
    const std::span frames(burst.data(), inlet.port->receive(burst));
    const Time polled_before = std::exchange(inlet.polled_at, now);
    if (inlet.labelled) inlet.received_until = frames.empty() ? now : label_.of(frames.back()).arrival;
    if (frames.empty()) return false;
    // Read after receiving: an older reading could come before a frame's arrival, and let it leave early.
    now = machine_time();
    if (!inlet.labelled) {
      longest_pause_ = std::max(longest_pause_, now - polled_before);
      admit(inlet, frames, {now, 0});
      return true;
    }
    for (auto run = frames.begin(); run != frames.end();) {
      const Label label = label_.of(*run);
      const auto end =
          std::find_if(run, frames.end(), [&](rte_mbuf* frame) { return label_.of(frame) != label; });
      admit(inlet, {run, end}, label);
      run = end;
    }
    return true;
  }

  void admit(const Inlet& inlet, std::span<rte_mbuf*> frames, Label label) noexcept {
    Lane* const lane = label.channel < inlet.lanes.size() ? inlet.lanes[label.channel] : nullptr;
    if (lane == nullptr) {
      rte_pktmbuf_free_bulk(frames.data(), static_cast<unsigned>(frames.size()));
      return;
    }
    lane->direction.receive(frames, label.arrival);
    agenda_.by(lane->direction.next_deadline(), *lane);
  }

  void send(Lane& lane, Time now) noexcept {
    Departures<rte_mbuf*> due;
    for (int turn = 0; turn < bursts_per_turn; ++turn) {
      lane.direction.release(now, lane.in.received_until, due);
      if (due.count == 0) break;
      const std::span frames(due.frames.data(), due.count);
      if (lane.labels_out) {
        for (rte_mbuf* const frame : frames) label_.of(frame) = {now, lane.out.channel};
      }
      note_lateness(lane.lateness, {due.deadlines.data(), due.count}, machine_time());
      lane.direction.take_back(frames.subspan(lane.out.port->send(frames)), now);
      if (due.count < burst_size) break;
    }
    agenda_.by(std::max(lane.direction.next_deadline(), now + Duration(1)), lane);
  }

  static void note_lateness(Histogram& lateness, std::span<const Time> deadlines, Time now) noexcept {
    if (Histogram::bucket_of(now - deadlines.front()) == Histogram::bucket_of(now - deadlines.back())) {
      lateness.add(now - deadlines.front(), deadlines.size());
      return;
    }
    for (const Time deadline : deadlines) lateness.add(now - deadline);
  }

  void take_snapshot(Time now) noexcept {
    snapshot_.time = now;
    std::ranges::transform(lanes_, snapshot_.accounts.begin(),
                           [](const Lane& lane) { return lane.direction.accounts(); });
    snapshot_wanted_.store(false, std::memory_order_release);
  }

  MbufStore store_;
  LabelField label_;
  Conductor conductor_;
  std::deque<Lane> lanes_;
  std::vector<Inlet> inlets_;
  Agenda<Lane> agenda_;
  Duration longest_pause_{};
  Time latest_poll_{};
  // The worker owns the snapshot while one is wanted.
  std::atomic<bool> snapshot_wanted_ = true;
  Snapshot snapshot_;
};

}  // namespace

std::unique_ptr<Worker> make_worker(std::span<const Route> routes, ChunkPool& chunks, const MbufPool& mbufs,
                                    std::uint32_t hold_limit) {
  return std::make_unique<PollingWorker>(routes, chunks, mbufs, hold_limit);
}

}  // namespace linksmith
