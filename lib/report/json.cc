#include "report/json.h"

#include "core/machine.h"
#include "core/spelling.h"
#include "model/topology/keys.h"
#include "model/topology/layout.h"
#include "model/yaml_format/writers.h"
#include "report/json_string.h"

namespace linksmith::inline report {
namespace {

Json json_of(const LinkDirection& direction, std::optional<std::uint32_t> unset_mtu) {
  const Shaping& shaping = direction.shaping();
  const auto port = [&](std::size_t side) {
    const auto& given = direction.link().ports[side];
    return given ? Json(given->value) : Json();
  };
  const QueueSize queue = direction.queue();
  Json patterns = Json::array();
  for (const PatternUse* const use : shaping.all_patterns()) patterns.push_back(use->name);
  Json flows = Json::array();
  for (const FlowRule& rule : shaping.flows) flows.push_back(rule.name);
  Json json = json_of(direction.name());
  json.update({{"from_port", port(direction.side())},
               {"to_port", port(1 - direction.side())},
               {"from_vlan", or_null(direction.link().vlans[direction.side()])},
               {"to_vlan", or_null(direction.link().vlans[1 - direction.side()])},
               {"leg", direction.link().in_lan ? Json(leg_names[direction.side()]) : Json()},
               {"rate_bps", shaping.rate.limited() ? Json(shaping.rate.bits_per_second) : Json()},
               {"trunk_rate_bps", json_of_trunk(shaping)},
               {"burst_bytes", shaping.burst},
               {"overhead_bytes", shaping.overhead},
               {"queue_packets", queue.unit == QueueSize::Unit::packets ? Json(queue.amount) : Json()},
               {"queue_bytes", queue.unit == QueueSize::Unit::bytes ? Json(queue.amount) : Json()},
               {"delay_s", to_seconds(shaping.delay)},
               {"jitter_s", to_seconds(shaping.jitter)},
               {"jitter_reorders", shaping.jitter_reorders},
               {"jitter_waits", shaping.jitter_waits},
               {"loss", shaping.loss.mean()},
               {"patterns", patterns},
               {"mtu", or_null(shaping.mtu ? shaping.mtu : unset_mtu)},
               {"exempt", shaping.exempt.text()},
               {"flows", flows},
               {"keys", json_of_keys(shaping)},
               {"yaml", shaping_as_yaml(shaping)}});
  return json;
}

// The counters that directions and rules have in common.
Json json_of_counters(const Accounts& accounts) {
  Json dropped;
  for (const auto& [reason, name] : drop_reasons()) dropped[std::string(name)] = accounts.dropped(reason);
  return {{"received", accounts.received},
          {"duplicated", accounts.duplicated},
          {"sent", accounts.sent},
          {"sent_bytes", accounts.sent_bytes},
          {"dropped", dropped},
          {"marked", accounts.marked},
          {"background",
           {{"offered", accounts.background.offered},
            {"sent", accounts.background.sent},
            {"sent_bytes", accounts.background.sent_bytes},
            {"dropped", accounts.background.dropped}}}};
}

Json json_of(const DirectionResult& direction) {
  const Accounts& accounts = direction.accounts;
  Json rules = Json::array();
  for (const RuleResult& rule : direction.named_rules())
    rules.emplace_back(Json{{"name", rule.name}}).update(json_of_counters(rule.accounts));
  Json json = json_of(direction.name);
  json.update(json_of_counters(accounts));
  json.update(
      {{"in_flight", accounts.in_flight},
       {"too_big", accounts.too_big},
       {"corrupted", accounts.corrupted},
       {"reordered", accounts.reordered},
       {"reorder_timeouts", accounts.reorder_timeouts},
       {"lateness_ns", json_of(direction.lateness)},
       {"queue_delay_ns",
        {{"p50", direction.transit.median_wait.count()}, {"max", direction.transit.longest_wait.count()}}},
       {"flows", rules}});
  return json;
}

Json json_of_interfaces(const Topology& topology) {
  const Layout layout = lay_out(topology);
  Json all = Json::array();
  for (const Attachment& attachment : layout.attachments) {
    all.push_back({{"node", layout.hosts[attachment.node].name},
                   {"link", layout.networks[attachment.network].name},
                   {"name", attachment.name},
                   {"addresses", attachment.address_texts()}});
  }
  return all;
}

Json json_of(const ProbeStats& probes) {
  return {{"sent", probes.sent},
          {"arrived", probes.arrived},
          {"lost", probes.lost},
          {"loss", or_null(probes.loss)},
          {"expected_loss", probes.expected_loss},
          {"loss_ok", !probes.loss_is_off},
          {"latency_s", or_null(probes.latency)},
          {"expected_latency_s", or_null(probes.expected_latency)},
          {"latency_ok", !probes.latency_is_off}};
}

}  // namespace

Json json_of(const DirectionName& name) {
  return {{"link", name.link}, {"from", name.from}, {"to", name.to}};
}

Json json_of(const Lateness& lateness) {
  return {{"p50", lateness.p50.count()}, {"p99", lateness.p99.count()}, {"max", lateness.max.count()}};
}

Json json_of_keys(const Conditions& keys) {
  Json json = Json::object();
  for (const effects::Descriptor& key : effects::all()) {
    if (const std::string text = key.text_if_set(keys); !text.empty()) json[std::string(key.name)] = text;
  }
  return json;
}

Json json_of(const PortAbilities& abilities) {
  const auto name_of = [](TimeSource source) {
    return time_source_names.at(static_cast<std::size_t>(source));
  };
  return {{"driver", abilities.driver.empty() ? Json() : Json(abilities.driver)},
          {"queues", abilities.queues},
          {"counts_losses", abilities.counts_losses},
          {"rx_time", name_of(abilities.rx_time)},
          {"tx_time", name_of(abilities.tx_time)},
          {"rx_hold_ns", abilities.rx_hold.count()}};
}

Json json_of_trunk(const Conditions& keys) {
  return keys.trunk.on() ? Json(keys.trunk.rate.bits_per_second) : Json();
}

Json json_of_totals(const RunResult& result, std::optional<std::uint64_t> seed) {
  Json directions = Json::array();
  std::map<std::uint32_t, std::size_t> places;  // the result may have only some directions
  for (const DirectionResult& direction : result.directions) {
    places[direction.index] = directions.size();
    directions.push_back(json_of(direction));
    if (direction.probes) directions.back()["probes"] = json_of(*direction.probes);
  }
  Json ports = Json::array();
  for (const PortResult& port : result.ports) {
    ports.push_back({{"port", port.name},
                     {"rx_missed", port.losses.missed},
                     {"rx_error", port.losses.rx_errors},
                     {"tx_error", port.losses.tx_errors},
                     {"no_buffer", port.losses.no_buffer},
                     {"carrier_losses", port.carrier_losses},
                     {"unknown_vlan", port.unknown_vlan_frames}});
    ports.back().update(json_of(port.abilities));
  }
  Json workers = Json::array();
  for (const WorkerResult& worker : result.workers) {
    workers.push_back({{"cpu", or_null(worker.cpu)},
                       {"numa_node", or_null(worker.numa_node)},
                       {"received", worker.received}});
    for (const std::uint32_t index : worker.directions) {
      if (!places.contains(index)) continue;
      directions[places[index]].emplace("worker", workers.size());
      directions[places[index]]["workers"].push_back(workers.size());
    }
  }
  return {{"version", json_version},
          {"seed", or_null(seed)},
          {"valid", result.valid},
          {"warnings", result.warnings},
          {"duration_s", to_seconds(result.duration)},
          {"directions", directions},
          {"ports", ports},
          {"workers", workers}};
}

Json json_of(const Topology& topology, std::optional<std::uint32_t> unset_mtu) {
  Json directions = Json::array();
  for (const LinkDirection& direction : topology.directions())
    directions.push_back(json_of(direction, unset_mtu));
  return {{"version", json_version},
          {"seed", or_null(topology.seed)},
          {"nodes", topology.nodes()},
          {"directions", directions},
          {"interfaces", json_of_interfaces(topology)},
          {"routing", name_of(topology.routing, routing_names)},
          {"yaml", topology_as_yaml(topology)}};
}

Json json_of_origin(std::span<const InputDigest> inputs) {
  Json files = Json::array();
  for (const InputDigest& input : inputs) {
    files.push_back(
        {{"path", input.path.string()}, {"sha256", input.sha256.empty() ? Json() : Json(input.sha256)}});
  }
  return {{"program", "linksmith " LINKSMITH_VERSION}, {"kernel", kernel_name()}, {"inputs", files}};
}

Json provenance(const Topology& topology, std::optional<std::uint32_t> unset_mtu,
                std::span<const InputDigest> inputs) {
  Json json = json_of_origin(inputs);
  json["topology"] = json_of(topology, unset_mtu);
  return json;
}

std::string json_line(const Json& document) {
  return document.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_string(std::string_view text) { return json_line(text); }

// Invalid UTF-8 is replaced rather than refused, because file paths may contain it.
std::string json_text(const Json& document) {
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace linksmith::inline report
