// The part of a Pipeline that takes a burst from its arrival to the queues.
#include <algorithm>
#include <bit>

#include "link/packet/edits.h"
#include "link/packet/too_big.h"
#include "link/pipeline/pipeline.h"

namespace linksmith::pipeline {
namespace {

constexpr std::uint64_t bit_at(std::size_t index) { return std::uint64_t{1} << index; }

// Calls `visit` with each rule whose patterns count this rule's packets together with those of other rules.
void for_each_tallied(const Rule& rule, auto visit) {
  for (Rule* above = rule.tallied; above != nullptr; above = above->parent->tallied) visit(*above);
}

[[gnu::noinline]] std::size_t within_tallies(const Rule& rule, std::size_t count) {
  for_each_tallied(rule, [&](const Rule& above) { count = std::min(count, above.tally_left); });
  return count;
}

[[gnu::noinline]] void add_to_tallies(const Rule& rule, std::size_t count) {
  for_each_tallied(rule, [&](Rule& above) {
    above.tally_left -= std::min(above.tally_left, count);
    above.nested_packets += &above != &rule ? count : 0;
  });
}

std::uint8_t sender_of(Bytes frame, LegCarry carry) {
  if (frame.size() < ether_type_offset) return 0;
  return static_cast<std::uint8_t>(1 + (load32(frame, 8) + std::uint64_t{97} * carry.order) %
                                           (Order::senders - 1));
}

}  // namespace

bool Pipeline::is_exempt(Headers& headers) const noexcept { return link_.keys.exempt.matches(headers.view); }

Time Pipeline::floor_between(const Lane& before, const Rule& rule) noexcept {
  // With equal deadlines, either of two queues may send first, so add a nanosecond.
  if (before.queue != rule.queue->owner().id) return before.latest + Duration(1);
  return before.order != rule.order->owner ? before.latest : Time{};
}

// The earliest time at which a packet may leave without overtaking earlier packets of its connection.
Time Pipeline::floor_of(Headers& headers, const Rule& rule) const noexcept {
  Time floor{};
  for (const Transition& transition : transitions_) {
    const Lane& before =
        transition.lanes[transition.classifier ? transition.classifier->find(headers.view) : 0];
    floor = std::max(floor, floor_between(before, rule));
  }
  return floor;
}

void Pipeline::classify(Burst& burst) noexcept {
  std::array<std::uint16_t, burst_size> numbers;
  wiring_->classifier->find(burst, std::span(numbers).first(burst.count));
  const std::uint16_t* const ids = rule_ids_.data();
  Accounts* const accounts = context_.reporter.by_rule.data();
  for (std::size_t i = 0; i < burst.count; ++i) {
    const std::uint32_t id = ids[numbers[i]];
    burst.frames[i].tag |= id << tag::rule_shift;
    if (id != 0) ++accounts[id].received;
  }
}

// While one frame is admitted, prefetches the rules, queues and queue memory of the next frames.
[[gnu::always_inline]] inline void Pipeline::prefetch_after(const Burst& burst,
                                                            std::size_t index) const noexcept {
  const auto rule_at = [&](std::size_t ahead) -> const Rule& {
    return context_.rule_of(burst.frames[std::min(index + ahead, burst.count - 1)].rule());
  };
  rule_at(5).prefetch_state();
  rule_at(3).queue->prefetch_state<true>();
  rule_at(2).queue->prefetch_tail();
}

// Tracks IP fragments, finds each frame's rule, and marks the frames whose headers need the slow path.
[[gnu::noinline]] void Pipeline::parse_burst(Burst& burst) noexcept {
  if (!transitions_.empty() && transitions_.back().ends < clock_) end_transitions();
  for (std::size_t i = 0, count = context_.fragments ? burst.count : 0; i < count; ++i) {
    const Arrival& frame = burst.frames[i];
    if (!may_be_fragment(frame.bytes())) [[likely]] {
      continue;
    }
    const FragmentTable::Lookup found = context_.fragments->visit(frame.bytes(), frame.length, clock_);
    burst.first_fragments[i] = found.first;
    burst.later_fragments |= found.first != nullptr ? bit_at(i) : 0;
    if (found.is_later_fragment && found.first == nullptr) ++context_.reporter.accounts.stray_fragments;
  }
  if (has_rules_) classify(burst);
  for (PatternRun* const pattern : link_.filtering) pattern->prefilter(burst);
  const bool doubts_all = link_.keys.exempt.is_expression() || !transitions_.empty();
  if (!doubts_all && burst.longest <= longest_fast_path_ && (burst.type_bits & slow_path_type_bits_) == 0)
    return;
  for (std::size_t i = 0; i < burst.count; ++i) {
    const Arrival& frame = burst.frames[i];
    if (!doubts_all && frame.length <= longest_fast_path_ &&
        ((frame.type() & slow_path_type_bits_) == 0 || is_plain_ipv6(frame.bytes())))
      continue;
    Headers headers(burst, i);
    if (is_exempt(headers)) burst.exempt |= bit_at(i);
    if ((burst.exempt & bit_at(i)) != 0 ||
        over_mtu(frame.bytes(), frame.length, link_.keys.mtu.value_or(no_mtu)) ||
        floor_of(headers, context_.rule_of(frame.rule())) > clock_)
      burst.slow_path |= bit_at(i);
  }
}

// Counts the frame in the patterns that filter packets. Returns whether it needs the slow path.
[[gnu::always_inline]] inline bool Pipeline::count_filtered(Burst& burst, std::size_t index,
                                                            Rule& rule) noexcept {
  bool needs_slow_path = false;
  bool is_untracked = false;
  for (PatternRun* const pattern : rule.filtering)
    needs_slow_path = pattern->count(burst, index, clock_, is_untracked) || needs_slow_path;
  if (is_untracked) ++context_.reporter.accounts.untracked;
  return needs_slow_path;
}

// Counts up to `count` frames in the same way. Returns how many come before the first slow-path frame.
[[gnu::noinline]] std::size_t Pipeline::count_filtered(Burst& burst, std::size_t first, std::size_t count,
                                                       Rule& rule) noexcept {
  for (std::size_t i = first; i < first + count; ++i) {
    if (!count_filtered(burst, i, rule)) continue;
    burst.slow_path |= bit_at(i);
    burst.counted |= bit_at(i);
    return i - first;
  }
  return count;
}

[[gnu::noinline]] void Pipeline::give_jitter(std::span<Arrival> frames, const Rule& rule) const noexcept {
  for (PatternRun* const pattern : rule.per_packet) {
    if (pattern->gives_jitter) pattern->give_jitter(frames, counter_of(*pattern));
  }
}

// Gives positions and jitter to the rule's fast-path frames from `first` on, and returns their number. If the
// rule's next frame needs the slow path, moves `end` to that frame.
[[gnu::always_inline]] inline std::size_t Pipeline::take_positions(Burst& burst, std::size_t first,
                                                                   std::size_t& end, Rule& rule) noexcept {
  std::size_t last = has_rules_ ? first + 1 : end;
  while (last < end && burst.frames[last].rule() == rule.id) ++last;
  return with_count(last - first, [&](std::size_t count) -> std::size_t {
    if (count > rule.fast_path_left || (count > fast_path_.packets && !rule.bypass)) [[unlikely]] {
      count = std::min({count, rule.fast_path_left, rule.bypass ? count : fast_path_.packets});
    }
    if (!rule.only_counts) {
      if (rule.tallied != nullptr) count = within_tallies(rule, count);
      if (rule.filters_packets) count = count_filtered(burst, first, count, rule);
      if (rule.draws_jitter) rule.jitter->draw({&burst.frames[first], count}, rule.position + 1);
      if (rule.is_given_jitter) give_jitter({&burst.frames[first], count}, rule);
      if (rule.tallied != nullptr) add_to_tallies(rule, count);
    }
    if (!rule.bypass) {
      fast_path_.packets -= count;
      position_ += count;
    }
    rule.position += count;
    rule.fast_path_left -= count;
    if (first + count != last) end = first + count;
    return count;
  });
}

[[gnu::always_inline]] inline void Pipeline::forward(const Run& run) noexcept {
  Queue& queue = *run.rule->queue;
  ++context_.turn;
  run.rule->is_metered ? meter(run, 0) : queue.admit(run);
  touch(queue);
}

// Passes a run through its rule's meters, starting at `index`, and then through its editors to its queue.
// NOLINTNEXTLINE(misc-no-recursion): as deep as there are meters
[[gnu::noinline]] void Pipeline::meter(Run run, std::size_t index) noexcept {
  Queue& queue = *run.rule->queue;
  if (index == run.rule->meters.size()) {
    for (const effects::Editor edit : run.rule->editors)
      edit(run.rule->keys, run.frames, context_.frame_access);
    return queue.admit(run);
  }
  Meter& first = *run.rule->meters[index];
  while (!run.frames.empty()) {
    Run passed = run;
    passed.frames = run.frames.first(first.pass(run.frames, queue.frame_cost(), run.time));
    meter(passed, index + 1);
    run.skip(passed.frames.size());
    if (run.frames.empty()) break;
    context_.note_overflow([&] { return first.burst_time(); });
    context_.reporter.drop(first.reason(), run.frame_info());
    run.skip(1);
  }
}

[[gnu::flatten]] void Pipeline::receive(Burst& burst, Time arrival) noexcept {
  const bool is_shard = counters_.counters != nullptr;
  if (is_shard) [[unlikely]] {
    scheduler_.read_notices(arrival);
  }
  advance(arrival);
  context_.reporter.accounts.received += burst.count;
  if (timer_queue_ && std::exchange(context_.last_arrival, clock_) != clock_) context_.turn = 0;
  if (clock_ >= fast_path_.until || burst.longest > longest_seen_) [[unlikely]] {
    const std::uint32_t before = std::exchange(longest_seen_, std::max(longest_seen_, burst.longest));
    if (class_timers_ != nullptr &&
        longest_seen_ > std::max<std::size_t>(before, longest_frame(ethernet_mtu)))
      tune_classes(clock_);
    invalidate_fast_path();
  }
  if (parses_all_ || burst.longest > longest_fast_path_ || (burst.type_bits & slow_path_type_bits_) != 0)
    parse_burst(burst);
  if (is_shard && burst.count != 0) [[unlikely]] {
    claim_positions(burst);
  }
  with_count(burst.count, [&](std::size_t all) {
    for (std::size_t i = 0; i < all;) {
      if (has_many_rules_) prefetch_after(burst, i);
      const std::size_t count = admit_fast_path(burst, i, all);
      if (count == 0) admit_slow_path(burst, i);
      i += std::max<std::size_t>(count, 1);
    }
  });
}

// Forwards the fast-path frames from `first` on that can share a Run. Returns their number.
[[gnu::always_inline]] inline std::size_t Pipeline::admit_fast_path(Burst& burst, std::size_t first,
                                                                    std::size_t end) noexcept {
  if (burst.slow_path != 0) [[unlikely]] {
    end = std::min(end, first + static_cast<std::size_t>(std::countr_zero(burst.slow_path >> first)));
    if (end == first) return 0;
  }
  Rule& rule = context_.rule_of(burst.frames[first].rule());
  const std::uint64_t position = rule.bypass ? 0 : position_ + 1;
  const std::uint64_t rule_position = rule.position + 1;
  std::size_t taken = rule.epoch == epoch_ ? take_positions(burst, first, end, rule) : 0;
  if (taken == 0) return 0;
  for (const std::uint32_t run_class = rule.run_class; run_class > Rule::alone && first + taken < end;) {
    Rule& other = context_.rule_of(burst.frames[first + taken].rule());
    if (other.run_class != run_class || other.epoch != epoch_) break;
    taken += take_positions(burst, first + taken, end, other);
  }
  with_count(taken, [&](std::size_t count) {
    forward({{&burst.frames[first], count},
             clock_,
             &rule,
             rule.tag,
             count == 1 ? burst.frames[first].length : burst.longest,
             position,
             rule_position,
             burst.is_uniform && rule.is_timed_as_link});
  });
  return taken;
}

[[gnu::noinline]] void Pipeline::admit_slow_path(Burst& burst, std::size_t index) noexcept {
  Arrival& frame = burst.frames[index];
  Rule& rule = context_.rule_of(frame.rule());
  Headers headers(burst, index);
  Packet packet(frame, headers, clock_, rule.keys, context_.reporter, context_.frame_access);
  if (takes_carry_) {
    packet.carry = context_.frame_access.carry_of(frame);
    packet.meta.sender = sender_of(frame.bytes(), packet.carry);
  }
  if (!transitions_.empty()) {
    packet.meta.not_before = floor_of(headers, rule);
    rule.order->latest_moved = std::max(rule.order->latest_moved, packet.meta.not_before);
  }
  // A shard has claimed the burst's positions, so a trigger changes what is exempt only from the next burst
  // on.
  const bool counts =
      !rule.bypass && (shard_.shared ? (burst.exempt & bit_at(index)) == 0 : !is_exempt(headers));
  if (counts) {
    if (rule.filters_packets && (burst.counted & bit_at(index)) == 0) count_filtered(burst, index, rule);
    // A trigger may change what is exempt or too long.
    if (count(packet, rule)) burst.slow_path = ~std::uint64_t{0};
  }
  std::optional<Drop> refusal;
  if (over_mtu(frame.bytes(), frame.length, link_.keys.mtu.value_or(no_mtu))) refusal = Drop::mtu;
  if (link_.keys.down || rule.keys.down) refusal = Drop::down;
  if (!counts && !rule.bypass) give_next_levels(packet, rule);
  const bool survives = (!counts || decide(packet, rule, refusal)) && !refusal;
  if (refusal) context_.reporter.drop(*refusal, packet.frame_info());
  if (refusal == Drop::mtu && link_.keys.too_big == TooBig::icmp) answer_too_big(frame);
  if (survives) {
    PacketMeta& meta = packet.meta;
    if (takes_carry_) take_carry(packet, rule);
    const bool has_meta = context_.keeps_meta || meta.delay != own_value || meta.rate != own_value ||
                          meta.jitter != Duration() || meta.not_before > clock_ || meta.early ||
                          meta.followers != 0 || packet.has_copy;
    Run run{{&frame, 1},     clock_,
            &rule,           (has_meta ? tag::has_meta : 0) | (rule.keys.ecn ? tag::ecn : 0),
            frame.length,    meta.position,
            packet.position, true,
            &packet};
    Run of_copy = run;
    forward(run);
    if (packet.has_copy) {
      meta.copy = true;
      meta.early = false;
      meta.followers = 0;
      packet.copy.tag |= frame.tag & tag::rule_mask;
      packet.copy.timing = frame.timing;
      of_copy.frames = {&packet.copy, 1};
      forward(of_copy);
    }
  }
  if (packet.has_copy) context_.frame_access.finish(packet.copy);
  if (counts || rule.bypass) look_ahead(rule);
}

void Pipeline::answer_too_big(const Arrival& frame) noexcept {
  TooBigFrame answer;
  const std::size_t length = write_too_big(frame.bytes(), *link_.keys.mtu, answer);
  if (length == 0) return;
  ++context_.reporter.accounts.too_big;
  scheduler_.send_out(settings().index ^ 1U, Bytes(answer).first(length),
                      frame.tag >> tag::priority_shift & 0xfU, clock_);
}

// The frame meets none of the direction's effects, as if a router at the far end had made it.
bool Pipeline::send_out(Bytes frame, std::uint32_t priority, Time now) noexcept {
  ++context_.reporter.accounts.received;
  RecordLog& log = queue_.log();
  const std::size_t size = Record::size_with(frame.size());
  if (log.tail.room < size && !log.grow(size))
    return ++context_.reporter.accounts.dropped(Drop::memory), false;
  Record& record = *log.tail.append(size);
  record = {{}, 0, static_cast<std::uint32_t>(frame.size()) | priority << tag::priority_shift, 0};
  copy_frame(record.body(), frame);
  ++context_.reporter.accounts.in_flight;
  context_.line.add(record, std::max(now, clock_), 0);
  return true;
}

// A packet starts the traces of all queues that it passes.
void Pipeline::start_traces_of(const Rule& rule) noexcept {
  for (Rule* owner = &context_.rule_of(rule.id); owner != nullptr; owner = owner->parent) {
    if (&owner->queue->owner() != owner || owner->trace_origin != never) continue;
    if (settings().shaping.trace_start != ClockStart::direction) {
      scheduler_.start_clock({settings().index, 0}, clock_);
    } else if (owner->trace_origin = clock_; owner->keys.trace) {
      post(nullptr, clock_);
    }
  }
}

// Gives the packet its position. Triggers fire and clocks start here, before any effect applies. Returns
// whether that changed anything.
bool Pipeline::count(Packet& packet, Rule& rule) noexcept {
  const std::uint32_t epoch = epoch_;
  packet.meta.position = position_ + 1;
  packet.position = rule.position + 1;
  start_traces_of(rule);
  std::erase_if(starters_, [&](const ClockStarter* starter) {
    const auto matches = [&](const Filter& filter) { return filter.matches(packet.headers.view); };
    const bool starts = std::ranges::all_of(starter->filters, matches) &&
                        (!starter->needs_tcp_data || packet.headers.has_tcp_data());
    if (starts) scheduler_.start_clock(starter->clock, clock_);
    return starts;
  });
  for (PatternRun* const pattern : rule.patterns) {
    const PatternId id{settings().index, pattern->number()};
    if (!pattern->filters_packets()) pattern->count(counter_of(*pattern), clock_);
    if (pattern->take_start()) scheduler_.start_clock(id, clock_);
    PatternState* const state = pattern->current();
    if (!pattern->fires_on_packets() || state == nullptr) continue;
    if (!pattern->use().timed()) state->cursor.seek(state->position);  // past the hits of other shards
    for (PatternCursor& cursor = state->cursor; cursor.hit() <= state->position; cursor.advance()) {
      context_.reporter.log({.value = cursor.value(), .pattern = id.number, .type = EventType::trigger},
                            packet.frame_info());
      scheduler_.fire({clock_, id, cursor.hit(), cursor.value()});
    }
  }
  if (!pending_changes_.empty() || scheduler_.next_firing() <= clock_) advance(clock_);
  ++position_;
  ++rule.position;
  add_to_tallies(rule, 1);
  return epoch != epoch_;
}

// Applies the rule's patterns and stages. Returns false if a stage has dropped the packet.
bool Pipeline::decide(Packet& packet, Rule& rule, std::optional<Drop> refusal) noexcept {
  hits_.clear();
  for (PatternRun* const pattern : rule.per_packet) {
    PatternState* const state = pattern->current();
    if (state == nullptr) continue;
    if (form_of(pattern->effect()) == Form::levels) {
      packet.levels.take(pattern->effect(), pattern->level_of(state->level()));
    } else if (state->hit()) {
      hits_.push_back(pattern);
      if (pattern->effect() == Effect::aqm && packet.verdict.signal != Signal::drop)
        packet.verdict = {pattern->use().ecn.value_or(rule.keys.ecn) ? Signal::congestion : Signal::drop,
                          pattern->id};
    }
  }
  packet.hits = hits_;
  rule.fill(packet.meta, packet.levels, context_.is_up_leg);
  if (rule.draws_jitter) rule.jitter->draw(packet);
  for (Stage* const stage : rule.stages) {
    if (refusal) {
      stage->refuse(packet);
    } else if (!stage->apply(packet)) {
      return false;
    }
  }
  return true;
}

// An exempt frame or a probe gets the delay and the rate of the next counted packet, so as not to hold it up.
void Pipeline::give_next_levels(Packet& packet, Rule& rule) noexcept {
  packet.frame.timing = timing::exempt;
  Levels levels;
  for (PatternRun* const pattern : rule.per_packet) {
    const Effect effect = pattern->effect();
    if (pattern->filters_packets() || (effect != Effect::delay && effect != Effect::rate)) continue;
    pattern->catch_up(counter_of(*pattern));
    PatternState& state = pattern->shared();
    levels.take(effect, pattern->level_of(state.cursor.level_at(state.position + 1)));
  }
  rule.fill(packet.meta, levels, false);
  packet.meta.loss_spent = false;
}

// On a down leg, changes the delay as the up leg asks.
void Pipeline::take_carry(Packet& packet, const Rule& rule) noexcept {
  PacketMeta& meta = packet.meta;
  const LegCarry carry = packet.carry;
  if (carry.extra_delay() == 0 && !carry.replaces_delay) return;
  const Duration own = carry.replaces_delay      ? Duration()
                       : meta.delay != own_value ? Duration(meta.delay)
                                                 : rule.delay;
  meta.delay = static_cast<std::uint64_t>(std::max<std::int64_t>(own.count() + carry.extra_delay(), 0));
  meta.delay_pattern = 0;
  meta.passes = true;
  if (!carry.replaces_delay) return;
  meta.jitter = {};
  packet.frame.timing &= timing::exempt;
}

// Finds how many of the rule's next packets can take the fast path, and their levels and tag.
void Pipeline::look_ahead(Rule& rule) noexcept {
  FastPathWindow shared{starters_.empty() ? no_position : 0};
  FastPathWindow own;
  for_each_tallied(rule, [](Rule& above) { above.tally_left = no_position; });
  for (PatternRun* const pattern : rule.patterns) {
    if (pattern->filters_packets()) continue;
    Rule& owner = context_.rule_of(pattern->rule);
    const bool is_tallied = owner.tallied == &owner;
    const std::uint64_t level = pattern->next_level();
    FastPathWindow window = pattern->look_ahead(counter_of(*pattern), clock_);
    if (is_tallied) owner.tally_left = std::min(owner.tally_left, std::exchange(window.packets, no_position));
    (owner.id == 0 ? shared : own).narrow(window);
    // This invalidates other rules' look-ahead.
    if ((owner.id == 0 || is_tallied) && pattern->next_level() != level) ++epoch_;
  }
  if (!rule.bypass) fast_path_.packets = shared.packets;
  fast_path_.until = std::min({fast_path_.until, shared.until, own.until});
  rule.levels = {.longest_frame = longest_seen_};
  for (const PatternRun* const pattern : rule.per_packet) {
    if (!pattern->filters_packets() && form_of(pattern->effect()) == Form::levels)
      rule.levels.take(pattern->effect(), pattern->level_of(pattern->next_level()));
  }
  for (Stage* const stage : rule.stages)
    own.narrow({stage->next_hit(rule.position, rule.levels) - rule.position - 1});
  rule.epoch = epoch_;
  rule.fast_path_left = link_.keys.down || rule.keys.down || takes_carry_ ? 0 : own.packets;

  const bool has_meta = context_.keeps_meta || rule.levels.delay.is_set() || rule.levels.rate.is_set();
  if (has_meta) rule.fill(rule.meta, rule.levels, context_.is_up_leg && !rule.bypass);
  rule.tag = (has_meta ? tag::has_meta : 0) | (rule.keys.ecn ? tag::ecn : 0);
  const bool is_alone = has_meta || context_.reporter.logs() || rule.queue->acts_on_enqueue() ||
                        !rule.shares_all_meters || !rule.editors.empty() || rule.queue != &queue_;
  rule.run_class = context_.reporter.watches_queue() ? Rule::per_frame
                   : rule.levels.queue.is_set()      ? Rule::limited
                   : is_alone ? Rule::alone
                              : rule.tag + Rule::alone + (rule.is_timed_as_link ? 1 : 2);
}

InjectResult Pipeline::inject(Arrival& frame, Time arrival, std::uint64_t draw) noexcept {
  advance(arrival);
  const Conditions& keys = link_.keys;
  Headers headers(frame.bytes(), frame.length, nullptr, 0);
  Packet packet(frame, headers, clock_, keys, context_.reporter, context_.frame_access);
  give_next_levels(packet, link_);
  packet.meta.probe = true;
  packet.meta.jitter = -keys.jitter;
  const Run run{{&frame, 1}, clock_, &link_, tag::has_meta, frame.length, 0, 0, true, &packet};
  if (!queue_.has_room(run)) return InjectResult::no_room;
  if (keys.down || Chance({keys.loss.mean()}).happens(draw)) return InjectResult::lost;
  const std::size_t stored = queue_.store(run, 1);
  touch(queue_);
  return stored == 0 ? InjectResult::no_room : InjectResult::admitted;
}

std::uint16_t Pipeline::rule_of(MutableBytes frame, std::uint32_t length, std::uint32_t priority) noexcept {
  Headers headers = context_.headers_of(frame, length, priority << tag::priority_shift);
  return wiring_->classifier ? rule_ids_[wiring_->classifier->find(headers.view)] : 0;
}

void Pipeline::take_back(MutableBytes frame, std::uint32_t length, std::uint32_t priority,
                         Time now) noexcept {
  Reporter& reporter = context_.reporter;
  std::uint16_t id = rule_of(frame, length, priority);
  // Corruption or a rule change may have made the frame match a different rule than on arrival.
  if (reporter.by_rule[id].sent == 0) id = 0;
  for (Accounts* const accounts : {&reporter.accounts, &reporter.by_rule[id]}) {
    --accounts->sent;
    accounts->sent_bytes -= length;
  }
  reporter.drop(Drop::tx_full, {now, id, 0, frame, length});
}

}  // namespace linksmith::pipeline
