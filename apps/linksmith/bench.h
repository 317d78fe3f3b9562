// The parts of `linksmith bench`.
#pragma once

#include <functional>
#include <memory>

#include "bench/player.h"
#include "command_line.h"
#include "console.h"
#include "probe/offer.h"

namespace linksmith {

int bench_compare_command(Arguments arguments);
int bench_export_command(Arguments arguments);
int bench_probe_command(Arguments arguments);

std::unique_ptr<TrafficTester> open_tester(const bench::TesterSettings& settings, std::uint32_t longest_frame,
                                           bool verbose, std::function<void()> tick);

// A line for each trial, and on a terminal a bar with the time left.
class BenchProgress {
 public:
  explicit BenchProgress(const bench::Player& player) : player_(player) {}

  void tick();
  void say(std::string_view message);
  void ended(const bench::TrialRecord& record);

 private:
  const bench::Player& player_;
  std::optional<StatusLine> line_;
  Time next_tick_{};
};

}  // namespace linksmith
