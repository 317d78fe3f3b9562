// The cut, the gates, the mirror and the snapshot_writer.
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "support/refusal.h"
#include "support/scratch.h"
#include "tools/shadow/clone/consistent_cut.h"
#include "tools/shadow/clone/snapshot_writer.h"
#include "tools/shadow/tap/gate.h"

namespace linksmith::shadow {
namespace {

using namespace std::chrono_literals;

TEST(ConsistentCut, HoldsForThePausedAndForThoseThatASenderHasOvertaken) {
  // outside -0-> a <-1,2-> c <-3,4-> b
  ConsistentCut cut(3, {{0, 0, {}}, {1, 0, {2}}, {2, 2, {0}}, {3, 2, {1}}, {4, 1, {2}}});
  using Held = std::set<std::uint32_t>;
  EXPECT_EQ(cut.order(), (std::vector<std::size_t>{0, 2, 1}));
  EXPECT_EQ(cut.held(), Held{});
  cut.enter(0, ConsistentCut::Phase::pausing);
  EXPECT_EQ(cut.held(), (Held{0, 1}));
  cut.enter(0, ConsistentCut::Phase::passed);
  EXPECT_EQ(cut.held(), (Held{0, 1, 2}));
  cut.enter(0, ConsistentCut::Phase::resumed);
  EXPECT_EQ(cut.held(), Held{2});
  cut.enter(2, ConsistentCut::Phase::resumed);
  EXPECT_EQ(cut.held(), Held{4});
  cut.enter(1, ConsistentCut::Phase::resumed);
  EXPECT_EQ(cut.held(), Held{});
}

constexpr std::array<std::uint8_t, 60> blank_frame{};

TEST(Gate, AHoldEndsByItselfAtEachBound) {
  using enum HoldFigures::Bound;
  MirrorWriter mirror;
  for (const auto bound : {time, memory}) {
    Gate gate(mirror, 0, false, true);
    gate.hold(Time(1s), 100, {50ms, 10});
    EXPECT_TRUE(gate.holds(Time(1049ms), 109, false));
    EXPECT_FALSE(gate.holds(Time(bound == time ? 1050ms : 1049ms), 109, bound == memory));
    EXPECT_EQ(gate.figures().reached, bound);
    gate.hold(Time(2s), 200, {50ms, 10});
    EXPECT_FALSE(gate.may_hold(Time(2s)));
  }
}

TEST(Gate, MoreThanThereIsRoomForLeavesAQuarterFasterThanItCame) {
  MirrorWriter mirror;
  Gate gate(mirror, 0, false, true);
  gate.hold(Time(100ms), 0, {1s, 500});
  gate.release(Time(120ms), 2000);
  int sent = 0;
  for (const auto& [now, expected] :
       {std::pair{Time(120ms), 500}, {Time(130ms), 500 + 1250}, {Time(200ms), 500 + 10'000}}) {
    for (; !gate.holds(now, 0, false); ++sent) {
      std::array deadlines{Time(110ms)};
      gate.on_departure(std::array{TappedFrame{blank_frame, 60}}, deadlines, now);
      EXPECT_EQ(deadlines[0], now - Gate::check_interval);
    }
    EXPECT_NEAR(sent, expected, 1);
  }
  EXPECT_FALSE(gate.may_hold(Time(220ms)));
}

TEST(Gate, OnlyTheTimeInAHoldIsExcused) {
  MirrorWriter mirror;
  Gate gate(mirror, 0, false, true);
  gate.hold(Time(100ms), 0, {1s, 10});
  gate.release(Time(120ms), 3);
  std::vector deadlines{Time(97ms), Time(110ms), Time(121ms)};
  gate.on_departure(std::vector(3, TappedFrame{blank_frame, 60}), deadlines, Time(122ms));
  EXPECT_EQ(deadlines, (std::vector{Time(117ms), Time(120ms), Time(121ms)}));
  EXPECT_EQ(gate.figures().frames, 2U);
  EXPECT_EQ(gate.figures().longest, 20ms);
}

class Mirror : public testing::Test {
 protected:
  // Each frame is filled with its number's last byte.
  void write(std::size_t count, std::size_t length, Duration apart, std::size_t most = 0xffff) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::vector bytes(length, static_cast<std::uint8_t>(written++));
      writer.write(std::array{TappedFrame{bytes, static_cast<std::uint32_t>(length)}}, now += apart, 7, true,
                   most);
    }
  }

  std::size_t read() {
    std::size_t count = 0;
    reader.read([&](const MirroredFrame& frame) {
      EXPECT_EQ(frame.bytes.back(), static_cast<std::uint8_t>(taken + reader.lost()));
      ++taken;
      ++count;
      last = frame;
    });
    return count;
  }

  MirrorWriter writer;
  MirrorReader reader{writer.ring()};
  Time now{1s};
  std::size_t written = 0;
  std::size_t taken = 0;
  MirroredFrame last{};
};

TEST_F(Mirror, CarriesFramesLapAfterLap) {
  for (int lap = 0; lap < 4; ++lap) {
    write(2000, 9000, 1ms);
    EXPECT_EQ(read(), 2000U);
  }
  write(1, 1514, 1ms, 192);
  EXPECT_EQ(read(), 1U);
  EXPECT_EQ(std::tuple(last.time, last.direction, last.sent, last.length, last.bytes.size()),
            std::tuple(now, 7U, true, 1514U, 192U));
  EXPECT_EQ(reader.lost(), 0U);
}

TEST_F(Mirror, AReaderThatIsTooSlowLosesFramesAndKnowsHowMany) {
  write(4000, 9000, 1ms);
  EXPECT_EQ(read(), 0U);
  write(5, 60, 1ms);
  EXPECT_EQ(read(), 5U);
  EXPECT_EQ(reader.lost(), 4000U);
}

TEST_F(Mirror, CopiesLargeFramesAtFourGigabitsAtMost) {
  // 1000 bytes of each are paid for, and they come at 8 Gbit/s. The 40 ms of credit last for 40 ms.
  for (int i = 0; i < 100; ++i) {
    write(1000, 1096, 1us);
    read();
  }
  EXPECT_NEAR(static_cast<double>(taken), 40'000 + 60'000 / 2.0, 2);
  EXPECT_EQ(taken + reader.lost(), written);
}

TEST_F(Mirror, LeavesNothingOutForHavingWaitedForALateWorker) {
  write(1, 1514, 1ms);
  now -= 200ms;
  write(50, 1514, 1ms);
  EXPECT_EQ(read(), 51U);
  EXPECT_EQ(last.time, now);
  EXPECT_EQ(reader.lost(), 0U);
}

TEST_F(Mirror, CannotBeWrittenByItsReader) {
  EXPECT_EQ(mmap(nullptr, 4096, PROT_WRITE, MAP_SHARED, writer.ring().get(), 0), MAP_FAILED);
  EXPECT_EQ(::write(writer.ring().get(), "x", 1), -1);
  EXPECT_EQ(ftruncate(writer.ring().get(), 0), -1);
}

// Writes until it would have to wait.
std::uint64_t fill(const Descriptor& socket) {
  const std::string block(32 * kibibyte, 'x');
  std::uint64_t sum = 0;
  for (ssize_t size = 0; (size = send(socket.get(), block.data(), block.size(), MSG_DONTWAIT)) > 0;)
    sum += static_cast<std::uint64_t>(size);
  return sum;
}

TEST(SnapshotWriter, LetsNoMoreBeWrittenThanItWasTold) {
  const Scratch folder;
  const Descriptor file = private_temp_file(folder.path(""));
  SnapshotWriter snapshot_writer(file.copy(), 1min);
  Descriptor socket = snapshot_writer.qemu_end().copy();
  std::uint64_t written = 0;
  for (const std::uint64_t buffered : {100'000U, 20'000U, 0U}) {
    const std::uint64_t limit = 1'000'000 - buffered * 2;
    do written += fill(socket);
    while (snapshot_writer.allow(limit, buffered));
    written += fill(socket);
    EXPECT_LT(written, limit);
  }
  EXPECT_GT(written, 990'000U);
  snapshot_writer.allow_all();
  socket = {};
  ASSERT_TRUE(snapshot_writer.has_ended(1min));
  struct stat status{};
  fstat(file.get(), &status);
  EXPECT_EQ(std::tuple(snapshot_writer.failure(), status.st_size, status.st_mode & 0777, status.st_nlink),
            std::tuple("", written, 0600, 0));
}

TEST(SnapshotWriter, ReadsToTheEndWhenItsFileFails) {
  SnapshotWriter snapshot_writer(Descriptor(open("/dev/full", O_WRONLY | O_CLOEXEC)), 1min);
  Descriptor socket = snapshot_writer.qemu_end().copy();
  snapshot_writer.allow_all();
  const std::string block(mebibyte, 'x');
  for (int i = 0; i < 100; ++i)
    ASSERT_EQ(send(socket.get(), block.data(), block.size(), 0), std::ssize(block));
  socket = {};
  ASSERT_TRUE(snapshot_writer.has_ended(1min));
  EXPECT_EQ(snapshot_writer.failure(), "No space left on device");
}

}  // namespace
}  // namespace linksmith::shadow
