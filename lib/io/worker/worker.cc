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
// See Direction::keep_up(). One shard is served at a time.
constexpr Duration keep_up_interval = std::chrono::microseconds(10);
constexpr std::size_t rules_per_keep_up = 8;

struct Lan {
  std::vector<std::uint32_t> down_legs;
  LearningSwitch fabric{down_legs.size()};
};

struct Plans final : PreparedRevisions {
  std::span<const Revision> revisions;
  std::vector<std::unique_ptr<pipeline::Plan>> plans;
};

// Gives DirectionContext a constructor, so that std::optional can build it in place.
struct DirectionSlot : DirectionContext {
  DirectionSlot(const Route& route, const RxPort& rx, TxBuffer* buffer, DirectionTimer& its_timer,
                Histogram& histogram, MbufStore& store, ChunkPool& chunks, EventScheduler& scheduler)
      : DirectionContext{rx,
                         buffer,
                         route.out.channel,
                         route.settings.index,
                         its_timer,
                         nullptr,
                         buffer != nullptr ? buffer->port().send_lead() : Duration::zero(),
                         LatenessLog(histogram),
                         {route.settings, store, chunks, scheduler, route.shard}} {
    if ((lead != Duration::zero() || in.has_nic_stamps) && tx_buffer != nullptr) direction.run_ahead(lead);
    direction.follow_rx_wait(in.wait);
    timer.context = this;
    if (tx_buffer != nullptr) tx_buffer->add_direction(*this);
  }
};

struct AddedDirection {
  DirectionTimer timer;
  Histogram histogram;
  std::optional<DirectionSlot> slot;
};

constexpr std::size_t arena_bytes(std::size_t contexts) {
  return (contexts + 1) * (sizeof(DirectionTimer) + sizeof(std::optional<DirectionSlot>) + sizeof(Histogram));
}

class PollingWorker final : public Worker {
 public:
  PollingWorker(std::span<const Route> routes, ChunkPool& chunks, const MbufPool& mbufs,
                std::uint32_t hold_limit, ReadClock read_clock)
      : store_(mbufs, hold_limit),
        chunks_(chunks),
        read_clock_(read_clock),
        arena_(arena_bytes(routes.size())),
        timers_(routes.size(), &arena_),
        slots_(routes.size(), &arena_),
        histograms_(routes.size(), &arena_) {
    rx_ports_.reserve(routes.size());  // each DirectionContext points into this vector
    std::map<std::uint32_t, std::vector<std::uint32_t>> down_legs;
    for (std::size_t i = 0; i < routes.size(); ++i) {
      const Route& route = routes[i];
      add(route, slots_[i], timers_[i], histograms_[i]);
      if (route.in.port == nullptr) down_legs[route.in.channel].push_back(route.settings.index);
    }
    for (auto& [number, legs] : down_legs) {
      while (lans_.size() < number) lans_.push_back({});  // placeholders for other workers' LANs
      lans_.push_back({std::move(legs)});
    }
  }

  ~PollingWorker() override {
    for (const RxPort& rx : rx_ports_) {
      if (rx.gate) store_.discard(rx.gate->held());
    }
  }

  Time poll(Time now) noexcept override {
    bool active = false;
    for (RxPort& rx : rx_ports_) {
      if (!(rx.gate ? receive_in_turn(rx, now) : receive(rx, now))) continue;
      active = true;
      // Send now, while the mbufs that receiving has just freed are still in the cache.
      if (&rx != &rx_ports_.back()) send_due(now);
    }
    reschedule_changed();
    if (!lans_.empty()) run_switches(now);
    if (!shards_.empty()) keep_up(now);
    active = send_due(now) || active;
    active = control_calls_.serve(now) || active;
    reschedule_changed();
    latest_poll_ = now;
    return active ? now : std::min(timer_queue_.next_deadline(), up_legs_.next_deadline());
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
    for (const auto& [context, name] : own_) reschedule(*context);
  }

  void catch_up() noexcept override {
    for (DirectionContext* const shard : shards_) shard->direction.catch_up();
  }

  void add(const Route& route) override {
    AddedDirection& added = added_.emplace_back();
    add(route, added.slot, added.timer, added.histogram);
  }

  void revise(PreparedRevisions& prepared, Time now) override {
    const auto& all = static_cast<Plans&>(prepared);
    for (std::size_t i = 0; i < all.plans.size(); ++i) {
      DirectionContext& context = *contexts_[all.revisions[i].settings.index];
      context.direction.revise(all.revisions[i], *all.plans[i], context.time_of_change(now));
      reschedule(context);
    }
  }

  void rewind(std::uint32_t direction, Time now) override {
    contexts_[direction]->direction.rewind(contexts_[direction]->time_of_change(now));
    reschedule(*contexts_[direction]);
  }

  void watch(std::uint32_t direction, const Taps& taps, bool on,
             const std::vector<std::string>& rules) override {
    contexts_[direction]->direction.watch(taps, on, rules);
  }

  void set_tap(std::uint32_t direction, FrameTap* tap) noexcept override {
    contexts_[direction]->tap = tap;
    reschedule(*contexts_[direction]);
  }

  std::optional<Time> inject(std::uint32_t direction, Bytes probe, std::uint64_t draw,
                             InternalProbeSink& probe_sink, Time now) noexcept override {
    DirectionContext& context = *contexts_[direction];
    rte_mbuf* const frame = store_.make(probe);
    if (frame == nullptr || !context.direction.inject(frame, context.present(now), draw, probe_sink))
      return std::nullopt;
    reschedule(context);
    return context.present(now);
  }

  DirectionCounters state(std::uint32_t direction) const noexcept override {
    const DirectionContext& context = *contexts_[direction];
    return {accounts_of(context), context.direction.queued(), context.direction.is_trunk_busy()};
  }

  const TransitTimes& transit(std::uint32_t direction) const noexcept override {
    return contexts_[direction]->direction.transit();
  }

  std::vector<RuleResult> rule_results(std::uint32_t direction) const override {
    return contexts_[direction]->direction.rule_results();
  }

  void add_lateness(std::uint32_t direction, LatenessHistograms& sum) const override {
    sum.add(contexts_[direction]->lateness.histogram(), contexts_[direction]->direction.join_lateness());
  }

  bool hands_over_early(std::uint32_t direction) const noexcept override {
    return contexts_[direction]->lead != Duration::zero() && contexts_[direction]->direction.is_ahead();
  }

  const Conditions& conditions(std::uint32_t direction, Time now) noexcept override {
    return contexts_[direction]->direction.conditions(contexts_[direction]->present(now));
  }

  std::vector<std::pair<std::string, Change>> rule_changes(std::uint32_t direction) const override {
    return contexts_[direction]->direction.rule_changes();
  }

  std::vector<std::uint64_t> sent_bytes_by_rule(std::uint32_t direction) const override {
    return contexts_[direction]->direction.sent_bytes_by_rule();
  }

  void report(RunResult& result) const override {
    for (const auto& [own, name] : own_) {
      const DirectionContext& context = *own;
      result.directions.push_back({name, accounts_of(context), Lateness{}, context.index,
                                   context.direction.pattern_results(latest_poll_),
                                   context.direction.transit().figures(), context.direction.rule_results()});
    }
    result.note_firings(scheduler_);
  }

  RxRingWaits rx_ring_waits() const noexcept override { return waits_; }
  std::uint32_t peak_held_mbufs() const noexcept override { return store_.peak_held(); }

 private:
  void add(const Route& route, std::optional<DirectionSlot>& slot, DirectionTimer& timer,
           Histogram& histogram) {
    RxPort& rx = rx_port_at(route.in.port);
    DirectionContext& context =
        slot.emplace(route, rx, tx_buffer_at(route.out.port), timer, histogram, store_, chunks_, scheduler_);
    contexts_.resize(std::max<std::size_t>(contexts_.size(), context.index + 1));
    contexts_[context.index] = &context;
    own_.emplace_back(&context, route.name);
    if (route.shard.shared) shards_.push_back(&context);
    if (route.shard.shared && rx.has_nic_stamps && !rx.gate)
      rx.gate = std::make_unique<RxPort::Gate>(route.shard.shared->watermarks(), RxPort::ArrivalOf{});
    // A long pause of a shard shows, whatever its stamps.
    if (route.shard.shared) rx.stamps = false;
    if (rx.port == nullptr) return;
    if (rx.contexts.size() <= route.in.channel) rx.contexts.resize(route.in.channel + 1);
    rx.contexts[route.in.channel] = &context;
    rx.shard = route.shard.shared && rx.contexts.size() == 1 ? &context : nullptr;
    rx.feeds_lan = rx.feeds_lan || route.out.port == nullptr;
  }

  RxPort& rx_port_at(Port* port) {
    if (port == nullptr) return switches_;
    const auto known = std::ranges::find(rx_ports_, port, &RxPort::port);
    return known != rx_ports_.end() ? *known : rx_ports_.emplace_back(RxPort{port});
  }

  TxBuffer* tx_buffer_at(Port* port) {
    if (port == nullptr) return nullptr;
    const auto known =
        std::ranges::find(tx_buffers_, port, [](const TxBuffer& buffer) { return &buffer.port(); });
    return known != tx_buffers_.end() ? &*known : &tx_buffers_.emplace_back(*port, chunks_, read_clock_);
  }

  static Accounts accounts_of(const DirectionContext& context) noexcept {
    Accounts accounts = context.direction.accounts();
    if (context.tx_buffer != nullptr) context.tx_buffer->correct(accounts, context);
    return accounts;
  }

  void reschedule(DirectionContext& context) noexcept {
    const Time next = context.next_call();
    context.tx_buffer == nullptr ? up_legs_.by(next, context.timer) : timer_queue_.by(next, context.timer);
  }

  void reschedule_changed() noexcept {
    scheduler_.for_each_wakeup([&](std::uint32_t index) { reschedule(*contexts_[index]); });
  }

  // Follows what the other workers do to the directions that are spread.
  void keep_up(Time now) noexcept {
    scheduler_.read_notices(now);
    if (now < next_keep_up_) return;
    next_keep_up_ = now + keep_up_interval;
    shards_[++kept_up_ % shards_.size()]->direction.keep_up(rules_per_keep_up);
  }

  // Reads one burst. If it had frames, refreshes `now`.
  [[gnu::always_inline]] std::span<rte_mbuf*> read_burst(RxPort& rx, std::array<rte_mbuf*, burst_size>& burst,
                                                         Time& now) noexcept {
    const std::span frames(burst.data(), rx.port->receive(burst));
    if (rx.shard != nullptr && !frames.empty()) rx.shard->direction.prefetch_shared_state();
    if (rx.has_meta) {
      rx.received_until = !frames.empty()     ? meta_field_.of(frames.back()).arrival
                          : rx.has_nic_stamps ? now - rx.port->stamp_lag()
                                              : now;
    }
    // Read the clock after receiving. An older reading could precede a frame's arrival, and send it early.
    if (!frames.empty()) now = read_clock_();
    if (!rx.stamps) note_wait(rx, frames.size(), now);
    return frames;
  }

  // Returns whether there were frames.
  bool receive(RxPort& rx, Time& now) noexcept {
    std::array<rte_mbuf*, burst_size> burst;
    const std::span frames = read_burst(rx, burst, now);
    if (frames.empty()) return false;
    rx.has_meta ? admit_by_channel(rx, frames) : admit(*rx.contexts[0], frames, now);
    return true;
  }

  [[gnu::noinline]] bool receive_in_turn(RxPort& rx, Time& now) noexcept {
    RxPort::Gate& gate = *rx.gate;
    if (std::array<rte_mbuf*, burst_size> burst; gate.held().empty()) gate.hold(read_burst(rx, burst, now));
    if (now >= rx.next_look_at_delays) rx.look_at_delays(now);
    const std::span frames = gate.take(now);
    if (!frames.empty()) {
      rx.received_until = meta_field_.of(frames.back()).arrival;
      rx.wait = gate.overtaken_for(frames.front(), now);
    }
    admit_by_channel(rx, frames);
    rx.received_until = gate.publish(rx.received_until);
    return !frames.empty() || !gate.held().empty();
  }

  void note_wait(RxPort& rx, std::size_t received, Time now) noexcept {
    if (received != 0) waits_.pause = std::max(waits_.pause, now - rx.polled_at);
    if (rx.drained_at != never && rx.loses_times) rx.wait = now - rx.drained_at;
    rx.full_burst = std::max(rx.full_burst, received);
    if (received < rx.full_burst || rx.drained_at == never) {
      rx.drained_at = now;
    } else if (rx.polled_at > rx.drained_at && now - rx.drained_at > waits_.backlog &&
               !rx.port->makes_frames()) {
      waits_.backlog = now - rx.drained_at;
    }
    rx.polled_at = now;
  }

  void admit_by_channel(const RxPort& rx, std::span<rte_mbuf*> frames) noexcept {
    struct Share {
      DirectionContext* context;
      rte_mbuf** frames;
      std::size_t count;
      Duration::rep arrival;
    };
    std::array<Share, burst_size> shares;
    std::size_t count = 0;
    for (std::size_t first = 0, end = 0; first < frames.size(); first = end) {
      const MbufMeta meta = meta_field_.of(frames[end++]);
      while (end < frames.size() && meta_field_.of(frames[end]) == meta) ++end;
      shares[count] = {rx.context_on(meta.channel), &frames[first], end - first,
                       meta.arrival.time_since_epoch().count()};
      shares[count].context != nullptr ? void(++count) : store_.discard(frames.subspan(first, end - first));
    }
    for_each_prefetched(
        std::span(shares).first(count),
        [](const Share& share) __attribute__((always_inline)) { share.context->prefetch_state<true>(); },
        [](const Share& share)
            __attribute__((always_inline)) { share.context->direction.prefetch_records<true>(); },
        [&](const Share& share) {
          admit(*share.context, {share.frames, share.count}, Time(Duration(share.arrival)));
        });
  }

  void admit(DirectionContext& context, std::span<rte_mbuf*> frames, Time arrival) noexcept {
    if (context.tap != nullptr) [[unlikely]] {
      tap_arrivals(context, frames, arrival);
    }
    const bool is_scheduled = context.direction.next_deadline_is_settled();
    context.direction.receive(frames, arrival);
    if (!is_scheduled) reschedule(context);
  }

  [[gnu::noinline]] void tap_arrivals(DirectionContext& context, std::span<rte_mbuf*> frames,
                                      Time arrival) noexcept {
    context.tap->on_arrival(tapped(frames, views_), arrival);
  }

  // Switches the up legs' frames in deadline order, with each deadline as the arrival time on the down leg.
  // Lateness then neither accumulates across a switch, nor decides which frames fit into a down leg's queue.
  void run_switches(Time now) noexcept {
    for (const RxPort& rx : rx_ports_) now = rx.feeds_lan ? std::min(now, rx.received_until) : now;
    while (const DirectionTimer* const timer = up_legs_.pop_due(now)) {
      DirectionContext* const context = timer->context;
      // A trunk's step may give another leg an earlier frame.
      const Time others = context->direction.is_on_trunk() ? Time{} : up_legs_.next_deadline();
      const Time until = std::min(now, std::max(context->direction.next_deadline(), others));
      Departures<rte_mbuf*>& due = switched_;
      due.count = 0;
      context->direction.release(until, until, due);
      for (std::size_t i = 0; i < due.count; ++i) switch_frame(*context, due.frames[i], due.deadlines[i]);
      reschedule(*context);
      reschedule_changed();
    }
    switches_.received_until = now;
  }

  void switch_frame(const DirectionContext& up_leg, rte_mbuf* frame, Time arrival) noexcept {
    Lan& lan = lans_[up_leg.out_channel];
    const std::uint32_t sender = up_leg.index + 1;
    const auto pass = [&](std::uint32_t leg, rte_mbuf* copy) {
      copy == nullptr ? contexts_[leg]->direction.miss()
                      : contexts_[leg]->direction.receive({&copy, 1}, arrival);
      reschedule(*contexts_[leg]);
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
    for (std::array<DirectionContext*, burst_size> group; timer_queue_.next_deadline() <= now;) {
      std::size_t count = 0;
      for (const DirectionTimer* timer = nullptr;
           count < group.size() && (timer = timer_queue_.pop_roughly(now)) != nullptr;)
        group[count++] = timer->context;
      for_each_prefetched(
          std::span(group).first(count),
          [](const DirectionContext* context)
              __attribute__((always_inline)) { context->prefetch_state<false>(); },
          [](const DirectionContext* context)
              __attribute__((always_inline)) { context->direction.prefetch_records<false>(); },
          [&](DirectionContext* context) { send(*context, now); });
    }
    bool waiting = false;
    for (TxBuffer& tx_buffer : tx_buffers_) {
      tx_buffer.flush();
      waiting = waiting || !tx_buffer.empty();
    }
    return waiting;
  }

  [[gnu::noinline]] bool is_held(DirectionContext& context, Time now) const noexcept {
    return context.tap->may_hold(now) &&
           context.tap->holds(now, context.direction.accounts().received, chunks_.is_nearly_full());
  }

  void send(DirectionContext& context, Time now) noexcept {
    if (context.tap != nullptr && is_held(context, now)) [[unlikely]] {
      return timer_queue_.by(now + FrameTap::check_interval, context.timer);
    }
    for (int turn = 0; turn < bursts_per_turn && context.tx_buffer->take_from(context, now);) ++turn;
    timer_queue_.by(std::max(context.next_call(), now + Duration(1)), context.timer);
  }

  MbufStore store_;
  ChunkPool& chunks_;
  ReadClock read_clock_;
  MbufMetaField meta_field_;
  EventScheduler scheduler_;
  RxPort switches_{nullptr};
  std::vector<RxPort> rx_ports_;
  std::deque<TxBuffer> tx_buffers_;
  HugeArena arena_;
  // These three are in the order of the first routes.
  std::pmr::vector<DirectionTimer> timers_;
  std::pmr::vector<std::optional<DirectionSlot>> slots_;
  std::pmr::vector<Histogram> histograms_;
  std::deque<AddedDirection> added_;
  std::vector<std::pair<DirectionContext*, DirectionName>> own_;
  std::vector<DirectionContext*> contexts_;  // by direction; null for another worker's
  std::vector<Lan> lans_;
  std::vector<DirectionContext*> shards_;  // of the directions that are spread
  std::size_t kept_up_ = 0;
  Time next_keep_up_{};
  pipeline::TimerQueue<DirectionTimer, agenda_tick> timer_queue_;
  pipeline::TimerQueue<DirectionTimer> up_legs_;
  Departures<rte_mbuf*> switched_{};  // a member, to avoid zeroing it on every use
  RxRingWaits waits_;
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
