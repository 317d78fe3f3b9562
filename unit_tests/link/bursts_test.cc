// Bursts and bundles of frames against the same frames one by one.
#include <random>

#include "link/rig.h"

namespace linksmith {
namespace {

struct Burst {
  std::int64_t time;
  std::vector<FrameBytes> frames;
};

// Mostly long runs of one length, on both sides of every limit in the copying code.
std::vector<Burst> dense_traffic(std::mt19937_64& random) {
  constexpr auto lengths =
      std::to_array<std::size_t>({31, 32, 33, 60, 60, 64, 64, 65, 68, 95, 96, 97, 512, 513, 1514});
  const std::vector<FrameBytes> types{{0x08, 0x00}, {0x08, 0x00}, {0x88, 0xb5}, {0x81, 0, 0, 5, 0x08, 0x00}};
  std::vector<Burst> bursts;
  std::int64_t time = 5'000'000'000;
  std::size_t length = 64;
  for (std::uint32_t number = 1; number < 2500;) {
    Burst& burst = bursts.emplace_back(
        Burst{time += static_cast<std::int64_t>(random() % (random() % 9 == 0 ? 300'000 : 9000)), {}});
    const FrameBytes& type = types[random() % types.size()];
    for (std::size_t count = random() % 2 == 0 ? burst_size : 1 + random() % burst_size; count > 0;
         --count, ++number) {
      if (random() % 50 == 0) length = lengths.at(random() % lengths.size());
      burst.frames.push_back(
          numbered_frame(number, length, random() % 200 == 0 ? FrameBytes{0x08, 0x06} : type));
    }
  }
  return bursts;
}

std::string dense_keys(std::mt19937_64& random) {
  const auto one_of = [&](std::vector<std::string> choices) { return choices[random() % choices.size()]; };
  std::string keys = one_of(
      {"", "rate: 40Gbit, ", "rate: 7000000001bit, ", "rate: 999999937bit, ", "rate: 6Gbit, burst: 3kB, "});
  keys += one_of({"", "", "queue: 70, ", "queue: 9kB, ", "queue: 0, "});
  keys += one_of({"", "", "overhead: 24, ", "overhead: -14, ", "mtu: 80, "});
  keys += one_of({"", "loss: 2%, ", "patterns: [{at: [1, 64-66, 100], length: 129, end: wrap}], ",
                  "loss: 1%, exempt: none, "});
  keys += one_of({"", "", "slot: 5us packets 20, ", "reorder: 1% distance 3, ",
                  "flows: [{match: vlan, loss: 1%}], ", "aqm: drop-head, "});
  return keys + one_of({"delay: 0", "delay: 200us", "delay: 100us, jitter: 30us",
                        "delay: 100us, jitter: 30us, jitter_reorders: true",
                        "delay: 2us, jitter: 9ns, jitter_reorders: true",
                        "delay: 1ms, jitter: 90ms, jitter_reorders: true"});
}

TEST(Bursts, EveryByteAndDeadlineIsAsForSingleFrames) {
  std::uint64_t sent = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    std::mt19937_64 random(seed);
    const std::string keys = dense_keys(random);
    Rig whole(link_with(keys, seed));
    Rig single(link_with(keys, seed));
    std::vector<FrameBytes> offered;
    for (const Burst& burst : dense_traffic(random)) {
      whole.arrive(burst.time, burst.frames);
      for (const FrameBytes& frame : burst.frames) single.arrive(burst.time, {frame});
      offered.insert(offered.end(), burst.frames.begin(), burst.frames.end());
      if (random() % 3 != 0) whole.poll(at(burst.time));
    }
    while (whole.poll(at(7'000'000'000)) != 0) {
    }
    ASSERT_TRUE(whole.out() == single.drain()) << keys;
    ASSERT_TRUE(whole.accounts() == single.accounts()) << keys;
    for (const Stamped& frame : whole.out())
      ASSERT_EQ(frame.bytes, offered.at(number_of(frame.bytes) - 1)) << keys;
    sent += whole.out().size();
  }
  EXPECT_GT(sent, 200'000U);
}

}  // namespace
}  // namespace linksmith
