// Random links under random traffic. Each seed is a case of its own, and a failure names it.
#include <algorithm>
#include <random>

#include "link/rig.h"
#include "support/random_links.h"

namespace linksmith {
namespace {

constexpr std::uint64_t case_count = 150;

struct Case {
  DirectionSettings settings;
  std::vector<Stamped> traffic;  // frame n is at index n - 1
};

Case random_case(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto maybe = [&](std::uint64_t bound) { return random() % 2 == 0 ? 0 : 1 + random() % bound; };
  Case made{{.draws = DrawStream(seed, {"case"})}, {}};
  Shaping& settings = made.settings.shaping;
  settings.loss.share = {static_cast<double>(maybe(30)) / 100};
  if (maybe(1) != 0) settings.patterns = {losing({{3, 3}, {50, 50 + maybe(200)}})};
  settings.queue = {maybe(1) != 0 ? QueueSize::Unit::packets : QueueSize::Unit::bytes,
                    maybe(1) != 0 ? random() % 40 : random() % 40'000};
  if (random() % 8 != 0)
    settings.rate = {1000 + random() % (maybe(1) != 0 ? 400'000'000'000 : 2'000'000'000)};
  settings.burst = maybe(6000);
  settings.overhead = static_cast<std::int32_t>(maybe(40)) - 14;
  settings.delay = Duration(maybe(3'000'000));
  settings.jitter = Duration(maybe(1'000'000));
  settings.jitter_reorders = maybe(1) != 0;
  auto time = static_cast<std::int64_t>(maybe(1UL << 60U));
  for (std::uint32_t number = 1; number <= 600; ++number) {
    if (random() % 4 == 0) time += static_cast<std::int64_t>(random() % 60'000);
    made.traffic.push_back({time, numbered_frame(number, 26 + random() % (maybe(1) != 0 ? 100 : 2000))});
  }
  return made;
}

Case rich_case(std::uint64_t seed) { return {link_with(random_keys(seed), seed), random_traffic(seed)}; }

// One frame at a time, polled exactly when due.
std::vector<Stamped> run_tidily(const Case& made) {
  Rig rig(made.settings);
  for (const Stamped& frame : made.traffic) {
    rig.drain(at(frame.nanoseconds));
    rig.arrive(frame.nanoseconds, {frame.bytes});
  }
  return rig.drain();
}

// The rules for queue, rate and delay as the docs state them, in units of 1/rate ns, in which a byte costs
// 8e9.
std::vector<Stamped> by_the_rules(const Shaping& settings, const std::vector<Stamped>& traffic) {
  __extension__ using Exact = __int128;
  struct Admitted {
    Exact dequeued;
    std::uint64_t length;
  };
  const Exact rate = settings.rate.bits_per_second;
  const Exact bucket = Exact{settings.burst} * 8'000'000'000;
  std::vector<Admitted> admitted;
  std::vector<Stamped> out;
  Exact left = 0;
  Exact tokens = bucket;  // at the time `left`
  for (const Stamped& frame : traffic) {
    const Exact arrival = frame.nanoseconds * rate;
    const auto length = static_cast<std::uint64_t>(std::int64_t{frame.length} + settings.overhead);
    const Exact cost = Exact{length} * 8'000'000'000;
    const Exact first_in_line = std::max(arrival, left);
    const Exact present = std::min(bucket, tokens + first_in_line - left);
    const Exact wait = std::max<Exact>(std::min(cost, bucket) - present, 0);
    const Exact dequeued = first_in_line + wait;
    std::uint64_t frames = 1;
    std::uint64_t bytes = length;
    for (const Admitted& earlier : admitted) {
      frames += earlier.dequeued > arrival ? 1 : 0;
      bytes += earlier.dequeued > arrival ? earlier.length : 0;
    }
    if (dequeued > arrival &&
        (settings.queue->unit == QueueSize::Unit::packets ? frames : bytes) > settings.queue->amount)
      continue;
    admitted.push_back({dequeued, length});
    left = bucket == 0 ? dequeued + cost : dequeued;
    tokens = bucket == 0 ? 0 : present + wait - cost;
    out.push_back(
        {static_cast<std::int64_t>((left + rate - 1) / rate) + settings.delay.count(), frame.bytes});
  }
  return out;
}

TEST(Properties, DeparturesFollowTheRulesExactly) {
  for (std::uint64_t seed = 0; seed < case_count; ++seed) {
    Case made = random_case(seed);
    if (!made.settings.shaping.rate.limited()) continue;
    made.settings.shaping.loss = {};
    made.settings.shaping.patterns = {};
    made.settings.shaping.jitter = {};
    ASSERT_TRUE(run_tidily(made) == by_the_rules(made.settings.shaping, made.traffic)) << "seed " << seed;
  }
}

TEST(Properties, EveryPacketIsAccountedForAtEveryStep) {
  Accounts total;
  for (std::uint64_t seed = 0; seed < 2 * case_count; ++seed) {
    const Case made = seed < case_count ? random_case(seed) : rich_case(seed);
    // Little memory, and no draining at the end: the rig checks that everything comes back.
    Rig rig(made.settings, 3 * ChunkPool::chunk_size, 20'000);
    std::uint64_t offered = 0;
    for (const Stamped& frame : made.traffic) {
      rig.poll(at(frame.nanoseconds));
      rig.arrive(frame.nanoseconds, {frame.bytes});
      const Accounts accounts = rig.accounts();
      ASSERT_EQ(accounts.received, ++offered) << "seed " << seed;
      ASSERT_EQ(accounts.sent, rig.out().size()) << "seed " << seed;
      ASSERT_EQ(accounts.received + accounts.duplicated,
                accounts.sent + accounts.dropped() + accounts.in_flight)
          << "seed " << seed;
    }
    total += rig.accounts();
  }
  for (const Drop reason :
       {Drop::loss, Drop::pattern, Drop::queue, Drop::aqm, drop_named("policer"), Drop::down, Drop::memory})
    EXPECT_GT(total.dropped(reason), 0U);
}

TEST(Properties, FramesAreWholeNeverEarlyAndInOrderUnlessAskedOtherwise) {
  int reordered_cases = 0;
  for (std::uint64_t seed = 0; seed < case_count; ++seed) {
    const Case made = random_case(seed);
    const std::vector<Stamped> out = run_tidily(made);
    const Duration least =
        std::max(made.settings.shaping.delay - made.settings.shaping.jitter, Duration::zero());
    for (const Stamped& frame : out) {
      const Stamped& original = made.traffic.at(number_of(frame.bytes) - 1);
      ASSERT_EQ(frame.bytes, original.bytes) << "seed " << seed;
      ASSERT_GE(frame.nanoseconds, original.nanoseconds + least.count()) << "seed " << seed;
    }
    ASSERT_TRUE(std::ranges::is_sorted(out, {}, &Stamped::nanoseconds)) << "seed " << seed;
    const bool in_order =
        std::ranges::is_sorted(out, {}, [](const Stamped& frame) { return number_of(frame.bytes); });
    ASSERT_TRUE(in_order || made.settings.shaping.jitter_reorders) << "seed " << seed;
    reordered_cases += in_order ? 0 : 1;
  }
  EXPECT_GT(reordered_cases, 10);
}

TEST(Properties, BurstSizesAndLatePollsChangeNothing) {
  for (std::uint64_t seed = 0; seed < 2 * case_count; ++seed) {
    const Case made = seed < case_count ? random_case(seed) : rich_case(seed);
    std::mt19937_64 random(seed);
    Rig rig(made.settings, 64 * mebibyte, random() % 100'000);
    for (auto next = made.traffic.begin(); next != made.traffic.end();) {
      const std::int64_t time = next->nanoseconds;
      std::vector<FrameBytes> burst{(next++)->bytes};
      while (next != made.traffic.end() && next->nanoseconds == time && random() % 8 != 0)
        burst.push_back((next++)->bytes);
      rig.arrive(time, burst);
      // A late worker polls at a time by which more frames wait in its port.
      const Duration behind(random() % 500'000);
      if (random() % 4 == 0) rig.poll(at(time) + behind, at(time));
    }
    while (rig.poll(at(made.traffic.back().nanoseconds) + std::chrono::hours(3)) != 0) {
    }
    ASSERT_TRUE(rig.out() == run_tidily(made))
        << "seed " << seed << ": " << (seed < case_count ? "" : random_keys(seed));
  }
}

TEST(Properties, OneEffectDoesNotMoveAnothersDecisions) {
  for (std::uint64_t seed = 0; seed < case_count; ++seed) {
    Case made = random_case(seed);
    made.settings.shaping.rate = {};
    made.settings.shaping.jitter_reorders = true;
    const std::vector<Stamped> lossy = run_tidily(made);
    made.settings.shaping.loss = {};
    made.settings.shaping.patterns = {};
    const std::vector<Stamped> lossless = run_tidily(made);
    auto found = lossless.begin();
    for (const Stamped& frame : lossy) {
      found = std::find(found, lossless.end(), frame);
      ASSERT_NE(found, lossless.end()) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace linksmith
