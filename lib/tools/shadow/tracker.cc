#include "tools/shadow/tracker.h"

#include <boost/container_hash/hash.hpp>

namespace linksmith::shadow {
namespace {

// The limit for one fingerprint and location. More would be a stream of identical frames that a function
// drops.
constexpr std::size_t most_alike = 256;

std::uint64_t trace_key(std::uint64_t location, const Packet& packet) {
  return packet.fingerprint() + location * 0x9e3779b97f4a7c15;
}

int likeness(const FlowKey& a, const FlowKey& b) {
  return (a.source == b.source ? 1 : 0) + (a.source_port == b.source_port ? 1 : 0) +
         (a.destination == b.destination ? 1 : 0) + (a.destination_port == b.destination_port ? 1 : 0);
}

// Whether a proxy forbade the request or could not reach the server. Any other status counts as an answer.
bool is_http_refusal(std::string_view payload) {
  const std::string_view status =
      payload.starts_with("HTTP/1.") ? payload.substr(std::min<std::size_t>(9, payload.size()), 3) : "";
  return std::ranges::count(std::to_array<std::string_view>({"403", "407", "451", "502", "503", "504"}),
                            status) != 0;
}

}  // namespace

FlowDirection Tracker::peek(const Packet& packet) const {
  const auto found = bindings_.find(packet.key);
  if (found == bindings_.end() || found->second.way.flow->retired) return {};
  // A SYN with a new sequence number reuses the ports for a new connection.
  return packet.opens() && found->second.first_sequence != packet.sequence ? FlowDirection{}
                                                                           : found->second.way;
}

// A link changes nothing, so the source MAC and sequence number can separate frames with the same payload.
Tracker::Location Tracker::link_location(InterfaceId iface, const Packet& packet) const {
  return boost::hash_value(
      std::tuple(iface_at(iface).segment, L2Header::of(packet.frame).from, packet.sequence));
}

void Tracker::bind(const Packet& packet, const FlowDirection& way) {
  Binding& own = bindings_[packet.key];
  if (own.way.flow != way.flow) {
    own = {way};
    if (reversed(packet.key) != packet.key) bindings_[reversed(packet.key)] = {{way.flow, !way.backward}};
  }
  if (packet.opens()) own.first_sequence = packet.sequence;
}

Tracker::Trace Tracker::begin_trace(const FlowDirection& way, const Packet& packet) const {
  FlowProgress& progress = way.flow->in(deployment_);
  Trace trace{way, Role::none, progress.round};
  if (way.backward) {
    // A FIN or RST may rightly be dropped by a firewall that has already forgotten the connection.
    const bool counts = !progress.answer.is_out() && ((way.flow->is_whole && !progress.accepted) ||
                                                      !packet.has(tcp_flag::fin | tcp_flag::reset));
    if (counts || packet.accepts()) trace.role = Role::answer;
  } else if (!packet.opens() && (!packet.is_tcp() || packet.payload_size != 0)) {
    if (!progress.request_sequence) progress.request_sequence = packet.sequence;
    // For a connection that was open at cloning, any data counts as the request.
    const bool is_first =
        !packet.is_tcp() || !way.flow->began_in_shadow || progress.request_sequence == packet.sequence;
    if (!progress.request.is_out() && is_first) trace.role = Role::request;
  } else if (packet.opens() ||
             (!progress.opening.is_out() && !way.flow->began_in_shadow && !progress.responder)) {
    trace.role = Role::opening;
  }
  return trace;
}

void Tracker::keep_trace(Trace trace, Location location, const Packet& packet) {
  if (trace.role == Role::none) return;
  const std::uint64_t key = trace_key(location, packet);
  if (traces_[0].count(key) >= most_alike) {
    const auto [first, last] = traces_[0].equal_range(key);
    traces_[0].erase(
        std::ranges::min_element(first, last, {}, [](const auto& each) { return each.second.order; }));
  }
  trace.key = packet.key;
  trace.sequence = packet.sequence;
  trace.order = ++trace_count_;
  traces_[0].emplace(key, std::move(trace));
}

std::optional<Tracker::Trace> Tracker::take_trace(Location location, const Packet& packet,
                                                  const std::function<bool(const Trace&)>& fits) {
  // Many connections send the same bytes, so a known connection matches only its own traces. But one whose
  // start was not seen may be another connection as it appears beyond a NAT.
  const FlowDirection known = peek(packet);
  const auto is_possible = [&](const Trace& trace) {
    if (trace.way.flow == known.flow) return trace.way.backward == known.backward;
    return !known.flow || !packet.is_tcp() || packet.has(tcp_flag::syn) ||
           (!known.flow->is_whole && !trace.way.backward && trace.sequence == packet.sequence);
  };
  const auto rank = [&](const Trace& trace) {
    return std::tuple(trace.sequence == packet.sequence, likeness(trace.key, packet.key), ~trace.order);
  };
  Traces* home = nullptr;
  Traces::iterator best;
  for (Traces& traces : traces_) {
    for (auto [each, end] = traces.equal_range(trace_key(location, packet)); each != end; ++each) {
      if (!is_possible(each->second) || !fits(each->second)) continue;
      if (home == nullptr || rank(each->second) > rank(best->second))
        std::tie(home, best) = std::pair(&traces, each);
    }
  }
  return home == nullptr ? std::nullopt : std::optional(std::move(home->extract(best).mapped()));
}

void Tracker::advance(const Trace& trace, Reach::Place place, Time now) const {
  FlowProgress& progress = progress_of(trace);
  if (trace.role == Role::none || trace.round != progress.round) return;
  Reach& reach = reach_of(progress, trace.role);
  // A frame that has left the functions stays `out`, unless it re-enters and extends its path.
  const bool goes_on = trace.path.size() > reach.path.size() &&
                       std::ranges::equal(reach.path, std::span(trace.path).first(reach.path.size()));
  const bool is_further = reach.is_out()
                              ? goes_on
                              : place == Reach::Place::out || std::pair(trace.path.size(), place) >
                                                                  std::pair(reach.path.size(), reach.place);
  if (!is_further) return;
  reach = {trace.path, place};
  trace.way.flow->last_progress = now;
}

FlowDirection Tracker::reach(InterfaceId iface, const Packet& packet, bool from_outside, Time now,
                             FlowDirection known) {
  const FunctionId function = iface_at(iface).function;
  const Location location = from_outside ? outside : link_location(iface, packet);
  // A frame from outside may have left earlier and crossed untested nodes, but cannot revisit a function.
  std::optional<Trace> trace = take_trace(location, packet, [&](const Trace& each) {
    return (!known.flow || (each.way.flow == known.flow && each.way.backward == known.backward)) &&
           !(from_outside && std::ranges::count(each.path, function) != 0);
  });
  if (!trace) {
    if (!known.flow) known = peek(packet);
    if (!known.flow && from_outside) known = open_(packet, std::nullopt);
    if (!known.flow) return {};
    // The connection was first seen mid-path, and was wrongly attributed to a function.
    std::optional<FunctionId>& origin = known.flow->origin;
    if (from_outside && !known.backward && origin && !setup_.owns(*origin, source_of(packet.key)))
      origin = std::nullopt;
    const bool is_superseded = !known.backward && known.flow->in(deployment_).passed_on;
    trace = from_outside && !is_superseded ? begin_trace(known, packet) : Trace{known};
  }
  FlowDirection way = trace->way;
  FlowProgress& progress = progress_of(*trace);
  bind(packet, way);
  if (from_outside && way.backward && packet.is_tcp()) {
    progress.accepted = progress.accepted || packet.accepts();
    progress.refused =
        progress.refused || (packet.has(tcp_flag::reset) && !progress.accepted && progress.opening.is_out());
  }
  trace->path.push_back(function);
  const bool is_home = way.backward && (progress.responder == function || way.flow->origin == function ||
                                        std::ranges::count(progress.earlier_responders, function) != 0);
  advance(*trace, is_home ? Reach::Place::out : Reach::Place::inside, now);
  if (!is_home) keep_trace(std::move(*trace), function, packet);
  return way;
}

FlowDirection Tracker::leave(InterfaceId iface, const Packet& packet, bool to_outside, Time now) {
  const FunctionId function = iface_at(iface).function;
  std::optional<Trace> trace = take_trace(
      function, packet, [&](const Trace& each) { return progress_of(each).responder != function; });
  if (!trace) trace = continue_altered(function, packet);
  if (!trace) trace = account_for(function, packet, now);
  FlowDirection way = trace->way;
  if (!way.flow) return {};
  std::vector<Rewrite>& rewrites = progress_of(*trace).rewrites;
  if (trace->role != Role::none && !way.backward && trace->key != packet.key && trace->key.version != 0 &&
      std::ranges::count(rewrites, function, &Rewrite::function) == 0)
    rewrites.push_back({function, packet.key});
  bind(packet, way);
  advance(*trace, to_outside ? Reach::Place::out : Reach::Place::on_link, now);
  keep_trace(std::move(*trace), to_outside ? outside : link_location(iface, packet), packet);
  return way;
}

// A function may change a frame's content, and so its fingerprint. If the addresses are unchanged, take the
// frame for the one that the connection has inside that function.
std::optional<Tracker::Trace> Tracker::continue_altered(FunctionId function, const Packet& packet) const {
  const auto found = bindings_.find(packet.key);
  if (found == bindings_.end() || !found->second.way.flow->began_in_shadow) return std::nullopt;
  const FlowDirection& way = found->second.way;
  FlowProgress& progress = way.flow->in(deployment_);
  const bool is_request =
      !packet.is_tcp() || (packet.payload_size != 0 && progress.request_sequence == packet.sequence);
  const Role role = way.backward     ? Role::answer
                    : packet.opens() ? Role::opening
                    : is_request     ? Role::request
                                     : Role::none;
  if (role == Role::none || progress.responder == function || !reach_of(progress, role).is_inside(function))
    return std::nullopt;
  return Trace{way, role, progress.round, reach_of(progress, role).path};
}

Tracker::Trace Tracker::account_for(FunctionId function, const Packet& packet, Time now) {
  FlowDirection way = peek(packet);
  if (!way.flow && packet.opens()) way.flow = find_passed_on(function, packet, now);
  if (!way.flow) way = open_(packet, function);
  if (!way.flow) return {};
  const FlowProgress& progress = way.flow->in(deployment_);
  if (way.backward) note_own_answer(function, way.flow, packet, now);
  if (way.backward && progress.responder == function && way.flow->began_in_shadow && !progress.reply.is_out())
    return {way, Role::reply, progress.round};
  const bool passes_on = progress.responder == function && progress.passed_on;
  if (way.backward || !(passes_on || way.flow->origin == function)) return {way};
  Trace trace = begin_trace(way, packet);
  if (passes_on) std::tie(trace.path, trace.key) = std::pair(progress.path_to_responder, way.flow->key);
  return trace;
}

void Tracker::note_own_answer(FunctionId function, const FlowRef& flow, const Packet& packet, Time now) {
  FlowProgress& progress = flow->in(deployment_);
  const auto before = std::tuple(progress.responder, progress.served, progress.closed);
  const Reach& asked = packet.is_tcp() ? progress.opening : progress.request;
  if (progress.responder != function && asked.is_inside(function) && (!packet.is_tcp() || packet.accepts())) {
    if (progress.responder) progress.earlier_responders.push_back(*progress.responder);
    progress.responder = function;
    progress.path_to_responder = asked.path;
    progress.passed_on = false;
    if (packet.is_tcp()) taken_.push_back(flow);
  }
  if (progress.responder != function) return;
  if (!progress.served && (packet.payload_size != 0 || !packet.is_tcp())) {
    progress.served = true;
    progress.denied = is_http_refusal(packet.payload);
  }
  progress.closed = progress.closed || packet.has(tcp_flag::fin | tcp_flag::reset);
  if (before != std::tuple(progress.responder, progress.served, progress.closed)) flow->last_progress = now;
}

// Matches a proxy's upstream connection to an unfinished client connection that it accepted: one to the same
// destination or from the same source, or else one whose request is unanswered.
FlowRef Tracker::find_passed_on(FunctionId function, const Packet& packet, Time now) {
  // If a connection's upstream was attributed to its twin, it gets the twin's upstream, even after closing.
  std::erase_if(taken_, [&](const FlowRef& flow) {
    return flow->retired || flow->in(deployment_).passed_on ||
           (flow->in(deployment_).closed && !flow->in(deployment_).has_twin);
  });
  const auto fit = [&](const FlowRef& flow) {
    const FlowProgress& progress = flow->in(deployment_);
    const bool same_place = flow->key.destination == packet.key.destination &&
                            flow->key.destination_port == packet.key.destination_port;
    const bool has_asked = flow->began_in_shadow ? progress.request.seen() : !flow->request.empty();
    return progress.responder != function
               ? 0
               : (same_place ? 4 : 0) + (flow->key.source == packet.key.source ? 2 : 0) +
                     (has_asked && !progress.served ? 1 : 0);
  };
  const auto best = std::ranges::max_element(taken_, {}, fit);
  if (best == taken_.end() || fit(*best) == 0) return nullptr;
  FlowRef flow = *best;
  FlowProgress& progress = flow->in(deployment_);
  for (const FlowRef& rival : taken_) {
    if (rival == flow || fit(rival) != fit(flow)) continue;
    const bool is_twin = rival->key.source == flow->key.source &&
                         rival->key.destination == flow->key.destination && rival->request == flow->request;
    const auto mark = is_twin ? &FlowProgress::has_twin : &FlowProgress::ambiguous;
    progress.*mark = rival->in(deployment_).*mark = true;
  }
  // A transparent proxy may forward to another proxy, or the upstream may belong to no client at all.
  if (fit(flow) == 1 && !setup_.owns(function, destination_of(flow->key))) progress.ambiguous = true;
  progress.passed_on = true;
  progress.opening = progress.request = progress.answer = {};
  progress.request_sequence = std::nullopt;
  ++progress.round;
  flow->last_progress = now;
  return flow;
}

void Tracker::inherit_taken(const FlowRef& flow) {
  const FlowProgress& before = flow->in(Deployment::production);
  FlowProgress& progress = flow->in(deployment_);
  if (!std::exchange(progress.responder, before.responder)) taken_.push_back(flow);
  for (const auto mark : {&FlowProgress::passed_on, &FlowProgress::served, &FlowProgress::closed})
    progress.*mark = progress.*mark || before.*mark;
}

void Tracker::sweep() {
  traces_[1] = std::exchange(traces_[0], {});
  std::erase_if(bindings_, [](const auto& each) { return each.second.way.flow->retired; });
  std::erase_if(taken_, [](const FlowRef& flow) { return flow->retired; });
}

}  // namespace linksmith::shadow
