#include "tools/shadow/tap/mirror.h"

#include <sys/mman.h>
#include <unistd.h>

#include "support/refusal.h"

namespace linksmith::shadow {
namespace {

TEST(MirrorVersion, ARingOfAnotherIsRefused) {
  const Descriptor ring(memfd_create("ring", MFD_CLOEXEC));
  const auto told = [&] {
    return refusal([&] { const MirrorReader reader(ring); }, ExitStatus::could_not_run);
  };
  const auto stamp = [&](std::uint64_t version) {
    ASSERT_EQ(pwrite(ring.get(), &version, sizeof version, MirrorFormat::version_offset), 8);
  };
  EXPECT_TRUE(contains(told(), "in another format"));  // it is too short to have one
  ASSERT_EQ(ftruncate(ring.get(), MirrorFormat::bytes), 0);
  stamp(2);
  EXPECT_TRUE(contains(told(), "in another format"));
  stamp(1);
  EXPECT_EQ(told(), "(accepted)");
}

}  // namespace
}  // namespace linksmith::shadow
