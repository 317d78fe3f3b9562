#include "dataplane/worker.h"

#include <algorithm>
#include <deque>
#include <map>
#include <memory_resource>
#include <utility>

#include "base/huge_arena.h"
#include "dataplane/outbox.h"
#include "fabric/learning_switch.h"

namespace linksmith {
namespace {

// Sending goes first under overload, but not so far that the receive rings overflow while a backlog drains.
constexpr int bursts_per_turn = 4;
// In nanoseconds; less than a turn of the poll loop. A lane that is booked within a millisecond then mostly
// stays in one slot of the wheel, and those of a slot are taken together.
constexpr std::int64_t agenda_tick = 16;

struct Lan {
  std::vector<std::uint32_t> down_legs;
  LearningSwitch fabric{down_legs.size()};
};

struct Plans final : PreparedRevisions {
  std::span<const Revision> revisions;
  std::vector<std::unique_ptr<pipeline::Plan>> plans;
};

// Lets an optional make a lane in place.
struct LaneSlot : Lane {
  LaneSlot(const Route& route, const Inlet& inlet, Outbox* box, LaneBooking& its_booking,
           Histogram& histogram, MbufStore& store, ChunkPool& chunks, Conductor& conductor)
      : Lane{inlet,       box,     route.out.channel,      route.settings.index,
             its_booking, nullptr, LatenessLog(histogram), {route.settings, store, chunks, conductor}} {
    booking.lane = this;
    if (outbox != nullptr) outbox->add_lane(*this);
  }
};

constexpr std::size_t arena_bytes(std::size_t lanes) {
  return (lanes + 1) * (sizeof(LaneBooking) + sizeof(std::optional<LaneSlot>) + sizeof(Histogram));
}

class PollingWorker final : public Worker {
 public:
  PollingWorker(std::span<const Route> routes, ChunkPool& chunks, const MbufPool& mbufs,
                std::uint32_t hold_limit, ReadClock read_clock)
      : store_(mbufs, hold_limit),
        chunks_(chunks),
        read_clock_(read_clock),
        arena_(arena_bytes(routes.size())),
        bookings_(routes.size(), &arena_),
        slots_(routes.size(), &arena_),
        histograms_(routes.size(), &arena_) {
    inlets_.reserve(routes.size());  // lanes point into it
    std::map<std::uint32_t, std::vector<std::uint32_t>> down_legs;
    for (std::size_t i = 0; i < routes.size(); ++i) {
      const Route& route = routes[i];
      Inlet& inlet = inlet_at(route.in.port);
      Lane& lane = slots_[i].emplace(route, inlet, outbox_at(route.out.port, chunks), bookings_[i],
                                     histograms_[i], store_, chunks, conductor_);
      lanes_.resize(std::max<std::size_t>(lanes_.size(), lane.index + 1));
      lanes_[lane.index] = &lane;
      names_.push_back(route.name);
      if (inlet.port == nullptr) {
        down_legs[route.in.channel].push_back(lane.index);
        continue;
      }
      if (inlet.lanes.size() <= route.in.channel) inlet.lanes.resize(route.in.channel + 1);
      inlet.lanes[route.in.channel] = &lane;
      inlet.feeds_lan = inlet.feeds_lan || route.out.port == nullptr;
    }
    for (auto& [number, legs] : down_legs) {
      while (lans_.size() < number) lans_.push_back({});  // another worker's
      lans_.push_back({std::move(legs)});
    }
  }

  Time poll(Time now) noexcept override {
    bool active = false;
    for (Inlet& inlet : inlets_) {
      if (!receive(inlet, now)) continue;
      active = true;
      // The buffers that it has just emptied are still in the cache, for the frames that are due.
      if (&inlet != &inlets_.back()) send_due(now);
    }
    if (!lans_.empty()) run_switches(now);
    active = send_due(now) || active;
    active = errands_.serve(now) || active;
    wake_stirred();
    latest_poll_ = now;
    return active ? now : std::min(agenda_.next_deadline(), up_legs_.next_deadline());
  }

  Errands& errands() noexcept override { return errands_; }

  std::unique_ptr<PreparedRevisions> prepare(std::span<const Revision> revisions) const override {
    auto prepared = std::make_unique<Plans>();
    prepared->revisions = revisions;
    for (const Revision& revision : revisions)
      prepared->plans.push_back(pipeline::Direction<MbufStore>::prepare(revision));
    return prepared;
  }

  void begin(Time now) noexcept override {
    conductor_.begin(now);
    for (const LaneBooking& booking : bookings_) book(*booking.lane);
  }

  void revise(PreparedRevisions& prepared, Time now) override {
    const auto& all = static_cast<Plans&>(prepared);
    for (std::size_t i = 0; i < all.plans.size(); ++i) {
      Lane& lane = *lanes_[all.revisions[i].settings.index];
      lane.direction.revise(all.revisions[i], *all.plans[i], lane.present(now));
      book(lane);
    }
  }

  void rewind(std::uint32_t direction, Time now) override {
    lanes_[direction]->direction.rewind(lanes_[direction]->present(now));
    book(*lanes_[direction]);
  }

  void watch(std::uint32_t direction, const Taps& taps, bool on) override {
    lanes_[direction]->direction.watch(taps, on);
  }

  void set_gate(std::uint32_t direction, Gate* gate) noexcept override {
    lanes_[direction]->gate = gate;
    book(*lanes_[direction]);
  }

  std::optional<Time> inject(std::uint32_t direction, Bytes probe, std::uint64_t draw, ProbeTaker& taker,
                             Time now) noexcept override {
    Lane& lane = *lanes_[direction];
    rte_mbuf* const frame = store_.make(probe);
    if (frame == nullptr || !lane.direction.inject(frame, lane.present(now), draw, taker))
      return std::nullopt;
    book(lane);
    return lane.present(now);
  }

  LaneState state(std::uint32_t direction) const noexcept override {
    return {accounts_of(*lanes_[direction]), lanes_[direction]->direction.queued()};
  }

  Transit transit(std::uint32_t direction) const noexcept override {
    return lanes_[direction]->direction.transit();
  }

  std::vector<RuleResult> rule_results(std::uint32_t direction) const override {
    return lanes_[direction]->direction.rule_results();
  }

  const Histogram& lateness(std::uint32_t direction) const noexcept override {
    return lanes_[direction]->lateness.histogram();
  }

  const Conditions& conditions(std::uint32_t direction, Time now) noexcept override {
    return lanes_[direction]->direction.conditions(lanes_[direction]->present(now));
  }

  void report(RunResult& result) const override {
    for (std::size_t i = 0; i < bookings_.size(); ++i) {
      const Lane& lane = *bookings_[i].lane;
      result.directions.push_back({names_[i], accounts_of(lane), lateness_in(lane.lateness.histogram()),
                                   lane.index, lane.direction.pattern_results(latest_poll_),
                                   lane.direction.transit(), lane.direction.rule_results()});
    }
    result.note_firings(conductor_);
  }

  UnseenWaits unseen_waits() const noexcept override { return waits_; }
  std::uint32_t peak_held_mbufs() const noexcept override { return store_.peak_held(); }

 private:
  Inlet& inlet_at(Port* port) {
    if (port == nullptr) return switches_;
    const auto known = std::ranges::find(inlets_, port, &Inlet::port);
    return known != inlets_.end() ? *known : inlets_.emplace_back(Inlet{port});
  }

  Outbox* outbox_at(Port* port, const ChunkPool& chunks) {
    if (port == nullptr) return nullptr;
    const auto known = std::ranges::find(outboxes_, port, [](const Outbox& box) { return &box.port(); });
    return known != outboxes_.end() ? &*known : &outboxes_.emplace_back(*port, chunks, read_clock_);
  }

  static Accounts accounts_of(const Lane& lane) noexcept {
    Accounts accounts = lane.direction.accounts();
    if (lane.outbox != nullptr) lane.outbox->correct(accounts, lane);
    return accounts;
  }

  void book(Lane& lane) noexcept {
    const Time next = lane.direction.next_deadline();
    lane.outbox == nullptr ? up_legs_.by(next, lane.booking) : agenda_.by(next, lane.booking);
  }

  void wake_stirred() noexcept {
    conductor_.for_each_stirred([&](std::uint32_t index) { book(*lanes_[index]); });
  }

  // Brings `now` up to date if there were frames.
  bool receive(Inlet& inlet, Time& now) noexcept {
    std::array<rte_mbuf*, burst_size> burst;
    const std::span frames(burst.data(), inlet.port->receive(burst));
    if (inlet.labelled) inlet.received_until = frames.empty() ? now : label_.of(frames.back()).arrival;
    // Read after receiving: an older reading could come before a frame's arrival, and let it leave early.
    if (!frames.empty()) now = read_clock_();
    if (!inlet.stamps) note_wait(inlet, frames.size(), now);
    if (frames.empty()) return false;
    inlet.labelled ? admit_labelled(inlet, frames) : admit(*inlet.lanes[0], frames, now);
    return true;
  }

  void note_wait(Inlet& inlet, std::size_t received, Time now) noexcept {
    if (received != 0) waits_.pause = std::max(waits_.pause, now - inlet.polled_at);
    inlet.full_burst = std::max(inlet.full_burst, received);
    if (received < inlet.full_burst || inlet.drained_at == never) {
      inlet.drained_at = now;
    } else if (inlet.polled_at > inlet.drained_at && now - inlet.drained_at > waits_.backlog &&
               !inlet.port->makes_frames()) {
      waits_.backlog = now - inlet.drained_at;
    }
    inlet.polled_at = now;
  }

  void admit_labelled(const Inlet& inlet, std::span<rte_mbuf*> frames) noexcept {
    struct Share {
      Lane* lane;
      rte_mbuf** frames;
      std::size_t count;
      Duration::rep arrival;
    };
    std::array<Share, burst_size> shares;
    std::size_t count = 0;
    for (std::size_t first = 0, end = 0; first < frames.size(); first = end) {
      const Label label = label_.of(frames[end++]);
      while (end < frames.size() && label_.of(frames[end]) == label) ++end;
      shares[count] = {inlet.lane_on(label.channel), &frames[first], end - first,
                       label.arrival.time_since_epoch().count()};
      shares[count].lane != nullptr ? void(++count) : store_.discard(frames.subspan(first, end - first));
    }
    for_each_fetched(
        std::span(shares).first(count),
        [](const Share& share) __attribute__((always_inline)) { share.lane->prefetch_state<true>(); },
        [](const Share& share)
            __attribute__((always_inline)) { share.lane->direction.prefetch_records<true>(); },
        [&](const Share& share) {
          admit(*share.lane, {share.frames, share.count}, Time(Duration(share.arrival)));
        });
  }

  void admit(Lane& lane, std::span<rte_mbuf*> frames, Time arrival) noexcept {
    if (lane.gate != nullptr) [[unlikely]] {
      mirror_arrivals(lane, frames, arrival);
    }
    const bool booked = lane.direction.next_deadline_is_settled();
    lane.direction.receive(frames, arrival);
    if (!booked) book(lane);
  }

  [[gnu::noinline]] static void mirror_arrivals(Lane& lane, std::span<rte_mbuf*> frames,
                                                Time arrival) noexcept {
    lane.gate->take_in<MbufStore>(frames, arrival);
  }

  // Takes the up legs' frames in order of time, each to arrive at its own deadline. So lateness neither adds
  // up across a switch, nor decides whose frames find room in a queue behind it.
  void run_switches(Time now) noexcept {
    for (const Inlet& inlet : inlets_) now = inlet.feeds_lan ? std::min(now, inlet.received_until) : now;
    while (const LaneBooking* const booking = up_legs_.pop_due(now)) {
      Lane* const lane = booking->lane;
      const Time until = std::min(now, std::max(lane->direction.next_deadline(), up_legs_.next_deadline()));
      Departures<rte_mbuf*>& due = switched_;
      due.count = 0;
      lane->direction.release(until, until, due);
      for (std::size_t i = 0; i < due.count; ++i) switch_frame(*lane, due.frames[i], due.deadlines[i]);
      book(*lane);
    }
    switches_.received_until = now;
  }

  void switch_frame(const Lane& up_leg, rte_mbuf* frame, Time arrival) noexcept {
    Lan& lan = lans_[up_leg.out_channel];
    const std::uint32_t sender = up_leg.index + 1;
    const auto pass = [&](std::uint32_t leg, rte_mbuf* copy) {
      copy == nullptr ? lanes_[leg]->direction.miss() : lanes_[leg]->direction.receive({&copy, 1}, arrival);
      book(*lanes_[leg]);
    };
    const std::optional<std::uint32_t> known = lan.fabric.forward(MbufStore::bytes(frame), sender, arrival);
    if (known && *known != sender) return pass(*known, frame);
    for (const std::uint32_t leg : known ? std::span<const std::uint32_t>() : lan.down_legs) {
      if (leg != sender) pass(leg, store_.clone(frame));
    }
    store_.discard(frame);
  }

  // Returns whether frames still wait for a port.
  bool send_due(Time now) noexcept {
    for (std::array<Lane*, burst_size> group; agenda_.next_deadline() <= now;) {
      std::size_t count = 0;
      for (const LaneBooking* booking = nullptr;
           count < group.size() && (booking = agenda_.pop_roughly(now)) != nullptr;)
        group[count++] = booking->lane;
      for_each_fetched(
          std::span(group).first(count),
          [](const Lane* lane) __attribute__((always_inline)) { lane->prefetch_state<false>(); },
          [](const Lane* lane) __attribute__((always_inline)) { lane->direction.prefetch_records<false>(); },
          [&](Lane* lane) { send(*lane, now); });
    }
    bool waiting = false;
    for (Outbox& outbox : outboxes_) {
      outbox.flush();
      waiting = waiting || !outbox.empty();
    }
    return waiting;
  }

  [[gnu::noinline]] bool is_held(Lane& lane, Time now) const noexcept {
    return lane.gate->may_hold(now) &&
           lane.gate->holds(now, lane.direction.accounts().received, chunks_.is_nearly_full());
  }

  void send(Lane& lane, Time now) noexcept {
    if (lane.gate != nullptr && is_held(lane, now)) [[unlikely]] {
      return agenda_.by(now + Gate::check_interval, lane.booking);
    }
    for (int turn = 0; turn < bursts_per_turn && lane.outbox->take_from(lane, now);) ++turn;
    agenda_.by(std::max(lane.direction.next_deadline(), now + Duration(1)), lane.booking);
  }

  MbufStore store_;
  const ChunkPool& chunks_;
  ReadClock read_clock_;
  LabelField label_;
  Conductor conductor_;
  Inlet switches_{nullptr};
  std::vector<Inlet> inlets_;
  std::deque<Outbox> outboxes_;
  HugeArena arena_;
  // These four are in the order of the routes.
  std::pmr::vector<LaneBooking> bookings_;
  std::pmr::vector<std::optional<LaneSlot>> slots_;
  std::pmr::vector<Histogram> histograms_;
  std::vector<DirectionName> names_;
  std::vector<Lane*> lanes_;  // by direction; null for another worker's
  std::vector<Lan> lans_;
  pipeline::Agenda<LaneBooking, agenda_tick> agenda_;
  pipeline::Agenda<LaneBooking> up_legs_;
  Departures<rte_mbuf*> switched_{};  // kept here, since making one clears it
  UnseenWaits waits_;
  Time latest_poll_{};
  Errands errands_;
};

}  // namespace

std::unique_ptr<Worker> make_worker(std::span<const Route> routes, ChunkPool& chunks, const MbufPool& mbufs,
                                    std::uint32_t hold_limit, ReadClock read_clock) {
  return std::make_unique<PollingWorker>(routes, chunks, mbufs, hold_limit, read_clock);
}

}  // namespace linksmith
