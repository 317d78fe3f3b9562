#include "runtime/emulator/carrier_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "core/machine.h"
#include "core/stop_signal.h"

namespace linksmith::inline emulator {

void wait_for_carriers(std::span<Port* const> ports) {
  const Time end = machine_time() + link_up_timeout;
  for (int look = 1; !std::ranges::all_of(ports, &Port::connected) && machine_time() < end; ++look) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    throw_if_stopped();
    if (look % 50 == 0) std::ranges::for_each(ports, &Port::reconnect);
  }
}

void wait_for_carriers(std::span<const std::unique_ptr<Port>> ports) {
  std::vector<Port*> all;
  all.reserve(ports.size());
  for (const auto& port : ports) all.push_back(port.get());
  wait_for_carriers(all);
}

void require_carrier_control(const Topology& topology, const PortPlan& plan,
                             std::span<const std::unique_ptr<Port>> ports) {
  for (std::size_t i = 0; i < plan.ports().size(); ++i) {
    const PortPlan::NamedPort& named = plan.ports()[i];
    const auto passes = [&](std::uint32_t direction) { return topology.links[direction / 2].passes_carrier; };
    if (std::ranges::none_of(named.directions, passes) || ports[i]->set_carrier(true)) continue;
    throw InputError(named.place,
                     fmt::format("pass_carrier needs DPDK ports without VLANs, whose drivers can drop their "
                                 "carriers; {} is not one",
                                 named.name.device));
  }
}

CarrierWatch::CarrierWatch(const Topology& topology, const PortPlan& plan,
                           std::span<const std::unique_ptr<Port>> ports) {
  std::map<std::uint32_t, Watched*> by_direction;
  ports_.reserve(plan.ports().size());
  for (const PortPlan::NamedPort& named : plan.ports()) {
    Port& port = *ports[ports_.size()];
    ports_.push_back({&port, named.name.device, port.connected(), named.is_nic()});
    for (const std::uint32_t direction : named.directions) {
      if (topology.links[direction / 2].passes_carrier) by_direction[direction] = &ports_.back();
    }
  }
  for (const auto& [direction, watched] : by_direction) {
    watched->partner = by_direction.at(direction ^ 1U);
    watched->reports_changes = true;
  }
}

std::vector<std::string> CarrierWatch::tick(Time now) {
  std::vector<std::string> news;
  if (now < next_look_) return news;
  next_look_ = now + std::chrono::milliseconds(100);
  const std::scoped_lock lock(mutex_);
  for (Watched& watched : ports_) {
    if (!watched.held_down) look_at(watched, now, news);
    watched.damper.tick(now, news);
  }
  return news;
}

void CarrierWatch::look_at(Watched& watched, Time now, std::vector<std::string>& news) {
  const bool up = watched.port->connected();
  if (!up && now < watched.training_until) return;
  watched.training_until = {};
  if (std::exchange(watched.up, up) != up) {
    watched.losses += up ? 0 : 1;
    if (watched.reports_changes)
      watched.damper.tell(watched.name + (up ? " has a carrier" : " has lost its carrier"), now, news);
  }
  Watched* const partner = watched.partner;
  if (partner == nullptr || partner->held_down != up) return;
  // Two ports that both wait for their peers must not hold each other down.
  if (!up && !partner->up) return;
  if (!partner->port->set_carrier(up)) return;
  partner->held_down = !up;
  partner->up = false;
  partner->training_until = now + link_up_timeout;
  partner->damper.tell(
      fmt::format("the carrier of {} is {} to match", partner->name, up ? "raised" : "dropped"), now, news);
}

std::uint64_t CarrierWatch::losses(std::size_t port) const {
  const std::scoped_lock lock(mutex_);
  return ports_[port].losses;
}

}  // namespace linksmith::inline emulator
