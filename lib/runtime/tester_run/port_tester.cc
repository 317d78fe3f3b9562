#include "runtime/tester_run/port_tester.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "core/draw.h"
#include "core/machine.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "io/tester/stream_tasks.h"
#include "io/traffic/pacer.h"
#include "runtime/tester_run/tester_ports.h"

namespace linksmith::inline tester_run {
namespace {

using namespace std::chrono_literals;

// How long to wait for a device to forward its first frames, or for a gateway to answer ARP or NDP.
constexpr Duration learning_timeout = 10s;

DirectionOutcome outcome_of(const SenderStats& sender, const ReceiverStats& receiver, const TrialSpec& offer,
                            bool dut_owns_ring) {
  DirectionOutcome outcome{.sent = sender.sent.frames,
                           .refused = sender.refused,
                           // A ring that is full for half of the trial shows backpressure, and not
                           // just a pause.
                           .pushed_back = dut_owns_ring && 2 * sender.ring_full > offer.duration,
                           .finished = sender.finished,
                           .sending_time = std::max(sender.elapsed, offer.duration),
                           .arrivals = receiver.arrivals,
                           .sequence = receiver.sequence,
                           .own_losses = receiver.own_losses,
                           .latencies = receiver.latencies,
                           .behind = sender.behind};
  // An RX overflow at the very end leaves no sequence gap, since no later frame follows it.
  if (receiver.missing_before_overflow)
    outcome.own_losses += outcome.lost() - std::min(outcome.lost(), *receiver.missing_before_overflow);
  return outcome;
}

class PortTester final : public TrafficTester {
 public:
  PortTester(const Topology& topology, bool verbose, std::function<void()> tick)
      : ports_(topology, std::nullopt, verbose), tick_(std::move(tick)) {}

  void prepare(const TestTraffic& traffic) override {
    traffic_ = traffic;
    makers_.clear();
    usual_latencies_ = {};
    gateways_ = {};
    const std::array<MacAddress, 2> next_hops = find_next_hops();
    for (std::size_t side = 0; side < traffic.directions(); ++side) {
      makers_.emplace_back(traffic, side, next_hops[side]);
      gaps_[side] = gaps_of(traffic, side);
    }
    const TrialOutcome learnt = run({200, learning_timeout, 20ms, {}, true}, 8);
    for (std::size_t side = 0; side < traffic.directions(); ++side) {
      const DirectionOutcome& way = learnt.directions[side];
      if (way.sequence.received != 0) continue;
      throw RunError(fmt::format(
          "none of {} frames from {} came to {} within {}{}; check that the device forwards them, and its "
          "MTU",
          way.sent + way.refused, name_of_side(side), name_of_side(side ^ 1U), to_text(learning_timeout),
          learnt.foreign == 0 ? ""
                              : fmt::format(", though {} other or damaged frames came", learnt.foreign)));
    }
  }

  TrialOutcome offer(const TrialSpec& offer) override { return run(offer); }

  std::optional<BitRate> line_rate() override {
    return std::min(ports_[0].speed(), ports_[port_of(1)].speed());
  }

  std::vector<std::string> warnings() const override {
    std::vector<std::string> all;
    for (std::size_t port = 0; port < ports_.size(); ++port)
      std::ranges::copy(ports_[port].warnings(), std::back_inserter(all));
    return all;
  }

  std::vector<PortAbilities> abilities() const override {
    return {ports_[0].abilities(), ports_[port_of(1)].abilities()};
  }

 private:
  using Progress = std::array<QueuesProgress, 2>;

  // A single looped-back port serves as both sides.
  std::size_t port_of(std::size_t side) const noexcept { return std::min(side, ports_.size() - 1); }
  std::string name_of_side(std::size_t side) const { return ports_.named(port_of(side)).name.device; }

  std::array<MacAddress, 2> find_next_hops() {
    const Time end = machine_time() + learning_timeout;
    std::array<MacAddress, 2> next_hops{traffic_.sides[1].mac, traffic_.sides[0].mac};
    run({std::nullopt, 1ms, 10ms});
    for (std::size_t side = 0; side < traffic_.directions(); ++side) {
      while (traffic_.gateways[side] && !gateways_[side]) {
        if (machine_time() > end)
          throw RunError(fmt::format("the gateway {} did not answer {} on {} within {}",
                                     to_text(*traffic_.gateways[side]), to_text(traffic_.sides[side].address),
                                     name_of_side(side), to_text(learning_timeout)));
        run({std::nullopt, 1ms, 200ms});
      }
      next_hops[side] = gateways_[side].value_or(next_hops[side]);
    }
    return next_hops;
  }

  // Senders can share only even gaps, and a capture must keep its order.
  std::size_t senders_for(const TrialSpec& offer) const noexcept {
    return (offer.even || traffic_.pacing == Pacing::constant) && !traffic_.capture ? ports_.queues() : 1;
  }

  SenderConfig sender_config(std::size_t port, std::size_t queue, const TrialSpec& offer) const {
    SenderConfig config{.frames_a_second = offer.frames_a_second,
                        .duration = offer.duration,
                        .catch_up = CatchUp::gradually,
                        .lead_in = 5ms,  // the other threads may still be starting
                        .dut_owns_ring = !ports_.named(port).is_nic(),
                        .wire_speed = ports_[port].speed(),
                        .sender = queue,
                        .senders = senders_for(offer)};
    if (!offer.even) config.gaps = gaps_[port];
    if (offer.frames_a_second)
      config.overtime = from_seconds(trial_tolerance * to_seconds(offer.duration)) + 5us;
    if (queue != 0) return config;
    // A switch ages out a port that only receives, and then floods. Ports that send a stream need no refresh.
    if (port >= makers_.size()) config.announcements.push_back(neighbour_announcement(traffic_.sides[port]));
    if (makers_.empty() && traffic_.gateways[port])
      config.announcements.push_back(neighbour_request(traffic_.sides[port], *traffic_.gateways[port]));
    return config;
  }

  ReceiverConfig receiver_config(std::size_t port) const {
    ReceiverConfig config{.usual_latency = usual_latencies_[port_of(port ^ 1U)],
                          .ring_size = ports_[port].uncounted_ring(),
                          .own = {traffic_.sides[port]},
                          .testers = {traffic_.sides[0].mac, traffic_.sides[1].mac},
                          .gateways = traffic_.gateways};
    if (ports_.size() == 1) config.own.push_back(traffic_.sides[1]);
    return config;
  }

  // Sending stops early once `enough` frames have arrived in each direction.
  TrialOutcome run(TrialSpec offer, std::uint64_t enough = unbounded) {
    const Time began = machine_time();
    // Round the duration to a whole number of gaps, so that a constant-rate stream has exactly its rate.
    if (const auto rate = offer.frames_a_second; rate && (offer.even || traffic_.pacing == Pacing::constant))
      offer.duration =
          Duration(std::llround(std::max(1.0, std::round(*rate * to_seconds(offer.duration))) / *rate * 1e9));
    const std::array keys{keys_.at(++trials_), keys_.at(++trials_)};
    Progress progress{QueuesProgress(ports_.queues()), QueuesProgress(ports_.queues())};
    std::array<Senders, 2> senders;
    std::array<Receivers, 2> receivers;
    std::array<std::uint64_t, 2> missed{};
    for (std::size_t port = 0; port < ports_.size(); ++port) {
      const std::size_t from = port_of(port ^ 1U);
      for (std::size_t queue = 0; queue < ports_.queues(); ++queue) {
        const StreamPort at = ports_.queue_of(port, queue, progress[port]);
        const bool sends = port < makers_.size() && queue < senders_for(offer);
        receivers[port].push_back(make_trial_receiver(
            receiver_config(port), at, from < makers_.size() ? std::optional(keys[from]) : std::nullopt,
            senders_for(offer)));
        senders[port].push_back(make_trial_sender(sender_config(port, queue, offer), at,
                                                  sends ? &makers_[port] : nullptr, keys[port]));
      }
      missed[port] = ports_[port].losses().missed;
    }
    {
      const ThreadPool threads(ports_.thread_configs(receivers, senders));
      follow(offer, progress, enough);
    }
    TrialOutcome outcome;
    for (std::size_t port = 0; port < ports_.size(); ++port) {
      const ReceiverStats heard = figures_of(receivers[port]);
      outcome.foreign += heard.foreign;
      outcome.longest_pause =
          std::max({outcome.longest_pause, heard.longest_pause, figures_of(senders[port]).longest_pause});
      for (const std::size_t side : {0U, 1U})
        gateways_[side] = heard.gateways[side] ? heard.gateways[side] : gateways_[side];
    }
    for (std::size_t side = 0; side < makers_.size(); ++side) {
      const std::size_t sink = port_of(side ^ 1U);
      DirectionOutcome& way = outcome.directions.emplace_back(outcome_of(
          figures_of(senders[side]), figures_of(receivers[sink]), offer, !ports_.named(side).is_nic()));
      makers_[side].skip_flows(way.sent);
      way.own_losses += ports_[sink].losses().missed - missed[sink];
      if (way.latencies.count() != 0) usual_latencies_[side] = way.latencies.least();
    }
    outcome.elapsed = machine_time() - began;
    return outcome;
  }

  // The current estimate of when the last frame must have arrived; `never` while a port is still sending.
  Time drained_at(const TrialSpec& offer, const Progress& progress) const {
    Time end{};
    for (std::size_t port = 0; port < ports_.size(); ++port) {
      const Time sending_ended = progress[port].most_of(&PortProgress::sending_ended);
      if (sending_ended == never) return never;
      const QueuesProgress& sink = progress[port_of(port ^ 1U)];
      const Duration usual = port < makers_.size() ? usual_latencies_[port] : Duration::zero();
      // On a slow link, the gap between two arrivals can be as long as the unloaded latency.
      end = std::max({end, sending_ended + std::max(usual, sink.most_of(&PortProgress::longest_latency)),
                      sink.most_of(&PortProgress::last_arrival) + std::min<Duration>(usual, 250ms)});
    }
    return end + offer.drain + offer.settle;
  }

  // Waits for the trial to end. It sleeps as much as it can, since waking takes a CPU from the
  // tester or device.
  void follow(const TrialSpec& offer, Progress& progress, std::uint64_t enough) const {
    const Time planned_end = machine_time() + offer.duration + offer.drain;
    for (Time now = machine_time(), end = never; now < end;
         now = machine_time(), end = drained_at(offer, progress)) {
      const Duration rest = std::max<Duration>((end == never ? planned_end : end) - now, 1ms);
      std::this_thread::sleep_for(std::min<Duration>(rest, enough == unbounded ? 250ms : 10ms));
      throw_if_stopped();
      tick_();
      bool has_enough = true;
      for (std::size_t side = 0; side < makers_.size(); ++side)
        has_enough = has_enough && progress[port_of(side ^ 1U)].sum_of(&PortProgress::received) >= enough;
      for (std::size_t port = 0; port < ports_.size(); ++port) {
        if (has_enough) progress[port].ask_to_stop();
        if (!ports_[port].connected())
          throw RunError(fmt::format("the link of {} went down", ports_.named(port).name.device));
      }
    }
  }

  TesterPorts ports_;
  std::function<void()> tick_;
  DrawStream keys_{fresh_seed() << 32U | fresh_seed(), {"trials"}};
  std::uint64_t trials_ = 0;
  TestTraffic traffic_;
  std::vector<FrameMaker> makers_;  // by side; empty while the gateways are being resolved
  std::array<std::vector<double>, 2> gaps_;
  std::array<Duration, 2> usual_latencies_{};
  std::array<std::optional<MacAddress>, 2> gateways_;  // the MACs of the gateways that replied
};

}  // namespace

std::unique_ptr<TrafficTester> open_port_tester(const Topology& topology, bool verbose,
                                                std::function<void()> tick) {
  return std::make_unique<PortTester>(topology, verbose, std::move(tick));
}

}  // namespace linksmith::inline tester_run
