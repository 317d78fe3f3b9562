// The journal's times, positions and rings, from just short of each place where they could wrap.
#include <atomic>
#include <thread>

#include "core/machine.h"
#include "link/pattern/cursor.h"
#include "runtime/journal/async_sink.h"
#include "runtime/journal/event_file.h"
#include "runtime/journal/journaled.h"
#include "runtime/journal/recorder.h"
#include "support/edges.h"
#include "support/refusal.h"

namespace linksmith {
namespace {

TEST(LongRun, CapturesPass2038AndReach2106) {
  const Scratch scratch;
  JournalOptions options;
  options.capture_sent = scratch.path("sent");
  const FrameBytes frame = numbered_frame(1, 64);
  const Journaled run =
      replay_with(topology_of(one_link("delay: 1us")), 1,
                  {{2'147'483'647'999'999'000, frame}, {4'294'967'295'999'998'999, frame}}, options);
  const std::vector<Stamped> expected{{2'147'483'648'000'000'000, frame}, {4'294'967'295'999'999'999, frame}};
  EXPECT_TRUE(run.frames == expected);
  EXPECT_TRUE(frames_in(content_of(scratch.path("sent"))) == expected);
}

TEST(LongRun, APacketLogKeepsEveryDigit) {
  const Scratch scratch;
  const std::unique_ptr<EventFile> lines = open_packet_log(
      scratch.path("log"), {}, std::chrono::seconds(4'294'967'295), topology_of(one_link("")));
  lines->take({.time = Time(Duration(999'999'999)), .position = 1ULL << 32U}, {});
  lines->take({.time = Time(Duration(1'000'000'001)), .position = (1ULL << 53U) + 1}, {});
  lines->file().flush();
  const std::string text = content_of(scratch.path("log"));
  for (const char* const part : {R"("time":4294967295.999999999,)", R"("position":4294967296,)",
                                 R"("time":4294967296.000000001,)", R"("position":9007199254740993,)"})
    EXPECT_TRUE(contains(text, part));
}

TEST(LongRun, ARecorderKeepsWholePositions) {
  Recorder recorder;
  for (const std::uint64_t edge : counter_edges) {
    for (const std::uint64_t position : {edge - 1, edge}) recorder.take({.position = position}, {});
  }
  ASSERT_EQ(recorder.tracks().size(), 1U);
  const Pattern pattern = std::move(recorder.tracks().begin()->second).finish();
  PatternCursor cursor(pattern);
  for (const std::uint64_t edge : counter_edges) {
    for (std::uint64_t position = edge - 1; position <= edge; ++position, cursor.advance())
      EXPECT_EQ(cursor.hit(), position);
  }
}

class KeepingSink final : public EventSink {
 public:
  void take(const Event& event, Bytes frame) noexcept override {
    frames.push_back({event.time.time_since_epoch().count(), {frame.begin(), frame.end()}});
    ++taken;
  }

  std::vector<Stamped> frames;
  std::atomic<std::size_t> taken = 0;
};

TEST(LongRun, ARelayCarriesEventsThatStraddleTheEndOfItsRing) {
  KeepingSink sink;
  // Hardly two fit, and their lengths move the end through every part of them.
  AsyncSink async_sink(sink, [] {}, {307, 200, false, allowed_cpus(), 1, std::chrono::microseconds(10)});
  std::vector<Stamped> sent;
  for (std::uint32_t number = 1; number <= 100; ++number) {
    const Stamped& frame =
        sent.emplace_back(Stamped{clock_edges.back() - 50 + number, numbered_frame(number, 60 + number)});
    async_sink.sink_for(0).take({.time = Time(Duration(frame.nanoseconds))}, frame.bytes);
    while (sink.taken + async_sink.lost() != number) std::this_thread::yield();
  }
  EXPECT_EQ(async_sink.finish(), 0U);
  EXPECT_TRUE(sink.frames == sent);
}

}  // namespace
}  // namespace linksmith
