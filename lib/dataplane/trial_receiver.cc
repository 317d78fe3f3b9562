#include <algorithm>
#include <array>

#include "base/machine.h"
#include "dataplane/label.h"
#include "dataplane/mbuf_store.h"
#include "dataplane/trial_roles.h"
#include "link/frame_store.h"

namespace linksmith {
namespace {

class TrialReceiver final : public TrialRole {
 public:
  TrialReceiver(ReceivingOrder order, Port& port, TrialDesk& desk, TrialNotes& notes)
      : order_(std::move(order)),
        port_(port),
        desk_(desk),
        notes_(notes),
        stamps_(port.stamps()),
        ledger_(order_.key ? SequenceLedger::usual_window : 128),
        latencies_(order_.usual_latency) {}

  Time poll(Time now) noexcept override {
    if (!order_.key) {
      // Asking a port costs a stream's sender time, where they share a CPU.
      if (now >= next_look_ && take_burst() == 0) next_look_ = now + std::chrono::microseconds(100);
      return now;
    }
    notes_.receivers_pause = std::max(notes_.receivers_pause, now - std::exchange(polled_at_, now));
    // On a shared CPU, taking frames in comes before sending more.
    for (int burst = 0; burst < 4; ++burst) {
      const std::size_t count = take_burst();
      if (order_.ring_size) follow_backlog(count);
      if (count < burst_size) break;
    }
    return now;
  }

  void report(DirectionOutcome& outcome) const noexcept override {
    outcome.arrivals = arrivals_;
    outcome.sequence = ledger_.counts();
    outcome.latencies = latencies_;
    outcome.own_losses = own_losses_;
    // No later frame shows the gap that an overflow at the end leaves.
    if (after_overflow_ != 0) outcome.own_losses += outcome.lost() - std::min(outcome.lost(), missing_);
  }

 private:
  std::optional<TrialMark> mark_of(Bytes frame) const noexcept {
    if (!order_.key || frame.size() < ethernet_header_size + TrialMark::size) return std::nullopt;
    const std::uint8_t* const last = frame.data() + frame.size() - TrialMark::size;
    const std::optional<TrialMark> mark = TrialMark::read(last, *order_.key);
    // A short frame that lost its tag on the way has been padded.
    return mark || frame.size() != shortest_load_frame ? mark
                                                       : TrialMark::read(last - vlan_tag_size, *order_.key);
  }

  std::size_t take_burst() noexcept {
    std::array<rte_mbuf*, burst_size> burst;
    const std::span frames(burst.data(), port_.receive(burst));
    if (frames.empty()) return 0;
    // Read after receiving, so that no frame seems faster than it was.
    const Time now = machine_time();
    std::array<Duration, burst_size> ages;
    std::size_t fresh = 0;
    std::uint64_t bytes = 0;
    for (rte_mbuf* const frame : frames) {
      const std::optional<TrialMark> mark = mark_of(MbufStore::bytes(frame));
      if (!mark) [[unlikely]] {
        take_stranger(MbufStore::bytes(frame));
        continue;
      }
      number_ = mark->number_near(number_);
      if (!ledger_.note(number_ % (std::uint64_t{1} << LoadMark::sequence_bits))) continue;
      ages[fresh++] = mark->age_at(stamps_ ? label_.of(frame).arrival : now);
      bytes += MbufStore::length(frame);
    }
    rte_pktmbuf_free_bulk(frames.data(), static_cast<unsigned>(frames.size()));
    if (fresh == 0) return frames.size();
    latencies_.add({ages.data(), fresh});
    arrivals_.add(fresh, bytes, now);
    desk_.received.store(arrivals_.frames, std::memory_order_relaxed);
    desk_.last_arrival.store(now, std::memory_order_relaxed);
    desk_.longest_latency.store(latencies_.most(), std::memory_order_relaxed);
    return frames.size();
  }

  [[gnu::noinline]] void take_stranger(Bytes frame) noexcept {
    const std::optional<NeighbourMessage> message = read_neighbour_message(frame);
    if (message && std::ranges::count(order_.testers, message->sender.mac) != 0) return;
    ++notes_.foreign;
    if (!message) return;
    for (const std::size_t side : {0U, 1U}) {
      if (message->sender.address == order_.gateways[side]) notes_.gateways[side] = message->sender.mac;
    }
    for (const Identity& own : order_.own) {
      if (message->wanted != own.address || desk_.has_letter.load(std::memory_order_acquire)) continue;
      desk_.letter = neighbour_answer(own, message->sender);
      desk_.has_letter.store(true, std::memory_order_release);
    }
  }

  // If the ring gave about as many frames as it holds without running dry, it may have been full. The gaps
  // until the next frames after that are then the tester's own.
  void follow_backlog(std::size_t count) noexcept {
    if (count == 0 && backlog_ == 0) return;
    backlog_ += count;
    if (4 * backlog_ >= 3 * *order_.ring_size) after_overflow_ = 2;
    const std::uint64_t missing = ledger_.counts().missing;
    if (after_overflow_ != 0) own_losses_ += missing - std::min(missing, missing_);
    if (after_overflow_ != 0 || count < burst_size) missing_ = missing;
    if (count == burst_size) return;
    backlog_ = 0;
    after_overflow_ -= after_overflow_ == 0 ? 0 : 1;
  }

  ReceivingOrder order_;
  Port& port_;
  TrialDesk& desk_;
  TrialNotes& notes_;
  bool stamps_;
  LabelField label_;
  Time next_look_{};
  Time polled_at_ = never;
  std::uint64_t number_ = 0;  // of the latest frame, with the bits that its mark lacks
  SequenceLedger ledger_;
  Throughput arrivals_;
  std::size_t backlog_ = 0;
  int after_overflow_ = 0;     // backlogs whose gaps are still to be counted
  std::uint64_t missing_ = 0;  // when they last were, or the ring ran dry
  std::uint64_t own_losses_ = 0;
  Latencies latencies_;
};

}  // namespace

std::unique_ptr<TrialRole> make_trial_receiver(ReceivingOrder order, Port& port, TrialDesk& desk,
                                               TrialNotes& notes) {
  return std::make_unique<TrialReceiver>(std::move(order), port, desk, notes);
}

}  // namespace linksmith
