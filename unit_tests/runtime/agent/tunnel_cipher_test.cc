#include "runtime/agent/tunnel_cipher.h"

#include <algorithm>

#include "support/frames.h"
#include "support/refusal.h"

namespace linksmith {
namespace {

FrameBytes sealed_by(TunnelCipher& cipher, const FrameBytes& packet) {
  FrameBytes datagram(packet.size() + TunnelCipher::overhead);
  cipher.seal(packet, datagram);
  return datagram;
}

// Empty if it is refused.
FrameBytes opened_by(TunnelCipher& cipher, const FrameBytes& datagram) {
  FrameBytes room(2048);
  const auto packet = cipher.open(datagram, room);
  return packet ? FrameBytes(packet->begin(), packet->end()) : FrameBytes{};
}

TEST(TunnelCipher, HidesPacketsAndTakesEachOnceInAnyOrder) {
  const std::string key = TunnelCipher::fresh_key();
  TunnelCipher near(key, false);
  TunnelCipher far(key, true);
  const FrameBytes packet(100, 'x');
  const FrameBytes first = sealed_by(near, packet);
  const FrameBytes second = sealed_by(near, packet);
  EXPECT_TRUE(std::ranges::search(first, FrameBytes(8, 'x')).empty());
  EXPECT_FALSE(std::equal(first.begin() + 8, first.begin() + 108, second.begin() + 8));
  EXPECT_EQ(opened_by(far, second), packet);
  EXPECT_EQ(opened_by(far, first), packet);
  EXPECT_EQ(opened_by(far, first), FrameBytes{});
  EXPECT_EQ(opened_by(near, sealed_by(far, packet)), packet);
}

TEST(TunnelCipher, RefusesWhatIsChangedReflectedOrUnderAnotherKey) {
  const std::string key = TunnelCipher::fresh_key();
  TunnelCipher near(key, false);
  TunnelCipher far(key, true);
  TunnelCipher stranger(TunnelCipher::fresh_key(), true);
  const FrameBytes datagram = sealed_by(near, {1, 2, 3});
  for (std::size_t i = 0; i < datagram.size(); ++i) {
    FrameBytes changed = datagram;
    changed[i] ^= 2U;
    EXPECT_EQ(opened_by(far, changed), FrameBytes{}) << i;
    changed.resize(i);
    EXPECT_EQ(opened_by(far, changed), FrameBytes{}) << i;
  }
  EXPECT_EQ(opened_by(near, datagram), FrameBytes{});
  EXPECT_EQ(opened_by(stranger, datagram), FrameBytes{});
  EXPECT_EQ(opened_by(far, datagram), (FrameBytes{1, 2, 3}));
  EXPECT_TRUE(contains(refusal([] { TunnelCipher("00", true); }), "64 hexadecimal digits"));
}

}  // namespace
}  // namespace linksmith
