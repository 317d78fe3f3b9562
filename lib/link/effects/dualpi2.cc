// DualPI2, the dual-queue coupled AQM for L4S (RFC 9332), with the parameters and the scheduler of Linux's.
#include <fmt/format.h>

#include <algorithm>

#include "core/units.h"
#include "link/effects/aqm.h"
#include "link/packet/edits.h"
#include "link/pipeline/context.h"
#include "link/pipeline/queue_discipline.h"

namespace linksmith::effects {
namespace {

using pipeline::Record;
using pipeline::Signal;

// RFC 9332, appendix A.1: the controller's settings for round trips up to `most`.
void tune_for_round_trips(Aqm& aqm, Duration typical, Duration most) {
  if (typical > most) throw InputError("typical_rtt is more than max_rtt");
  aqm.target = typical;
  aqm.interval = std::max<Duration>(std::min(typical, most / 3), std::chrono::microseconds(1));
  aqm.alpha = 0.1 * to_seconds(aqm.interval) / to_seconds(most) / to_seconds(most);
  aqm.beta = 0.3 / to_seconds(most);
}

void read_dualpi2(const ParameterList& parameters, Aqm& aqm) {
  aqm.target = std::chrono::milliseconds(15);
  aqm.interval = std::chrono::milliseconds(16);
  aqm.alpha = 0.16;
  aqm.beta = 3.2;
  const std::optional<Duration> typical = parameters.read("typical_rtt", read_positive_time);
  const std::optional<Duration> most = parameters.read("max_rtt", read_positive_time);
  if (typical || most) tune_for_round_trips(aqm, typical ? *typical : *most / 6, most ? *most : *typical * 6);
  aqm.target = parameters.read("target", read_positive_time).value_or(aqm.target);
  aqm.interval = parameters.read("tupdate", read_positive_time).value_or(aqm.interval);
  aqm.alpha = parameters.read("alpha", parse_number).value_or(aqm.alpha);
  aqm.beta = parameters.read("beta", parse_number).value_or(aqm.beta);
  aqm.limit = parameters.read("limit", read_packet_limit);
  aqm.memory_limit = parameters.read("memlimit", read_memory_limit).value_or(0);
  aqm.step = parameters.read("step_thresh", read_threshold)
                 .value_or(QueueSize{QueueSize::Unit::nanoseconds, 1'000'000});
  if (aqm.step.unit == QueueSize::Unit::bytes)
    throw InputError("step_thresh is a time or a number of packets");
  aqm.least_to_step = parameters
                          .read("min_qlen_step",
                                [](std::string_view text) {
                                  return is_none(text) || text == "0p" ? 0 : read_packet_limit(text);
                                })
                          .value_or(0);
  aqm.coupling = parameters.read("coupling_factor", parse_number).value_or(2);
  if (aqm.coupling <= 0 || aqm.coupling > 255)
    throw InputError("coupling_factor is above 0, and at most 255");
  // To tc, a bare number is a percentage.
  aqm.probability = parameters
                        .read("classic_protection",
                              [](const std::string& text) {
                                return parse_probability(text.ends_with('%') ? text : text + '%');
                              })
                        .value_or(Probability{0.1});
  aqm.drops_on_overload = one_of_two(parameters, "drop_on_overload", "overflow").value_or(true);
  aqm.takes_any_ect = one_of_two(parameters, "any_ect", "l4s_ect").value_or(false);
  if (parameters.has("drop_enqueue"))
    throw InputError("drop_enqueue is not supported; packets are dropped as they leave");
}

std::string write_dualpi2(const Aqm& aqm) {
  return fmt::format(
      "{}{} target {} tupdate {} alpha {} beta {} step_thresh {} min_qlen_step {} coupling_factor {} {} "
      "classic_protection {} {}",
      aqm.limit ? fmt::format(" limit {}", *aqm.limit) : "",
      aqm.memory_limit != 0 ? fmt::format(" memlimit {}B", aqm.memory_limit) : "", to_text(aqm.target),
      to_text(aqm.interval), aqm.alpha, aqm.beta, to_text(aqm.step), aqm.least_to_step, aqm.coupling,
      aqm.drops_on_overload ? "drop_on_overload" : "overflow", to_text(aqm.probability),
      aqm.takes_any_ect ? "any_ect" : "l4s_ect");
}

class DualPi2 final : public pipeline::MultiQueue {
 public:
  DualPi2(const Aqm& aqm, const pipeline::DisciplineHost& host) noexcept
      : aqm_(aqm), context_(*host.context), draws_(host.draws) {}

  // ECT(1) and CE identify L4S (RFC 9331).
  void push(pipeline::RecordList records, Time now) noexcept override {
    update_until(now);
    while (!records.empty()) {
      Record& record = records.take_front();
      const bool is_l4s =
          (ecn_of(context_.frame_access.bytes_of(record)) & (aqm_.takes_any_ect ? 3U : 1U)) != 0;
      record.set_charge(record.charged());  // which ends its bundle
      (is_l4s ? l4s_ : classic_).push_back(record);
      l4s_count_ += is_l4s ? 1 : 0;
    }
  }

  Next pop(Time now, Amount backlog, std::uint32_t full_size) noexcept override {
    update_until(now);
    const bool is_l4s = !l4s_.empty() && (classic_.empty() || credit_ <= 0);
    const bool is_contended = !l4s_.empty() && !classic_.empty();
    Record& record = (is_l4s ? l4s_ : classic_).take_front();
    l4s_count_ -= is_l4s ? 1 : 0;
    Signal signal = Signal::none;
    if (base_ != 0 && backlog.bytes - record.charged() >= 2 * std::uint64_t{full_size} && !record.is_probe())
      signal = coupled_signal(is_l4s);
    if (signal == Signal::congestion)
      signal = is_ecn_capable(context_.frame_access.bytes_of(record)) ? Signal::mark : Signal::drop;
    if (signal == Signal::none && is_l4s && is_over_step(now - record.time)) signal = Signal::mark;
    // A weighted round robin, in which the classic queue has `probability` of the bytes.
    if (is_contended && signal != Signal::drop)
      credit_ += record.charged() * (aqm_.probability.fraction - (is_l4s ? 0 : 1));
    if (backlog.frames == 1) credit_ = 0;
    return {&record, signal};
  }

  pipeline::RecordList take_all() noexcept override {
    while (!classic_.empty()) l4s_.push_back(classic_.take_front());
    l4s_count_ = 0;
    return std::exchange(l4s_, {});
  }

 private:
  // L4S packets get k times the base probability, and classic ones its square. Once the first is over 100%,
  // marks no longer restrain the senders, and both queues drop at the second.
  Signal coupled_signal(bool is_l4s) noexcept {
    const auto happens = [this](double chance) { return Chance({chance}).happens(draws_.at(++drawn_)); };
    const double coupled = aqm_.coupling * base_;
    if (coupled <= 1 || !aqm_.drops_on_overload)
      return happens(is_l4s ? std::min(coupled, 1.0) : base_ * base_) ? Signal::congestion : Signal::none;
    return happens(base_ * base_) ? Signal::drop : is_l4s ? Signal::mark : Signal::none;
  }

  bool is_over_step(Duration sojourn) const noexcept {
    const bool in_packets = aqm_.step.unit == QueueSize::Unit::packets;
    return l4s_count_ >= aqm_.least_to_step &&
           (in_packets ? l4s_count_ > aqm_.step.amount : sojourn > Duration(aqm_.step.amount));
  }

  // The queues' heads have not changed since `next_update_`, so the overdue updates can be made now.
  void update_until(Time now) noexcept {
    if (next_update_ == never) next_update_ = now + aqm_.interval;
    for (; next_update_ <= now; next_update_ += aqm_.interval) {
      const auto wait_in = [&](const pipeline::RecordList& list) {
        return list.empty() ? Duration() : next_update_ - list.front().time;
      };
      const Duration delay = std::max(wait_in(classic_), wait_in(l4s_));
      const double step =
          aqm_.alpha * to_seconds(delay - aqm_.target) + aqm_.beta * to_seconds(delay - old_delay_);
      const double before = std::exchange(
          base_,
          std::clamp(base_ + step, 0.0, aqm_.drops_on_overload ? 1 : std::min(1 / aqm_.coupling, 1.0)));
      if (std::exchange(old_delay_, delay) == delay && base_ == before && delay == Duration())
        next_update_ += (now - next_update_) / aqm_.interval * aqm_.interval;
    }
  }

  const Aqm& aqm_;
  pipeline::Context& context_;
  DrawStream draws_;
  std::uint64_t drawn_ = 0;
  pipeline::RecordList classic_, l4s_;
  std::uint64_t l4s_count_ = 0;
  double credit_ = 0;  // the bytes that the classic queue is owed
  double base_ = 0;    // the RFC's p'
  Duration old_delay_{};
  Time next_update_ = never;
};

}  // namespace

const Registered<DisciplineKind> dualpi2(
    70,
    {.name = "dualpi2",
     .parameters = "limit memlimit target tupdate alpha beta typical_rtt max_rtt step_thresh min_qlen_step "
                   "coupling_factor classic_protection",
     .switches = "drop_on_overload overflow l4s_ect any_ect drop_dequeue drop_enqueue split_gso no_split_gso",
     .sample = "dualpi2 limit 60 max_rtt 2ms step_thresh 200us",
     .read = read_dualpi2,
     .write = write_dualpi2,
     .make = pipeline::make_discipline<DualPi2>,
     .drops_queued = true,
     .memory = [](const Aqm&) noexcept { return std::size_t{0}; },
     .usual_limit = 10000});

}  // namespace linksmith::effects
