#include "link/packet/datagram.h"

#include <gtest/gtest.h>

#include "support/frames.h"

namespace linksmith {
namespace {

TEST(Datagram, APayloadLiesWithinItsPacketWhateverTheTcpHeaderClaims) {
  FrameBytes frame = ethernet({0x08, 0x00}) + FrameBytes{0x45, 0, 0, 40, 0, 0, 0, 0, 64, 6} + FrameBytes(30);
  frame[34 + 12] = 0xf0;  // 60 bytes
  const Datagram datagram = dissect(frame, 54).value_or(Datagram{});
  EXPECT_EQ(datagram.payload, 54U);
  EXPECT_EQ(datagram.payload_size, 0U);
}

}  // namespace
}  // namespace linksmith
