#include "io/port/interrupt_thread.h"

#include <gtest/gtest.h>

#include <future>
#include <thread>

namespace linksmith {
namespace {

TEST(BurstGuard, ADriverThatDisconnectsWaitsForTheBurstUnderWay) {
  const BurstGuard idle;
  BurstGuard busy;
  std::future<void> disconnected;
  const std::future_status meanwhile = busy.during([&] {
    disconnected = std::async(std::launch::async, BurstGuard::wait_for_all);
    return disconnected.wait_for(std::chrono::milliseconds(50));
  });
  EXPECT_EQ(meanwhile, std::future_status::timeout);
  disconnected.get();
}

}  // namespace
}  // namespace linksmith
