// A topology's directions and the probe streams, run in virtual time on a machine that can be made to stall.
#pragma once

#include <deque>
#include <queue>

#include "core/spelling.h"
#include "io/probe/pauses.h"
#include "io/probe/stream_run.h"
#include "io/virtual_time/heap_store.h"
#include "link/pipeline/direction.h"
#include "model/topology/schedule.h"
#include "model/wiring.h"
#include "support/topologies.h"
#include "tools/verify/verifier.h"

namespace linksmith::verify {

struct TestingHost {
  Duration stall{};  // at the start of every 10 ms, nothing runs for this long
  // The tester is outside: it cannot rewind, and does not know of the stalls that delay arrivals.
  bool foreign = false;
  double loss_behind = 0;  // after the last leg
  // The clocks of every other end are ahead by this, and are known only to within twice as much.
  Duration clock_offset{};
  double reach = 2e6;
};

class VirtualNetwork final : public ProbeNetwork {
 public:
  VirtualNetwork(Topology topology, std::uint64_t seed, TestingHost machine = {})
      : topology_(std::move(topology)),
        machine_(machine),
        draws_(seed, {"behind"}),
        end_at_(2 * topology_.links.size(), every_end) {
    topology_.use_seed(seed);
    for (std::uint32_t index = 0; index < end_at_.size(); ++index) {
      const Link& link = topology_.links[index / 2];
      if (index % 2 == link.node_count()) continue;
      end_at_[index] = static_cast<EndId>(ends_.size());
      ends_.push_back({link.nodes[index % 2], link.name, link.name});
      leaving_.push_back(index);
    }
    go_to({});
  }

  TesterCapabilities capabilities() const override {
    return {machine_.reach, 2e6, 250e3, 10e9, false, machine_.foreign, !machine_.foreign};
  }
  const std::vector<End>& ends() const override { return ends_; }

  void go_to(Duration time) override {
    directions_.clear();
    scheduler_.emplace();
    for (const DirectionSettings& settings : settings_for(frozen_at(topology_, time)))
      directions_.emplace_back(settings, store_, pool_, *scheduler_);
    scheduler_->begin(now_);
    booked_.assign(directions_.size(), never);
  }

  void rewind(std::span<const EndId> out_of, std::span<const EndId> into, Duration rest) override {
    runs_.clear();
    for (const Time end = now_ + rest; !agenda_.empty() && agenda_.top().first <= end;) step();
    for (const EndId end : out_of) directions_[leaving_[end]].rewind(now_);
    for (const EndId end : into) directions_[leaving_[end] ^ 1U].rewind(now_);
  }

  std::vector<StreamResult> measure(std::span<const StreamPlan> plans) override {
    using namespace std::chrono_literals;
    Time period = now_ - now_.time_since_epoch() % 10ms;
    first_id_ += static_cast<std::uint32_t>(runs_.size()) + 100'000;
    runs_.clear();
    heard_at_.assign(plans.size(), {});
    for (std::uint32_t i = 0; i < plans.size(); ++i) {
      agenda_.emplace(running(runs_.emplace_back(plans[i], first_id_ + i).begin(now_)),
                      directions_.size() + i);
      streams_.push_back(plans[i]);
    }
    while (!std::ranges::all_of(runs_, &StreamRun::finished)) {
      const Time review = running(now_ + 5ms);
      while (!agenda_.empty() && agenda_.top().first <= review) step();
      now_ = review;
      for (StreamRun& run : runs_) run.review(now_, draining_);
    }
    std::vector<StreamResult> results;
    for (std::size_t i = 0; i < plans.size(); ++i) {
      StreamResult& result = results.emplace_back(runs_[i].result());
      result.heard_at.assign(heard_at_[i].begin(), heard_at_[i].end());
      result.clock_error = 2 * to_seconds(machine_.clock_offset);
      for (ProbeTimes& probe : result.times)
        probe.received +=
            machine_.clock_offset * (static_cast<int>(plans[i].to % 2) - static_cast<int>(plans[i].from % 2));
    }
    std::vector<Pause> pauses;
    for (; machine_.stall > 0ms && !machine_.foreign && period <= now_; period += 10ms)
      pauses.push_back({period, period + machine_.stall});
    mark_pauses(pauses, results);
    return results;
  }

  Duration elapsed() const { return now_.time_since_epoch(); }
  // All that it has been asked to run.
  const std::vector<StreamPlan>& streams() const { return streams_; }

 private:
  // The first time from then on at which the machine runs.
  Time running(Time time) const {
    return time + std::max(machine_.stall - time.time_since_epoch() % std::chrono::milliseconds(10),
                           Duration::zero());
  }

  void step() {
    const auto [time, index] = agenda_.top();
    agenda_.pop();
    now_ = std::max(now_, time);
    if (index >= directions_.size()) return send(index - directions_.size());
    if (booked_[index] != time) return;
    booked_[index] = never;
    Departures<HeapFrame*> due;
    directions_[index].release(now_, now_, due);
    for (HeapFrame* const frame : std::span(due.frames.data(), due.count)) {
      end_at_[index ^ 1U] == every_end ? switch_frame(index, frame)
                                       : arrive(end_at_[index ^ 1U], frame->bytes);
      store_.discard(frame);
    }
    book(index);
  }

  void book(std::size_t direction) {
    if (const Time next = directions_[direction].next_deadline(); next < booked_[direction])
      agenda_.emplace(booked_[direction] = next, direction);
  }

  void enter(std::size_t direction, Bytes bytes, LegCarry carry = {}) {
    HeapFrame* const frame = store_.make(bytes);
    frame->carry = carry;
    directions_[direction].receive({&frame, 1}, now_);
    book(direction);
  }

  void send(std::size_t stream) {
    if (stream >= runs_.size() || runs_[stream].next_send() > now_) return;
    StreamRun& run = runs_[stream];
    frame_.resize(run.next_length());
    write_probe(frame_, run.send(now_), run.plan().from, run.plan().to);
    enter(leaving_[run.plan().from], frame_);
    if (run.next_send() != never)
      agenda_.emplace(running(std::max(run.next_send(), now_)), directions_.size() + stream);
  }

  void switch_frame(std::size_t up_leg, const HeapFrame* frame) {
    const auto shares_lan = [&](EndId end) {
      return ends_[end].network == topology_.links[up_leg / 2].name && leaving_[end] != up_leg;
    };
    if (const EndId to = load32(frame->bytes, 2); to < ends_.size() && shares_lan(to))
      return enter(leaving_[to] + 1, frame->bytes, frame->carry);
    for (EndId end = 0; end < ends_.size(); ++end) {
      if (shares_lan(end)) enter(leaving_[end] + 1, frame->bytes, frame->carry);
    }
  }

  void arrive(EndId end, Bytes frame) {
    const std::optional<Probe> probe = read_probe(frame);
    if (!probe || Chance({machine_.loss_behind}).happens(draws_.at(++arrivals_))) return;
    const std::uint32_t stream = probe->stream - first_id_;
    if (stream >= runs_.size()) {
      draining_ = now_;
      return;
    }
    const StreamPlan& plan = runs_[stream].plan();
    if (plan.to == every_end) heard_at_[stream].insert(end);
    if (plan.to == end && (!plan.inspected || is_undamaged_probe(frame, plan.from, end)))
      runs_[stream].receive(*probe, running(now_));
  }

  // A direction, or after those a stream.
  using Due = std::pair<Time, std::size_t>;

  Topology topology_;
  TestingHost machine_;
  DrawStream draws_;
  std::vector<EndId> end_at_;  // by the direction that leaves it
  std::vector<End> ends_;
  std::vector<std::uint32_t> leaving_;
  ChunkPool pool_{gibibyte};
  HeapStore store_{gibibyte};
  std::optional<EventScheduler> scheduler_;
  std::deque<pipeline::Direction<HeapStore>> directions_;
  std::vector<Time> booked_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> agenda_;
  std::deque<StreamRun> runs_;
  std::vector<std::set<EndId>> heard_at_;
  std::vector<StreamPlan> streams_;
  std::vector<std::uint8_t> frame_;
  Time now_{};
  Time draining_{};
  std::uint32_t first_id_ = 0;
  std::uint64_t arrivals_ = 0;
};

// Each check that did not pass, such as "fail a->b loss; ", but for the routing that a virtual network lacks.
inline std::string findings(const std::vector<Check>& all) {
  std::string text;
  for (const Check& check : all) {
    if (check.verdict == Verdict::pass || check.quantity == Quantity::routing) continue;
    text.append(name_of(check.verdict, verdict_names))
        .append(' ' + check.path.from + "->" + check.path.to + ' ');
    text.append(name_of(check.quantity, quantity_names))
        .append(check.leg ? " on " + check.leg->from + "->" + check.leg->to : "")
        .append("; ");
  }
  return text;
}

inline std::vector<Check> only(Verdict verdict, std::vector<Check> all) {
  std::erase_if(all, [&](const Check& check) { return check.verdict != verdict; });
  return all;
}

// The first.
inline Check check_of(Quantity quantity, const std::vector<Check>& all) {
  return all.at(static_cast<std::size_t>(std::ranges::find(all, quantity, &Check::quantity) - all.begin()));
}

// Verifies files that are given as text.
class VirtualVerifier : public testing::Test {
 protected:
  std::vector<Check> checks_of_files(const std::string& expected, const std::string& actual,
                                     std::uint64_t seed = 1) {
    const Topology built = read_topology(scratch.write("actual.yaml", actual));
    Topology described = read_topology(scratch.write("expected.yaml", expected));
    described.use_seed(seed);
    VirtualNetwork network(built, seed, machine);
    std::vector<Check> all = verify(Expectation(described), network, verify_settings, [](auto...) {}, &built);
    elapsed = network.elapsed();
    streams = network.streams();
    return all;
  }

  // Of one link, by its keys.
  std::vector<Check> checks(const std::string& expected, const std::string& actual, std::uint64_t seed = 1) {
    return checks_of_files(one_link(expected), one_link(actual), seed);
  }

  Scratch scratch;
  TestingHost machine;
  VerifySettings verify_settings;
  Duration elapsed{};
  std::vector<StreamPlan> streams;
};

}  // namespace linksmith::verify
