#include "engine/port_tester.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "base/draw.h"
#include "base/machine.h"
#include "base/stop_signal.h"
#include "base/units.h"
#include "dataplane/device_port.h"
#include "dataplane/trial_roles.h"
#include "engine/tester_ports.h"
#include "probe/cadence.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

// For a device to pass its first frames, or a router to answer.
constexpr Duration learning_patience = 10s;

class PortTester final : public TrafficTester {
 public:
  PortTester(const Topology& topology, bool verbose, std::function<void()> tick)
      : ports_(topology, verbose), tick_(std::move(tick)) {}

  void prepare(const TestTraffic& traffic) override {
    traffic_ = traffic;
    makers_.clear();
    usual_latencies_ = {};
    const std::array<MacAddress, 2> next_hops = find_next_hops();
    for (std::size_t side = 0; side < traffic.directions(); ++side) {
      makers_.emplace_back(traffic, side, next_hops[side]);
      gaps_[side] = gaps_of(traffic, side);
    }
    TrialNotes notes;
    const OfferOutcome learnt = run({200, learning_patience, 20ms, {}, true}, notes, 8);
    for (std::size_t side = 0; side < traffic.directions(); ++side) {
      const DirectionOutcome& way = learnt.directions[side];
      if (way.sequence.received != 0) continue;
      throw RunError(fmt::format(
          "none of {} frames from {} came to {} within {}{}; check that the device forwards them, and its "
          "MTU",
          way.sent + way.refused, name_of_side(side), name_of_side(side ^ 1U), to_text(learning_patience),
          learnt.foreign == 0 ? ""
                              : fmt::format(", though {} other or damaged frames came", learnt.foreign)));
    }
  }

  OfferOutcome offer(const Offer& offer) override {
    TrialNotes notes;
    return run(offer, notes);
  }

  std::optional<BitRate> line_rate() override {
    return std::min(ports_[0].speed(), ports_[port_of(1)].speed());
  }

  std::vector<std::string> warnings() const override {
    std::vector<std::string> all;
    for (std::size_t port = 0; port < ports_.size(); ++port)
      std::ranges::copy(ports_[port].warnings(), std::back_inserter(all));
    return all;
  }

 private:
  using Desks = std::array<TrialDesk, 2>;

  // One port that is looped back is both sides.
  std::size_t port_of(std::size_t side) const noexcept { return std::min(side, ports_.size() - 1); }
  std::string name_of_side(std::size_t side) const { return ports_.named(port_of(side)).name.device; }

  std::array<MacAddress, 2> find_next_hops() {
    TrialNotes notes;
    const Time end = machine_time() + learning_patience;
    std::array<MacAddress, 2> next_hops{traffic_.sides[1].mac, traffic_.sides[0].mac};
    run({std::nullopt, 1ms, 10ms}, notes);
    for (std::size_t side = 0; side < traffic_.directions(); ++side) {
      while (traffic_.gateways[side] && !notes.gateways[side]) {
        if (machine_time() > end)
          throw RunError(fmt::format("the gateway {} did not answer {} on {} within {}",
                                     to_text(*traffic_.gateways[side]), to_text(traffic_.sides[side].address),
                                     name_of_side(side), to_text(learning_patience)));
        run({std::nullopt, 1ms, 200ms}, notes);
      }
      next_hops[side] = notes.gateways[side].value_or(next_hops[side]);
    }
    return next_hops;
  }

  SendingOrder sending_order(std::size_t port, const Offer& offer, std::uint64_t key) const {
    static constexpr std::array even{1.0};
    SendingOrder order{offer, port < makers_.size() ? &makers_[port] : nullptr,
                       offer.even ? std::span<const double>(even) : gaps_[port], key,
                       !ports_.named(port).is_nic()};
    // A switch forgets a port that only listens, and would flood. A stream's own way is left clear.
    if (order.maker == nullptr) order.greetings.push_back(neighbour_announcement(traffic_.sides[port]));
    if (makers_.empty() && traffic_.gateways[port])
      order.greetings.push_back(neighbour_question(traffic_.sides[port], *traffic_.gateways[port]));
    return order;
  }

  ReceivingOrder receiving_order(std::size_t port, const std::array<std::uint64_t, 2>& keys) const {
    const std::size_t from = port_of(port ^ 1U);
    ReceivingOrder order{from < makers_.size() ? std::optional(keys[from]) : std::nullopt,
                         usual_latencies_[from],
                         DevicePort::shared_ring_size(ports_.named(port).name),
                         {traffic_.sides[port]},
                         {traffic_.sides[0].mac, traffic_.sides[1].mac},
                         traffic_.gateways};
    if (ports_.size() == 1) order.own.push_back(traffic_.sides[1]);
    return order;
  }

  // With `enough`, sending stops once that many have come in each direction.
  OfferOutcome run(Offer offer, TrialNotes& notes, std::uint64_t enough = unbounded) {
    const Time began = machine_time();
    // A whole number of gaps, so that an even stream has exactly its rate.
    if (const auto rate = offer.frames_a_second; rate && (offer.even || traffic_.pacing == Pacing::constant))
      offer.duration =
          Duration(std::llround(std::max(1.0, std::round(*rate * to_seconds(offer.duration))) / *rate * 1e9));
    const std::array keys{keys_.at(++trials_), keys_.at(++trials_)};
    Desks desks;
    std::array<std::unique_ptr<TrialRole>, 2> senders;
    std::array<std::unique_ptr<TrialRole>, 2> receivers;
    std::array<std::vector<Role*>, 2> roles;
    std::array<std::uint64_t, 2> missed{};
    for (std::size_t port = 0; port < ports_.size(); ++port) {
      receivers[port] = make_trial_receiver(receiving_order(port, keys), ports_[port], desks[port], notes);
      senders[port] = make_trial_sender(sending_order(port, offer, keys[port]), ports_[port],
                                        ports_.sending_pool(), desks[port], notes);
      roles[0].push_back(receivers[port].get());
      roles[1].push_back(senders[port].get());
      missed[port] = ports_[port].losses().missed;
    }
    {
      const Crew crew(ports_.shifts(roles[0], roles[1]));
      follow(offer, desks, enough);
    }
    OfferOutcome outcome{std::vector<DirectionOutcome>(makers_.size()), notes.foreign,
                         std::max(notes.senders_pause, notes.receivers_pause)};
    for (std::size_t side = 0; side < makers_.size(); ++side) {
      DirectionOutcome& way = outcome.directions[side];
      const std::size_t sink = port_of(side ^ 1U);
      senders[side]->report(way);
      receivers[sink]->report(way);
      makers_[side].skip_flows(way.sent);
      way.own_losses += ports_[sink].losses().missed - missed[sink];
      if (way.latencies.count() != 0) usual_latencies_[side] = way.latencies.least();
    }
    outcome.elapsed = machine_time() - began;
    return outcome;
  }

  // When the last frame must have come, as far as is known now.
  Time drained_at(const Offer& offer, const Desks& desks) const {
    Time end{};
    for (std::size_t port = 0; port < ports_.size(); ++port) {
      const Time sending_ended = desks[port].sending_ended;
      if (sending_ended == never) return never;
      const TrialDesk& sink = desks[port_of(port ^ 1U)];
      const Duration usual = port < makers_.size() ? usual_latencies_[port] : Duration::zero();
      // On a slow link, the next frame can be as far behind as a lone one takes.
      end = std::max({end, sending_ended + std::max(usual, sink.longest_latency.load()),
                      sink.last_arrival.load() + std::min<Duration>(usual, 250ms)});
    }
    return end + offer.drain + offer.settle;
  }

  // It sleeps as much as it can, since waking takes a CPU from the tester or the device.
  void follow(const Offer& offer, Desks& desks, std::uint64_t enough) const {
    const Time planned_end = machine_time() + offer.duration + offer.drain;
    for (Time now = machine_time(), end = never; now < end;
         now = machine_time(), end = drained_at(offer, desks)) {
      const Duration rest = std::max<Duration>((end == never ? planned_end : end) - now, 1ms);
      std::this_thread::sleep_for(std::min<Duration>(rest, enough == unbounded ? 250ms : 10ms));
      throw_if_stopped();
      tick_();
      bool has_enough = true;
      for (std::size_t side = 0; side < makers_.size(); ++side)
        has_enough = has_enough && desks[port_of(side ^ 1U)].received >= enough;
      for (std::size_t port = 0; port < ports_.size(); ++port) {
        if (has_enough) desks[port].stop_asked = true;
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
  std::vector<FrameMaker> makers_;  // by side; none while it looks for the gateways
  std::array<std::vector<double>, 2> gaps_;
  std::array<Duration, 2> usual_latencies_{};
};

}  // namespace

std::unique_ptr<TrafficTester> open_port_tester(const Topology& topology, bool verbose,
                                                std::function<void()> tick) {
  return std::make_unique<PortTester>(topology, verbose, std::move(tick));
}

}  // namespace linksmith
