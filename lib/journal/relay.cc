#include "journal/relay.h"

#include <algorithm>
#include <utility>

#include "base/machine.h"

namespace linksmith {

Relay::Relay(EventSink& target, std::function<void()> idle, const RelayPlan& plan)
    : target_(target),
      frame_bytes_(plan.frame_bytes),
      all_or_nothing_(plan.all_or_nothing),
      ring_(plan.ring_bytes) {
  // One lap backs the ring's pages, so that the worker does not wait for the kernel.
  std::vector<std::uint8_t> block(64 * kibibyte);
  for (std::size_t done = 0; done <= plan.ring_bytes; done += block.size())
    ring_.pop(block.data(), ring_.push(block.data(), block.size()));
  thread_ = std::jthread([this, idle = std::move(idle), cpus = plan.cpus](const std::stop_token& stop) {
    confine_thread(cpus);
    std::vector<std::uint8_t> frame;
    for (bool last = false; !last; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
      last = stop.stop_requested();
      if (pass_on(frame)) idle();
    }
  });
}

void Relay::take(const Event& event, Bytes frame) noexcept {
  const Head head{event, std::min(frame.size(), frame_bytes_)};
  if ((all_or_nothing_ && lost_ != 0) || ring_.write_available() < sizeof head + head.size) {
    ++lost_;
    return;
  }
  ring_.push(reinterpret_cast<const std::uint8_t*>(&head), sizeof head);
  if (head.size != 0) ring_.push(frame.data(), head.size);
}

bool Relay::pass_on(std::vector<std::uint8_t>& frame) {
  bool any = false;
  for (Head head{}; ring_.pop(reinterpret_cast<std::uint8_t*>(&head), sizeof head) != 0; any = true) {
    frame.resize(head.size);
    // The worker may be between its two pushes.
    while (head.size != 0 && ring_.pop(frame.data(), head.size) == 0) std::this_thread::yield();
    target_.take(head.event, frame);
  }
  return any;
}

std::uint64_t Relay::finish() {
  thread_ = {};
  return lost_;
}

}  // namespace linksmith
