// One direction of a link. It is given the time and never reads a clock, so the workers, replay and the tests
// all run this same code. Every stage works from a frame's own arrival and the previous departure, not from
// "now": calling late delays frames but does not move later deadlines.
//
// It takes the plain path if that can carry its settings, so that effects which are off cost nothing. A
// change that its path cannot follow brings a new full path, which takes over the queue while the old delay
// line drains.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "shape/full_path.h"
#include "shape/memory_need.h"
#include "shape/plain_path.h"
#include "shape/revision.h"

namespace linksmith {

// Belongs to one thread. `store`, `pool` and `conductor` must outlive it.
template <FrameStore Store>
class Direction : Pinned {
  struct Full {
    Full(DirectionSettings given, Store& store, ChunkPool& pool, Conductor& conductor, TransitTimes& transit)
        : settings(std::move(given)), path(settings, store, pool, conductor, transit) {}

    const DirectionSettings settings;
    FullPath<Store> path;
  };

 public:
  using Frame = typename Store::Frame;
  using Successor = std::unique_ptr<Full>;

  Direction(const DirectionSettings& settings, Store& store, ChunkPool& pool, Conductor& conductor)
      : store_(store), pool_(pool), conductor_(conductor), index_(settings.index) {
    promised_ = Envelope(settings, Envelope::DefaultQueue::sure_part).bounded_need();
    pool_.promised += promised_;
    watch(settings.taps, true);
    if (settings.plain()) {
      plain_settings_ = std::make_unique<const DirectionSettings>(settings);
      plain_.emplace(*plain_settings_, store, pool, transit_);
    } else {
      full_ = std::make_unique<Full>(settings, store, pool, conductor, transit_);
      full_->path.shaper().join({});
    }
  }

  ~Direction() { pool_.promised -= promised_; }

  // Takes over `frames`, which all arrived at `arrival`. An arrival before the previous one counts as equal.
  void receive(std::span<const Frame> frames, Time arrival) noexcept {
    if (watched_) capture(taken_in_, Deed::take_in, frames, arrival);
    full_ ? full_->path.receive(frames, arrival) : plain_->receive(frames, arrival);
  }

  // Takes over one of the emulator's own probes, for `taker` to get back. `draw` decides whether it is lost.
  // False if there was no room for it.
  bool inject(Frame frame, Time arrival, std::uint64_t draw, ProbeTaker& taker) noexcept {
    const ProbeEntry entry =
        full_ ? full_->path.inject(frame, arrival, draw) : plain_->inject(frame, arrival, draw);
    taker_ = &taker;
    entry == ProbeEntry::admitted ? void(++probes_within_) : store_.discard(frame);
    return entry != ProbeEntry::no_room;
  }

  // Counts a frame that came, but for which there was no buffer.
  void miss() noexcept {
    ++settled_.received;
    ++settled_.dropped(Drop::memory);
  }

  // Adds to `out`, until that is full, the frames whose deadlines are at or before `now`. Every frame that
  // arrived before `received_until` must have been given to receive(): the queue is not drained past that
  // time, so that a frame still in its port finds the queue as it was when it arrived.
  void release(Time now, Time received_until, Departures<Frame>& out) noexcept {
    const std::size_t first = out.count;
    if (!full_) {
      plain_->release(now, received_until, out);
    } else if (!drains() || !release_earlier(now, out)) {
      full_->path.release(now, received_until, out);
    }
    if (probes_within_ != 0) take_out_probes(out, first);
    if (watched_) capture(sent_, Deed::send, {out.frames.data() + first, out.count - first}, now);
  }

  // For a thread with many directions. Some time before receive() or release(), it calls the first, and a
  // little later the one that goes with that.
  [[gnu::always_inline]] void prefetch_state() const noexcept { prefetch(this, 8 * cache_line); }
  [[gnu::always_inline]] void prefetch_for_receiving() const noexcept {
    if (!full_) plain_->log().prefetch_tail();
  }
  [[gnu::always_inline]] void prefetch_for_release() const noexcept {
    if (!full_) plain_->log().prefetch_oldest();
  }

  // Takes back released frames that the way out had no room for.
  void take_back(std::span<const Frame> frames, Time now) noexcept {
    for (Frame frame : frames) full_ ? full_->path.take_back(frame, now) : plain_->take_back(frame);
  }

  // Nothing is due before this. Calling release() then makes progress, though it may give no frame yet.
  Time next_deadline() noexcept {
    if (!full_) return plain_->next_deadline();
    Time next = plain_ ? plain_->next_deadline() : never;
    for (const Successor& earlier : retired_) next = std::min(next, earlier->path.next_deadline());
    return std::min(next, full_->path.next_deadline());
  }

  // Whether no frame that it receives can move that.
  bool next_deadline_is_settled() const noexcept { return !full_ && plain_->next_deadline_is_settled(); }

  Accounts accounts() const noexcept {
    Accounts all = settled_;
    if (plain_) all += plain_->accounts();
    for (const Successor& earlier : retired_) all += earlier->path.accounts();
    if (full_) all += full_->path.accounts();
    // The paths count probes like other frames.
    const std::uint64_t probes = std::min(probes_within_, all.in_flight);
    all.received -= probes + probes_taken_;
    all.in_flight -= probes;
    all.sent -= probes_taken_;
    all.sent_bytes -= probes_taken_ * own_probe_length;
    return all;
  }

  // What waits for the rate.
  Amount queued() const noexcept { return full_ ? full_->path.shaper().queued() : plain_->queued(); }

  Transit transit() const noexcept { return transit_.figures(); }

  // For the packets of no flow rule, and then for each rule. Empty on the plain path, which has no rules.
  std::vector<RuleResult> rule_results() const {
    return full_ ? full_->path.shaper().rule_results() : std::vector<RuleResult>();
  }

  // For a run that ends at `end`, in the order of Shaping::all_patterns().
  std::vector<PatternResult> pattern_results(Time end) const {
    return full_ ? full_->path.pattern_results(end) : plain_->pattern_results();
  }

  // The rest change it between two packets, and may allocate. Their times are as `received_until` is.

  // The keys, with what triggers and the schedule have done by then.
  const Conditions& conditions(Time now) noexcept {
    if (!full_) return plain_->conditions();
    full_->path.shaper().advance(now);
    return full_->path.shaper().conditions();
  }

  // Builds what a revision needs; null if that is nothing. For any thread, while no revision is applied.
  Successor prepare(const Revision& revision) const {
    const DirectionSettings& settings = revision.settings;
    const bool in_place =
        !revision.rewires && (full_ || (settings.plain() && plain_->can_follow(settings.shaping)));
    return in_place ? nullptr : std::make_unique<Full>(settings, store_, pool_, conductor_, transit_);
  }

  void revise(const Revision& revision, Successor successor, Time now) {
    if (successor) {
      succeed(revision, std::move(successor), now);
    } else if (full_) {
      full_->path.shaper().change(revision.change, now);
    } else {
      plain_->change(revision.change, now);
    }
  }

  // Patterns and random streams start again.
  void rewind(Time now) {
    if (!full_) return plain_->rewind();
    conductor_.run_until(now);
    full_->path.shaper().rewind(now);
  }

  // Starts or stops giving frames to the taps for those taken in and sent.
  void watch(const Taps& taps, bool on) {
    for (const auto& [sink, sinks] : {std::pair{taps.taken_in, &taken_in_}, {taps.sent, &sent_}}) {
      std::erase(*sinks, sink);
      if (on && sink != nullptr) sinks->push_back(sink);
    }
    watched_ = !taken_in_.empty() || !sent_.empty();
  }

 private:
  bool drains() const noexcept { return plain_ || !retired_.empty(); }

  void succeed(const Revision& revision, Successor successor, Time now) {
    // The old path may have been given changes for times up to the conductor's.
    now = std::max(now, conductor_.latest_post());
    Shaper& shaper = successor->path.shaper();
    const Handover handover = full_ ? full_->path.hand_over(now) : plain_->hand_over(now);
    shaper.inherit(handover, full_ ? &full_->path.shaper() : nullptr, revision.change, now);
    shaper.join(std::min(now, revision.scheduled_until));
    full_ ? successor->path.succeed(full_->path, handover) : successor->path.succeed(*plain_, handover);
    if (full_) retired_.push_back(std::move(full_));
    full_ = std::move(successor);
    forget_drained();
  }

  // False if the paths that went before have nothing due.
  [[gnu::noinline]] bool release_earlier(Time now, Departures<Frame>& out) noexcept {
    const std::size_t first = out.count;
    if (plain_) plain_->release(now, never, out);
    for (std::size_t i = first; i < out.count; ++i) Store::set_carry(out.frames[i], {});
    for (const Successor& earlier : retired_) {
      if (out.count == first) earlier->path.release(now, never, out);
    }
    forget_drained();
    return out.count != first;
  }

  void forget_drained() noexcept {
    const auto settle = [this](const Accounts& accounts) {
      if (accounts.in_flight == 0) settled_ += accounts;
      return accounts.in_flight == 0;
    };
    if (plain_ && settle(plain_->accounts())) plain_.reset();
    retired_.remove_if([&](const Successor& earlier) { return settle(earlier->path.accounts()); });
  }

  [[gnu::noinline]] void take_out_probes(Departures<Frame>& out, std::size_t first) noexcept {
    const auto is_probe = [this](Frame frame) { return taker_->is_probe(Store::bytes(frame)); };
    auto kept = static_cast<std::size_t>(
        std::ranges::find_if(out.frames.data() + first, out.frames.data() + out.count, is_probe) -
        out.frames.data());
    for (std::size_t i = kept; i < out.count; ++i) {
      if (is_probe(out.frames[i])) {
        taker_->take(Store::bytes(out.frames[i]));
        store_.discard(out.frames[i]);
        --probes_within_;
        ++probes_taken_;
      } else {
        out.frames[kept] = out.frames[i];
        out.deadlines[kept++] = out.deadlines[i];
      }
    }
    out.count = kept;
  }

  [[gnu::noinline]] void capture(const std::vector<EventSink*>& sinks, Deed deed,
                                 std::span<const Frame> frames, Time time) const noexcept {
    for (EventSink* const sink : sinks) {
      for (Frame frame : frames)
        sink->take({.time = time, .direction = index_, .length = Store::length(frame), .deed = deed},
                   Store::bytes(frame));
    }
  }

  // What each frame needs comes first. New frames go to the full path if there is one. The others then only
  // drain, oldest first.
  std::uint64_t probes_within_ = 0;
  bool watched_ = false;
  mutable TransitTimes transit_;  // prepare() only hands on its address
  Successor full_;
  std::optional<PlainPath<Store>> plain_;
  std::list<Successor> retired_;
  std::uint64_t promised_;

  std::unique_ptr<const DirectionSettings> plain_settings_;
  Store& store_;
  ChunkPool& pool_;
  Conductor& conductor_;
  std::uint32_t index_;
  std::vector<EventSink*> taken_in_;
  std::vector<EventSink*> sent_;
  Accounts settled_;  // of paths that are gone
  ProbeTaker* taker_ = nullptr;
  std::uint64_t probes_taken_ = 0;
};

}  // namespace linksmith
