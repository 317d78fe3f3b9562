// The probe_injector of probes in a network that is in use: what it shows, and what it leaves alone.
#include "io/worker/probe_watch.h"

#include <cmath>

#include "core/statistics/hypothesis_tests.h"
#include "link/rig.h"
#include "support/random_links.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

class ProbeCounter final : public InternalProbeSink {
 public:
  void send(Rig& rig, Time now, std::uint64_t draw) {
    rig.direction().inject(rig.store().make(FrameBytes(internal_probe_length, 0xa5)), now, draw, *this);
  }
  void take(Bytes /*probe*/, Time /*due*/) noexcept override { ++taken; }

  int taken = 0;
};

TEST(OwnProbes, ChangeNothingForTheUsersPackets) {
  int taken = 0;
  for (const std::string keys :
       {"loss: 20%, delay: 2ms, jitter: 1ms, patterns: [{at: '3,50-60'}]",
        "loss: 20%, delay: 2ms, jitter: 1ms, jitter_reorders: true",
        "loss: 5% burst 3, duplicate: 9%, corrupt: 9%, reorder: 20% distance 3, delay: 1ms, jitter: 1ms, "
        "distribution: normal",
        "slot: 100us max 900us packets 3, policer: 50Mbit, flows: [{match: tcp, loss: 9%}]",
        "delay: 5ms, patterns: [{effect: delay, values: 20-90=1ms}, {driven: time, at: 3-4, length: 9, end: "
        "wrap}]"}) {
    Rig alone(keys);
    Rig probed(keys);
    ProbeCounter probes;
    std::uint64_t draw = 0;
    for (const Stamped& frame : random_traffic(1)) {
      const std::int64_t time = frame.nanoseconds;
      for (Rig* const rig : {&alone, &probed}) {
        while (rig->poll(at(time)) != 0 || rig->direction().next_deadline() <= at(time)) {
        }
        if (rig == &probed) probes.send(probed, at(time), draw += 0x9e3779b97f4a7c15);
        rig->arrive(time, {frame.bytes});
      }
      ASSERT_EQ(probed.accounts(), alone.accounts()) << keys;
    }
    for (Rig* const rig : {&alone, &probed}) {
      while (rig->direction().next_deadline() != never) rig->poll(rig->direction().next_deadline());
    }
    EXPECT_TRUE(probed.out() == alone.out()) << keys;
    EXPECT_EQ(probed.accounts(), alone.accounts()) << keys;
    taken += probes.taken;
  }
  // 600 for each link, less 20%, 20% and 5%.
  EXPECT_NEAR(taken, 2730, 10);
}

TEST(OwnProbes, MeetTheRateAndTheDelay) {
  for (const char* const keys :
       {"rate: 512kbit, delay: 5ms, jitter: 2ms", "rate: 512kbit, delay: 5ms, jitter: 2ms, aqm: red"}) {
    Rig rig(keys);
    ProbeCounter probes;
    probes.send(rig, at(0), 0);
    rig.poll(at(4 * ms - 1));
    EXPECT_EQ(probes.taken, 0) << keys;
    rig.poll(at(4 * ms));
    EXPECT_EQ(probes.taken, 1) << keys;
  }
}

// Ten probes a second on a link with these keys. `fate` gives each one's delay, or nothing if it is lost.
template <class Fate>
ProbeStats watched(ProbeWatch& watch, const std::string& keys, std::uint32_t count, Fate fate,
                   std::uint64_t queued = 0) {
  const Shaping shaping = link_with(keys).shaping;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint32_t sequence = watch.next_sequence();
    const std::uint32_t number = sequence - ProbeWatch::first_sequence;
    const Time now(100ms * number);
    watch.settle(now);
    watch.note_sent(now, ProbeExpectation::of(shaping, shaping), queued);
    if (const std::optional<Duration> delay = fate(number)) watch.note_arrival(sequence, now + *delay);
  }
  return watch.figures(0.001);
}

TEST(ProbeWatch, ComparesLossAndLatencyWithTheKeys) {
  const auto losing_one_in = [](std::uint32_t n, Duration delay) {
    return [=](std::uint32_t number) { return number % n == 0 ? std::nullopt : std::optional(delay); };
  };
  const std::string keys = "rate: 512kbit, delay: 20ms, loss: 5%";
  ProbeWatch watch;
  const ProbeStats right = watched(watch, keys, 2020, losing_one_in(20, 21ms));
  EXPECT_EQ(right.latency, 0.020);
  EXPECT_NEAR(right.loss.value_or(0), 0.05, 0.001);
  EXPECT_FALSE(right.loss_is_off || right.latency_is_off);
  // A queue explains a long delay.
  EXPECT_FALSE(watched(watch, keys, 20, losing_one_in(20, 90ms), 5000).latency_is_off);
  EXPECT_TRUE(watched(watch, keys, 20, losing_one_in(20, 90ms)).latency_is_off);
  EXPECT_TRUE(watched(watch, keys, 20, losing_one_in(20, 20ms)).latency_is_off);
  EXPECT_TRUE(watched(watch, keys, 2000, losing_one_in(10, 21ms)).loss_is_off);
  // New keys start it afresh.
  const ProbeStats changed = watched(watch, "delay: 90ms, loss: 10%", 500, losing_one_in(10, 90ms));
  EXPECT_FALSE(changed.loss_is_off || changed.latency_is_off);
  EXPECT_EQ(changed.sent, 4580U);
}

TEST(ProbeWatch, LookingAfterEveryProbeRaisesNoMoreAlarms) {
  int alarms = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    const DrawStream draws(seed, {});
    bool alarmed = false;
    for (std::uint64_t trials = 1, hits = 0; trials <= 1000; ++trials) {
      hits += Chance({0.05}).happens(draws.at(trials)) ? 1U : 0U;
      alarmed = alarmed || log_evidence_against(0.05, hits, trials) > std::log(50);
    }
    alarms += alarmed ? 1 : 0;
  }
  EXPECT_LE(alarms, 20);
}

}  // namespace
}  // namespace linksmith
