#include "link/packet/filter.h"

#include "support/frames.h"
#include "support/refusal.h"

namespace linksmith {
namespace {

bool picks(const Filter& filter, const FrameBytes& frame) {
  return filter.matches(frame, static_cast<std::uint32_t>(frame.size()));
}

FrameBytes ipv6_frame(std::uint8_t next_header, const FrameBytes& rest) {
  return ethernet({0x86, 0xdd}) + FrameBytes{0x60, 0, 0, 0, 0, 0, next_header, 255} + FrameBytes(32) + rest;
}

TEST(Filter, TheDefaultPicksOnlyDiscovery) {
  const Filter filter;
  EXPECT_TRUE(picks(filter, arp_frame()));
  EXPECT_TRUE(picks(filter, ethernet({0x88, 0xa8, 0, 1, 0x81, 0, 0, 2, 8, 6}) + FrameBytes(28)));
  EXPECT_TRUE(picks(filter, ipv6_frame(58, {135, 0})));
  EXPECT_TRUE(picks(filter, ipv6_frame(0, {58, 0, 5, 2, 0, 0, 1, 0, 143, 0})));  // behind a router alert
  EXPECT_FALSE(picks(filter, ipv6_frame(58, {128, 0})));                         // ping
  EXPECT_FALSE(picks(filter, ipv6_frame(17, {135, 0})));
  EXPECT_FALSE(picks(filter, numbered_frame(1, 64, {8, 0})));
}

TEST(Filter, ACutFrameIsNotDiscovery) {
  const FrameBytes whole = ipv6_frame(0, {58, 0, 5, 2, 0, 0, 1, 0, 143});
  for (auto end = whole.begin(); end != whole.end(); ++end)
    EXPECT_FALSE(picks(Filter(), {whole.begin(), end}));
}

TEST(Filter, NoneAndExpressions) {
  EXPECT_FALSE(picks(Filter("none"), arp_frame()));
  EXPECT_TRUE(picks(Filter("greater 100"), numbered_frame(1, 100)));
  EXPECT_FALSE(picks(Filter("greater 100"), numbered_frame(1, 99)));
  EXPECT_TRUE(contains(refusal([] { const Filter bad("tcp and and"); }), "not a libpcap filter"));
}

}  // namespace
}  // namespace linksmith
