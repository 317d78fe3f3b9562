// One direction of a link. The caller supplies the time, so the workers, replay and the tests all run the
// same code. Every stage works from a frame's arrival time and the previous departure, not from "now": a late
// call delays frames but does not move later deadlines.
//
// This class moves frames between their FrameStore and the Pipeline's records.
#pragma once

#include <netinet/in.h>

#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "link/packet/edits.h"
#include "link/pipeline/pipeline.h"

namespace linksmith::pipeline {

// Belongs to one thread; a spread direction has one for each shard. `store`, `pool` and `scheduler` must
// outlive it.
template <FrameStore Store>
class Direction final : FrameAccess, Immovable {
 public:
  using Frame = typename Store::Frame;

  Direction(const DirectionSettings& settings, Store& store, ChunkPool& pool, EventScheduler& scheduler,
            Shard shard = {})
      : store_(store),
        pipeline_(settings, pool, *this, scheduler, std::move(shard)),
        scheduler_(scheduler),
        index_(settings.index),
        is_tagged_(settings.is_tagged) {
    promise(WorstCase(settings, WorstCase::DefaultQueue::guaranteed_part).preallocation().bounded_need);
    watch(settings.taps, true);
  }

  ~Direction() {
    pipeline_.clear();
    promise(0);
  }

  // Takes ownership of `frames`, which all arrived at `arrival`. A time earlier than the previous arrival is
  // treated as equal to it.
  void receive(std::span<const Frame> frames, Time arrival) noexcept {
    for (std::size_t i = 0; watched_ && i < frames.size(); ++i)
      capture(taken_in_, EventType::take_in, frames[i], arrival);
    for (; frames.size() > burst_size; frames = frames.subspan(burst_size))
      receive_burst(frames.data(), burst_size, arrival);
    with_count(frames.size(), [&](auto count) { receive_burst(frames.data(), count, arrival); });
  }

  // Takes ownership of an internal probe, which `probe_sink` gets when it leaves. The random value `draw`
  // decides whether the probe is lost. Returns false if the queue had no room for it.
  bool inject(Frame frame, Time arrival, std::uint64_t draw, InternalProbeSink& probe_sink) noexcept {
    probe_sink_ = &probe_sink;
    Arrival probe;
    describe(frame, probe);
    const InjectResult entry = pipeline_.inject(probe, arrival, draw);
    finish(probe);
    return entry != InjectResult::no_room;
  }

  // Counts a frame that arrived but was dropped for lack of a buffer.
  void miss() noexcept {
    ++reporter().accounts.received;
    ++reporter().accounts.dropped(Drop::memory);
  }

  // Appends the frames whose deadlines are at or before `now` to `out`, until it is full. Every frame that
  // arrived before `received_until` must have been given to receive(). The queue is not drained past that
  // time, so that a frame still in the RX ring finds the queue as it was when the frame arrived.
  [[gnu::flatten]] void release(Time now, Time received_until, Departures<Frame>& out) noexcept {
    const Time until = pipeline_.prepare_release(now, received_until);
    pipeline_.context().line.release(until, burst_size - out.count, [&](auto run) {
      with_count(run.count, [&](std::size_t count) {
        run.count = count;
        const std::size_t first = out.count;
        unpack(run, out);
        for (std::size_t i = 0; watched_ && first + i < out.count; ++i)
          capture(sent_, EventType::send, out.frames[first + i], std::max(now, run[i].time), run[i].rule());
        leave(run);
      });
      return true;
    });
  }

  // For ports that keep time themselves. release() then returns frames up to `lead` before their deadlines,
  // and need not wait for frames in the RX ring that the link's delay keeps from overtaking. After a trigger
  // or a live change that shortens the delay, no frame leaves before those that have been released.
  void run_ahead(Duration lead) noexcept { pipeline_.run_ahead(lead); }

  // Whether, after run_ahead(), frames are indeed returned before their deadlines.
  bool is_ahead() const noexcept { return pipeline_.is_ahead(); }
  // `wait` must outlive the direction. It says how long the frames that receive() is given may have waited
  // without their arrival times showing it, which Accounts::bunched_drops needs.
  void follow_rx_wait(const Duration& wait) noexcept { pipeline_.context().rx_wait = &wait; }
  // If so, a call to one direction may make others' next deadlines earlier. The scheduler names those.
  bool is_on_trunk() const noexcept { return pipeline_.context().is_on_trunk; }
  bool is_trunk_busy() const noexcept { return pipeline_.is_trunk_busy(); }
  // No frame that arrives now leaves sooner than this.
  Duration least_delay() const noexcept { return pipeline_.least_delay(); }

  // For a thread with many directions. Some time before receive() or release(), call prefetch_state(), and a
  // little later prefetch_records().
  template <bool Receives>
  [[gnu::always_inline]] void prefetch_state() const noexcept {
    pipeline_.prefetch_state<Receives>();
  }
  template <bool Receives>
  [[gnu::always_inline]] void prefetch_records() const noexcept {
    pipeline_.prefetch_records<Receives>();
  }

  // Frees released frames that the TX port had no room for, and counts them as dropped instead of sent.
  void take_back(std::span<const Frame> frames, Time now) noexcept {
    for (Frame frame : frames)
      pipeline_.take_back(Store::bytes(frame), Store::length(frame), Store::priority(frame), now);
    for (Frame frame : frames) store_.discard(frame);
  }

  // Nothing is due before this time. Calling release() then makes progress, but may return no frame yet.
  Time next_deadline() const noexcept { return pipeline_.next_deadline(); }
  // Whether next_deadline() will stay the same whatever frames are received.
  bool next_deadline_is_settled() const noexcept { return pipeline_.next_deadline_is_settled(); }

  Accounts accounts() const noexcept { return pipeline_.context().reporter.accounts; }
  // The frames and bytes in the queues.
  Amount queued() const noexcept { return pipeline_.queued(); }
  const TransitTimes& transit() const noexcept { return pipeline_.context().transit; }
  // The first result is for the packets that match no rule; one for each rule follows.
  std::vector<RuleResult> rule_results() const { return pipeline_.rule_results(); }
  // RuleResult::accounts.sent_bytes, by RuleResult::id. It is much quicker to get.
  std::vector<std::uint64_t> sent_bytes_by_rule() const { return pipeline_.sent_bytes_by_rule(); }
  // For a run that ends at `end`, in the order of Shaping::all_patterns().
  std::vector<PatternResult> pattern_results(Time end) const { return pipeline_.pattern_results(end); }

  // What shards share is in another core's cache. Call this as soon as frames have come. Any sooner, and
  // the other core often takes it back.
  void prefetch_shared_state() const noexcept { pipeline_.prefetch_shared_state(); }
  // How long after their arrivals a shard's frames joined the shared queue; null unless it is a shard. That
  // moves their deadlines, so the lateness of their departures leaves it out.
  const Histogram* join_lateness() const noexcept { return pipeline_.join_lateness(); }
  const Shard& shard() const noexcept { return pipeline_.shard(); }
  // A shard must be called every few dozen microseconds, or else a packet that follows a long pause waits
  // while its random streams pass over the other shards' positions. Each call serves so many rules, in turn.
  void keep_up(std::size_t rules) noexcept { pipeline_.keep_up(rules); }
  // Brings a shard level with the others, while none takes frames. All shards must do this before their
  // results are read, and before any of them is revised or rewound. None may take frames until all have been.
  void catch_up() noexcept {
    scheduler_.read_all_notices();
    pipeline_.catch_up();
  }

  // Control methods. Call them between bursts; they may allocate. Every frame that arrived before `now` must
  // have been given to receive().

  // The keys in force at `now`, including the changes made by triggers and scheduled events.
  const Conditions& conditions(Time now) noexcept {
    pipeline_.advance(now);
    if (is_on_trunk()) pipeline_.context().wake();
    return pipeline_.conditions();
  }

  // What those have set in rules, by the rules' names. Call conditions() first.
  std::vector<std::pair<std::string, Change>> rule_changes() const { return pipeline_.rule_changes(); }
  // Builds the Plan for revise(). Any thread may call this, and that thread should also destroy the Plan.
  static std::unique_ptr<Plan> prepare(const Revision& revision) {
    return std::make_unique<Plan>(revision.settings, revision.rewires);
  }

  void revise(const Revision& revision, Plan& plan, Time now) {
    promise(plan.preallocation.bounded_need);
    pipeline_.revise(plan, revision, now);
  }

  // Restarts the patterns and the random streams.
  void rewind(Time now) {
    scheduler_.run_until(now);
    pipeline_.rewind(now);
  }

  // Starts or stops capturing received and sent frames to `taps`: those of the rules with these names, or
  // all.
  void watch(const Taps& taps, bool on, const std::vector<std::string>& rules = {}) {
    for (const auto& [sink, sinks] : {std::pair{taps.taken_in, &taken_in_}, {taps.sent, &sent_}}) {
      std::erase_if(*sinks, [its = sink](const Watcher& watcher) { return watcher.sink == its; });
      if (on && sink != nullptr) sinks->push_back({sink, rules});
    }
    watched_ = !taken_in_.empty() || !sent_.empty();
  }

 private:
  struct Watcher {
    EventSink* sink;
    std::vector<std::string> rules;
  };

  Reporter& reporter() noexcept { return pipeline_.context().reporter; }

  void promise(std::uint64_t bytes) noexcept {
    pipeline_.context().pool.promised += bytes - std::exchange(promised_, bytes);
  }

  // A large frame stays in its buffer if the store allows.
  [[gnu::always_inline]] void describe(Frame frame, Arrival& to) noexcept {
    const MutableBytes bytes = Store::bytes(frame);
    const std::uint32_t length = Store::length(frame);
    std::uint32_t size = length;
    if (length > longest_small_frame || bytes.size() != length)
      size = store_.hold(frame)                                            ? tag::held
             : bytes.size() == length && length <= RecordLog::longest_body ? length
                                                                           : tag::unstorable;
    const std::uint32_t priority = Store::priority(frame);
    to.frame = frame;
    to.data = bytes.data();
    to.size = static_cast<std::uint32_t>(bytes.size());
    to.length = length;
    to.tag = size | priority << tag::priority_shift;
    to.timing = 0;
  }

  void receive_burst(const Frame* first, auto count, Time arrival) noexcept {
    const std::span<const Frame> frames(first, count);
    Burst burst;
    burst.count = frames.size();
    bool are_all_reusable = true;
    std::uint16_t type_bytes = 0;
    Arrival* to = burst.frames.data();
    for (const Frame *frame = frames.data(), *const end = frame + frames.size(); frame != end;) {
      burst.is_uniform = frame == frames.data();
      describe(*frame, *to);
      const Arrival& model = *to++;
      const typename Store::FrameLayout likeness(*frame++);
      const std::uint32_t length = model.length;
      const std::uint32_t its_tag = model.tag;
      const bool is_packed = (its_tag & tag::size_mask) == length && length >= ethernet_header_size;
      burst.longest = std::max(burst.longest, length);
      burst.type_bits |= model.type();
      are_all_reusable = are_all_reusable && is_packed && store_.is_reusable(frame[-1]);
      for (; is_packed && length <= longest_small_frame && frame != end && likeness.fits(*frame);
           ++frame, ++to) {
        std::uint8_t* const data = Store::bytes(*frame).data();
        std::uint16_t type = 0;
        std::memcpy(&type, data + ether_type_offset, sizeof type);
        type_bytes |= type;
        *to = {*frame, data, length, length, its_tag, 0};
      }
    }
    burst.type_bits |= ntohs(type_bytes);
    pipeline_.receive(burst, arrival);
    if (are_all_reusable) return store_.reuse(frames);
    for (const Arrival& frame : std::span(burst.frames).first(burst.count)) finish(frame);
  }

  // A bundle is prefetched one chunk ahead. A ScatteredRun needs nothing: the Calendar has prefetched it.
  [[gnu::always_inline]] static void fetch_ahead(const RecordRun& run, Record& record,
                                                 std::size_t body) noexcept {
    const std::byte* const later = reinterpret_cast<std::byte*>(&record) + run.ahead;
    prefetch(later, 2 * cache_line);
    for (std::size_t offset = 2 * cache_line; offset < sizeof(Record) + body; offset += cache_line)
      prefetch(later + offset);
  }
  static void fetch_ahead(const ScatteredRun& /*run*/, Record& /*record*/, std::size_t /*body*/) noexcept {}

  void leave(const RecordRun& run) noexcept {
    pipeline_.context().pool.leave(run.first, static_cast<std::uint32_t>(run.count));
  }
  void leave(const ScatteredRun& run) noexcept {
    for (std::size_t i = 0; i < run.count; ++i) pipeline_.context().pool.leave(&run[i]);
  }

  // Adds the run's frames to `out`.
  void unpack(const auto run, Departures<Frame>& out) noexcept {
    Record& first = run[0];
    const std::uint32_t length = first.tag & tag::size_mask;
    const std::size_t count = run.count;
    Frame* const frames = &out.frames[out.count];
    Time* const deadlines = &out.deadlines[out.count];
    const auto for_each = [=](std::size_t body, auto frame_of) {
      for (std::size_t i = 0; i < count; ++i) {
        Record& record = run[i];
        fetch_ahead(run, record, body);
        deadlines[i] = record.time;
        frames[i] = frame_of(record, i);
      }
    };
    std::uint64_t bytes = 0;
    if (first.is_probe()) [[unlikely]] {
      return probe_sink_->take(bytes_of(first), first.time);
    }
    if (length == tag::held) {
      for_each(0, [&](Record& record, std::size_t) {
        bytes += record.held().length;
        store_.resume(static_cast<Frame>(record.held().frame));
        return static_cast<Frame>(record.held().frame);
      });
    } else if (const Frame* const blanks = store_.take_blanks(count, length)) {
      bytes = count * length;
      with_copier(length, [&, priority = first.priority()](auto copy) {
        for_each(std::is_same_v<decltype(copy), AnyCopier> ? length : 0, [=](Record& record, std::size_t i) {
          Frame frame = blanks[i];
          copy(Store::resize(frame, length, priority), record.body());
          return frame;
        });
      });
    } else {
      return lose(run);
    }
    out.count += count;
    for (std::size_t i = 0; pipeline_.context().is_up_leg && i < count; ++i)
      Store::set_carry(frames[i], pipeline_.carry_of(run[i]));
    Accounts& accounts = reporter().accounts;
    accounts.sent += count;
    accounts.sent_bytes += bytes;
    accounts.in_flight -= count;
    if (!pipeline_.has_had_rules()) return;
    Accounts* const by_rule = reporter().by_rule.data();
    for (std::size_t i = 0; i < count; ++i) {
      Record& record = run[i];
      if (record.rule() == 0) continue;
      ++by_rule[record.rule()].sent;
      by_rule[record.rule()].sent_bytes += record.length();
    }
  }

  // Drops frames for which the store has no buffers.
  [[gnu::noinline]] void lose(const auto run) noexcept {
    reporter().accounts.in_flight -= run.count;
    for (std::size_t i = 0; i < run.count; ++i) {
      Record& record = run[i];
      reporter().drop(Drop::memory, pipeline_.context().frame_info_of(record, record.time));
    }
  }

  MutableBytes bytes_of(Record& record) noexcept override {
    return record.is_held() ? Store::bytes(static_cast<Frame>(record.held().frame))
                            : MutableBytes(record.body(), record.length());
  }

  void free_record(Record& record) noexcept override {
    if (record.is_held()) finish({record.held().frame, nullptr, 0, 0, tag::held, 0});
  }

  LegCarry carry_of(const Arrival& frame) noexcept override {
    return Store::carry(static_cast<Frame>(frame.frame));
  }

  void set_pcp(Arrival& frame, std::uint8_t pcp) noexcept override {
    frame.tag = (frame.tag & ~(7U << (tag::priority_shift + 1))) | unsigned{pcp} << (tag::priority_shift + 1);
    if ((frame.tag & tag::size_mask) == tag::held)
      Store::set_priority(static_cast<Frame>(frame.frame), frame.tag >> tag::priority_shift & 0xfU);
    if (!is_tagged_) set_vlan_priority(frame.bytes(), pcp);
  }

  bool clone(const Arrival& frame, Arrival& copy) noexcept override {
    Frame made = store_.clone(static_cast<Frame>(frame.frame));
    if (made != nullptr) describe(made, copy);
    return made != nullptr;
  }

  void finish(const Arrival& frame) noexcept override {
    if (frame.frame == nullptr) return;
    if ((frame.tag & tag::size_mask) == tag::held) store_.resume(static_cast<Frame>(frame.frame));
    store_.discard(static_cast<Frame>(frame.frame));
  }

  // `rule` is the id of the frame's rule, if that is known.
  [[gnu::noinline]] void capture(const std::vector<Watcher>& watchers, EventType type, Frame frame, Time time,
                                 std::optional<std::uint16_t> rule = {}) noexcept {
    for (const auto& [sink, rules] : watchers) {
      if (!rules.empty() && !rule)
        rule = pipeline_.rule_of(Store::bytes(frame), Store::length(frame), Store::priority(frame));
      const auto has_it = [&](const std::string& name) { return pipeline_.is_within(*rule, name); };
      if (rules.empty() || std::ranges::any_of(rules, has_it))
        sink->take({.time = time, .direction = index_, .length = Store::length(frame), .type = type},
                   Store::bytes(frame));
    }
  }

  // The members used for every frame come first, to share cache lines.
  Store& store_;
  bool watched_ = false;
  Pipeline pipeline_;

  EventScheduler& scheduler_;
  std::uint32_t index_;
  bool is_tagged_;
  std::uint64_t promised_ = 0;
  std::vector<Watcher> taken_in_;
  std::vector<Watcher> sent_;
  InternalProbeSink* probe_sink_ = nullptr;
};

}  // namespace linksmith::pipeline
