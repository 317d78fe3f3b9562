#include "tools/shadow/shadow_dataplane.h"

namespace linksmith::shadow {
namespace {

std::uint32_t least_mtu_in(const ShadowSetup& setup) {
  std::uint32_t mtu = 0xffff;
  for (const FunctionInterface& iface : setup.production.ifaces)
    mtu = std::min(mtu, setup.mtu_of(iface.attachment));
  return mtu;
}

}  // namespace

ShadowDataplane::ShadowDataplane(ShadowSetup& setup, FrameSender deliver, ConnectionTable& flows,
                                 PolicyChecker& checker, const Time& clock)
    : setup_(setup),
      deliver_(std::move(deliver)),
      flows_(flows),
      checker_(checker),
      clock_(clock),
      mtu_(least_mtu_in(setup)),
      tracker_(setup, Deployment::shadow,
               [this](const Packet& packet, std::optional<FunctionId> origin) {
                 Flow flow = flow_from(packet, packet.seems_an_answer(), origin);
                 flow.began_in_shadow = flow.has_simulated_ends = flow.is_whole;
                 return FlowDirection{flows_.open(std::move(flow), Flow::Source::clone, clock_),
                                      packet.seems_an_answer()};
               }),
      links_(setup,
             [this](InterfaceId from, Bytes frame) {
               for (const InterfaceId to : setup_.shadow.receivers(from, L2Header::of(frame)))
                 this->deliver(to, frame, false, {});
             }),
      replayer_(std::bind_front(&ShadowDataplane::inject, this), setup.plan.patience),
      simulated_hosts_(std::bind_front(&ShadowDataplane::inject, this), mtu_, setup.plan.patience,
                       {setup.plan.seed, {"hosts"}}) {}

void ShadowDataplane::observe(const FlowDirection& way, const Packet& packet, InterfaceId iface,
                              bool leaves) {
  constexpr std::size_t most_samples = 64;
  if (!way.flow) return;
  Flow& flow = *way.flow;
  note_frame(way, packet, leaves && flow.origin == setup_.shadow.ifaces[iface].function, clock_);
  if (flow.samples.size() < most_samples && clock_ < flow.last_progress + setup_.plan.patience)
    flow.samples.push_back({clock_, iface, leaves, {packet.frame.begin(), packet.frame.end()}});
  checker_.watch(way.flow, clock_);
}

void ShadowDataplane::deliver(InterfaceId iface, Bytes frame, bool from_outside, const FlowDirection& known) {
  if (const std::optional<Packet> packet = read_packet(frame, static_cast<std::uint32_t>(frame.size())))
    observe(tracker_.reach(iface, *packet, from_outside, clock_, known), *packet, iface, false);
  if (deliver_(iface, frame)) return;
  ++undelivered_;
  checker_.note_loss(clock_);
}

void ShadowDataplane::inject(InterfaceId edge, Bytes frame, const FlowDirection& way) {
  deliver(setup_.front[edge], frame, true, way);
}

void ShadowDataplane::give_copy(InterfaceId iface, Bytes frame) {
  deliver(setup_.front[iface], frame, false, {});
}

void ShadowDataplane::replay(InterfaceId edge, const Packet& packet, const FlowDirection& way) {
  if (!way.flow->has_simulated_ends) return replayer_.offer(edge, packet, way, clock_);
  if (!way.backward) simulated_hosts_.feed(*way.flow, packet, clock_);
}

void ShadowDataplane::take_over_if_taken(const FlowRef& flow) {
  const bool is_taken = flow->in(Deployment::production).responder || flow->in(Deployment::shadow).responder;
  if (!is_taken || flow->has_simulated_ends || !flow->began_in_shadow || flow->key.protocol != IPPROTO_TCP ||
      !flow->edge)
    return;
  flow->has_simulated_ends = true;
  simulated_hosts_.take_over(flow, *flow->edge, clock_);
  for (const Frame& frame : replayer_.withdraw(*flow)) {
    if (const std::optional<Packet> packet = read_packet(frame, static_cast<std::uint32_t>(frame.size())))
      simulated_hosts_.feed(*flow, *packet, clock_);
  }
}

FlowRef ShadowDataplane::call(Flow flow, InterfaceId edge) {
  flow.is_whole = flow.began_in_shadow = flow.has_simulated_ends = true;
  flow.edge = edge;
  FlowRef opened = flows_.open(std::move(flow), Flow::Source::generator, clock_);
  simulated_hosts_.call(opened, edge, neighbours_.l2_header(edge, source_of(opened->key)), clock_);
  return opened;
}

void ShadowDataplane::let_out(InterfaceId edge, const Packet& packet, const FlowDirection& way) {
  ++way.flow->in(Deployment::shadow).exits[way.backward ? 1 : 0];
  if (way.flow->mirrored) take_over_if_taken(way.flow);
  if (!way.flow->has_simulated_ends) return replayer_.note_exit(edge, packet, way, clock_);
  const std::optional<InterfaceId> next = neighbours_.next_edge(edge, packet);
  if (!next) return simulated_hosts_.take(edge, packet, way, clock_);
  Frame frame(packet.frame.begin(), packet.frame.end());
  readdress(frame, neighbours_.l2_header(*next, source_of(packet.key)));
  inject(*next, frame, way);
}

void ShadowDataplane::take(InterfaceId from, Bytes frame, Time now) {
  const bool is_for_functions = !setup_.shadow.receivers(from, L2Header::of(frame)).empty();
  const bool leads_out = setup_.shadow.segment_at(from).leads_out;
  const auto edge = static_cast<InterfaceId>(std::ranges::find(setup_.front, from) - setup_.front.begin());
  if (const std::optional<Packet> packet = read_packet(frame, static_cast<std::uint32_t>(frame.size()))) {
    const FlowDirection way = tracker_.leave(from, *packet, leads_out && !is_for_functions, clock_);
    observe(way, *packet, from, true);
    if (way.flow && leads_out && !is_for_functions) let_out(edge, *packet, way);
  } else if (const std::optional<NeighbourFrame> answer =
                 leads_out ? neighbours_.answer(edge, frame) : std::nullopt) {
    inject(edge, answer->bytes(), {});
  }
  if (is_for_functions) links_.send(from, frame, now);
}

Time ShadowDataplane::advance(Time now) {
  if (clock_ >= next_turn_) {
    next_turn_ = clock_ + std::chrono::milliseconds(1);
    replayer_.advance(clock_);
    simulated_hosts_.advance(clock_);
  }
  return links_.advance(now);
}

}  // namespace linksmith::shadow
