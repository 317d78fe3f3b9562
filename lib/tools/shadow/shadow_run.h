// A shadow's course, with no clock and no I/O: it is given the mirror's frames, the clones' frames and the
// time. The clones stand still from their snapshots until they are ready, so the shadow runs that much behind
// production, and mirrored frames keep their spacing.
#pragma once

#include "tools/shadow/backlog.h"
#include "tools/shadow/generator.h"
#include "tools/shadow/stage.h"
#include "tools/shadow/tap/mirror.h"

namespace linksmith::shadow {

struct TrafficFigures {
  std::uint64_t copies = 0;
  std::uint64_t inconsistent = 0;
  std::uint64_t mirrored_flows = 0;
  std::uint64_t mirrored_frames = 0;
  Duration mirrored_for{};
  Duration lag{};
  Duration synthetic_for{};
  MixFigures learnt;
  MixFigures made;
  std::vector<std::string> excuses;  // by policy, or empty
  // Frames that the shadow itself had no room for.
  std::uint64_t unfollowed = 0;
  std::uint64_t undelivered = 0;
};

// Its times are the machine's.
class ShadowRun : Immovable {
 public:
  // `mix` stands in for the mirror's, if there is one.
  ShadowRun(Scene& scene, Courier deliver, Resolver::Listener listener, std::optional<Mix> mix, Time now);

  void take_mirrored(const MirroredFrame& frame, bool has_several_workers = false);
  void take_from_clone(PlugId from, Bytes frame, Time now);
  // Frames that were meant for one of those did not come.
  void note_loss(bool of_mirror, Time now);
  // Returns when it next has a frame to pass on. Its other timers want a call each millisecond.
  Time advance(Time now);

  // These three come in this order: before the snapshots, when the clones have their state and are paused,
  // and when they run with their changes. `points` is by function, and never for a new one.
  void hold_back() noexcept { phase_ = Phase::cloning; }
  void cut(std::vector<Time> points);
  void begin(Time now);
  // Production has nothing more to give.
  void end_mirror(Time now) {
    window_end_ = std::min(window_end_, now);
    note_loss(true, now);
  }

  bool needs_mirror(Time now) const noexcept {
    return window_end_ == never || now < window_end_ + plan_.patience;
  }
  bool is_generating() const noexcept { return phase_ == Phase::generating; }
  bool is_over() const noexcept { return phase_ == Phase::over; }

  const Findings& findings() const noexcept { return resolver_.findings(); }
  TrafficFigures figures() const;

 private:
  enum class Phase : std::uint8_t { watching, cloning, mirroring, generating, over };

  void observe(const Passage& passage);
  void observe_arrival(const Passage& passage, bool is_cloned);
  void observe_departure(const Passage& passage, bool is_cloned);
  bool is_chosen(const Flow& flow) const;
  void follow_up(const Way& way, bool is_cloned);
  void move_on();

  Scene& scene_;
  const Plan& plan_;
  Phase phase_ = Phase::watching;
  Time clock_;
  Duration lag_{};
  std::vector<Time> points_;
  Time window_start_ = never;
  Time window_end_ = never;
  Time next_sweep_{};
  Time generating_since_{};
  std::deque<Passage> backlog_;
  std::uint64_t backlog_bytes_ = 0;
  std::deque<Time> mirror_losses_;
  std::map<std::pair<std::uint32_t, bool>, PlugId> plugs_;  // by direction, and whether that sent the frame

  FlowBook flows_;
  Resolver resolver_;
  Tracker production_;
  Stage stage_;
  bool learns_;
  Mix mix_;
  std::optional<Generator> generator_;
  TrafficFigures figures_;
};

}  // namespace linksmith::shadow
