// What the processes of one lab share: how each program has fared, and the cues that keep them in step. It is
// made before they are forked.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "core/descriptor.h"
#include "core/immovable.h"
#include "core/quantities.h"
#include "tools/matrix/outcome.h"

namespace linksmith::matrix {

// What the scheduler has counted for a thread.
struct CpuUse {
  Duration running{};
  Duration waiting{};  // for a CPU
  std::int64_t turns = 0;

  CpuUse operator-(const CpuUse& before) const noexcept {
    return {running - before.running, waiting - before.waiting, turns - before.turns};
  }
};

// Its ending and its status are set before its time of ending.
struct Fate {
  std::atomic<Time> started = never;
  std::atomic<Time> ended = never;
  Ending ending = Ending::not_started;
  int status = 0;
  bool listened = true;
  std::atomic<bool> is_excused = false;  // a client need not start or go on, since its server has failed
  CpuUse cpu{};                          // of its first thread, from when the clients had their cue
  Duration clock_shift{};                // from its machine's wall clock to this one's
};

// It is given once, to all: from then on, its descriptor is readable.
class LabCue {
 public:
  void give() noexcept { ends_.writing = {}; }
  int descriptor() const noexcept { return ends_.reading.get(); }
  bool is_given(Duration patience = {}) const noexcept;

 private:
  PipeEnds ends_;
};

class Scoreboard : Immovable {
 public:
  explicit Scoreboard(std::size_t programs);
  ~Scoreboard();

  Fate& operator[](std::size_t program) const noexcept { return fates_[program]; }
  // Those that a child must keep.
  std::vector<int> descriptors() const;

  // For the nodes. Each reports twice: when its server is ready, and when its clients have ended.
  void report() const noexcept;
  void complain(const std::exception& error) const noexcept;
  // For the lab's own process. Returns how many reports have come in that time, and throws the first
  // complaint.
  std::size_t await_reports(Duration patience) const;

  // From which the clients' delays count. It may move later.
  std::atomic<Time>& go_time() const noexcept { return shared_->go_time; }

  LabCue network_up;
  LabCue go;
  LabCue stop;

 private:
  struct Shared {
    std::atomic<Time> go_time = never;
    std::atomic<int> complaints = 0;
    std::atomic<ExitStatus> status = ExitStatus::success;
    std::array<char, 1024> complaint{};
  };

  PipeEnds reports_;
  std::size_t size_;
  Shared* shared_;
  std::span<Fate> fates_;
};

}  // namespace linksmith::matrix
