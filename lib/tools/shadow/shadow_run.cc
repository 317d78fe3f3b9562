#include "tools/shadow/shadow_run.h"

#include <cmath>

namespace linksmith::shadow {
namespace {

constexpr std::uint64_t largest_backlog = gibibyte;

std::uint64_t footprint(const Passage& passage) { return sizeof passage + passage.frame.size(); }

// Restarts the tracking of a connection that was open at cloning, with the frames that both deployments get.
void start_round(Flow& flow) {
  Trail& trail = flow.in(World::production);
  trail.opening = trail.request = trail.answer = {};
  trail.request_sequence = std::nullopt;
  trail.rewrites.clear();
  ++trail.round;
  flow.in(World::shadow).taker = trail.taker;
  flow.in(World::shadow).accepted = trail.accepted;
}

}  // namespace

ShadowRun::ShadowRun(Scene& scene, Courier deliver, Resolver::Listener listener, std::optional<Mix> mix,
                     Time now)
    : scene_(scene),
      plan_(scene.plan),
      clock_(now),
      resolver_(scene, std::move(listener), now),
      production_(
          scene, World::production,
          [this](const Packet& packet, std::optional<FunctionId> origin) {
            // After cloning, any UDP request would have been seen, so an unknown datagram is not an answer.
            const bool is_answer =
                packet.seems_an_answer() && (packet.key.protocol != IPPROTO_UDP || clock_ < window_start_);
            return Way{flows_.open(flow_from(packet, is_answer, origin), Flow::Source::production, clock_),
                       is_answer};
          }),
      stage_(scene, std::move(deliver), flows_, resolver_, clock_),
      learns_(!mix),
      mix_(std::move(mix).value_or(Mix{})) {
  for (PlugId plug = 0; plug < scene.production.plugs.size(); ++plug) {
    const std::uint32_t direction =
        scene.layout.attachments[scene.production.plugs[plug].attachment].direction;
    plugs_[{direction, false}] = plugs_[{direction ^ 1U, true}] = plug;
  }
}

void ShadowRun::take_mirrored(const MirroredFrame& frame, bool has_several_workers) {
  if (!needs_mirror(frame.time)) return;
  if (backlog_bytes_ > largest_backlog) {
    ++figures_.unfollowed;
    return note_loss(true, frame.time);
  }
  // Each worker's frames are in time order, but the workers' rings are read one after another.
  auto place = backlog_.end();
  while (has_several_workers && place != backlog_.begin() && std::prev(place)->time > frame.time) --place;
  backlog_bytes_ += footprint(*backlog_.insert(place, {frame.time,
                                                       plugs_.at({frame.direction, frame.sent}),
                                                       frame.sent,
                                                       frame.length,
                                                       {frame.bytes.begin(), frame.bytes.end()}}));
}

void ShadowRun::note_loss(bool of_mirror, Time now) {
  if (!of_mirror) return resolver_.note_loss(clock_);
  if (mirror_losses_.empty() || now > mirror_losses_.back() + plan_.patience / 4)
    mirror_losses_.push_back(now);
}

void ShadowRun::take_from_clone(PlugId from, Bytes frame, Time now) { stage_.take(from, frame, now); }

bool ShadowRun::is_chosen(const Flow& flow) const {
  if (!scene_.mirror_filter) return true;
  const Frame frame = flow.first_frame.empty() ? flow_for(flow.key, "").first_frame : flow.first_frame;
  return scene_.mirror_filter->matches(frame, static_cast<std::uint32_t>(frame.size()));
}

// After cloning, a connection that is not mirrored is unknown to the clones, and stays out of the history.
void ShadowRun::follow_up(const Way& way, bool is_cloned) {
  if (way.flow->mirrored) stage_.take_over_if_taken(way.flow);
  if (way.flow->mirrored || !is_cloned) resolver_.watch(way.flow, clock_);
}

void ShadowRun::observe_arrival(const Passage& passage, bool is_cloned) {
  const Envelope envelope = Envelope::of(passage.frame);
  if (scene_.production.is_for_another(passage.plug, envelope)) return;
  const bool from_outside = scene_.production.comes_from_outside(passage.plug, envelope);
  // Open connections are mirrored a little longer, so that none is judged on half a handshake.
  if (from_outside && passage.time - plan_.patience / 2 >= window_end_) return;
  const bool mirrors = plan_.mirrors && from_outside && is_cloned && passage.frame.size() == passage.length;
  if (plan_.mirrors && from_outside && is_cloned && !mirrors) {
    ++figures_.unfollowed;
    resolver_.note_loss(clock_);
  }
  if (from_outside) stage_.learn(passage.plug, passage.frame);
  const std::optional<Packet> packet = read_packet(passage.frame, passage.length);
  if (!packet) {
    // A non-first fragment or an ICMP error may belong to a mirrored connection, and no filter could tell.
    const bool may_be_for_a_flow = (envelope.to[0] & 1U) == 0 && dissect(passage.frame, passage.length);
    if (mirrors && !read_neighbour_message(passage.frame) &&
        (!scene_.mirror_filter || may_be_for_a_flow ||
         scene_.mirror_filter->matches(passage.frame, passage.length)))
      stage_.replay_alone(passage.plug, passage.frame);
    return;
  }
  const FlowRef known = production_.peek(*packet).flow;
  if (known && from_outside && is_cloned && !std::exchange(known->has_met_clones, true)) start_round(*known);
  const Way way = production_.reach(passage.plug, *packet, from_outside, clock_);
  if (!way.flow) return;
  Flow& flow = *way.flow;
  note_frame(way, *packet, from_outside, clock_);
  if (from_outside && is_cloned && !std::exchange(flow.has_met_clones, true))
    flow.began_in_shadow = flow.is_whole && flow.began == clock_;
  if (from_outside && !way.backward && !flow.door) flow.door = passage.plug;
  const bool is_wanted = from_outside && (flow.mirrored || (passage.time < window_end_ && is_chosen(flow)));
  if (is_wanted && learns_ && !way.backward && flow.door == passage.plug)
    mix_.take(flow.number, false, *packet);
  if (is_wanted && mirrors) {
    figures_.mirrored_flows += std::exchange(flow.mirrored, true) ? 0 : 1;
    ++figures_.mirrored_frames;
    stage_.replay(passage.plug, *packet, way);
  }
  follow_up(way, is_cloned);
}

void ShadowRun::observe_departure(const Passage& passage, bool is_cloned) {
  const bool to_outside = scene_.production.receivers(passage.plug, Envelope::of(passage.frame)).empty();
  const std::optional<Packet> packet = read_packet(passage.frame, passage.length);
  const FunctionId function = scene_.production.plugs[passage.plug].function;
  const Way way = packet ? production_.leave(passage.plug, *packet, to_outside, clock_) : Way{};
  if (!way.flow) return;
  note_frame(way, *packet, way.flow->origin == function, clock_);
  if (!is_cloned && packet->is_tcp() && way.flow->in(World::production).taker == function)
    stage_.inherit_taken(way.flow);
  if (to_outside && is_cloned) ++way.flow->in(World::production).exits[way.backward ? 1 : 0];
  if (learns_ && way.backward && way.flow->door == passage.plug && mix_.has(way.flow->number))
    mix_.take(way.flow->number, true, *packet);
  follow_up(way, is_cloned);
}

void ShadowRun::observe(const Passage& passage) {
  clock_ = std::max(clock_, passage.time);
  const bool is_cloned =
      !points_.empty() && passage.time >= points_[scene_.production.plugs[passage.plug].function];
  passage.reaches ? observe_arrival(passage, is_cloned) : observe_departure(passage, is_cloned);
  backlog_bytes_ -= footprint(passage);
}

void ShadowRun::cut(std::vector<Time> points) {
  const Crossings crossings = find_crossings(backlog_, scene_.production, points);
  std::vector<Passage> copies;
  for (const Passage* const copy : plan_.coordinated ? crossings.copies : std::vector<const Passage*>{})
    copies.push_back(*copy);
  figures_.copies = copies.size();
  figures_.inconsistent = crossings.inconsistent;
  window_start_ = std::ranges::min(points);
  window_end_ = window_start_ + plan_.duration;
  points_ = std::move(points);
  for (; !backlog_.empty() && backlog_.front().time < window_start_; backlog_.pop_front())
    observe(backlog_.front());
  clock_ = std::max(clock_, window_start_);
  stage_.inherit(production_);
  for (const Passage& copy : copies) stage_.give_copy(copy.plug, copy.frame);
}

void ShadowRun::begin(Time now) {
  lag_ = now - clock_;
  phase_ = Phase::mirroring;
}

void ShadowRun::move_on() {
  const bool is_quiet = stage_.is_idle() && resolver_.is_idle();
  // Functions that open connections themselves may keep the shadow from ever being idle.
  const Duration longest_wait = 6 * plan_.patience;
  if (phase_ == Phase::mirroring && clock_ >= window_end_ + plan_.patience &&
      (is_quiet || clock_ >= window_end_ + longest_wait)) {
    phase_ = plan_.synthesises ? Phase::generating : Phase::over;
    generating_since_ = clock_;
    const auto flows = static_cast<std::uint64_t>(
        std::llround(static_cast<double>(std::max<std::uint64_t>(mix_.flows(), 1)) * plan_.scale));
    if (plan_.synthesises)
      generator_.emplace(scene_, resolver_, stage_.hosts(), std::bind_front(&Stage::call, &stage_),
                         mix_.sketches(), flows, stage_.least_mtu());
  }
  if (phase_ != Phase::generating || !generator_) return;
  if (!generator_->is_done()) {
    generator_->advance(clock_);
    figures_.synthetic_for = clock_ - generating_since_;
  } else if (is_quiet || generator_->made().flows() == 0 ||
             clock_ >= generating_since_ + figures_.synthetic_for + longest_wait) {
    if (!generator_->repeat_doubted()) phase_ = Phase::over;
  }
}

Time ShadowRun::advance(Time now) {
  // If this process was stalled, it exchanged no frames with the clones, so add the stall to the lag.
  if (phase_ >= Phase::mirroring && now - lag_ > clock_ + plan_.patience / 4) lag_ = now - clock_;
  if (phase_ != Phase::cloning) {
    for (; !backlog_.empty() && backlog_.front().time <= now - lag_; backlog_.pop_front())
      observe(backlog_.front());
    clock_ = std::max(clock_, now - lag_);
  }
  const Time next = stage_.advance(now);
  if (phase_ == Phase::over) return next;
  for (; !mirror_losses_.empty() && mirror_losses_.front() <= clock_; mirror_losses_.pop_front())
    resolver_.note_loss(clock_);
  resolver_.judge_due(clock_);
  if (clock_ >= next_sweep_) {
    next_sweep_ = clock_ + 3 * plan_.patience;
    flows_.sweep(clock_, 5 * plan_.patience, [this](const Flow& flow) {
      resolver_.forget(flow);
      stage_.forget(flow);
    });
    production_.sweep();
    stage_.sweep();
  }
  move_on();
  return next;
}

TrafficFigures ShadowRun::figures() const {
  TrafficFigures figures = figures_;
  figures.lag = lag_;
  figures.mirrored_for = std::max(std::min(clock_, window_end_) - window_start_, Duration{});
  for (const Sketch& sketch : mix_.sketches()) figures.learnt.add(sketch);
  if (generator_)
    std::tie(figures.made, figures.excuses) = std::pair(generator_->made(), generator_->excuses());
  figures.unfollowed += flows_.frames_refused();
  figures.undelivered = stage_.undelivered();
  return figures;
}

}  // namespace linksmith::shadow
