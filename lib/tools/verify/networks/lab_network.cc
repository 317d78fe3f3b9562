#include "tools/verify/networks/lab_network.h"

#include <fmt/format.h>
#include <netinet/in.h>

#include <map>
#include <thread>

#include "core/stop_signal.h"
#include "model/topology/schedule.h"

namespace linksmith::verify::inline networks {
namespace {

// The threshold for a pause is high because a lab worker's poll loop makes system calls.
constexpr Duration notable_pause = std::chrono::microseconds(100);

}  // namespace

LabNetwork::LabNetwork(Lab& lab, Emulator& emulator)
    : lab_(lab), emulator_(emulator), layout_(lab.plan().layout) {
  for (std::size_t i = 0; i < emulator.workers().placements.size(); ++i) pauses_.emplace_back(notable_pause);
  for (const Attachment& attachment : layout_.attachments) {
    const std::string& network = layout_.networks[attachment.network].name;
    End& end =
        ends_.emplace_back(End{layout_.hosts[attachment.node].name, network, "its interface on " + network});
    if (lab.plan().is_namespace[attachment.node]) continue;
    end.state = End::State::out_of_reach;
    end.trouble = fmt::format(
        "'{}' is {}", end.node,
        lab.plan().makes(attachment.node) ? "a virtual machine" : "behind a port, outside the lab");
  }
  go_to({});
}

// Frames that the nodes sent during the test must not reach the emulator's own workers.
LabNetwork::~LabNetwork() {
  worker_set_.reset();
  emulator_.discard_waiting();
}

void LabNetwork::open_sockets() {
  for (int attempt = 0; attempt < 5; ++attempt) {
    prober_.emplace(draw_probe_port(), [this] { return emulator_.is_lab_backlogged(); });
    stations_.clear();
    std::size_t count = 0;
    bool opened = true;
    for (std::size_t host = 0; opened && host < layout_.hosts.size(); ++host) {
      stations_.push_back(count);
      if (!lab_.plan().is_namespace[host]) continue;
      opened = prober_->add_host([this, host] { return lab_.open_udp_socket(host); });
      ++count;
    }
    if (opened) return introduce_members();
  }
  throw RunError("no UDP port for probes is free in all of the nodes");
}

TesterCapabilities LabNetwork::capabilities() const {
  return {200e3, 100e3, 100e3, 500e6, true, false, false};
}

InterfaceId LabNetwork::post_at(EndId end) const {
  return {stations_[layout_.attachments[end].node], node_interface(layout_.attachments[end])};
}

std::vector<Pause> LabNetwork::take_pauses() {
  std::vector<Pause> all;
  for (std::uint32_t number = 0; number < worker_set_->size(); ++number) {
    PauseLog taken(notable_pause);
    worker_set_->run_on(number, [&](Time now) {
      pauses_[number].turn(now);
      taken.turn(now);
      std::swap(taken, pauses_[number]);
    });
    all.insert(all.end(), taken.pauses().begin(), taken.pauses().end());
  }
  return all;
}

std::vector<StreamResult> LabNetwork::measure(std::span<const StreamPlan> plans) {
  std::vector<SocketStream> streams;
  for (const StreamPlan& plan : plans) {
    SocketStream& stream = streams.emplace_back(
        SocketStream{static_cast<std::uint32_t>(streams.size()), plan, post_at(plan.from), INADDR_BROADCAST});
    if (plan.to == every_end) continue;
    stream.address = static_cast<std::uint32_t>(layout_.attachments[plan.to].address(0).number);
    stream.sink = post_at(plan.to);
  }
  const auto count = static_cast<std::uint32_t>(plans.size());
  prober_->prepare(std::exchange(next_id_, next_id_ + count), count, streams);
  take_pauses();
  const std::uint64_t missed = emulator_.missed();
  for (prober_->start(); !prober_->has_finished(); throw_if_stopped()) {
    prober_->run([&] { return prober_->has_finished(); }, machine_time() + std::chrono::milliseconds(100));
    if (lab_.is_gone()) throw RunError("the process that keeps the lab's nodes has ended");
  }

  // The lab's port acts as the tester's port here, so its RX drops count as a tester overrun.
  const bool overrun = emulator_.missed() != missed;
  std::vector<StreamResult> results;
  for (std::size_t i = 0; i < plans.size(); ++i)
    results.emplace_back(prober_->sending(i), prober_->receiving(i)).overrun |= overrun;
  std::map<InterfaceId, EndId> by_post;
  for (EndId end = 0; end < ends_.size(); ++end) by_post.emplace(post_at(end), end);
  for (const auto& [index, post] : prober_->stray_arrivals()) {
    if (by_post.contains(post)) results[index].heard_at.push_back(by_post[post]);
  }
  mark_pauses(take_pauses(), results);
  return results;
}

void LabNetwork::rewind(std::span<const EndId> out_of, std::span<const EndId> into, Duration rest) {
  std::this_thread::sleep_for(rest + std::chrono::milliseconds(2));
  std::vector<std::uint32_t> directions;
  for (const EndId end : out_of) directions.push_back(layout_.attachments[end].direction);
  for (const EndId end : into) directions.push_back(layout_.attachments[end].direction ^ 1U);
  worker_set_->visit(directions, &Worker::rewind);
}

void LabNetwork::go_to(Duration time) {
  worker_set_.reset();
  emulator_.discard_waiting();
  worker_set_ = emulator_.make_scratch_workers(frozen_at(lab_.plan().topology, time));
  worker_set_->begin();
  std::vector<ThreadConfig> configs = emulator_.thread_configs(*worker_set_);
  for (std::size_t i = 0; i < configs.size(); ++i) configs[i].pauses = &pauses_[i];
  worker_set_->start(configs);
  if (!prober_) return;
  lab_.forget_neighbours();
  introduce_members();
}

// Makes each LAN's switch learn its members. With static neighbour entries they send no ARP, so the switch
// would flood the first probes.
void LabNetwork::introduce_members() {
  const Topology& topology = lab_.plan().topology;
  std::vector<StreamPlan> plans;
  std::vector<EndId> members;
  Duration start{};
  for (EndId end = 0; end < ends_.size(); ++end) {
    const Attachment& attachment = layout_.attachments[end];
    const Link& link = topology.links[attachment.direction / 2];
    if (!link.in_lan || !lab_.plan().knows_neighbours[attachment.network] ||
        ends_[end].state != End::State::ready)
      continue;
    start += std::chrono::microseconds(5) * layout_.networks[attachment.network].attachments.size();
    plans.push_back(
        {.from = members.emplace_back(end),
         .to = every_end,
         .start = start,
         .interval = 1e-3,
         .patience = link.directions[0].delay + link.directions[1].delay + std::chrono::milliseconds(10)});
  }
  if (plans.empty()) return;
  measure(plans);
  rewind(members, members, {});
}

}  // namespace linksmith::verify::inline networks
