// Shared memory and pipes for the processes of one lab: the state of each program, and the signals that
// synchronise the nodes. The lab process creates the scoreboard before it forks.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "core/descriptor.h"
#include "core/immovable.h"
#include "core/quantities.h"
#include "tools/matrix/outcome.h"

namespace linksmith::matrix {

// A thread's scheduler statistics, from /proc/PID/schedstat.
struct CpuUse {
  Duration running{};
  Duration waiting{};  // runnable, but waiting for a CPU
  std::int64_t timeslices = 0;

  CpuUse operator-(const CpuUse& before) const noexcept {
    return {running - before.running, waiting - before.waiting, timeslices - before.timeslices};
  }
};

// One program's state. Writers set `ending` and `status` before `ended`, which publishes them.
struct ProgramState {
  std::atomic<Time> started = never;
  std::atomic<Time> ended = never;
  Ending ending = Ending::not_started;
  int status = 0;
  bool listened = true;
  std::atomic<bool> should_stop = false;  // the client's server has failed: skip or stop the client
  CpuUse cpu{};                           // main thread only, since the `go` signal
  Duration clock_shift{};                 // add to its host's wall clock to get this machine's
};

// A one-shot broadcast between processes. Firing closes a pipe, so its descriptor stays readable from then
// on.
class LabSignal {
 public:
  void fire() noexcept { ends_.writing = {}; }
  int descriptor() const noexcept { return ends_.reading.get(); }
  bool has_fired(Duration timeout = {}) const noexcept;

 private:
  PipeEnds ends_;
};

class Scoreboard : Immovable {
 public:
  explicit Scoreboard(std::size_t programs);
  ~Scoreboard();

  ProgramState& operator[](std::size_t program) const noexcept { return program_states_[program]; }
  // The file descriptors that a child process must keep open.
  std::vector<int> descriptors() const;

  // Called by the supervisors. Each reports twice: when its server is ready, and when its clients have ended.
  void report() const noexcept;
  void report_failure(const std::exception& error) const noexcept;
  // Called by the lab process. Waits for reports and returns how many arrived. Throws the first error that a
  // child process has reported.
  std::size_t await_reports(Duration timeout) const;

  // The time from which the clients' start delays count. The StartPacer may move it later.
  std::atomic<Time>& go_time() const noexcept { return shared_->go_time; }

  LabSignal network_up;
  LabSignal go;
  LabSignal stop;

 private:
  struct Shared {
    std::atomic<Time> go_time = never;
    std::atomic<int> failure_count = 0;
    std::atomic<ExitStatus> status = ExitStatus::success;
    std::array<char, 1024> failure_text{};
  };

  PipeEnds reports_;
  std::size_t size_;
  Shared* shared_;
  std::span<ProgramState> program_states_;
};

}  // namespace linksmith::matrix
