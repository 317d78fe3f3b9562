#include "link/pipeline/deadlines.h"

namespace linksmith::pipeline {
namespace {

constexpr PacketMeta no_meta{};

// Computes deadlines for one rule's records. The template flags compile out the cases that cannot occur.
template <bool Jitters, bool HasMeta>
class Timer {
 public:
  Timer(Context& context, Rule& rule) noexcept
      : context_(context),
        rule_(rule),
        delay_(rule.delay),
        latest_(rule.order->latest),
        reorders_(rule.reorders) {}
  ~Timer() {
    rule_.order->latest = latest_;
    if (HasMeta || !context_.keeps_meta) return;
    // These frames were queued before the LAN's legs began to share delays. Later frames must stay behind
    // them.
    context_.latest_undeferred = std::max(context_.latest_undeferred, latest_);
    if (const auto& from = rule_.order->latest_from) from->front() = std::max(from->front(), latest_);
  }

  [[gnu::always_inline]] Time deadline_of(Record& record) noexcept {
    const Time start = record.time;
    const PacketMeta& meta = HasMeta ? record.meta() : no_meta;
    if (meta.early) return leave_at(record, start, start, false);
    const Level level = !HasMeta ? Level{}
                        : meta.delay == own_value
                            ? rule_.timed_delay
                            : Level{meta.delay, meta.delay_pattern, meta.replaces_delay};
    if (level.pattern != 0 && context_.reporter.logs() && !meta.probe) {
      context_.reporter.log({.value = level.value, .pattern = level.pattern, .type = EventType::delay},
                            context_.frame_info_of(record, start));
    }
    Time due = start + (level.is_set() ? Duration(level.value) : delay_) +
               (Jitters ? jitter_of(record, meta) : Duration());
    const bool borrows = meta.borrows || (HasMeta && context_.is_up_leg && is_exempt(record) && !meta.probe);
    if (Jitters && !borrows) due = std::max(due, start);
    const bool is_end_to_end = HasMeta && context_.is_up_leg &&
                               (level.pattern != 0 ? level.end_to_end : rule_.keys.delay_is_end_to_end);
    const bool has_senders = HasMeta && rule_.order->latest_from;
    const bool passes = has_senders && meta.passes;
    if (!reorders_ && !passes)
      due = std::max(due, is_end_to_end ? std::max(latest_, rule_.latest_across_lan) : latest_);
    if (meta.probe) return std::max(due, start);
    if (has_senders) due = behind_its_sender(meta, due);
    if (!passes) latest_ = std::max(latest_, due);
    if (!HasMeta) return due;
    // The down leg's delay is assumed to equal this leg's.
    if (!is_end_to_end) rule_.latest_across_lan = due + rule_.keys.delay;
    due = std::max(due, meta.not_before);
    return leave_at(record, start, is_end_to_end ? std::max(due, start) : due, is_end_to_end);
  }

 private:
  static bool is_exempt(const Record& record) noexcept { return (record.timing & timing::exempt) != 0; }

  // A duplicate gets the same jitter as its original.
  [[gnu::always_inline]] Duration jitter_of(Record& record, const PacketMeta& meta) noexcept {
    const Time start = record.time;
    Duration jitter = record.jitter() + meta.jitter;
    if (is_exempt(record)) [[unlikely]] {
      return meta.probe || !rule_.drifts ? jitter : rule_.drift->for_exempt(start);
    }
    if (HasMeta && std::exchange(rule_.jittered_position, meta.position) == meta.position && meta.copy)
      return rule_.last_jitter;
    if ((record.timing & timing::drifts) != 0) jitter = rule_.drift->at(start, jitter);
    if (rule_.drifts) rule_.drift->note(start, jitter);
    if (HasMeta && (std::exchange(rule_.last_jitter, jitter) != jitter || context_.dequeues_out_of_order)) {
      const std::uint64_t position =
          rule_.position - static_cast<std::uint32_t>(rule_.position - meta.rule_position);
      context_.reporter.decided(Effect::jitter, rule_.id, position, jitter_value(jitter),
                                context_.dequeues_out_of_order);
    }
    return jitter;
  }

  Time behind_its_sender(const PacketMeta& meta, Time due) noexcept {
    auto& latest_from = *rule_.order->latest_from;
    if (!reorders_) due = std::max({due, latest_from[meta.sender], latest_from.front()});
    latest_from[meta.sender] = std::max(latest_from[meta.sender], due);
    return due;
  }

  // An up leg passes to the down leg any negative jitter that exceeds its own delay, or all the delay that it
  // defers.
  Time leave_at(Record& record, Time start, Time due, bool is_end_to_end) noexcept {
    Time leaves = std::max(due, start);
    if (context_.defers_delay) leaves = std::clamp(context_.latest_undeferred, start, leaves);
    record.meta().extra_delay = due - leaves;
    record.meta().replaces_delay = is_end_to_end;
    return leaves;
  }

  Context& context_;
  Rule& rule_;
  Duration delay_;
  Time latest_;
  bool reorders_;
};

// Gives deadlines to `count` records of one bundle. Returns the record after them.
template <bool Jitters, bool HasMeta>
[[gnu::always_inline]] inline Record* give_to_bundle(Context& context, Rule& rule, Record* record,
                                                     std::size_t count, DelayLine& line,
                                                     std::uint32_t queue) noexcept {
  Timer<Jitters, HasMeta> timer(context, rule);
  while (true) {
    Record* const next = record->next();
    const Time deadline = timer.deadline_of(*record);
    const std::uint32_t rank = &line == &context.line ? context.rank_of(deadline, queue) : 0;
    const bool is_in_order = line.add(*record, deadline, rank);
    if (--count == 0) return next;
    if (is_in_order && !rule.reorders && deadline != context.last_arrival) break;
    record = next;
  }
  // The remaining records follow in order, and are already linked.
  const std::size_t stride = record->stride();
  std::uint64_t word = record->link_and_charge += count * Record::one_bundled;
  Record* const last = record->at(count * stride);
  const std::uint64_t last_word = (last->link_and_charge & Record::link_mask) | record->rank();
  do {
    record = record->at(stride);
    record->time = timer.deadline_of(*record);
    record->link_and_charge = word -= Record::one_bundled;
  } while (record != last);
  last->link_and_charge = last_word;
  line.extend_to(*last);
  return last->next();
}

[[gnu::noinline]] Record* give_with_meta(Context& context, Rule& rule, Record* record, std::size_t count,
                                         DelayLine& line, std::uint32_t queue) noexcept {
  return give_to_bundle<true, true>(context, rule, record, count, line, queue);
}

}  // namespace

void give_deadlines(Context& context, Record* first, std::uint64_t count, DelayLine& line,
                    std::uint32_t queue) noexcept {
  while (count != 0) {
    Rule& rule = context.rule_of(first->rule());
    first = with_count(std::min(first->bundled() + 1, count), [&](std::size_t part) {
      count -= part;
      return first->has_meta()   ? give_with_meta(context, rule, first, part, line, queue)
             : rule.has_jittered ? give_to_bundle<true, false>(context, rule, first, part, line, queue)
                                 : give_to_bundle<false, false>(context, rule, first, part, line, queue);
    });
  }
}

}  // namespace linksmith::pipeline
