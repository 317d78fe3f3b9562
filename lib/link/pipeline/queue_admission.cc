// The part of a Queue that takes frames in.
#include "link/packet/edits.h"
#include "link/pipeline/queue.h"

namespace linksmith::pipeline {
namespace {

// How many of up to `most` frames can share a bundle with the first.
[[gnu::always_inline]] inline std::size_t count_alike(const Arrival* frames, std::size_t most) noexcept {
  std::size_t count = 1;
  while (count < most && frames[count].tag == frames->tag && frames[count].length == frames->length) ++count;
  return count;
}

[[gnu::always_inline]] inline void write_bundle(Arrival* frames, std::size_t count, Record head,
                                                std::size_t size, Record* record) noexcept {
  const auto write_with = [&](auto write_body) {
    for (std::size_t i = 0; i < count; ++i) {
      Arrival& frame = frames[i];
      record->time = head.time;
      record->link_and_charge =
          std::exchange(head.link_and_charge, head.link_and_charge - Record::one_bundled);
      record->tag = head.tag | (frame.tag & tag::rule_mask);
      record->timing = frame.timing;
      write_body(frame, *std::exchange(record, record->at(size)));
    }
  };
  const std::uint32_t length = frames[0].length;
  if (head.is_held())
    return write_with(
        [=](Arrival& frame, Record& to) { to.held() = {std::exchange(frame.frame, nullptr), length}; });
  with_copier(length, [&](auto copy) {
    write_with([=](Arrival& frame, Record& to) { copy(to.body(), frame.data); });
  });
}

}  // namespace

QueueLimit Queue::limit_by(const Level& level) const noexcept {
  return level.is_set() ? QueueLimit({QueueSize::Unit::packets, level.value}) : limit_;
}

// How many of the run's frames fit even if none leaves, and need no per-frame checks.
[[gnu::always_inline]] inline std::size_t Queue::guaranteed_room(const Run& run) const noexcept {
  // A frame that passes at once may release held packets, which then wait for slots and count as queued.
  const bool may_free = egress && head_ == nullptr && egress->holding();
  const auto room_in = [&](const QueueLimit& limit) __attribute__((always_inline)) {
    return limit.room(queued(), may_free ? 1 : run.frames.size(), frame_cost_.charge(run.longest),
                      context_.pool);
  };
  if (run.packet != nullptr || run.rule->run_class < Rule::alone) [[unlikely]] {
    return run.is_per_frame() ? 0 : room_in(limit_by(run.levels().queue));
  }
  return room_in(limit_);
}

// Claims room for up to `count` of the run's frames in the queue that the shards share.
std::size_t Queue::claim_room(const Run& run, std::size_t count) noexcept {
  const std::span<const Arrival> frames = run.frames.first(count);
  const std::uint32_t longest = frame_cost_.charge(run.longest);
  return share->claim(run.time, frames, frame_cost_, run.is_uniform, longest,
                      (run.tag & tag::has_meta) != 0 ? run.meta().rate : own_value,
                      limit_by(run.levels().queue));
}

void Queue::admit(const Run& run) noexcept {
  const std::size_t count = run.frames.size();
  const std::size_t done =
      !acts_on_enqueue_ && !claims_ && guaranteed_room(run) == count ? store(run, count) : 0;
  if (done == count) return;
  Run rest = run;
  rest.skip(done);
  admit_in_parts(rest);
}

[[gnu::noinline]] void Queue::admit_in_parts(Run run) noexcept {
  Signal signal = Signal::none;  // the AQM's decision on the frame after the cleared ones
  for (std::size_t cleared = 0; !run.frames.empty();) {
    if (cleared == 0 && signal == Signal::none) {
      cleared = !claims_ ? guaranteed_room(run) : run.is_per_frame() ? 0 : claim_room(run, run.frames.size());
      if (acts_on_enqueue_ && run.position != 0 && !run.meta().copy) {
        // An idle link sends a frame at once, so the AQM must not count it as backlog for the next frame.
        const bool one_by_one = cleared == 0 || (backlog_.frames == 0 && !discipline_->is_quiet(run.time));
        const EnqueueResult result = ask_aqm(run.frames.first(one_by_one ? 1 : cleared), run.time,
                                             run.rule->aqm_draws, run.rule_position);
        cleared = std::min(cleared, result.passed);
        signal = result.signal;
      }
    }
    if (cleared == 0 && !check_frame(run, std::exchange(signal, Signal::none))) {
      run.skip(1);
      continue;
    }
    cleared = std::max<std::size_t>(cleared, 1);
    std::size_t done = store(run, cleared);
    if (done == 0) [[unlikely]] {
      context_.reporter.drop(Drop::memory, run.frame_info());
      done = 1;
    }
    run.skip(done);
    cleared -= done;
  }
}

[[gnu::noinline]] EnqueueResult Queue::ask_aqm(std::span<const Arrival> frames, Time now, DrawStream draws,
                                               std::uint64_t position) noexcept {
  const bool is_idle = backlog_.frames == 0;
  const EnqueueResult result = discipline_->on_enqueue(
      {frames, now, queued(), frame_cost_, draws, position, last_sojourn_,
       is_idle ? now - std::exchange(idle_since_, now) : Duration(), is_idle ? nominal_rate() : BitRate{}});
  read_watch();
  return result;
}

// Returns whether the run's first frame is admitted. If not, the drop has been counted.
[[gnu::noinline]] bool Queue::check_frame(Run& run, Signal signal) noexcept {
  Reporter& reporter = context_.reporter;
  const FrameInfo frame_info = run.frame_info();
  Verdict own;
  Verdict& verdict = run.packet != nullptr ? run.packet->verdict : own;
  if (signal > Signal::mark) {
    if ((run.tag & tag::ecn) == 0 || !is_ecn_capable(frame_info.bytes)) signal = Signal::drop;
    reporter.decided(Effect::aqm, frame_info.rule, run.rule_position, 0, signal == Signal::congestion);
    if (signal > verdict.signal) verdict = {signal};
  }
  if (verdict.signal == Signal::drop ||
      (verdict.signal == Signal::congestion && !is_ecn_capable(frame_info.bytes))) {
    reporter.drop(Drop::aqm, frame_info, verdict.pattern);
    return false;
  }
  if (!has_room(run)) {
    note_overflow();
    reporter.drop(Drop::queue, frame_info, run.levels().queue.pattern);
    return false;
  }
  if (verdict.signal == Signal::congestion || (signal == Signal::mark && is_ecn_capable(frame_info.bytes)))
    reporter.mark(Drop::aqm, frame_info, verdict.pattern);
  if (const PacketMeta& meta = run.meta(); meta.early || meta.followers != 0) {
    ++reporter.accounts.reordered;
    reporter.log({.value = meta.followers, .pattern = meta.reorder_pattern, .type = EventType::reorder},
                 frame_info);
  }
  if (reporter.watches_queue()) reporter.queued(frame_info, queued().bytes);
  return true;
}

void Queue::note_overflow() noexcept {
  context_.note_overflow([&] {
    const std::uint64_t bytes = (claims_ ? share->found() : queued()).bytes + owner_.keys.burst;
    const BitRate rate = nominal_rate();
    return rate.limited() && pacer_.pace() != 0
               ? from_seconds(8 * static_cast<double>(bytes) / static_cast<double>(rate.bits_per_second))
               : Duration::max();
  });
}

bool Queue::has_room(const Run& run) noexcept {
  const std::uint32_t charged = frame_cost_.charge(run.frames[0].length);
  const QueueLimit limit = limit_by(run.levels().queue);
  const bool is_probe = run.meta().probe;
  if (claims_) {
    if (claim_room(run, 1) != 0) return true;
    if (limit.admits(share->found(), charged) && !is_probe) ++context_.reporter.accounts.queue_cut;
    return false;
  }
  return make_room(limit, run.frames[0].length, run.time, is_probe);
}

// Returns whether there is room for a frame, after dropping others if the discipline does that.
bool Queue::make_room(const QueueLimit& limit, std::uint32_t length, Time now, bool is_probe) noexcept {
  const std::uint32_t charged = frame_cost_.charge(length);
  const bool makes_room =
      aqm_.discipline != nullptr && !is_probe && discipline_->drops_oldest() && limit.admits({}, charged);
  while (makes_room && !limit.admits(queued(), charged) && drop_oldest(now)) {
  }
  const Amount amount = queued();
  if (limit.admits(amount, charged)) {
    const bool lacks_memory = limit.lacks_memory(amount, context_.pool);
    if (lacks_memory && !is_probe) ++context_.reporter.accounts.queue_cut;
    return !lacks_memory;
  }
  // A frame that need not wait needs no room.
  if (backlog_.frames != 0 || amount.frames != 0) return false;
  if (node) return node->is_free(now, length);
  if (pacer_.pace() == 0 || pacer_.pace() == Pacer::traced) return false;
  return pacer_.rate.serialises() || pacer_.ready(now, charged) <= now;
}

bool Queue::drop_oldest(Time now) noexcept {
  const auto evict = [&](Record& record) {
    if (!record.is_background()) note_overflow();
    backlog_.remove(record.charged());
    if (record.has_meta() && (record.meta().early || record.meta().followers != 0))
      --context_.reporter.accounts.reordered;
    drop(record, Drop::queue, now);
  };
  if (multi_queue_ != nullptr) {
    const std::uint64_t before = backlog_.frames;
    for (RecordList evicted = multi_queue_->evict(); !evicted.empty();) evict(evicted.take_front());
    return backlog_.frames != before;
  }
  Record* before = nullptr;
  Record* oldest = head_;
  while (oldest != nullptr && ((taken_ && before == nullptr) || oldest->is_probe()))
    before = std::exchange(oldest, oldest == last_ ? nullptr : oldest->next());
  if (oldest == nullptr) return false;
  if (before != nullptr) {
    before->set_charge(before->charged());  // which ends its bundle
    oldest == last_ ? void(last_ = before) : before->link_to(*oldest->next());
  } else {
    head_ = oldest == last_ ? nullptr : oldest->next();
  }
  evict(*oldest);
  if (before == nullptr && !node) {
    pacer_.not_before = now;
    schedule_head(now);
  }
  return true;
}

std::size_t Queue::store(const Run& run, std::size_t count) noexcept {
  const std::size_t meta_size = (run.tag & tag::has_meta) != 0 ? sizeof(PacketMeta) : 0;
  const Time now = run.time;
  // A frame that is sent at once must not see those behind it, whatever the size of the burst.
  if (node && backlog_.frames == 0) count = std::min<std::size_t>(count, 1);
  Record* first = nullptr;
  Record* last = nullptr;
  Amount stored;
  while (stored.frames < count) {
    Arrival* const frame = &run.frames[stored.frames];
    const std::uint32_t charged = frame_cost_.charge(frame->length);
    const std::size_t size = Record::size_with(Record::body_size(frame->tag)) + meta_size;
    // A frame tagged `unstorable` is larger than any chunk.
    if (log_.tail.room < size && (first != nullptr || size > ChunkPool::chunk_size || !log_.grow(size)))
      break;
    if (first == nullptr) first = log_.tail.end;
    const std::size_t left = count - stored.frames;
    with_count(run.is_uniform ? left : count_alike(frame, left), [&](std::size_t alike) {
      if (alike > 1 && alike * size > log_.tail.room) alike = log_.tail.room / size;
      Record* const start = log_.tail.end;
      last = log_.tail.append(size, alike);
      write_bundle(
          frame, alike,
          {now, Record::linked(size, alike - 1, charged), run.tag | (frame->tag & ~tag::rule_mask), 0}, size,
          start);
      stored.add(charged, alike);
    });
  }
  if (first == nullptr) return 0;
  count = stored.frames;
  // The hardware cannot follow the logs of many queues.
  if (count == 1) prefetch(log_.tail.end->at(2 * cache_line), 2 * cache_line);
  if (meta_size != 0) {
    has_meta_ = true;
    Record* each = first;
    for (std::size_t i = 0; i < count; ++i, each = each->next()) {
      PacketMeta& meta = *new (&each->meta()) PacketMeta(run.meta());
      meta.position = run.position == 0 ? 0 : run.position + i;
      meta.rule_position = static_cast<std::uint32_t>(run.rule_position + i);
    }
  }
  const bool is_probe = meta_size != 0 && run.meta().probe;
  context_.reporter.accounts.in_flight += is_probe ? 0 : count;
  only_probed_ = is_probe && backlog_.frames == 0;
  join(*first, *last, stored, now);
  if (due_ <= now && !taken_) take();
  if (node) node->serve(now);
  advance(now);
  return count;
}

void Queue::adopt(Record& record, Time now) noexcept {
  record.set_charge(frame_cost_.charge(record.length()));
  if (head_ == nullptr && !node) pacer_.not_before = now;
  has_meta_ = true;
  if (const Arrival frame{.frame{}, .data{}, .size{}, .length = record.length(), .tag{}, .timing{}}; claims_)
    share->claim(now, {&frame, 1}, frame_cost_, true, record.charged(),
                 record.has_meta() ? record.meta().rate : own_value,
                 QueueLimit({QueueSize::Unit::packets, unbounded}));
  join(record, record, {1, record.charged()}, now);
  if (node) node->wake(now);
}

}  // namespace linksmith::pipeline
