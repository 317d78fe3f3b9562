// Links with any mix of effects, and traffic that meets them all. Each seed is a case of its own.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "support/packets.h"

namespace linksmith {

// In YAML's flow style.
inline std::string random_keys(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto one_of = [&](std::vector<std::string> choices) { return choices[random() % choices.size()]; };
  const auto maybe = [&](std::vector<std::string> choices) {
    return random() % 3 == 0 ? one_of(std::move(choices)) + ", " : "";
  };
  const auto effects = [&] {
    std::string keys = maybe(
        {"loss: 5%", "loss: 5% burst 3", "loss: p13 3% p31 40% p32 10% p14 1%", "loss: 5% correlation 50%"});
    keys += maybe({"ecn: true"});
    keys += maybe({"duplicate: 10%"});
    keys += maybe({"corrupt: 10%", "corrupt: ber 1e-4", "corrupt: 20% payload", "corrupt: ber 1e-3 payload"});
    keys += maybe(
        {"reorder: 10%", "reorder: 30% distance 3, reorder_timeout: 300us", "reorder: 20% early gap 3"});
    keys += maybe({"delay: 2ms, jitter: 1ms",
                   "delay: 3ms, jitter: 1ms, distribution: normal, jitter_reorders: true", "delay: 1ms"});
    return keys + maybe({"policer: 90Mbit burst 9kB"});
  };
  const auto queue = [&] {
    std::string keys =
        one_of({"rate: 60Mbit, ", "rate: 70000001bit, burst: 5kB, ", "rate: 1Gbit, cell: 48 overhead 5, "});
    keys += one_of({"queue: 30, ", "queue: 5ms, ", "queue: 100kB, "});
    keys += maybe({"aqm: red weight 0.1", "aqm: gentle-red min 2 weight 0.2",
                   "aqm: codel target 200us interval 2ms",
                   "aqm: pie target 100us interval 100us burst 1ms alpha 50 beta 500"});
    return keys + maybe({"slot: 100us max 900us packets 8", "slot: 300us jitter 200us distribution pareto",
                         "slot: 1ms"});
  };
  std::string patterns = maybe({"{at: [3, 50-60]}", "{every: 7, match: tcp, per_flow: true}",
                                "{at: 2, count: tcp-data, per_flow: true}", "{exact: 3%, length: 500}"});
  patterns += maybe({"{driven: time, at: 3-4, length: 9, end: wrap}",
                     "{effect: loss-rate, driven: time, values: 5-20=20%}"});
  patterns += maybe(
      {"{effect: rate, driven: time, length: 7, end: wrap, values: '1=90Mbit,3=0,4=33333333bit,6=unlimited'}",
       "{effect: rate, values: '100=20Mbit,150=own,300=200Mbit'}"});
  patterns += maybe({"{effect: delay, driven: time, values: '4=5ms,9=0'}",
                     "{effect: delay, match: udp, values: 20-90=4ms}"});
  patterns += maybe({"{effect: reorder, every: 9, value: 2, per_flow: true}",
                     "{effect: bit-error, every: 5, value: 500}", "{effect: duplicate, every: 11}"});
  patterns +=
      maybe({"{effect: trigger, values: '200=1,230=2', actions: {1: {state: down}, 2: {state: up, set: "
             "{rate: 40Mbit, burst: 0, loss: 9%}}}}",
             "{effect: trigger, driven: time, values: '5=1,12=2', actions: {1: {set: {slot: 1ms max 2ms, "
             "burst: 2kB}}, 2: {set: {slot: none, jitter: 0}}}}"});
  std::string flows = maybe({"{match: udp port 1001, bypass: true}"});
  if (random() % 3 == 0) flows += "{" + effects() + "match: ip6}, ";
  if (random() % 4 == 0) (flows += "{" + queue()) += effects() + "match: tcp}";
  std::string keys = effects();
  if (random() % 4 != 0) keys += queue();
  return keys + "patterns: [" + patterns + "], flows: [" + flows + "]";
}

// About 100 Mbit/s for 30 ms.
inline std::vector<Stamped> random_traffic(std::uint64_t seed) {
  std::mt19937_64 random(~seed);
  std::vector<Stamped> frames;
  std::int64_t time = 1'700'000'000'000'000'000;
  for (std::uint32_t number = 1; number <= 600; ++number) {
    if (random() % 4 == 0) time += static_cast<std::int64_t>(random() % 400'000);
    const std::uint64_t kind = random();
    const Sketch sketch{kind % 2 == 0 ? tcp : udp,
                        static_cast<std::uint16_t>(1000 + kind / 2 % 3),
                        4 + random() % 1200,
                        number,
                        number * 2000,
                        0x10,
                        kind / 6 % 3 == 0,
                        static_cast<std::uint8_t>(kind / 18 % 3)};
    frames.push_back({time, number % 97 == 1 ? arp_frame() : ip_frame(sketch)});
  }
  return frames;
}

}  // namespace linksmith
