#include "dataplane/worker.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/machine.h"
#include "dataplane/agenda.h"
#include "dataplane/label.h"
#include "dataplane/mbuf_store.h"
#include "fabric/learning_switch.h"
#include "probe/histogram.h"
#include "shape/direction.h"

namespace linksmith {
namespace {

// Sending goes first under overload, but not so far that the receive rings overflow while a backlog drains.
constexpr int bursts_per_turn = 4;

struct Lane;

struct Inlet {
  Port* port;  // null for the switches
  bool labelled = port != nullptr && port->labelled();
  bool stamps = port == nullptr || port->stamps();
  bool feeds_lan = false;
  std::vector<Lane*> lanes{};  // by channel; null where there is none
  Time polled_at = never;
  Time received_until = never;  // a labelled port may still hold frames that arrived after this
};

struct Lane : Appointment {
  Lane(const Route& route, const Inlet& inlet, MbufStore& store, ChunkPool& chunks, Conductor& conductor)
      : in(inlet),
        out(route.out),
        labels_out(out.port != nullptr && out.port->labelled()),
        index(route.settings.index),
        direction(route.settings, store, chunks, conductor),
        name(route.name) {}

  // The time up to which it has seen every frame.
  Time present(Time now) const noexcept { return std::min(now, in.received_until); }

  const Inlet& in;
  Endpoint out;
  bool labels_out;
  std::uint32_t index;
  Direction<MbufStore> direction;
  Histogram lateness;
  DirectionName name;
};

struct Lan {
  std::vector<std::uint32_t> down_legs;
  LearningSwitch fabric{down_legs.size()};
};

struct Successors final : PreparedRevisions {
  std::span<const Revision> revisions;
  std::vector<Direction<MbufStore>::Successor> paths;
};

class PollingWorker final : public Worker {
 public:
  PollingWorker(std::span<const Route> routes, ChunkPool& chunks, const MbufPool& mbufs,
                std::uint32_t hold_limit)
      : store_(mbufs, hold_limit) {
    inlets_.reserve(routes.size());  // lanes point into it
    std::vector<std::vector<std::uint32_t>> down_legs;
    for (const Route& route : routes) {
      if (route.in.port == nullptr) {
        if (down_legs.size() <= route.in.channel) down_legs.resize(route.in.channel + 1);
        down_legs[route.in.channel].push_back(
            lanes_.emplace_back(route, switches_, store_, chunks, conductor_).index);
        continue;
      }
      auto inlet = std::ranges::find(inlets_, route.in.port, &Inlet::port);
      if (inlet == inlets_.end()) inlet = inlets_.insert(inlet, Inlet{route.in.port});
      if (inlet->lanes.size() <= route.in.channel) inlet->lanes.resize(route.in.channel + 1);
      inlet->lanes[route.in.channel] = &lanes_.emplace_back(route, *inlet, store_, chunks, conductor_);
      inlet->feeds_lan = inlet->feeds_lan || route.out.port == nullptr;
    }
    for (std::vector<std::uint32_t>& legs : down_legs) lans_.push_back({std::move(legs)});
  }

  Time poll(Time now) noexcept override {
    bool active = false;
    for (Inlet& inlet : inlets_) active = receive(inlet, now) || active;
    if (!lans_.empty()) run_switches(now);
    while (Lane* const lane = agenda_.pop_due(now)) send(*lane, now);
    active = errands_.serve(now) || active;
    wake_stirred();
    latest_poll_ = now;
    return active ? now : std::min(agenda_.next_deadline(), up_legs_.next_deadline());
  }

  Errands& errands() noexcept override { return errands_; }

  std::unique_ptr<PreparedRevisions> prepare(std::span<const Revision> revisions) const override {
    auto prepared = std::make_unique<Successors>();
    prepared->revisions = revisions;
    for (const Revision& revision : revisions)
      prepared->paths.push_back(lanes_[revision.settings.index].direction.prepare(revision));
    return prepared;
  }

  void begin(Time now) noexcept override {
    conductor_.begin(now);
    for (Lane& lane : lanes_) book(lane);
  }

  void revise(PreparedRevisions& prepared, Time now) override {
    auto& successors = static_cast<Successors&>(prepared);
    for (std::size_t i = 0; i < successors.paths.size(); ++i) {
      Lane& lane = lanes_[successors.revisions[i].settings.index];
      lane.direction.revise(successors.revisions[i], std::move(successors.paths[i]), lane.present(now));
      book(lane);
    }
  }

  void rewind(std::uint32_t direction, Time now) override {
    lanes_[direction].direction.rewind(lanes_[direction].present(now));
    book(lanes_[direction]);
  }

  void watch(std::uint32_t direction, const Taps& taps, bool on) override {
    lanes_[direction].direction.watch(taps, on);
  }

  std::optional<Time> inject(std::uint32_t direction, Bytes probe, std::uint64_t draw, ProbeTaker& taker,
                             Time now) noexcept override {
    Lane& lane = lanes_[direction];
    rte_mbuf* const frame = store_.make(probe);
    if (frame == nullptr || !lane.direction.inject(frame, lane.present(now), draw, taker))
      return std::nullopt;
    book(lane);
    return lane.present(now);
  }

  LaneState state(std::uint32_t direction) const noexcept override {
    return {lanes_[direction].direction.accounts(), lanes_[direction].direction.queued()};
  }

  const Histogram& lateness(std::uint32_t direction) const noexcept override {
    return lanes_[direction].lateness;
  }

  const Conditions& conditions(std::uint32_t direction, Time now) noexcept override {
    return lanes_[direction].direction.conditions(lanes_[direction].present(now));
  }

  void report(RunResult& result) const override {
    for (const Lane& lane : lanes_) {
      result.directions.push_back({lane.name, lane.direction.accounts(), lateness_in(lane.lateness),
                                   lane.index, lane.direction.pattern_results(latest_poll_)});
    }
    result.note_firings(conductor_);
  }

  Duration longest_pause() const noexcept override { return longest_pause_; }
  std::uint32_t peak_held_mbufs() const noexcept override { return store_.peak_held(); }

 private:
  void book(Lane& lane) noexcept {
    (lane.out.port == nullptr ? up_legs_ : agenda_).by(lane.direction.next_deadline(), lane);
  }

  void wake_stirred() noexcept {
    conductor_.for_each_stirred([&](std::uint32_t index) { book(lanes_[index]); });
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
    if (!inlet.stamps) longest_pause_ = std::max(longest_pause_, now - polled_before);
    if (!inlet.labelled) {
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
    book(*lane);
  }

  // Takes the up legs' frames in order of time, each to arrive at its own deadline. So lateness neither adds
  // up across a switch, nor decides whose frames find room in a queue behind it.
  void run_switches(Time now) noexcept {
    for (const Inlet& inlet : inlets_) now = inlet.feeds_lan ? std::min(now, inlet.received_until) : now;
    while (Lane* const lane = up_legs_.pop_due(now)) {
      const Time until = std::min(now, std::max(lane->direction.next_deadline(), up_legs_.next_deadline()));
      Departures<rte_mbuf*> due;
      lane->direction.release(until, until, due);
      for (std::size_t i = 0; i < due.count; ++i) switch_frame(*lane, due.frames[i], due.deadlines[i]);
      book(*lane);
    }
    switches_.received_until = now;
  }

  void switch_frame(const Lane& up_leg, rte_mbuf* frame, Time arrival) noexcept {
    Lan& lan = lans_[up_leg.out.channel];
    const std::uint32_t sender = up_leg.index + 1;
    const auto pass = [&](std::uint32_t leg, rte_mbuf* copy) {
      copy == nullptr ? lanes_[leg].direction.miss() : lanes_[leg].direction.receive({&copy, 1}, arrival);
      book(lanes_[leg]);
    };
    const std::optional<std::uint32_t> known = lan.fabric.forward(MbufStore::bytes(frame), sender, arrival);
    if (known && *known != sender) return pass(*known, frame);
    for (const std::uint32_t leg : known ? std::span<const std::uint32_t>() : lan.down_legs) {
      if (leg != sender) pass(leg, store_.clone(frame));
    }
    store_.discard(frame);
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

  MbufStore store_;
  LabelField label_;
  Conductor conductor_;
  Inlet switches_{nullptr};
  std::deque<Lane> lanes_;
  std::vector<Inlet> inlets_;
  std::vector<Lan> lans_;
  Agenda<Lane> agenda_;
  Agenda<Lane> up_legs_;
  Duration longest_pause_{};
  Time latest_poll_{};
  Errands errands_;
};

}  // namespace

std::unique_ptr<Worker> make_worker(std::span<const Route> routes, ChunkPool& chunks, const MbufPool& mbufs,
                                    std::uint32_t hold_limit) {
  return std::make_unique<PollingWorker>(routes, chunks, mbufs, hold_limit);
}

}  // namespace linksmith
