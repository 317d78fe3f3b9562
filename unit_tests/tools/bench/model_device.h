// A device and a tester as arithmetic, for the searches.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "tools/bench/suite_evaluation.h"

namespace linksmith::bench {

// Rates are in frames a second.
struct ModelDevice final : TrafficTester {
  explicit ModelDevice(double rate, std::uint64_t seed = 0) : capacity(rate), random(seed) {}

  void prepare(const TestTraffic& /*traffic*/) override {}
  std::optional<BitRate> line_rate() override { return line; }

  TrialOutcome offer(const TrialSpec& offer) override {
    const double seconds = to_seconds(offer.duration);
    const double asked = offer.frames_a_second.value_or(testers_top);
    const double sent = std::round(std::min(asked, testers_top) * seconds);
    const double speed = capacity * (1 - wander * chance());
    double lost = std::max(0.0, std::ceil(sent - speed * seconds - buffer));
    if (chance() < 1 - std::exp(-stalls_a_second * seconds))
      lost += std::max(0.0, std::ceil(sent / seconds * 0.002) - buffer);
    // What the tester did not send during its pause comes on top of the load.
    const double pause = testers_pauses > 0 && chance() < testers_pauses ? 0.02 * seconds : 0;
    lost = std::max(lost, std::ceil(sent - speed * (seconds - pause) - buffer));
    lost = std::min(sent, lost + std::ceil(sent * constant_loss));
    TrialOutcome outcome{std::vector<DirectionOutcome>(1)};
    DirectionOutcome& way = outcome.directions[0];
    way.sent = static_cast<std::uint64_t>(sent);
    way.finished = asked <= testers_top;
    way.sending_time = offer.duration;
    way.behind = from_seconds(pause);
    way.sequence.received = static_cast<std::uint64_t>(sent - lost);
    way.own_losses = static_cast<std::uint64_t>(testers_share_of_loss * lost);
    if (refuses) std::tie(way.refused, way.sent) = std::pair(way.lost(), way.sequence.received);
    // Only the span of the arrivals matters.
    way.arrivals.add(1, 0, Time());
    way.arrivals.add(way.sequence.received - 1, 0,
                     Time(from_seconds(std::max(seconds, (sent - lost) / speed))));
    std::array latencies{Duration(10'000), Duration(11'000), Duration(30'000)};
    way.latencies = Latencies(latencies[0]);
    way.latencies.add(latencies);
    spent += outcome.elapsed = offer.duration + offer.drain + offer.settle;
    offers.push_back(offer);
    return outcome;
  }

  double chance() { return static_cast<double>(random() >> 11U) * 0x1p-53; }

  double capacity;
  std::mt19937_64 random;
  double buffer = 0;           // in frames
  double wander = 0;           // the most that a trial's capacity is lower, as a share
  double stalls_a_second = 0;  // each loses the frames of 2 ms that the buffer has no room for
  double constant_loss = 0;
  double testers_top = 50e6;
  double testers_share_of_loss = 0;
  double testers_pauses = 0;  // the share of trials in which it is paused for 2% of the time
  bool refuses = false;       // what it would lose
  std::optional<BitRate> line;

  Duration spent{};
  std::vector<TrialSpec> offers;
};

inline TesterSettings settings_from(const Inputs& inputs) {
  ArgumentList arguments{{"port", "a", {}}, {"port", "b", {}}};
  for (const auto& [name, value] : inputs) arguments.push_back({name, value, {"--" + name}});
  return read_tester_settings(arguments, {"bench"});
}

inline Evaluation evaluation_on(ModelDevice& device, const Inputs& inputs = {}) {
  const TesterSettings settings = settings_from(inputs);
  return evaluation_of(run_suite(settings, device), settings);
}

inline nlohmann::json detail_on(ModelDevice& device, const Inputs& inputs = {}) {
  return nlohmann::json::parse(evaluation_on(device, inputs).detail);
}

}  // namespace linksmith::bench
