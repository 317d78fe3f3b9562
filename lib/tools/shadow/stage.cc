#include "tools/shadow/stage.h"

namespace linksmith::shadow {
namespace {

std::uint32_t least_mtu_in(const Scene& scene) {
  std::uint32_t mtu = 0xffff;
  for (const Plug& plug : scene.production.plugs) mtu = std::min(mtu, scene.mtu_of(plug.attachment));
  return mtu;
}

}  // namespace

Stage::Stage(Scene& scene, Courier deliver, FlowBook& flows, Resolver& resolver, const Time& clock)
    : scene_(scene),
      deliver_(std::move(deliver)),
      flows_(flows),
      resolver_(resolver),
      clock_(clock),
      mtu_(least_mtu_in(scene)),
      tracker_(
          scene, World::shadow,
          [this](const Packet& packet, std::optional<FunctionId> origin) {
            Flow flow = flow_from(packet, packet.seems_an_answer(), origin);
            flow.began_in_shadow = flow.is_played = flow.is_whole;
            return Way{flows_.open(std::move(flow), Flow::Source::clone, clock_), packet.seems_an_answer()};
          }),
      links_(scene,
             [this](PlugId from, Bytes frame) {
               for (const PlugId to : scene_.shadow.receivers(from, Envelope::of(frame)))
                 this->deliver(to, frame, false, {});
             }),
      replayer_(std::bind_front(&Stage::inject, this), scene.plan.patience),
      simulated_hosts_(std::bind_front(&Stage::inject, this), mtu_, scene.plan.patience,
                       {scene.plan.seed, {"hosts"}}) {}

void Stage::observe(const Way& way, const Packet& packet, PlugId plug, bool leaves) {
  constexpr std::size_t most_samples = 64;
  if (!way.flow) return;
  Flow& flow = *way.flow;
  note_frame(way, packet, leaves && flow.origin == scene_.shadow.plugs[plug].function, clock_);
  if (flow.samples.size() < most_samples && clock_ < flow.stirred + scene_.plan.patience)
    flow.samples.push_back({clock_, plug, leaves, {packet.frame.begin(), packet.frame.end()}});
  resolver_.watch(way.flow, clock_);
}

void Stage::deliver(PlugId plug, Bytes frame, bool from_outside, const Way& known) {
  if (const std::optional<Packet> packet = read_packet(frame, static_cast<std::uint32_t>(frame.size())))
    observe(tracker_.reach(plug, *packet, from_outside, clock_, known), *packet, plug, false);
  if (deliver_(plug, frame)) return;
  ++undelivered_;
  resolver_.note_loss(clock_);
}

void Stage::inject(PlugId door, Bytes frame, const Way& way) {
  deliver(scene_.front[door], frame, true, way);
}

void Stage::give_copy(PlugId plug, Bytes frame) { deliver(scene_.front[plug], frame, false, {}); }

void Stage::replay(PlugId door, const Packet& packet, const Way& way) {
  if (!way.flow->is_played) return replayer_.offer(door, packet, way, clock_);
  if (!way.backward) simulated_hosts_.feed(*way.flow, packet, clock_);
}

void Stage::take_over_if_taken(const FlowRef& flow) {
  const bool is_taken = flow->in(World::production).taker || flow->in(World::shadow).taker;
  if (!is_taken || flow->is_played || !flow->began_in_shadow || flow->key.protocol != IPPROTO_TCP ||
      !flow->door)
    return;
  flow->is_played = true;
  simulated_hosts_.take_over(flow, *flow->door, clock_);
  for (const Frame& frame : replayer_.withdraw(*flow)) {
    if (const std::optional<Packet> packet = read_packet(frame, static_cast<std::uint32_t>(frame.size())))
      simulated_hosts_.feed(*flow, *packet, clock_);
  }
}

FlowRef Stage::call(Flow flow, PlugId door) {
  flow.is_whole = flow.began_in_shadow = flow.is_played = true;
  flow.door = door;
  FlowRef opened = flows_.open(std::move(flow), Flow::Source::generator, clock_);
  simulated_hosts_.call(opened, door, neighbours_.envelope(door, source_of(opened->key)), clock_);
  return opened;
}

void Stage::let_out(PlugId door, const Packet& packet, const Way& way) {
  ++way.flow->in(World::shadow).exits[way.backward ? 1 : 0];
  if (way.flow->mirrored) take_over_if_taken(way.flow);
  if (!way.flow->is_played) return replayer_.note_exit(door, packet, way, clock_);
  const std::optional<PlugId> next = neighbours_.next_door(door, packet);
  if (!next) return simulated_hosts_.take(door, packet, way, clock_);
  Frame frame(packet.frame.begin(), packet.frame.end());
  readdress(frame, neighbours_.envelope(*next, source_of(packet.key)));
  inject(*next, frame, way);
}

void Stage::take(PlugId from, Bytes frame, Time now) {
  const bool is_for_functions = !scene_.shadow.receivers(from, Envelope::of(frame)).empty();
  const bool leads_out = scene_.shadow.segment_at(from).leads_out;
  const auto door = static_cast<PlugId>(std::ranges::find(scene_.front, from) - scene_.front.begin());
  if (const std::optional<Packet> packet = read_packet(frame, static_cast<std::uint32_t>(frame.size()))) {
    const Way way = tracker_.leave(from, *packet, leads_out && !is_for_functions, clock_);
    observe(way, *packet, from, true);
    if (way.flow && leads_out && !is_for_functions) let_out(door, *packet, way);
  } else if (const std::optional<NeighbourFrame> answer =
                 leads_out ? neighbours_.answer(door, frame) : std::nullopt) {
    inject(door, answer->bytes(), {});
  }
  if (is_for_functions) links_.send(from, frame, now);
}

Time Stage::advance(Time now) {
  if (clock_ >= next_turn_) {
    next_turn_ = clock_ + std::chrono::milliseconds(1);
    replayer_.advance(clock_);
    simulated_hosts_.advance(clock_);
  }
  return links_.advance(now);
}

}  // namespace linksmith::shadow
