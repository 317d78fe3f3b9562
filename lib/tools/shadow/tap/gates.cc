#include "tools/shadow/tap/gates.h"

#include <thread>

#include "core/machine.h"
#include "io/port/hub.h"

namespace linksmith::shadow::inline tap {
namespace {

// Released frames must fit in the TAP's queue, and a worker may send four more bursts. A TAP that linksmith
// did not create has a txqueuelen of 1000 by default.
constexpr std::uint64_t room_inside = Hub::tap_queue / 2;
constexpr std::uint64_t room_outside = 512;

}  // namespace

Gates::Gates(WorkerSet& worker_set, const Topology& topology, const Layout& layout,
             std::span<const std::uint32_t> functions)
    : worker_set_(worker_set), topology_(topology), mirrors_(worker_set.size()) {
  std::set<std::uint32_t> exits;
  for (std::size_t function = 0; function < functions.size(); ++function) {
    for (const std::uint32_t index : layout.hosts[functions[function]].attachments) {
      const Attachment& own = layout.attachments[index];
      exits.insert(own.direction);
      ConsistentCut::Ingress& ingress =
          ingresses_.emplace_back(ConsistentCut::Ingress{own.direction ^ 1U, function, {}});
      for (const std::uint32_t other : layout.networks[own.network].attachments) {
        const auto sender = std::ranges::find(functions, layout.attachments[other].node);
        if (other != index && sender != functions.end())
          ingress.senders.push_back(static_cast<std::size_t>(sender - functions.begin()));
      }
    }
  }
  for (const std::uint32_t exit : exits) {
    for (const std::uint32_t direction : {exit, exit ^ 1U}) {
      if (gates_
              .try_emplace(direction, mirrors_[worker_set.number_of(direction)], direction,
                           exits.contains(direction), exits.contains(direction ^ 1U))
              .second)
        directions_.push_back(direction);
    }
  }
  worker_set_.visit(directions_, [this](Worker& worker, std::uint32_t direction, Time) {
    worker.set_tap(direction, &gates_.at(direction));
  });
}

Gates::~Gates() {
  worker_set_.visit(
      directions_, [](Worker& worker, std::uint32_t direction, Time) { worker.set_tap(direction, nullptr); });
}

void Gates::hold(const std::set<std::uint32_t>& directions, Duration longest) {
  std::vector<std::uint32_t> changed;
  std::ranges::set_symmetric_difference(held_, directions, std::back_inserter(changed));
  held_ = directions;
  worker_set_.visit(changed, [&](Worker& worker, std::uint32_t direction, Time now) {
    Gate& gate = gates_.at(direction);
    const std::uint64_t received = worker.state(direction).accounts.received;
    held_.contains(direction)
        ? gate.hold(now, received, {longest, ends_outside(direction) ? room_outside : room_inside})
        : gate.release(now, received);
    worker.set_tap(direction, &gate);
  });
}

HoldFigures Gates::figures(std::size_t function) {
  std::vector<std::uint32_t> own;
  for (const ConsistentCut::Ingress& ingress : ingresses_) {
    if (ingress.function == function) own.push_back(ingress.direction);
  }
  HoldFigures all;
  worker_set_.visit(own, [&](Worker&, std::uint32_t direction, Time) {
    const HoldFigures& one = gates_.at(direction).figures();
    all = {all.frames + one.frames, std::max(all.longest, one.longest), std::max(all.reached, one.reached)};
  });
  return all;
}

// The kernel timestamps the frames of a lab's nodes as they are sent. A DPDK port must be drained first.
Time Gates::last_heard(std::size_t function) {
  for (const ConsistentCut::Ingress& ingress : ingresses_) {
    const std::uint32_t exit = ingress.direction ^ 1U;
    if (ingress.function != function || !ends_outside(ingress.direction)) continue;
    for (std::uint64_t before = unbounded, received = 0; std::exchange(before, received) != received;)
      worker_set_.visit({&exit, 1}, [&](Worker& worker, std::uint32_t, Time) {
        received = worker.state(exit).accounts.received;
      });
  }
  return machine_time();
}

void Gates::drain(const std::function<void()>& check) {
  // On a LAN, frames cross an up leg and then a down leg.
  for (const bool is_exit : {true, false}) {
    std::map<std::uint32_t, std::uint64_t> awaited;
    std::vector<std::uint32_t> inner;
    for (const ConsistentCut::Ingress& ingress : ingresses_) {
      if (!ingress.senders.empty() && (is_exit || link_of(ingress.direction).in_lan))
        awaited[inner.emplace_back(ingress.direction ^ (is_exit ? 1U : 0U))] = unbounded;
    }
    // Also wait out the longest delay, since later frames that overtake could satisfy the counts.
    Time earliest{};
    for (bool drained = false; !drained; check()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      drained = true;
      worker_set_.visit(inner, [&](Worker& worker, std::uint32_t direction, Time now) {
        const Accounts accounts = worker.state(direction).accounts;
        std::uint64_t& count = awaited.at(direction);
        if (const Conditions& keys = worker.conditions(direction, now); count == unbounded) {
          count = accounts.received + accounts.duplicated;
          const bool reorders = keys.reorder.odds.share.fraction > 0;
          earliest = std::max(
              earliest, now + keys.delay + 4 * keys.jitter + (reorders ? keys.reorder_timeout : Duration{}));
        }
        drained = drained && now >= earliest && accounts.sent + accounts.dropped() >= count;
      });
    }
  }
}

}  // namespace linksmith::shadow::inline tap
