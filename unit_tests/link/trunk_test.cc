// VLAN links that share the rate of their port's trunk.
#include <fmt/format.h>

#include <deque>
#include <random>

#include "link/sources.h"
#include "model/topology_revision.h"
#include "model/yaml_format/writers.h"
#include "support/refusal.h"

namespace linksmith {
namespace {

// Links l1, l2 and so on, between the ports eth1 and eth2.
std::string vlan_links(const std::vector<std::string>& keys, const std::string& trunks) {
  std::string text = "seed: 7\nlinks:\n";
  for (std::size_t i = 1; i <= keys.size(); ++i)
    text += fmt::format("  l{0}: {{between: [a, b], ports: {{a: eth1, b: eth2}}, vlan: {0}, {1}}}\n", i,
                        keys[i - 1]);
  return text + "trunks: {" + trunks + "}\n";
}

// Runs the forward directions as a worker does: each is called only at the time that it last asked for.
class TrunkRig : Immovable {
 public:
  explicit TrunkRig(const std::string& text) : topology_(topology_of(text)) {
    for (const DirectionSettings& settings : settings_for(topology_)) {
      if (settings.index % 2 == 0) links_.emplace_back(settings, store_, pool_, scheduler_);
    }
    scheduler_.begin(at(0));
    for (const auto& link : links_) timers_.push_back(link.next_deadline());
  }
  ~TrunkRig() {
    links_.clear();
    EXPECT_EQ(store_.frames_in_use(), 0U);
    EXPECT_EQ(pool_.bytes_in_use(), 0U);
  }

  // A source's port is the number of its link, or 100 more.
  Offered offer(const std::vector<Source>& sources, std::int64_t duration, const Changes& changes = {}) {
    offered_.arrivals = send(sources, duration, changes, [&](std::int64_t time, const FrameBytes& frame) {
      run_until(at(time));
      HeapFrame* const own = store_.make(frame);
      const std::size_t number = load16(frame, 34) % 100 - 1U;
      links_[number].receive({&own, 1}, at(time));
      reschedule(number);
    });
    run_until(at(duration + 5000 * ms));
    return offered_;
  }

  void reload(std::int64_t time, const std::string& text) {
    run_until(at(time - 1));
    TopologyRevision next = revise_by_file(topology_, topology_of(text), Duration(time));
    topology_ = next.topology;
    for (const DirectionSettings& settings : settings_for(topology_)) {
      if (settings.index % 2 != 0) continue;
      const Revision revision{settings, next.changes[settings.index],
                              next.new_patterns.contains(settings.index)};
      auto& link = links_[settings.index / 2];
      link.revise(revision, *link.prepare(revision), at(time));
      reschedule(settings.index / 2);
    }
  }

  Accounts accounts(std::size_t number) const { return links_[number - 1].accounts(); }
  std::uint64_t calls() const { return calls_; }

 private:
  void reschedule(std::size_t number) {
    const auto update = [&](std::size_t one) {
      timers_[one] = std::min(timers_[one], links_[one].next_deadline());
    };
    update(number);
    scheduler_.for_each_wakeup([&](std::uint32_t index) { update(index / 2); });
  }

  void run_until(Time end) {
    for (auto first = timers_.end(); *(first = std::ranges::min_element(timers_)) <= end; ++calls_) {
      const auto number = static_cast<std::size_t>(first - timers_.begin());
      now_ = std::max(now_, std::exchange(*first, never));
      Departures<HeapFrame*> due{};
      links_[number].release(now_, never, due);
      for (std::size_t i = 0; i < due.count; ++i) {
        EXPECT_EQ(due.deadlines[i], now_);
        offered_.out.push_back({now_.time_since_epoch().count(), due.frames[i]->bytes});
        store_.discard(due.frames[i]);
      }
      reschedule(number);
    }
  }

  Topology topology_;
  ChunkPool pool_{256 * mebibyte};
  HeapStore store_{gibibyte};
  EventScheduler scheduler_;
  std::deque<pipeline::Direction<HeapStore>> links_;
  std::vector<Time> timers_;
  Time now_{};
  Offered offered_;
  std::uint64_t calls_ = 0;
};

TEST(Trunks, LinksShareTheRateByPriorityAndWeightOnEitherWay) {
  for (const std::string trunk : {"eth1: {rate: 50Mbit}", "eth2: {out: {rate: 50Mbit}}",
                                  "eth1: {in: {rate: 50Mbit}}, eth2: {in: {rate: 1Mbit}}"}) {
    TrunkRig rig(vlan_links({"queue: 40, priority: 0, rate: 10Mbit", "queue: 40, weight: 3, delay: 9ms",
                             "queue: 40", "queue: 40, rate: 4Mbit"},
                            trunk));
    const Offered offered = rig.offer({{1, 20}, {2, 50, 300}, {3, 50}, {4, 50, 1514}}, 1100 * ms);
    for (const auto& [port, mbit] : {std::pair<std::uint16_t, double>{1, 10}, {2, 27}, {3, 9}, {4, 4}})
      EXPECT_NEAR(offered.mbit(port, 100 * ms, 1100 * ms), mbit, mbit / 100) << port << trunk;
  }
}

TEST(Trunks, SendExactlyWhatClassesUnderOneLinkWould) {
  const std::vector<std::string> keys{
      "queue: 30, rate: 8Mbit, delay: 3ms, flows: [{name: v, match: {src_port: 101}, priority: 0}]",
      "queue: 30, weight: 2, aqm: fq_codel", "queue: 30, weight: 1, background: {rate: 3Mbit, size: 500}",
      "queue: 30, priority: 1, patterns: [{effect: rate, driven: time, length: 10, end: wrap, values: "
      "'1=4Mbit,6=1Mbit', start: run}]"};
  const std::string events =
      "events: [{{at: 70ms, every: 50ms, link: {0}l2, set: {{weight: 0.5}}}}, {{at: 95ms, every: 50ms, link: "
      "{0}l2, set: {{weight: 4, delay: 1ms}}}}, {{at: 94ms, link: {0}l1, set: {{rate: 2Mbit}}}}]";
  std::string flows;
  for (std::size_t i = 1; i <= keys.size(); ++i)
    flows += fmt::format("{{name: l{0}, match: {{src_port: [{0}, 10{0}]}}, {1}}}, ", i, keys[i - 1]);
  const std::vector<Source> sources{{1, 9, 700},         {101, 0.3, 200, 0, 11}, {2, 15, 1514, 0, 23},
                                    {102, 1, 90, 0, 37}, {3, 6, 1000, 0, 41},    {4, 5, 400, 0, 53}};
  Rig classes(settings_for(seeded(one_link("rate: 20Mbit, flows: [" + flows + "]") +
                                  fmt::format(fmt::runtime(events), "wan/")))
                  .front());
  classes.scheduler().begin(at(0));
  const Offered expected = offer(classes, sources, 400 * ms);
  TrunkRig links(vlan_links(keys, "eth1: {rate: 20Mbit}") + fmt::format(fmt::runtime(events), ""));
  const Offered offered = links.offer(sources, 400 * ms);
  EXPECT_GT(expected.out.size(), 1000U);
  // Links and classes hash their flows differently, which changes nothing unless two collide.
  for (const Source& source : sources)
    EXPECT_TRUE(offered.of(source.port) == expected.of(source.port)) << source.port;
}

TEST(Trunks, AFrameCostsAFewCallsHoweverManyLinksThereAre) {
  TrunkRig rig(vlan_links(std::vector<std::string>(90, "queue: 5, delay: 1ms"), "eth1: {rate: 100Mbit}"));
  std::vector<Source> sources;
  for (std::uint16_t port = 1; port <= 90; ++port)
    sources.push_back({port, 2, 1000, 0, std::int64_t{port} * 777});
  const Offered offered = rig.offer(sources, 300 * ms);
  EXPECT_NEAR(offered.mbit(0, 100 * ms, 300 * ms), 100, 0.1);
  EXPECT_LT(rig.calls(), 5 * offered.out.size());
}

TEST(Trunks, AReloadChangesAddsAndTakesAwayTheRateAndLosesNothing) {
  const std::vector<std::string> keys{
      "queue: 5000, rate: 30Mbit, flows: [{match: {src_port: 101}, weight: 2}]",
      "queue: 5000, rate: 30Mbit, aqm: step 9000 packets"};
  TrunkRig rig(vlan_links(keys, ""));
  const auto to = [&](const std::string& trunks) {
    return [&, trunks](std::int64_t time) { rig.reload(time, vlan_links(keys, trunks)); };
  };
  const Offered offered = rig.offer({{1, 20}, {101, 20}, {2, 40}}, 500 * ms,
                                    {{100 * ms + 1, to("eth1: {rate: 20Mbit}")},
                                     {200 * ms + 1, to("eth1: {rate: 40Mbit}")},
                                     {300 * ms + 1, to("eth2: {rate: 10Mbit}")},
                                     {400 * ms + 1, to("")}});
  std::int64_t from = 0;
  for (const double mbit : {60, 20, 40, 10, 60}) {
    EXPECT_NEAR(offered.mbit(0, from + 5 * ms, from + 100 * ms), mbit, 0.25) << from;
    from += 100 * ms;
  }
  EXPECT_EQ(offered.out.size(), offered.arrivals.size());
}

TEST(Trunks, ManyReloadsUnderLoadLoseDuplicateAndReorderNothing) {
  const std::vector<std::string> choices{
      "queue: 9000",
      "queue: 9000, rate: 7Mbit, delay: 2ms",
      "queue: 9000, priority: 1, background: 2Mbit",
      "queue: 9000, rate: 9Mbit, flows: [{name: x, match: {src_port: 100-200}, rate: 3Mbit}]",
      "queue: 9000, flows: [{name: x, match: {src_port: 100-200}, priority: 0}, {name: y, weight: 2}]",
      "queue: 9000, flows: [{name: x, match: {src_port: 100-200}, bypass: true}]"};
  const std::vector<std::string> trunks{"", "eth1: {rate: 12Mbit}", "eth1: {rate: 25Mbit, burst: 5kB}",
                                        "eth2: {rate: 15Mbit}"};
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const auto pick = [&](const std::vector<std::string>& all) { return all[random() % all.size()]; };
    const auto text = [&] { return vlan_links({pick(choices), pick(choices), pick(choices)}, pick(trunks)); };
    TrunkRig rig(text());
    Changes changes;
    for (std::int64_t time = 1; time < 200 * ms; time += 9 * ms + 17)
      changes.emplace(time, [&](std::int64_t now) { rig.reload(now, text()); });
    const std::vector<Source> sources{{1, 5}, {101, 2, 200}, {2, 5, 1514}, {102, 3}, {3, 4, 100}, {103, 1}};
    const Offered offered = rig.offer(sources, 200 * ms, changes);
    ASSERT_EQ(offered.out.size(), offered.arrivals.size()) << seed;
    for (const Source& source : sources)
      ASSERT_TRUE(std::ranges::is_sorted(offered.of(source.port), {},
                                         [](const Stamped& frame) { return number_of(frame.bytes); }))
          << seed << ' ' << source.port;
  }
}

TEST(Trunks, AreWrittenAsTheyAreReadAndMistakesAreRefused) {
  const Topology topology = topology_of(vlan_links(
      {"", ""}, "eth1: {rate: 9Mbit, overhead: ethernet, out: {rate: 1Mbit, burst: 3kB}}, eth2: "));
  const Topology again = topology_of(topology_as_yaml(topology));
  for (std::size_t index = 0; index < 4; ++index)
    EXPECT_EQ(again.shaping_at(index).trunk, topology.shaping_at(index).trunk);
  EXPECT_EQ(topology.shaping_at(3).trunk.rate.bits_per_second, 1'000'000U);
  EXPECT_EQ(topology.shaping_at(2).trunk.overhead, 24);
  EXPECT_EQ(again.trunks.size(), 2U);
  for (const auto& [trunks, message] : std::vector<std::pair<std::string, std::string>>{
           {"eth3: {rate: 1Mbit}", ":5: trunks: there is no port 'eth3'"},
           {"eth1: {delay: 1ms}", ":5: unknown key 'delay'"},
           {"eth1: {in: {loss: 1%}}", ":5: unknown key 'loss'"},
           {"eth1: {rate: 1Mbit}, eth2: {rate: 1Mbit}", "would share the rates of two trunks"}}) {
    const std::string text = vlan_links({"", ""}, trunks);
    EXPECT_TRUE(contains(refusal([&] { topology_of(text); }), message));
  }
}

}  // namespace
}  // namespace linksmith
