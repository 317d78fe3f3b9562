#include "topology/topology.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/units.h"
#include "topology/port_name.h"

namespace linksmith {

std::uint64_t LinkDirection::bdp() const noexcept {
  return bytes_in(shaping().rate, link_->directions[0].delay + link_->directions[1].delay);
}

QueueSize LinkDirection::queue() const noexcept {
  using enum QueueSize::Unit;
  const QueueSize size = shaping().queue.value_or(QueueSize{});
  if (size.unit == nanoseconds) return {bytes, bytes_in(shaping().rate, Duration(size.amount))};
  if (size.unit == thousandths_of_bdp) return {bytes, bdp() * size.amount / 1000};
  return size;
}

std::vector<LinkDirection> Topology::directions() const {
  std::vector<LinkDirection> all;
  for (const Link& link : links) {
    all.emplace_back(link, 0);
    all.emplace_back(link, 1);
  }
  return all;
}

std::vector<std::string> Topology::nodes() const {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const Link& link : links) {
    for (const std::string& node : link.nodes) {
      if (seen.insert(node).second) names.push_back(node);
    }
  }
  return names;
}

std::vector<InputDigest> Topology::inputs() const {
  std::vector<InputDigest> files;
  if (source) files.push_back(*source);
  std::set<std::filesystem::path> seen;
  for (const LinkDirection& direction : directions()) {
    for (const PatternFile& file : direction.shaping().patterns) {
      if (seen.insert(file.source.path).second) files.push_back(file.source);
    }
  }
  return files;
}

void check_ports_differ(const Topology& topology) {
  std::map<std::string, DirectionName> users;
  for (const LinkDirection& direction : topology.directions()) {
    const auto& port = direction.link().ports[direction.side()];
    if (!port) continue;
    const PortName name = at_place(port->place, [&] { return parse_port_name(port->value); });
    const auto [first, is_new] = users.emplace(name.device, direction.name());
    if (!is_new) {
      throw InputError(port->place,
                       fmt::format("the port '{}' is used twice: it already joins {} to the link '{}'",
                                   name.device, first->second.from, first->second.link));
    }
  }
}

std::vector<std::string> advice_on(const LinkDirection& direction) {
  const Shaping& shaping = direction.shaping();
  const std::string name = direction.name().text();
  const std::uint64_t frame = shaping.mtu.value_or(default_mtu) + ethernet_header_size;
  const QueueSize queue = direction.queue();
  std::vector<std::string> advice;
  if (!shaping.rate.limited()) {
    if (shaping.burst != 0 || shaping.queue) {
      advice.push_back(
          fmt::format("{}: {} has no effect without a rate", name, shaping.queue ? "queue" : "burst"));
    }
  } else if (!shaping.queue && queue.amount * frame < direction.bdp() / 10) {
    advice.push_back(
        fmt::format("{}: the default queue of {} packets is under a tenth of the bandwidth-delay "
                    "product (bdp) of {}, so TCP will not fill the link; set queue, for example to bdp",
                    name, queue.amount, rounded_bytes(direction.bdp())));
  } else if (shaping.queue && shaping.queue->amount != 0 && queue.unit == QueueSize::Unit::bytes &&
             queue.amount < frame) {
    advice.push_back(fmt::format("{}: the queue comes to {} bytes, so no full-size frame can wait in it",
                                 name, queue.amount));
  }
  if (const auto& port = direction.link().ports[direction.side()];
      port && sits_on_interface(parse_port_name(port->value))) {
    advice.push_back(
        fmt::format("{} passes on what offloads leave unfinished, which breaks TCP from a veth; name the "
                    "interface itself as the port, or turn the sender's tx offloads off",
                    port->value));
  }
  if (shaping.jitter > shaping.delay) {
    advice.push_back(name +
                     ": the jitter is more than the delay; draws below 0 become 0, which raises the mean");
  }
  return advice;
}

std::vector<std::string> advice_on(const Topology& topology) {
  std::vector<std::string> advice;
  for (const LinkDirection& direction : topology.directions()) {
    std::ranges::move(advice_on(direction), std::back_inserter(advice));
  }
  return advice;
}

}  // namespace linksmith
