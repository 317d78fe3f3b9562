#include "runtime/journal/async_sink.h"

#include <algorithm>
#include <utility>

#include "core/machine.h"

namespace linksmith::inline journal {

AsyncSink::Ring::Ring(AsyncSink& its_owner, const AsyncSinkConfig& plan)
    : owner(its_owner),
      frame_bytes(plan.frame_bytes),
      all_or_nothing(plan.all_or_nothing),
      bytes(plan.ring_bytes / plan.workers) {
  // Touch every page of the ring now, so that the worker takes no page faults.
  std::vector<std::uint8_t> block(64 * kibibyte);
  for (std::size_t done = 0; done <= plan.ring_bytes / plan.workers; done += block.size())
    bytes.pop(block.data(), bytes.push(block.data(), block.size()));
}

AsyncSink::AsyncSink(EventSink& target, std::function<void()> idle, const AsyncSinkConfig& plan)
    : target_(target) {
  while (rings_.size() < plan.workers) rings_.emplace_back(*this, plan);
  thread_ = std::jthread(
      [this, idle = std::move(idle), cpus = plan.cpus, period = plan.period](const std::stop_token& stop) {
        set_thread_affinity(cpus);
        std::vector<std::uint8_t> frame;
        for (bool last = false; !last; std::this_thread::sleep_for(period)) {
          last = stop.stop_requested();
          if (pass_on(frame)) idle();
        }
      });
}

void AsyncSink::Ring::take(const Event& event, Bytes frame) noexcept {
  const Head head{event, std::min(frame.size(), frame_bytes)};
  const std::uint64_t lost_before = lost.load(std::memory_order_relaxed);
  if ((all_or_nothing && lost_before != 0) || bytes.write_available() < sizeof head + head.size)
    return lost.store(lost_before + 1, std::memory_order_relaxed);
  bytes.push(reinterpret_cast<const std::uint8_t*>(&head), sizeof head);
  if (head.size != 0) bytes.push(frame.data(), head.size);
}

AsyncSink::Ring* AsyncSink::earliest() {
  Ring* first = nullptr;
  Time time = never;
  for (Ring& ring : rings_) {
    if (Head head{}; !ring.next && ring.bytes.pop(reinterpret_cast<std::uint8_t*>(&head), sizeof head) != 0)
      ring.next = head;
    if (ring.next && (first == nullptr || ring.next->event.time < time))
      std::tie(first, time) = std::pair(&ring, ring.next->event.time);
  }
  return first;
}

bool AsyncSink::pass_on(std::vector<std::uint8_t>& frame) {
  bool any = false;
  for (Ring* ring = nullptr; (ring = earliest()) != nullptr; any = true) {
    const Head head = std::exchange(ring->next, std::nullopt).value_or(Head{});
    frame.resize(head.size);
    // The worker may have pushed the header but not yet the frame.
    while (head.size != 0 && ring->bytes.pop(frame.data(), head.size) == 0) std::this_thread::yield();
    target_.take(head.event, frame);
  }
  return any;
}

std::uint64_t AsyncSink::lost() const noexcept {
  std::uint64_t all = 0;
  for (const Ring& ring : rings_) all += ring.lost.load(std::memory_order_relaxed);
  return all;
}

std::uint64_t AsyncSink::finish() {
  thread_ = {};
  return lost();
}

}  // namespace linksmith::inline journal
