#include "engine/load_run.h"

#include <algorithm>
#include <thread>

#include "base/draw.h"
#include "base/machine.h"
#include "base/stop_signal.h"
#include "dataplane/load_roles.h"
#include "engine/tester_ports.h"

namespace linksmith {
namespace {

// Until the sender has ended and nothing new has come for the time of the drain. Either role may be null.
void follow_load(const LoadPlan& plan, LoadSender* sender, const LoadReceiver* receiver,
                 const LoadProgress& progress) {
  const Time began = machine_time();
  Time news_at{};
  for (std::uint64_t received = 0;; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    const Time now = machine_time();
    if (receiver != nullptr && std::exchange(received, receiver->frames()) != received) news_at = now;
    progress(now - began, sender == nullptr ? 0 : sender->frames(), received);
    if (sender == nullptr) {
      if (now >= began + plan.duration || stop_signal() != 0 || received >= plan.count.value_or(unbounded))
        return;
      continue;
    }
    if (stop_signal() != 0) sender->stop();
    if (sender->ended_at() == never) continue;
    if (receiver == nullptr || now >= std::max(sender->ended_at() + plan.expected, news_at) + plan.drain)
      return;
  }
}

}  // namespace

LoadResult run_load(const Topology& topology, const LoadPlan& plan, bool verbose,
                    const LoadProgress& progress) {
  const TesterPorts ports(topology, verbose);
  Port& last = ports[ports.size() - 1];
  std::optional<std::uint32_t> stream;
  std::unique_ptr<LoadSender> sender;
  std::unique_ptr<LoadReceiver> receiver;
  if (plan.sends)
    sender = make_load_sender(plan, stream.emplace(fresh_seed() % LoadMark::most_streams), ports[0],
                              ports.sending_pool());
  if (plan.receives) receiver = make_load_receiver(plan, stream, last);
  const auto listed = [](Role* role) { return std::vector(role == nullptr ? 0 : 1, role); };
  std::uint64_t missed = last.losses().missed;
  {
    const Crew crew(ports.shifts(listed(receiver.get()), listed(sender.get())));
    // Another process may be sending before the receiver runs, and after.
    if (!sender) missed = last.losses().missed;
    follow_load(plan, sender.get(), receiver.get(), progress);
    missed = last.losses().missed - missed;
  }
  LoadResult result;
  if (sender) std::tie(result.sent, result.paused) = std::pair(sender->sent(), sender->paused_time());
  if (receiver) result.arrivals.emplace(receiver->arrivals()).missed = missed;
  result.judge(plan, sender ? sender->sending_time() : Duration::zero());
  return result;
}

}  // namespace linksmith
