#include "model/emulab/ns_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/decimal_value.h"
#include "core/parameter_list.h"
#include "core/spelling.h"
#include "core/units.h"
#include "model/emulab/ns_units.h"
#include "model/topology/keys.h"
#include "model/topology/names.h"
#include "model/yaml_format/schedule_reader.h"

namespace linksmith::inline emulab {
namespace {

Node node_settings_of(const NsObject& object) {
  Node node{object.name, object.place, object.members.empty()};
  for (const auto& [network, prefix, place] : object.addresses)
    node.addresses.push_back({network->name, prefix, place});
  for (const auto& [to, via, place] : object.routes) node.routes.push_back({to->name, via->name, place});
  return node;
}

void name_links(const NsObject& network, Topology& topology) {
  const bool lan = network.kind == NsObject::Kind::lan;
  for (std::size_t i = 0; i < (lan ? network.members.size() : 1); ++i) {
    Link& link = topology.links[network.direction / 2 + i];
    link.name = network.name;
    link.nodes = {network.members[i]->name, lan ? network.name : network.members[1]->name};
  }
  if (const auto& length = network.prefix_length)
    topology.subnets.emplace(network.name, Placed<Prefix>{{{}, length->value}, length->place});
}

}  // namespace

void require_form(std::string_view command, NsWords words, std::string_view form) {
  const std::size_t most = split_words(form).size();
  const auto optional = static_cast<std::size_t>(std::ranges::count(form, '['));
  if (words.size() + optional >= most && (words.size() <= most || form.ends_with("...]"))) return;
  throw InputError(fmt::format("'{}' takes {}, and has {} arguments here", command,
                               form.empty() ? "nothing" : form, words.size()));
}

bool is_ns_instrumentation(std::string_view word) {
  constexpr auto words =
      std::to_array<std::string_view>({"fid_", "class_", "halt", "terminate", "swapout", "simplex-link-op"});
  const std::string lower = lowered(word);
  // Trace-driven classes, such as Application/Traffic/Trace and ErrorModel/Trace, do affect the network.
  if (lower.ends_with("/trace") || lower.starts_with("tracefile")) return false;
  return std::ranges::count(words, word) != 0 || lower.find("trace") != std::string::npos ||
         lower.find("monitor") != std::string::npos || lower.starts_with("nam");
}

bool NsQueue::set(const std::string& variable, const std::string& value) {
  const auto found = variables.find(variable);
  if (found == variables.end()) return false;
  found->second = value == "true" ? 1 : value == "false" ? 0 : parse_number(value);
  require_range(variable != "linterm_" || found->second >= 1, value, "linterm_ is at least 1");
  return true;
}

Change NsQueue::change() const {
  const auto on = [&](std::string_view variable) { return variables.find(variable)->second != 0; };
  const auto amount = [&](std::string_view variable) {
    return fmt::format("{:.0f}{}", variables.find(variable)->second, on("queue-in-bytes_") ? "B" : "");
  };
  Change keys;
  at_place(place, [&] {
    keys.values.queue = read_queue(amount("limit_"));
    if (!on("red_")) return;
    keys.values.ecn = on("setbit_");
    keys.values.aqm = effects::read_aqm(fmt::format(
        "{} min {} max {} probability {} weight {}", on("gentle_") ? "gentle-red" : "red", amount("thresh_"),
        amount("maxthresh_"), to_text(Probability{1 / variables.at("linterm_")}), variables.at("q_weight_")));
  });
  for (const std::string_view name : {"queue", "aqm", "ecn"}) keys.keys.push_back(effects::named(name).key());
  return keys;
}

bool NsCbrParams::set(const std::string& variable, const std::string& value) {
  if (variable == "packetSize_") {
    size = checked_traffic_size(parse_count(value));
  } else if (variable == "rate_") {
    rate = ns_rate(value);
  } else if (variable == "interval_") {
    given_interval = ns_time(value);
  } else {
    return false;
  }
  return true;
}

Duration NsCbrParams::interval() const {
  if (given_interval > Duration::zero() || !rate.limited()) return checked_traffic_interval(given_interval);
  return checked_traffic_interval(Duration(size * std::uint64_t{8'000'000'000} / rate.bits_per_second));
}

NsObject& NsModel::add(NsObject::Kind kind, std::string name, const Place& place) {
  return objects.emplace_back(NsObject{kind, std::move(name), place});
}

NsObject& NsModel::find(const std::string& word, std::initializer_list<NsObject::Kind> kinds,
                        std::string_view what) {
  const auto fits = [&](const NsObject& object) {
    return kinds.size() == 0 || std::ranges::count(kinds, object.kind) != 0;
  };
  if (const auto found = by_word.find(word); found != by_word.end()) {
    if (fits(*found->second)) return *found->second;
    throw InputError(fmt::format("'{}' is not a {}", found->second->name, what));
  }
  std::vector<std::string> known;
  for (const NsObject& object : objects) {
    if (fits(object)) known.push_back(object.name);
  }
  throw InputError(no_such(what, word, known));
}

std::uint32_t NsModel::direction_from(const NsObject& node, const NsObject& network) {
  const auto member = std::ranges::find(network.members, &node);
  if (member == network.members.end())
    throw InputError(fmt::format("'{}' is not a member of '{}'", node.name, network.name));
  const auto index = static_cast<std::uint32_t>(member - network.members.begin());
  return network.direction + (network.kind == NsObject::Kind::lan ? 2 * index : index);
}

Topology NsModel::finish() {
  using enum NsObject::Kind;
  for (NsObject& object : objects) {
    if (object.kind == node || object.kind == link || object.kind == lan || object.kind == source)
      object.name = checked_name(object.name, object.place);
  }
  for (const NsObject& object : objects) {
    if (object.kind == link || object.kind == lan) name_links(object, topology);
    if (object.kind != node) continue;
    if (Node node_settings = node_settings_of(object);
        node_settings.alone || !node_settings.addresses.empty() || !node_settings.routes.empty())
      topology.node_settings.push_back(std::move(node_settings));
  }
  for (std::uint32_t index = 0; index < queues.size(); ++index)
    queues[index].change().apply_to(topology.shaping_at(index));
  schedule_ns_events(*this);
  return std::move(topology);
}

}  // namespace linksmith::inline emulab
