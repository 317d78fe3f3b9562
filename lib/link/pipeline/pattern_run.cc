#include "link/pipeline/pattern_run.h"

#include <netinet/in.h>

#include <bit>

#include "link/pipeline/flow_table.h"

namespace linksmith::pipeline {

PatternRun::PatternRun(const PatternUse& use, std::uint16_t number)
    : use_(&use),
      effect_(use.effect()),
      timed_(use.timed()),
      filters_packets_(use.filters_packets()),
      number_(number),
      last_position_(use.last_position()),
      shared_{PatternCursor(*use.pattern, use.end)},
      table_(use.tracks_flows() ? std::make_unique<FlowTable>(use.max_flows, use.flow_timeout, shared_)
                                : nullptr) {
  if (use.match) match_.emplace(std::vector{use.match});
}

PatternRun::PatternRun(PatternRun&&) noexcept = default;
PatternRun::~PatternRun() = default;

void PatternRun::catch_up(std::uint64_t counter) noexcept {
  const std::uint64_t missed = counter - std::exchange(seen_, counter);
  if (filters_packets_ || effect_ == Effect::slot) return;
  if (!timed_) shared_.position += missed;
  if (timed_ && shared_.position > last_position_) after_end_ += missed;
}

void PatternRun::count(std::uint64_t counter, Time now) noexcept {
  catch_up(counter);
  ++seen_;
  step(shared_, now);
}

void PatternRun::prefilter(const Burst& burst) noexcept {
  std::array<std::uint16_t, burst_size> found;
  if (match_) match_->find(burst, std::span(found).first(burst.count));
  passed_over_ = 0;
  for (std::size_t i = 0; i < burst.count; ++i) {
    const bool is_out = (match_ && found[i] == 0) || (table_ && !may_be_ip(burst.frames[i].type()));
    passed_over_ |= std::uint64_t{is_out ? 1U : 0U} << i;
  }
  // A small number of connections stays in the cache without prefetching.
  if (!table_ || table_->flows_seen() < 2048) return;
  std::array<std::size_t, burst_size> hashes;
  std::size_t count = 0;
  for (std::size_t i = 0; i < burst.count; ++i) {
    const std::optional<Datagram> datagram = (passed_over_ >> i & 1U) != 0
                                                 ? std::nullopt
                                                 : dissect(burst.frames[i].bytes(), burst.frames[i].length);
    if (datagram) hashes[count++] = hash_value(datagram->flow);
  }
  table_->prefetch(std::span(hashes).first(count));
}

void PatternRun::claim(const PositionCounters::Claims& shared, std::uint64_t frames) noexcept {
  if (counters_ == nullptr) return;
  claimed_ = table_ ? 0 : static_cast<std::uint64_t>(std::popcount(frames & ~passed_over_));
  shared_.position = shared.take(PositionCounters::of_pattern(number_), shared_.position, claimed_);
}

void PatternRun::use_claim() noexcept {
  if (claimed_ != 0) return void(--claimed_);
  shared_.position =
      PositionCounters::Claims(*counters_).take(PositionCounters::of_pattern(number_), shared_.position, 1);
}

bool PatternRun::count_by_headers(const Burst& burst, std::size_t index, Time now,
                                  bool& is_untracked) noexcept {
  Headers packet(burst, index);
  if (rule != 0 && match_ && match_->find(packet.view) == 0) return false;
  if (!table_) return count_in(shared_, now);
  const std::optional<Datagram>& datagram = packet.datagram();
  const bool data_only = use_->count == Counting::tcp_data;
  if (!datagram || (data_only && datagram->flow.protocol != IPPROTO_TCP)) return false;
  FlowTable::Flow* const flow = table_->visit(packet, now);
  if (flow == nullptr) {
    ++overflow_;
    is_untracked = true;
  }
  if (flow == nullptr || (data_only && !FlowTable::brings_new_data(*flow, packet))) return false;
  return count_in(use_->per_flow ? flow->state : shared_, now);
}

FastPathWindow PatternRun::look_ahead(std::uint64_t counter, Time now) noexcept {
  catch_up(counter);
  next_level_ = own_value;
  if (gives_jitter) return {};
  if (timed_ && shared_.origin == never) return {0};
  if (timed_) shared_.position = shared_.position_at(now);
  const std::uint64_t position = shared_.position + (timed_ ? 0 : 1);
  if (position == 0) return {.until = shared_.origin};

  // The scheduler advances a timed trigger's cursor, and Pipeline::modulate() that of a modulating pattern.
  PatternCursor& cursor = shared_.cursor;
  std::uint64_t next = no_position;
  if (form_of(effect_) == Form::levels && !use_->modulates_link()) {
    next_level_ = cursor.level_at(position);
    next = cursor.next_step(position);
  } else if (effect_ == Effect::trigger ? !timed_ : !use_->modulates_link()) {
    cursor.seek(position);
    next = cursor.hit();
  }
  if (!timed_) return {next == no_position ? next : next - position};
  if (next == position) return {0};
  return {.until = shared_.time_of(position > last_position_ || last_position_ == no_position
                                       ? next
                                       : std::min(next, last_position_ + 1))};
}

bool PatternRun::can_give_jitter() const noexcept {
  return effect_ == Effect::jitter && !timed_ && !filters_packets_ &&
         use_->pattern->largest_value() <= jitter_value(timing::longest_jitter);
}

void PatternRun::give_jitter(std::span<Arrival> frames, std::uint64_t counter) noexcept {
  catch_up(counter);
  std::uint64_t position = shared_.position;
  for (Arrival& frame : frames) {
    if (const std::uint64_t level = shared_.cursor.level_at(++position); level != own_value)
      frame.timing = static_cast<std::int32_t>(jitter_offset(level).count()) << timing::jitter_shift;
  }
}

void PatternRun::rewind(std::uint64_t counter) noexcept {
  shared_ = {PatternCursor(*use_->pattern, use_->end)};
  current_ = nullptr;
  seen_ = counter;
  furthest_ = after_end_ = 0;
  if (table_) table_->clear();
}

void PatternRun::take_over(PatternRun& earlier) noexcept {
  std::swap(table_, earlier.table_);
  id = earlier.id;
  shared_ = earlier.shared_;
  seen_ = earlier.seen_;
  furthest_ = earlier.furthest_;
  after_end_ = earlier.after_end_;
  overflow_ = earlier.overflow_;
  bits_missed_ = earlier.bits_missed_;
}

PatternResult PatternRun::result(std::uint64_t counter, Time end) const {
  const std::uint64_t missed = filters_packets_ || effect_ == Effect::slot ? 0 : counter - seen_;
  PatternResult result = result_of(
      *use_, std::max({furthest_, shared_.position + (timed_ ? 0 : missed), shared_.position_at(end)}));
  if (timed_ || filters_packets_)
    result.after_end = after_end_ + (shared_.position > last_position_ ? missed : 0);
  result.flows = table_ ? table_->flows_seen() : 0;
  result.flow_overflow = overflow_;
  result.bits_missed = bits_missed_;
  return result;
}

}  // namespace linksmith::pipeline
