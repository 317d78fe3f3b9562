#include "runtime/agent/messages.h"

#include "core/error.h"

namespace linksmith::inline agent {
namespace {

std::int64_t number_of(Time time) { return time.time_since_epoch().count(); }
Duration duration_in(const Json& json) { return Duration(json.get<std::int64_t>()); }
Json interface_of(const std::optional<InterfaceId>& interface_id) {
  return interface_id ? Json(interface_id->interface) : Json();
}
std::optional<InterfaceId> interface_id_in(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(InterfaceId{0, json});
}

}  // namespace

void to_json(Json& json, const HostInterface& interface) {
  json = {{"index", interface.index},
          {"name", interface.name},
          {"addresses", Json::array()},
          {"up", interface.up},
          {"default_route", interface.has_default_route},
          {"login", interface.has_login}};
  for (const auto& [address, length] : interface.addresses) json["addresses"].push_back({address, length});
}

void from_json(const Json& json, HostInterface& interface) {
  interface = {json.at("index"), json.at("name"),          {},
               json.at("up"),    json.at("default_route"), json.at("login")};
  for (const Json& address : json.at("addresses"))
    interface.addresses.push_back({address.at(0), std::min(address.at(1).get<unsigned>(), 32U)});
}

// Encoded as an array to save space, since a request has thousands of streams.
void to_json(Json& json, const SocketStream& stream) {
  const StreamPlan& p = stream.plan;
  json = Json::array({stream.index,
                      interface_of(stream.source),
                      stream.address,
                      interface_of(stream.sink),
                      p.to == every_end,
                      p.routed,
                      p.length,
                      p.count,
                      p.start.count(),
                      p.interval,
                      p.saturates,
                      p.lead,
                      p.timed,
                      p.one_way,
                      p.inspected,
                      p.opening.count(),
                      p.settle.count(),
                      p.most_closing,
                      p.closing_interval.count(),
                      p.patience.count()});
}

void from_json(const Json& json, SocketStream& stream) {
  std::size_t taken = 0;
  const auto next = [&]() -> const Json& { return json.at(taken++); };
  stream.index = next();
  stream.source = interface_id_in(next());
  stream.address = next();
  stream.sink = interface_id_in(next());
  stream.plan = {0,
                 next() == true ? every_end : 1,
                 next(),
                 next(),
                 next(),
                 duration_in(next()),
                 next(),
                 next(),
                 next(),
                 next(),
                 next(),
                 next(),
                 duration_in(next()),
                 duration_in(next()),
                 next(),
                 duration_in(next()),
                 duration_in(next())};
  const StreamPlan& plan = stream.plan;
  if (plan.length < shortest_probe || plan.length > longest_probe || plan.count == 0 ||
      plan.count > most_probes_in_a_stream || plan.interval <= 0)
    throw InputError("a stream's length, count or interval is out of range");
}

void to_json(Json& json, const Sending& sending) {
  json = {{"frames", sending.frames_sent}, {"time_ns", sending.sending_time.count()},
          {"paused", sending.paused},      {"spilled", sending.spilled},
          {"errno", sending.refusal},      {"departures_ns", Json::array()}};
  for (const Time time : sending.departures)
    json["departures_ns"].push_back(time == never ? Json() : Json(number_of(time)));
}

void from_json(const Json& json, Sending& sending) {
  sending = {json.at("frames"), duration_in(json.at("time_ns")), json.at("paused"), false, json.at("spilled"),
             json.at("errno")};
  for (const Json& time : json.at("departures_ns"))
    sending.departures.push_back(time.is_null() ? never : Time(duration_in(time)));
}

void to_json(Json& json, const Receiving& receiving) {
  std::vector<std::size_t> changes;
  for (std::size_t i = 0; i < receiving.arrived.size(); ++i) {
    if (receiving.arrived[i] != (changes.size() % 2 == 1)) changes.push_back(i);
  }
  std::vector<std::int64_t> times;
  for (const ProbeTimes& probe : receiving.times)
    times.insert(times.end(), {probe.sequence, number_of(probe.sent), number_of(probe.received)});
  json = {{"arrived", changes},           {"times_ns", times},
          {"order", receiving.order},     {"heard", receiving.heard},
          {"settled", receiving.settled}, {"overrun", receiving.overrun},
          {"copies", receiving.copies},   {"overtaken", receiving.overtaken}};
}

Receiving receiving_in(const Json& json, const StreamPlan& plan) {
  Receiving receiving{{},
                      {},
                      json.at("order"),
                      json.at("heard"),
                      json.at("settled"),
                      json.at("overrun"),
                      json.at("copies"),
                      json.at("overtaken")};
  const auto within_stream = [&](std::uint32_t sequence) {
    if (sequence >= plan.count) throw RunError("it tells of a probe that was never sent");
    return sequence;
  };
  std::ranges::for_each(receiving.order, within_stream);
  bool arriving = false;
  for (const Json& change : json.at("arrived"))
    receiving.arrived.resize(within_stream(change), std::exchange(arriving, !arriving));
  receiving.arrived.resize(plan.count, arriving);
  const Json& times = json.at("times_ns");
  for (std::size_t i = 0; i < times.size(); i += 3) {
    receiving.times.push_back(
        {Time(duration_in(times.at(i + 1))), Time(duration_in(times.at(i + 2))), within_stream(times.at(i))});
  }
  return receiving;
}

}  // namespace linksmith::inline agent
