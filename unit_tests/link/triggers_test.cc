// Triggers, and the clocks that directions share.
#include <deque>

#include "link/rig.h"

namespace linksmith {
namespace {

// Every direction of a topology, on one scheduler, ready at time 0.
class TriggeredNetwork {
 public:
  explicit TriggeredNetwork(const std::string& text) {
    for (const DirectionSettings& settings : settings_for(topology_of(text)))
      directions_.emplace_back(settings, store_, pool_, scheduler_);
    scheduler_.begin(at(0));
  }

  // How long a 100-byte frame takes that arrives now, or -1 if it is dropped.
  std::int64_t transit(std::size_t index, std::int64_t now) {
    pipeline::Direction<HeapStore>& direction = directions_.at(index);
    HeapFrame* const frame = store_.make(numbered_frame(1, 100));
    direction.receive({&frame, 1}, at(now));
    Departures<HeapFrame*> due{};
    while (direction.accounts().in_flight != 0) direction.release(direction.next_deadline(), never, due);
    return due.count == 0 ? -1 : (due.deadlines[0] - at(now)).count();
  }

 private:
  ChunkPool pool_{mebibyte};
  HeapStore store_{mebibyte};
  EventScheduler scheduler_;
  std::deque<pipeline::Direction<HeapStore>> directions_;
};

TEST(Triggers, APacketMeetsTheChangeThatItSetsOff) {
  Rig rig(
      "patterns: [{effect: trigger, values: '2=7,4=8,5=9', actions: {7: {state: down}, 8: {state: up, set: "
      "{delay: 5ms}}}}]");
  rig.stream(0, ms, 5);
  EXPECT_EQ(rig.survivors(), (Numbers{1, 4, 5}));
  EXPECT_EQ(rig.departures(), (Times{0, 8 * ms, 9 * ms}));
  EXPECT_EQ(rig.accounts().dropped(Drop::down), 2U);
  ASSERT_EQ(rig.scheduler().firing_count(), 3U);
  const Firing& last = rig.scheduler().first_firings().back();
  EXPECT_EQ(std::tuple(last.time, last.position, last.value), std::tuple(at(4 * ms), 5U, 9U));
}

TEST(Triggers, ALinkThatIsDownDrainsAndAChangeKeepsWhatIsInFlight) {
  Rig rig(
      "rate: 8Mbit, delay: 1ms, patterns: [{effect: trigger, driven: time, at: 2, state: down, set: {rate: "
      "4Mbit, queue: 0, overhead: 99}}]");
  rig.arrive_sized(0, {1500, 100});
  rig.arrive_sized(ms, {100});
  EXPECT_EQ(rig.departures(), (Times{3 * ms, 3200 * us}));
}

TEST(Triggers, MoreFiringsAtOnceThanTheInboxHoldsAllApply) {
  Rig rig(
      "patterns: [{effect: trigger, driven: time, length: 2, end: wrap, values: '1=1,2=2', actions: {1: "
      "{state: up}, 2: {state: down}}}]");
  for (const std::int64_t time : {0L, 1001 * ms, 5000 * ms}) rig.arrive_sized(time, {64});
  EXPECT_EQ(rig.survivors(), (Numbers{1, 3}));
  EXPECT_EQ(rig.scheduler().firing_count(), 5001U);
}

TEST(Triggers, ChangeTheirOwnDirectionOrTheLinkThatTheyName) {
  const auto delays = [](const std::string& target) {
    TriggeredNetwork network(
        "links:\n  wan: {between: [a, b], forward: {patterns: [{effect: trigger, at: 1, set: {delay: 1ns}" +
        target +
        "}]}}\n"
        "  lan: {between: [b, c]}\n");
    return Times{network.transit(0, ms), network.transit(1, ms), network.transit(2, ms),
                 network.transit(3, ms)};
  };
  EXPECT_EQ(delays(""), (Times{1, 0, 0, 0}));
  EXPECT_EQ(delays(", direction: both"), (Times{1, 1, 0, 0}));
  EXPECT_EQ(delays(", link: lan"), (Times{0, 0, 1, 1}));
  EXPECT_EQ(delays(", link: lan, direction: reverse"), (Times{0, 0, 0, 1}));
}

TEST(Triggers, AFrameThatArrivedBeforeAChangeDoesNotMeetIt) {
  TriggeredNetwork network(
      one_link("forward: {patterns: [{effect: trigger, at: 1, direction: reverse, state: down}]}"));
  network.transit(0, 5 * ms);
  EXPECT_EQ(network.transit(1, 5 * ms - 1), 0);
  EXPECT_EQ(network.transit(1, 5 * ms), -1);
}

TEST(Triggers, ATimeDrivenOneFiresThoughItsDirectionIsIdle) {
  TriggeredNetwork network(one_link(
      "forward: {patterns: [{effect: trigger, driven: time, start: run, at: 4, link: wan, state: down}]}"));
  EXPECT_EQ(network.transit(1, 3 * ms - 1), 0);
  EXPECT_EQ(network.transit(1, 3 * ms), -1);
}

TEST(Triggers, AQueueInBdpFollowsTheDelayOfBothDirections) {
  Rig rig(
      "rate: 8Mbit, delay: 100us, queue: bdp, patterns: [{effect: trigger, at: 1, link: wan, set: {delay: "
      "500us}}]");
  rig.arrive_sized(0, std::vector<std::size_t>(20, 100));
  EXPECT_EQ(rig.survivors().size(), 11U);
}

TEST(Clocks, StartWithTheDirectionTheLinkOrTheRun) {
  const auto delay = [](const std::string& start) {
    TriggeredNetwork network(one_link(
        "forward: {patterns: [{effect: delay, driven: time, values: '1=1ns,4=2ns,6=3ns', start: " + start +
        "}]}"));
    network.transit(1, 2 * ms);
    return network.transit(0, 5 * ms);
  };
  EXPECT_EQ(delay("direction"), 1);
  EXPECT_EQ(delay("link"), 2);
  EXPECT_EQ(delay("run"), 3);
  EXPECT_EQ(delay("link, match: not udp"), 2);
  EXPECT_EQ(delay("link, match: udp"), 0);
}

TEST(Clocks, ATracesClockStartsInTheSameWays) {
  const Scratch scratch;
  const auto wait = [&](const std::string& start) {
    TriggeredNetwork network(
        one_link("forward: {trace: {file: '" + scratch.write("trace", "10\n") + "', start: " + start + "}}"));
    network.transit(1, 2 * ms);
    return network.transit(0, 5 * ms);
  };
  EXPECT_EQ((Times{wait("direction"), wait("link"), wait("run")}), (Times{10 * ms, 7 * ms, 5 * ms}));
}

}  // namespace
}  // namespace linksmith
