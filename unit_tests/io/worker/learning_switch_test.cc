#include "io/worker/learning_switch.h"

#include <gtest/gtest.h>

#include "support/frames.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t everyone = 0xffff'ffff'ffff;

FrameBytes addressed(std::uint64_t to, std::uint64_t from) {
  return big_endian(to, 6) + big_endian(from, 6) + FrameBytes{8, 0};
}

TEST(LearningSwitch, FloodsUntilItHasHeardFromTheDestination) {
  LearningSwitch fabric(3);
  EXPECT_EQ(fabric.forward(addressed(0xb, 0xa), 1, Time(1s)), std::nullopt);
  EXPECT_EQ(fabric.forward(addressed(0xa, 0xb), 2, Time(1s)), 1U);
  EXPECT_EQ(fabric.forward(addressed(0xb, 0xa), 1, Time(1s)), 2U);
  EXPECT_EQ(fabric.forward(addressed(everyone, 0xb), 3, Time(2s)), std::nullopt);
  EXPECT_EQ(fabric.forward(addressed(0xb, 0xa), 1, Time(301s)), 3U);
  EXPECT_EQ(fabric.forward(addressed(0xb, 0xa), 1, Time(302s)), std::nullopt);
}

TEST(LearningSwitch, NeverLearnsAGroupAddress) {
  LearningSwitch fabric(3);
  for (const std::uint64_t group : {everyone, std::uint64_t{0x0100'5e00'0001}}) {
    fabric.forward(addressed(0xa, group), 1, Time(1s));
    EXPECT_EQ(fabric.forward(addressed(group, 0xa), 2, Time(1s)), std::nullopt);
  }
  EXPECT_EQ(fabric.forward(FrameBytes(13), 2, Time(1s)), 2U);
}

TEST(LearningSwitch, AFloodOfAddressesNeverSendsAFrameTheWrongWay) {
  LearningSwitch fabric(3);
  for (std::uint64_t address = 1; address <= 100'000; ++address)
    fabric.forward(addressed(everyone, address), static_cast<std::uint32_t>(address % 7),
                   Time(Duration(address)));
  std::uint64_t known = 0;
  for (std::uint64_t address = 99'001; address <= 100'000; ++address) {
    const std::optional<std::uint32_t> member = fabric.forward(addressed(address, everyone), 9, Time(1s));
    EXPECT_EQ(member.value_or(address % 7), address % 7);
    known += member ? 1 : 0;
  }
  EXPECT_EQ(known, 1000U);
}

}  // namespace
}  // namespace linksmith
