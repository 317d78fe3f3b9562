// Random networks with events, rules, triggers and live changes, and traffic that meets them all. Each seed
// is a case of its own. Frozen digests depend on this file, so it must go on making the same cases.
#pragma once

#include <fmt/format.h>

#include <deque>
#include <random>

#include "io/virtual_time/heap_store.h"
#include "link/pipeline/direction.h"
#include "model/topology_revision.h"
#include "model/wiring.h"
#include "support/packets.h"
#include "support/topologies.h"

namespace linksmith {

class Scenario {
 public:
  struct LiveChange {
    std::int64_t time;
    std::string key;
    std::string value;
  };

  static constexpr std::int64_t start = 1'700'000'000'000'000'000;

  explicit Scenario(std::uint64_t seed) : random_(seed), odds_(2 + seed % 7), is_lan(seed % 10 == 9) {
    const std::string keys = link_keys();
    topology = is_lan ? "lans: {wan: {members: [a, b], " + keys + "}}\n" : one_link(keys);
    const bool is_changed = !is_lan && below(3) == 0;
    // The earlier engine followed a live change in one way only if the link had an event.
    std::string events = is_changed ? "{at: 1h, link: wan, state: up}, " : "";
    for (std::uint64_t count = below(2) * below(5); count != 0; --count) {
      const std::uint64_t time = below(30'000);
      const auto [key, value] = change();
      events += below(6) == 0 ? fmt::format("{{at: {}us, rewind: true}}, ", time)
                              : fmt::format("{{at: {}us, link: wan, set: {{{}: {}}}}}, ", time, key, value);
    }
    if (!events.empty()) topology += "events: [" + events + "]\n";
    make_traffic();
    for (std::int64_t time = start;
         is_changed && (time += static_cast<std::int64_t>(below(12'000'000))) < traffic.back().nanoseconds;) {
      const auto [key, value] = change();
      if (key != "slot" || keys.find("flows: []") != std::string::npos)
        live_changes.push_back({time, key, value});
    }
  }

 private:
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  std::string one_of(std::vector<std::string> choices) { return choices[below(choices.size())]; }
  std::string maybe(std::vector<std::string> choices) {
    return below(odds_) == 0 ? one_of(std::move(choices)) + ", " : "";
  }
  std::string each(const std::vector<std::vector<std::string>>& lists) {
    std::string text;
    for (const auto& choices : lists) text += maybe(choices);
    return text;
  }

  std::string effects() {
    return each(
        {{"loss: 5%", "loss: 0.2%", "loss: 5% burst 3", "loss: p13 3% p31 40% p32 10% p14 1%",
          "loss: 5% correlation 50%", "loss: p 1% r 30% bad 70% good 1%"},
         {"ecn: true"},
         {"duplicate: 10%", "duplicate: 1% correlation 30%"},
         {"corrupt: 10%", "corrupt: ber 1e-5", "corrupt: 20% payload", "corrupt: ber 1e-4 payload"},
         {"reorder: 10%", "reorder: 30% distance 3, reorder_timeout: 300us", "reorder: 20% early gap 3",
          "reorder: 1% distance 9"},
         {"delay: 2ms", "delay: 300us", "delay: 0", "delay: 5ms"},
         {"jitter: 1ms", "jitter: 40us, jitter_correlation: 25%",
          "jitter: 1ms, distribution: normal, jitter_reorders: true", "jitter: 500us, jitter_waits: true",
          "jitter: 200us, distribution: pareto", "jitter: 9ns, jitter_reorders: true", "jitter: 700ms"},
         {"policer: 90Mbit burst 9kB", "policer: 20Mbit burst 1kB"}});
  }

  std::string queue() {
    std::string keys =
        one_of({"rate: 60Mbit, ", "rate: 70000001bit, burst: 5kB, ", "rate: 1Gbit, cell: 48 overhead 5, ",
                "rate: 40Gbit, ", "rate: 200Mbit, overhead: ethernet, ", "trace: link.trace, "});
    keys += one_of({"queue: 30, ", "queue: 5ms, ", "queue: 100kB, ", "queue: 0, ", "", ""});
    return keys + each({{"aqm: red weight 0.1", "aqm: gentle-red min 2 weight 0.2",
                         "aqm: codel target 200us interval 2ms",
                         "aqm: pie target 100us interval 100us burst 1ms alpha 50 beta 500"},
                        {"slot: 100us max 900us packets 8", "slot: 300us jitter 200us distribution pareto",
                         "slot: 1ms"}});
  }

  std::string patterns() {
    return each({{"{at: [3, 50-60]}", "{every: 7, match: tcp, per_flow: true}",
                  "{at: 2, count: tcp-data, per_flow: true, max_flows: 5}", "{exact: 3%, length: 500}",
                  "{effect: aqm, every: 13, ecn: true}", "{every: 5, match: vlan 7 or udp port 1002}"},
                 {"{driven: time, at: 3-4, length: 9, end: wrap}",
                  "{effect: loss-rate, driven: time, values: 5-20=20%}",
                  "{effect: loss-rate, values: '40=30%,90=own'}", "{driven: time, at: 2, per_flow: true}",
                  "{driven: time, at: 7, start: run}"},
                 {"{effect: delay, driven: time, values: '4=5ms,9=0'}",
                  "{effect: delay, match: udp, values: 20-90=4ms}",
                  "{effect: delay, values: '30=1ms,31=3ms,200=0', length: 250, end: wrap}",
                  "{effect: jitter, values: '9=-1ms,12=2ms,50=own'}"},
                 {"{effect: reorder, every: 9, value: 2, per_flow: true}",
                  "{effect: bit-error, every: 5, value: 500}", "{effect: duplicate, every: 11}",
                  "{effect: reorder, every: 40, value: 3}"}});
  }

  std::string link_patterns() {
    std::string text = patterns();
    return text + each({{"{effect: rate, driven: time, length: 7, end: wrap, values: "
                         "'1=90Mbit,3=0,4=33333333bit,6=unlimited'}",
                         "{effect: rate, values: '100=20Mbit,150=own,300=200Mbit'}",
                         "{effect: queue, values: '70=4,200=own'}"},
                        {"{effect: trigger, values: '200=1,230=2', actions: {1: {state: down}, 2: {state: "
                         "up, set: {loss: 9%, exempt: none}}}}",
                         "{effect: trigger, at: 90, set: {delay: 700us, mtu: 900, policer: 50Mbit}}",
                         "{effect: trigger, driven: time, values: '5=1,12=2', actions: {1: {set: {slot: 1ms "
                         "max 2ms}}, 2: {set: {slot: none, jitter: 0}}}}"}});
  }

  std::string link_keys() {
    std::string keys = effects();
    if (below(4) != 0) keys += queue();
    keys += maybe({"mtu: 1000", "exempt: none", "exempt: udp port 1002"});
    keys += "patterns: [" + link_patterns() + "], flows: [";
    for (std::uint64_t count = below(2) * below(6); count != 0; --count) {
      keys += fmt::format("{{name: r{}, ", count);
      const bool bypasses = below(7) == 0;
      if (!bypasses && below(3) == 0) keys += queue();
      if (!bypasses) keys += effects();
      keys += bypasses ? "bypass: true, " : "patterns: [" + patterns() + "], ";
      keys += "match: '" +
              one_of({"udp port 1001", "ip6", "tcp", "net 10.10.0.0/16 and not port 1000",
                      "portrange 1001-1002", "vlan 7", "src host 10.10.10.10 and udp", "len > 600",
                      "ip[1] & 3 != 0", "arp or tcp src port 1002"}) +
              "'}, ";
    }
    return keys + "]";
  }

  std::pair<std::string, std::string> change() {
    const std::vector<std::pair<std::string, std::string>> choices{{"delay", "4ms"},
                                                                   {"delay", "0"},
                                                                   {"rate", "30Mbit"},
                                                                   {"rate", "none"},
                                                                   {"burst", "3kB"},
                                                                   {"jitter", "600us"},
                                                                   {"jitter", "0"},
                                                                   {"loss", "10% burst 2"},
                                                                   {"loss", "8% correlation 60%"},
                                                                   {"duplicate", "5%"},
                                                                   {"reorder", "10% distance 2"},
                                                                   {"overhead", "40"},
                                                                   {"queue", "10"},
                                                                   {"aqm", "codel target 100us interval 1ms"},
                                                                   {"aqm", "red weight 0.2"},
                                                                   {"policer", "70Mbit burst 4kB"},
                                                                   {"slot", "400us"},
                                                                   {"ecn", "true"},
                                                                   {"corrupt", "ber 1e-4"},
                                                                   {"jitter_reorders", "true"},
                                                                   {"exempt", "tcp"}};
    return choices[below(choices.size())];
  }

  // About 30 ms, in bursts of up to 64 frames or more.
  void make_traffic() {
    const std::uint64_t burst = 1U << below(7);
    const std::uint64_t sizes = below(3) == 0 ? 1 : 1400;
    std::int64_t time = start;
    for (std::uint32_t number = 1; number <= 700; ++number) {
      if (below(burst) == 0)
        time += static_cast<std::int64_t>(below(90 * burst) * 1000 + below(2) * below(1000));
      const std::uint64_t kind = random_();
      FrameBytes frame = ip_frame({kind % 2 == 0 ? tcp : udp, static_cast<std::uint16_t>(1000 + kind / 2 % 3),
                                   4 + below(sizes), number, number * 2000, 0x10, kind / 6 % 4 == 0,
                                   static_cast<std::uint8_t>(kind / 24 % 3)});
      if (kind / 72 % 9 == 0) frame.insert(frame.begin() + 12, {0x81, 0, 0, 7});
      traffic.push_back({time, kind / 648 % 60 == 0 ? arp_frame() : frame});
    }
  }

  std::mt19937_64 random_;
  std::uint64_t odds_;

 public:
  bool is_lan;
  std::string topology;
  std::vector<Stamped> traffic;
  std::vector<LiveChange> live_changes;
};

// Takes a scenario's traffic across its link, or across both legs of its LAN.
class ScenarioRun : Immovable {
 public:
  // The traffic comes in bursts of at most `longest_burst`.
  ScenarioRun(std::uint64_t seed, std::size_t longest_burst, const Taps& taps = {}) : scenario_(seed) {
    scratch_.write("link.trace", "1\n1\n1\n1\n2\n2\n2\n4\n4\n4\n4\n4\n4\n4\n4\n4\n5\n5\n5\n5\n5\n5\n");
    topology_ = read_topology(scratch_.write("net.yaml", scenario_.topology));
    topology_.use_seed(seed);
    taps_.assign(2 * topology_.links.size(), taps);
    const std::vector<DirectionSettings> all = settings_for(topology_, taps_);
    legs.emplace_back(all[0], store_, pool_, scheduler_);
    if (scenario_.is_lan) legs.emplace_back(all[3], store_, pool_, scheduler_);
    scheduler_.begin(at(Scenario::start));
    auto change = scenario_.live_changes.begin();
    for (auto next = scenario_.traffic.begin(); next != scenario_.traffic.end();) {
      for (; change != scenario_.live_changes.end() && change->time <= next->nanoseconds; ++change)
        make(*change);
      const std::int64_t time = next->nanoseconds;
      run_until(at(time));
      std::vector<HeapFrame*> burst;
      for (; next != scenario_.traffic.end() && next->nanoseconds == time && burst.size() < longest_burst;
           ++next)
        burst.push_back(store_.make(next->bytes));
      legs[0].receive(burst, at(time));
    }
    run_until(end);
  }

  // Of every byte and departure, and of the accounts.
  std::uint64_t digest() const {
    std::uint64_t hash = 0xcbf29ce484222325;
    const auto add = [&](std::uint64_t value) { hash = std::rotl((hash ^ value) * 0x100000001b3, 23); };
    for (const Stamped& frame : out) {
      add(static_cast<std::uint64_t>(frame.nanoseconds));
      std::ranges::for_each(frame.bytes, add);
    }
    for (const auto& leg : legs) {
      const Accounts all = leg.accounts();
      for (const DropReason& each : drop_reasons()) add(all.dropped(each.reason));
      for (const std::uint64_t count :
           {all.received, all.duplicated, all.sent_bytes, all.in_flight, all.marked, all.corrupted,
            all.reordered, all.reorder_timeouts, all.untracked})
        add(count);
      const std::vector<RuleResult> rules = leg.rule_results();
      for (const RuleResult& rule : rules.size() > 1 ? rules : std::vector<RuleResult>()) {
        for (const std::uint64_t count :
             {rule.accounts.received, rule.accounts.sent_bytes, rule.accounts.dropped(), rule.positions})
          add(count);
      }
      for (const PatternResult& pattern : leg.pattern_results(end)) {
        for (const std::uint64_t count :
             {pattern.reached, pattern.after_end, pattern.flows, pattern.bits_missed})
          add(count);
      }
    }
    return hash;
  }

 private:
  static Time at(std::int64_t nanoseconds) { return Time(Duration(nanoseconds)); }

  void make(const Scenario::LiveChange& change) {
    run_until(at(change.time - 1));
    TopologyRevision next = revise_by_flags(topology_, "wan", Action::Sides::forward,
                                            {{"--" + change.key, change.key, {change.value}}}, {});
    topology_ = std::move(next.topology);
    const Revision revision{settings_for(topology_, taps_).front(), next.changes[0]};
    legs[0].revise(revision, *legs[0].prepare(revision), at(change.time));
  }

  void run_until(Time limit) {
    while (true) {
      const Time first = legs.front().next_deadline();
      const Time now = std::min(first, legs.back().next_deadline());
      if (now > limit) return;
      auto& leg = now == first ? legs.front() : legs.back();
      Departures<HeapFrame*> due{};
      leg.release(now, now, due);
      for (std::size_t i = 0; i < due.count; ++i) {
        if (&leg != &legs.back()) {
          legs.back().receive({&due.frames[i], 1}, due.deadlines[i]);
          continue;
        }
        out.push_back({due.deadlines[i].time_since_epoch().count(), due.frames[i]->bytes});
        store_.discard(due.frames[i]);
      }
    }
  }

  static constexpr Time end{Duration(Scenario::start) + std::chrono::seconds(5)};

  Scenario scenario_;
  Scratch scratch_;
  Topology topology_;
  std::vector<Taps> taps_;
  ChunkPool pool_{gibibyte};
  HeapStore store_{200'000};
  EventScheduler scheduler_;

 public:
  std::deque<pipeline::Direction<HeapStore>> legs;
  std::vector<Stamped> out;
};

}  // namespace linksmith
