// Links with any mix of effects, and traffic that meets them all. Each seed is a case of its own.
#pragma once

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <random>
#include <string>
#include <vector>

#include "link/effects/descriptor.h"
#include "support/packets.h"

namespace linksmith {

// The `aqm` key has those of the disciplines.
inline std::vector<std::string> samples_of(const effects::Descriptor& effect) {
  std::vector<std::string> samples;
  if (!effect.samples.empty()) boost::split(samples, effect.samples, boost::is_any_of("|"));
  for (const effects::DisciplineKind& kind : effects::disciplines()) {
    if (effect.name == "aqm") samples.emplace_back(kind.sample);
  }
  return samples;
}

// In YAML's flow style.
inline std::string random_keys(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto one_of = [&](std::vector<std::string> choices) { return choices[random() % choices.size()]; };
  const auto maybe = [&](std::vector<std::string> choices) {
    return random() % 3 == 0 ? one_of(std::move(choices)) + ", " : "";
  };
  // Those that a rule can have by itself, or else only with a queue.
  const auto keys_of = [&](effects::Scope scope) {
    std::string keys;
    for (const effects::Descriptor& effect : effects::all()) {
      if (effect.scope != scope || effect.name == "rate" || effect.name == "state" ||
          samples_of(effect).empty())
        continue;
      if (effect.name == "jitter_waits" && keys.find("jitter_reorders") != std::string::npos) continue;
      if (effect.name == "bypassed" && random() % 8 != 0) continue;  // which would leave little to test
      if (const std::string value = maybe(samples_of(effect)); !value.empty())
        keys += std::string(effect.name) + ": " + value;
    }
    return keys;
  };
  const auto rule_keys = [&] { return keys_of(effects::Scope::rule); };
  const auto queue = [&] {
    const std::string rate = "rate: " + one_of(samples_of(effects::named("rate"))) + ", ";
    return rate + keys_of(effects::Scope::queue);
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
  if (random() % 3 == 0) flows += "{" + rule_keys() + "match: ip6}, ";
  std::string nested =
      maybe({"{match: {port: 1000}, priority: 0}", "{match: {ecn: ect1}, weight: 3, aqm: fq_codel}"});
  if (random() % 3 == 0) nested += "{" + rule_keys() + "match: {src_port: 1001}}, ";
  if (random() % 3 == 0) (nested += "{" + queue()) += "match: ip}";
  const std::string inside = "patterns: [" + maybe({"{every: 5}", "{effect: delay, values: 9-30=2ms}"}) +
                             "], flows: [" + nested + "], ";
  if (random() % 3 == 0) (flows += "{" + queue()) += rule_keys() + inside + "match: tcp}";
  std::string keys = rule_keys();
  keys += keys_of(effects::Scope::direction);
  if (random() % 4 != 0) keys += queue();
  return keys + "patterns: [" + patterns + "], flows: [" + flows + "]";
}

// About 100 Mbit/s for 30 ms.
inline std::vector<Stamped> random_traffic(std::uint64_t seed,
                                           std::int64_t time = 1'700'000'000'000'000'000) {
  std::mt19937_64 random(~seed);
  std::vector<Stamped> frames;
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
