// The state machine of a shadow. It has no clock and does no I/O: the caller passes in the mirrored frames,
// the clones' frames and the time. The clones are frozen from their snapshots until they are ready, so the
// shadow lags production by that much, and mirrored frames keep their spacing.
#pragma once

#include "tools/shadow/backlog.h"
#include "tools/shadow/generator.h"
#include "tools/shadow/shadow_dataplane.h"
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
  std::vector<std::string> unexercised_reasons;  // by policy, or empty
  // Frames that the shadow itself dropped: mirrored frames it could not track, and frames to its functions.
  std::uint64_t unfollowed = 0;
  std::uint64_t undelivered = 0;
};

// All times passed in and returned are machine_time().
class ShadowRun : Immovable {
 public:
  // If `mix` is given, it replaces the mix that would be learnt from the mirror.
  ShadowRun(ShadowSetup& setup, FrameSender deliver, PolicyChecker::Listener listener, std::optional<Mix> mix,
            Time now);

  void take_mirrored(const MirroredFrame& frame, bool has_several_workers = false);
  void take_from_clone(InterfaceId from, Bytes frame, Time now);
  // Notes that frames were lost from the mirror or, if not `of_mirror`, from the clones.
  void note_loss(bool of_mirror, Time now);
  // Returns when the next frame is due between clones. For the other timers, call it every millisecond.
  Time advance(Time now);

  // Call these in order: hold_back() before the snapshots, cut() when the clones are loaded and still paused,
  // and begin() when they run with their changes. `points` has each function's snapshot time, or `never` for
  // a new function.
  void hold_back() noexcept { phase_ = Phase::cloning; }
  void cut(std::vector<Time> points);
  void begin(Time now);
  // Call when the mirror has ended early.
  void end_mirror(Time now) {
    window_end_ = std::min(window_end_, now);
    note_loss(true, now);
  }

  bool needs_mirror(Time now) const noexcept {
    return window_end_ == never || now < window_end_ + plan_.patience;
  }
  bool is_generating() const noexcept { return phase_ == Phase::generating; }
  bool is_over() const noexcept { return phase_ == Phase::over; }

  const Findings& findings() const noexcept { return checker_.findings(); }
  TrafficFigures figures() const;

 private:
  enum class Phase : std::uint8_t { watching, cloning, mirroring, generating, over };

  void observe(const MirrorRecord& record);
  void observe_arrival(const MirrorRecord& record, bool is_cloned);
  void observe_departure(const MirrorRecord& record, bool is_cloned);
  bool is_chosen(const Flow& flow) const;
  void follow_up(const FlowDirection& way, bool is_cloned);
  void move_on();

  ShadowSetup& setup_;
  const Plan& plan_;
  Phase phase_ = Phase::watching;
  Time clock_;
  Duration lag_{};
  std::vector<Time> points_;
  Time window_start_ = never;
  Time window_end_ = never;
  Time next_sweep_{};
  Time generating_since_{};
  std::deque<MirrorRecord> backlog_;
  std::uint64_t backlog_bytes_ = 0;
  std::deque<Time> mirror_losses_;
  std::map<std::pair<std::uint32_t, bool>, InterfaceId> ifaces_;  // by direction, and MirroredFrame::sent

  ConnectionTable flows_;
  PolicyChecker checker_;
  Tracker production_;
  ShadowDataplane dataplane_;
  bool learns_;
  Mix mix_;
  std::optional<Generator> generator_;
  TrafficFigures figures_;
};

}  // namespace linksmith::shadow
