#include <algorithm>
#include <array>

#include "base/machine.h"
#include "dataplane/label.h"
#include "dataplane/load_roles.h"
#include "dataplane/mbuf_store.h"
#include "shape/packing.h"

namespace linksmith {
namespace {

class Receiver final : public LoadReceiver {
 public:
  Receiver(const LoadPlan& plan, std::optional<std::uint32_t> stream, Port& port)
      : expected_(plan.expected), stream_(stream.value_or(any_stream)), port_(port), stamps_(port.stamps()) {}

  Time poll(Time now) noexcept override {
    std::array<rte_mbuf*, burst_size> burst;
    const std::span frames(burst.data(), port_.receive(burst));
    if (frames.empty()) return now;
    // Read after receiving, so that no frame seems faster than it was.
    now = machine_time();
    std::uint64_t own = 0;
    std::uint64_t bytes = 0;
    for (rte_mbuf* const frame : frames) {
      if (!take(frame, stamps_ ? label_.of(frame).arrival : now)) continue;
      ++own;
      bytes += MbufStore::length(frame);
    }
    arrivals_.foreign += frames.size() - own;
    arrivals_.flow.add(own, bytes, now);
    frames_.store(ledger_.counts().received, std::memory_order_relaxed);
    rte_pktmbuf_free_bulk(frames.data(), static_cast<unsigned>(frames.size()));
    return now;
  }

  LoadArrivals arrivals() const override {
    LoadArrivals arrivals = arrivals_;
    arrivals.sequence = ledger_.counts();
    return arrivals;
  }

 private:
  static constexpr std::uint32_t any_stream = LoadMark::most_streams;

  // Whether it is of the stream.
  bool take(rte_mbuf* frame, Time arrival) noexcept {
    const std::optional<LoadMark> mark = read_load_mark(MbufStore::bytes(frame));
    if (!mark) return false;
    if (mark->stream != stream_) [[unlikely]] {
      if (stream_ != any_stream) return false;
      stream_ = mark->stream;
    }
    ledger_.note(mark->sequence);
    const Duration excess = arrival - mark->sent - expected_;
    arrivals_.excess.add(excess);
    arrivals_.early += excess < Duration::zero() ? 1U : 0U;
    arrivals_.least_excess = std::min(arrivals_.least_excess, excess);
    return true;
  }

  Duration expected_;
  std::uint32_t stream_;
  Port& port_;
  bool stamps_;
  LabelField label_;
  SequenceLedger ledger_;
  LoadArrivals arrivals_;
};

}  // namespace

std::unique_ptr<LoadReceiver> make_load_receiver(const LoadPlan& plan, std::optional<std::uint32_t> stream,
                                                 Port& port) {
  return std::make_unique<Receiver>(plan, stream, port);
}

}  // namespace linksmith
