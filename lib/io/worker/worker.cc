#include "io/worker/worker.h"

#include <algorithm>
#include <deque>
#include <map>
#include <memory_resource>
#include <utility>

#include "core/huge_arena.h"
#include "io/worker/learning_switch.h"
#include "io/worker/tx_buffer.h"

namespace linksmith::inline worker {
namespace {

// Under overload TX has priority over RX. This limit keeps the RX rings from overflowing as a backlog drains.
constexpr int bursts_per_turn = 4;
// The timing wheel's tick in nanoseconds, which is less than one iteration of the poll loop. A timer due
// within a millisecond then mostly stays in one slot, and the timers of a slot expire together.
constexpr std::int64_t agenda_tick = 16;

struct Lan {
  std::vector<std::uint32_t> down_legs;
  LearningSwitch fabric{down_legs.size()};
};

struct Plans final : PreparedRevisions {
  std::span<const Revision> revisions;
  std::vector<std::unique_ptr<pipeline::Plan>> plans;
};

// Gives DirectionContext a constructor, so that std::optional can build it in place.
struct LaneSlot : Lane {
  LaneSlot(const Route& route, const RxPort& rx, TxBuffer* box, LaneBooking& its_booking,
           Histogram& histogram, MbufStore& store, ChunkPool& chunks, EventScheduler& scheduler)
      : Lane{rx,          box,     route.out.channel,      route.settings.index,
             its_booking, nullptr, LatenessLog(histogram), {route.settings, store, chunks, scheduler}} {
    booking.lane = this;
    if (tx_buffer != nullptr) tx_buffer->add_lane(*this);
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
    rx_ports_.reserve(routes.size());  // each DirectionContext points into this vector
    std::map<std::uint32_t, std::vector<std::uint32_t>> down_legs;
    for (std::size_t i = 0; i < routes.size(); ++i) {
      const Route& route = routes[i];
      RxPort& rx = rx_port_at(route.in.port);
      Lane& lane = slots_[i].emplace(route, rx, tx_buffer_at(route.out.port, chunks), bookings_[i],
                                     histograms_[i], store_, chunks, scheduler_);
      lanes_.resize(std::max<std::size_t>(lanes_.size(), lane.index + 1));
      lanes_[lane.index] = &lane;
      names_.push_back(route.name);
      if (rx.port == nullptr) {
        down_legs[route.in.channel].push_back(lane.index);
        continue;
      }
      if (rx.lanes.size() <= route.in.channel) rx.lanes.resize(route.in.channel + 1);
      rx.lanes[route.in.channel] = &lane;
      rx.feeds_lan = rx.feeds_lan || route.out.port == nullptr;
    }
    for (auto& [number, legs] : down_legs) {
      while (lans_.size() < number) lans_.push_back({});  // placeholders for other workers' LANs
      lans_.push_back({std::move(legs)});
    }
  }

  Time poll(Time now) noexcept override {
    bool active = false;
    for (RxPort& rx : rx_ports_) {
      if (!receive(rx, now)) continue;
      active = true;
      // Send now, while the mbufs that receiving has just freed are still in the cache.
      if (&rx != &rx_ports_.back()) send_due(now);
    }
    if (!lans_.empty()) run_switches(now);
    active = send_due(now) || active;
    active = control_calls_.serve(now) || active;
    wake_stirred();
    latest_poll_ = now;
    return active ? now : std::min(agenda_.next_deadline(), up_legs_.next_deadline());
  }

  ControlCalls& control_calls() noexcept override { return control_calls_; }

  std::unique_ptr<PreparedRevisions> prepare(std::span<const Revision> revisions) const override {
    auto prepared = std::make_unique<Plans>();
    prepared->revisions = revisions;
    for (const Revision& revision : revisions)
      prepared->plans.push_back(pipeline::Direction<MbufStore>::prepare(revision));
    return prepared;
  }

  void begin(Time now) noexcept override {
    scheduler_.begin(now);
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

  void set_tap(std::uint32_t direction, FrameTap* tap) noexcept override {
    lanes_[direction]->tap = tap;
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
    result.note_firings(scheduler_);
  }

  UnseenWaits unseen_waits() const noexcept override { return waits_; }
  std::uint32_t peak_held_mbufs() const noexcept override { return store_.peak_held(); }

 private:
  RxPort& rx_port_at(Port* port) {
    if (port == nullptr) return switches_;
    const auto known = std::ranges::find(rx_ports_, port, &RxPort::port);
    return known != rx_ports_.end() ? *known : rx_ports_.emplace_back(RxPort{port});
  }

  TxBuffer* tx_buffer_at(Port* port, const ChunkPool& chunks) {
    if (port == nullptr) return nullptr;
    const auto known = std::ranges::find(tx_buffers_, port, [](const TxBuffer& box) { return &box.port(); });
    return known != tx_buffers_.end() ? &*known : &tx_buffers_.emplace_back(*port, chunks, read_clock_);
  }

  static Accounts accounts_of(const Lane& lane) noexcept {
    Accounts accounts = lane.direction.accounts();
    if (lane.tx_buffer != nullptr) lane.tx_buffer->correct(accounts, lane);
    return accounts;
  }

  void book(Lane& lane) noexcept {
    const Time next = lane.direction.next_deadline();
    lane.tx_buffer == nullptr ? up_legs_.by(next, lane.booking) : agenda_.by(next, lane.booking);
  }

  void wake_stirred() noexcept {
    scheduler_.for_each_stirred([&](std::uint32_t index) { book(*lanes_[index]); });
  }

  // Receives one burst. If it had frames, refreshes `now` and returns true.
  bool receive(RxPort& rx, Time& now) noexcept {
    std::array<rte_mbuf*, burst_size> burst;
    const std::span frames(burst.data(), rx.port->receive(burst));
    if (rx.labelled) rx.received_until = frames.empty() ? now : label_.of(frames.back()).arrival;
    // Read the clock after receiving. An older reading could precede a frame's arrival, and send it early.
    if (!frames.empty()) now = read_clock_();
    if (!rx.stamps) note_wait(rx, frames.size(), now);
    if (frames.empty()) return false;
    rx.labelled ? admit_labelled(rx, frames) : admit(*rx.lanes[0], frames, now);
    return true;
  }

  void note_wait(RxPort& rx, std::size_t received, Time now) noexcept {
    if (received != 0) waits_.pause = std::max(waits_.pause, now - rx.polled_at);
    rx.full_burst = std::max(rx.full_burst, received);
    if (received < rx.full_burst || rx.drained_at == never) {
      rx.drained_at = now;
    } else if (rx.polled_at > rx.drained_at && now - rx.drained_at > waits_.backlog &&
               !rx.port->makes_frames()) {
      waits_.backlog = now - rx.drained_at;
    }
    rx.polled_at = now;
  }

  void admit_labelled(const RxPort& rx, std::span<rte_mbuf*> frames) noexcept {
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
      shares[count] = {rx.lane_on(label.channel), &frames[first], end - first,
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
    if (lane.tap != nullptr) [[unlikely]] {
      tap_arrivals(lane, frames, arrival);
    }
    const bool booked = lane.direction.next_deadline_is_settled();
    lane.direction.receive(frames, arrival);
    if (!booked) book(lane);
  }

  [[gnu::noinline]] void tap_arrivals(Lane& lane, std::span<rte_mbuf*> frames, Time arrival) noexcept {
    lane.tap->on_arrival(tapped(frames, views_), arrival);
  }

  // Switches the up legs' frames in deadline order, with each deadline as the arrival time on the down leg.
  // Lateness then neither accumulates across a switch, nor decides which frames fit into a down leg's queue.
  void run_switches(Time now) noexcept {
    for (const RxPort& rx : rx_ports_) now = rx.feeds_lan ? std::min(now, rx.received_until) : now;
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

  // Returns whether any frames are still waiting for room in a TX ring.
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
    for (TxBuffer& tx_buffer : tx_buffers_) {
      tx_buffer.flush();
      waiting = waiting || !tx_buffer.empty();
    }
    return waiting;
  }

  [[gnu::noinline]] bool is_held(Lane& lane, Time now) const noexcept {
    return lane.tap->may_hold(now) &&
           lane.tap->holds(now, lane.direction.accounts().received, chunks_.is_nearly_full());
  }

  void send(Lane& lane, Time now) noexcept {
    if (lane.tap != nullptr && is_held(lane, now)) [[unlikely]] {
      return agenda_.by(now + FrameTap::check_interval, lane.booking);
    }
    for (int turn = 0; turn < bursts_per_turn && lane.tx_buffer->take_from(lane, now);) ++turn;
    agenda_.by(std::max(lane.direction.next_deadline(), now + Duration(1)), lane.booking);
  }

  MbufStore store_;
  const ChunkPool& chunks_;
  ReadClock read_clock_;
  LabelField label_;
  EventScheduler scheduler_;
  RxPort switches_{nullptr};
  std::vector<RxPort> rx_ports_;
  std::deque<TxBuffer> tx_buffers_;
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
  Departures<rte_mbuf*> switched_{};  // a member, to avoid zeroing it on every use
  UnseenWaits waits_;
  Time latest_poll_{};
  ControlCalls control_calls_;
  std::array<TappedFrame, burst_size> views_{};
};

}  // namespace

std::unique_ptr<Worker> make_worker(std::span<const Route> routes, ChunkPool& chunks, const MbufPool& mbufs,
                                    std::uint32_t hold_limit, ReadClock read_clock) {
  return std::make_unique<PollingWorker>(routes, chunks, mbufs, hold_limit, read_clock);
}

}  // namespace linksmith::inline worker
