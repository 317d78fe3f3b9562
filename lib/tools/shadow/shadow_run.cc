#include "tools/shadow/shadow_run.h"

#include <cmath>

namespace linksmith::shadow {
namespace {

constexpr std::uint64_t largest_backlog = gibibyte;

std::uint64_t footprint(const MirrorRecord& record) { return sizeof record + record.frame.size(); }

// Restarts the tracking of a connection that was open at cloning, with the frames that both deployments get.
void start_round(Flow& flow) {
  FlowProgress& progress = flow.in(Deployment::production);
  progress.opening = progress.request = progress.answer = {};
  progress.request_sequence = std::nullopt;
  progress.rewrites.clear();
  ++progress.round;
  flow.in(Deployment::shadow).responder = progress.responder;
  flow.in(Deployment::shadow).accepted = progress.accepted;
}

}  // namespace

ShadowRun::ShadowRun(ShadowSetup& setup, FrameSender deliver, PolicyChecker::Listener listener,
                     std::optional<Mix> mix, Time now)
    : setup_(setup),
      plan_(setup.plan),
      clock_(now),
      checker_(setup, std::move(listener), now),
      production_(setup, Deployment::production,
                  [this](const Packet& packet, std::optional<FunctionId> origin) {
                    // After cloning, any UDP request would have been seen, so an unknown datagram is not an
                    // answer.
                    const bool is_answer = packet.seems_an_answer() &&
                                           (packet.key.protocol != IPPROTO_UDP || clock_ < window_start_);
                    return FlowDirection{
                        flows_.open(flow_from(packet, is_answer, origin), Flow::Source::production, clock_),
                        is_answer};
                  }),
      dataplane_(setup, std::move(deliver), flows_, checker_, clock_),
      learns_(!mix),
      mix_(std::move(mix).value_or(Mix{})) {
  for (InterfaceId iface = 0; iface < setup.production.ifaces.size(); ++iface) {
    const std::uint32_t direction =
        setup.layout.attachments[setup.production.ifaces[iface].attachment].direction;
    ifaces_[{direction, false}] = ifaces_[{direction ^ 1U, true}] = iface;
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
                                                       ifaces_.at({frame.direction, frame.sent}),
                                                       frame.sent,
                                                       frame.length,
                                                       {frame.bytes.begin(), frame.bytes.end()}}));
}

void ShadowRun::note_loss(bool of_mirror, Time now) {
  if (!of_mirror) return checker_.note_loss(clock_);
  if (mirror_losses_.empty() || now > mirror_losses_.back() + plan_.patience / 4)
    mirror_losses_.push_back(now);
}

void ShadowRun::take_from_clone(InterfaceId from, Bytes frame, Time now) {
  dataplane_.take(from, frame, now);
}

bool ShadowRun::is_chosen(const Flow& flow) const {
  if (!setup_.mirror_filter) return true;
  const Frame frame = flow.first_frame.empty() ? flow_for(flow.key, "").first_frame : flow.first_frame;
  return setup_.mirror_filter->matches(frame, static_cast<std::uint32_t>(frame.size()));
}

// After cloning, a connection that is not mirrored is unknown to the clones, and stays out of the history.
void ShadowRun::follow_up(const FlowDirection& way, bool is_cloned) {
  if (way.flow->mirrored) dataplane_.take_over_if_taken(way.flow);
  if (way.flow->mirrored || !is_cloned) checker_.watch(way.flow, clock_);
}

void ShadowRun::observe_arrival(const MirrorRecord& record, bool is_cloned) {
  const L2Header l2_header = L2Header::of(record.frame);
  if (setup_.production.is_for_another(record.iface, l2_header)) return;
  const bool from_outside = setup_.production.comes_from_outside(record.iface, l2_header);
  // Open connections are mirrored a little longer, so that none is judged on half a handshake.
  if (from_outside && record.time - plan_.patience / 2 >= window_end_) return;
  const bool mirrors = plan_.mirrors && from_outside && is_cloned && record.frame.size() == record.length;
  if (plan_.mirrors && from_outside && is_cloned && !mirrors) {
    ++figures_.unfollowed;
    checker_.note_loss(clock_);
  }
  if (from_outside) dataplane_.learn(record.iface, record.frame);
  const std::optional<Packet> packet = read_packet(record.frame, record.length);
  if (!packet) {
    // A non-first fragment or an ICMP error may belong to a mirrored connection, and no filter could tell.
    const bool may_be_for_a_flow = (l2_header.to[0] & 1U) == 0 && dissect(record.frame, record.length);
    if (mirrors && !read_neighbour_message(record.frame) &&
        (!setup_.mirror_filter || may_be_for_a_flow ||
         setup_.mirror_filter->matches(record.frame, record.length)))
      dataplane_.replay_alone(record.iface, record.frame);
    return;
  }
  const FlowRef known = production_.peek(*packet).flow;
  if (known && from_outside && is_cloned && !std::exchange(known->has_met_clones, true)) start_round(*known);
  const FlowDirection way = production_.reach(record.iface, *packet, from_outside, clock_);
  if (!way.flow) return;
  Flow& flow = *way.flow;
  note_frame(way, *packet, from_outside, clock_);
  if (from_outside && is_cloned && !std::exchange(flow.has_met_clones, true))
    flow.began_in_shadow = flow.is_whole && flow.began == clock_;
  if (from_outside && !way.backward && !flow.edge) flow.edge = record.iface;
  const bool is_wanted = from_outside && (flow.mirrored || (record.time < window_end_ && is_chosen(flow)));
  if (is_wanted && learns_ && !way.backward && flow.edge == record.iface)
    mix_.take(flow.number, false, *packet);
  if (is_wanted && mirrors) {
    figures_.mirrored_flows += std::exchange(flow.mirrored, true) ? 0 : 1;
    ++figures_.mirrored_frames;
    dataplane_.replay(record.iface, *packet, way);
  }
  follow_up(way, is_cloned);
}

void ShadowRun::observe_departure(const MirrorRecord& record, bool is_cloned) {
  const bool to_outside = setup_.production.receivers(record.iface, L2Header::of(record.frame)).empty();
  const std::optional<Packet> packet = read_packet(record.frame, record.length);
  const FunctionId function = setup_.production.ifaces[record.iface].function;
  const FlowDirection way =
      packet ? production_.leave(record.iface, *packet, to_outside, clock_) : FlowDirection{};
  if (!way.flow) return;
  note_frame(way, *packet, way.flow->origin == function, clock_);
  if (!is_cloned && packet->is_tcp() && way.flow->in(Deployment::production).responder == function)
    dataplane_.inherit_taken(way.flow);
  if (to_outside && is_cloned) ++way.flow->in(Deployment::production).exits[way.backward ? 1 : 0];
  if (learns_ && way.backward && way.flow->edge == record.iface && mix_.has(way.flow->number))
    mix_.take(way.flow->number, true, *packet);
  follow_up(way, is_cloned);
}

void ShadowRun::observe(const MirrorRecord& record) {
  clock_ = std::max(clock_, record.time);
  const bool is_cloned =
      !points_.empty() && record.time >= points_[setup_.production.ifaces[record.iface].function];
  record.reaches ? observe_arrival(record, is_cloned) : observe_departure(record, is_cloned);
  backlog_bytes_ -= footprint(record);
}

void ShadowRun::cut(std::vector<Time> points) {
  const Crossings crossings = find_crossings(backlog_, setup_.production, points);
  std::vector<MirrorRecord> copies;
  for (const MirrorRecord* const copy :
       plan_.coordinated ? crossings.copies : std::vector<const MirrorRecord*>{})
    copies.push_back(*copy);
  figures_.copies = copies.size();
  figures_.inconsistent = crossings.inconsistent;
  window_start_ = std::ranges::min(points);
  window_end_ = window_start_ + plan_.duration;
  points_ = std::move(points);
  for (; !backlog_.empty() && backlog_.front().time < window_start_; backlog_.pop_front())
    observe(backlog_.front());
  clock_ = std::max(clock_, window_start_);
  dataplane_.inherit(production_);
  for (const MirrorRecord& copy : copies) dataplane_.give_copy(copy.iface, copy.frame);
}

void ShadowRun::begin(Time now) {
  lag_ = now - clock_;
  phase_ = Phase::mirroring;
}

void ShadowRun::move_on() {
  const bool is_quiet = dataplane_.is_idle() && checker_.is_idle();
  // Functions that open connections themselves may keep the shadow from ever being idle.
  const Duration longest_wait = 6 * plan_.patience;
  if (phase_ == Phase::mirroring && clock_ >= window_end_ + plan_.patience &&
      (is_quiet || clock_ >= window_end_ + longest_wait)) {
    phase_ = plan_.synthesises ? Phase::generating : Phase::over;
    generating_since_ = clock_;
    const auto flows = static_cast<std::uint64_t>(
        std::llround(static_cast<double>(std::max<std::uint64_t>(mix_.flows(), 1)) * plan_.scale));
    if (plan_.synthesises)
      generator_.emplace(setup_, checker_, dataplane_.hosts(),
                         std::bind_front(&ShadowDataplane::call, &dataplane_), mix_.profiles(), flows,
                         dataplane_.least_mtu());
  }
  if (phase_ != Phase::generating || !generator_) return;
  if (!generator_->is_done()) {
    generator_->advance(clock_);
    figures_.synthetic_for = clock_ - generating_since_;
  } else if (is_quiet || generator_->made().flows() == 0 ||
             clock_ >= generating_since_ + figures_.synthetic_for + longest_wait) {
    if (!generator_->schedule_retries()) phase_ = Phase::over;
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
  const Time next = dataplane_.advance(now);
  if (phase_ == Phase::over) return next;
  for (; !mirror_losses_.empty() && mirror_losses_.front() <= clock_; mirror_losses_.pop_front())
    checker_.note_loss(clock_);
  checker_.judge_due(clock_);
  if (clock_ >= next_sweep_) {
    next_sweep_ = clock_ + 3 * plan_.patience;
    flows_.sweep(clock_, 5 * plan_.patience, [this](const Flow& flow) {
      checker_.forget(flow);
      dataplane_.forget(flow);
    });
    production_.sweep();
    dataplane_.sweep();
  }
  move_on();
  return next;
}

TrafficFigures ShadowRun::figures() const {
  TrafficFigures figures = figures_;
  figures.lag = lag_;
  figures.mirrored_for = std::max(std::min(clock_, window_end_) - window_start_, Duration{});
  for (const FlowProfile& profile : mix_.profiles()) figures.learnt.add(profile);
  if (generator_)
    std::tie(figures.made, figures.unexercised_reasons) =
        std::pair(generator_->made(), generator_->unexercised_reasons());
  figures.unfollowed += flows_.frames_refused();
  figures.undelivered = dataplane_.undelivered();
  return figures;
}

}  // namespace linksmith::shadow
