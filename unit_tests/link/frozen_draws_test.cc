// Users store seeds, so these decisions must never change. A separate implementation gave the values.
#include "link/rig.h"
#include "link/stage_hits.h"

namespace linksmith {
namespace {

// Of the first 40 positions.
Numbers positions_hit(const std::string& keys, const std::string& effect = "loss") {
  const DirectionSettings settings = link_with(keys);
  return hits_of_stage(effect, settings.shaping, settings.draws.named(""), 40);
}

Numbers bits_flipped(const std::string& keys, std::uint32_t frames) {
  Rig rig(keys);
  rig.stream(0, 0, frames);
  Numbers bits;
  std::uint32_t number = 0;
  for (const Stamped& frame : rig.drain()) {
    const FrameBytes sound = numbered_frame(++number, 64);
    for (std::uint32_t bit = 0; bit < 512; ++bit) {
      if (((frame.bytes[bit / 8] ^ sound[bit / 8]) & 0x80 >> bit % 8) != 0) bits.push_back(bit);
    }
  }
  return bits;
}

TEST(FrozenDraws, OfTheLossModels) {
  EXPECT_EQ(positions_hit("loss: 20% correlation 50%"), (Numbers{19, 20, 21, 25, 31, 32, 33, 34, 35}));
  EXPECT_EQ(positions_hit("loss: p 15% r 40% bad 80% good 5%"),
            (Numbers{5, 6, 9, 15, 20, 24, 25, 30, 31, 35, 37, 38}));
  EXPECT_EQ(positions_hit("loss: p13 15% p31 40% p32 20% p23 50% p14 10%"),
            (Numbers{4, 5, 7, 8, 14, 16, 17, 19, 21, 23, 25, 27, 34, 36, 38, 39, 40}));
}

TEST(FrozenDraws, OfEachEffectAloneAndBesideTheOthers) {
  const std::string all = "loss: 30% burst 2, duplicate: 15%, corrupt: 15%, reorder: 15%, jitter: 1ms";
  const auto expect = [&](const std::string& key, const Numbers& hits) {
    EXPECT_EQ(positions_hit(key + ": 15%", key), hits) << key;
    EXPECT_EQ(positions_hit(all, key), hits) << key;
  };
  expect("duplicate", {2, 7, 9, 15, 28, 35, 36});
  expect("corrupt", {1, 8, 9, 12, 16, 23, 30, 32, 35});
  expect("reorder", {2, 3, 5, 19, 20, 28, 31});
}

TEST(FrozenDraws, OfBitsSlotsAndAqms) {
  EXPECT_EQ(bits_flipped("corrupt: 100%", 3), (Numbers{131, 451, 461}));
  EXPECT_EQ(bits_flipped("corrupt: ber 0.01", 1), (Numbers{50, 221, 227, 277, 409, 475}));
  Rig slots("slot: 1ms max 2ms packets 1");
  slots.stream(0, 0, 3);
  Times gaps = slots.departures();
  std::adjacent_difference(gaps.begin(), gaps.end(), gaps.begin());
  EXPECT_EQ(gaps, (Times{1024188, 1117970, 1303201}));
  EXPECT_EQ(pipeline::Rule("", 0, link_with("").draws).aqm_draws.at(1), 0xaec908003e4fe929U);
}

}  // namespace
}  // namespace linksmith
