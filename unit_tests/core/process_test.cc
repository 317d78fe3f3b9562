#include <gtest/gtest.h>

#include "core/machine.h"
#include "core/process/job.h"

namespace linksmith {
namespace {

using namespace std::chrono_literals;

TEST(EventLoop, CallsAHandlerWhileThereIsDataAndLeavesTheDescriptorBlocking) {
  const PipeEnds pipe;
  ASSERT_EQ(write(pipe.writing.get(), "abc", 3), 3);
  EventLoop loop;
  std::string taken;
  const EventLoop::Watch watch = loop.on_readable(pipe.reading.get(), [&] {
    char byte = 0;
    if (read(pipe.reading.get(), &byte, 1) == 1) taken += byte;
  });
  EXPECT_TRUE(loop.run_until([&] { return taken.size() == 3; }, machine_time() + 30s));
  EXPECT_EQ(taken, "abc");
  EXPECT_EQ(fcntl(pipe.reading.get(), F_GETFL) & O_NONBLOCK, 0);
}

TEST(EventLoop, AHandlerThatResetsItsWatchIsNotCalledAgain) {
  EventLoop loop;
  int calls = 0;
  EventLoop::Watch timer = loop.every(1ms, [&] {
    if (++calls == 3) timer.reset();
  });
  EXPECT_TRUE(loop.run_until([&] { return calls == 3; }, machine_time() + 30s));
  const Time deadline = machine_time() + 10ms;
  EXPECT_FALSE(loop.run_until([&] { return calls > 3; }, deadline));
  EXPECT_GE(machine_time(), deadline);
}

TEST(ProcessTree, WhatIgnoresSigtermIsKilledAfterTheGrace) {
  EventLoop loop;
  Job job(loop, Job::program({"sh", "-c", "trap '' TERM; echo ready >&2; sleep 60"}), {}, false);
  ASSERT_TRUE(loop.run_until([&] { return !job.stderr_tail().empty(); }, machine_time() + 30s));
  job.terminate(20ms);
  ASSERT_TRUE(job.await(30s));
  EXPECT_EQ(job.status(), 128 + SIGKILL);
}

}  // namespace
}  // namespace linksmith
