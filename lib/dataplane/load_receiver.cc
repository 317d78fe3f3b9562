#include <algorithm>
#include <array>

#include "base/machine.h"
#include "dataplane/label.h"
#include "dataplane/load_roles.h"
#include "dataplane/mbuf_store.h"
#include "link/frame_store.h"

namespace linksmith {
namespace {

class Receiver final : public LoadReceiver {
 public:
  Receiver(const LoadPlan& plan, std::optional<std::uint32_t> stream, Port& port)
      : expected_(plan.expected),
        warm_up_(plan.warm_up),
        stream_(stream.value_or(any_stream)),
        port_(port),
        stamps_(port.stamps()) {}

  Time poll(Time now) noexcept override {
    std::array<rte_mbuf*, burst_size> burst;
    const std::span frames(burst.data(), port_.receive(burst));
    if (frames.empty()) return now;
    // Read after receiving, so that no frame seems faster than it was.
    now = machine_time();
    const bool warming = warm_at_ > now;
    std::array<Duration, burst_size> excesses;
    std::size_t own = 0;
    std::uint64_t bytes = 0;
    for (rte_mbuf* const frame : frames) {
      const std::optional<LoadMark> mark = read_load_mark(MbufStore::bytes(frame));
      if (!mark || !follows(mark->stream)) continue;
      ledger_.note(mark->sequence);
      excesses[own++] = (stamps_ ? label_.of(frame).arrival : now) - mark->sent - expected_;
      bytes += MbufStore::length(frame);
    }
    if (!warming) note_excesses({excesses.data(), own});
    arrivals_.foreign += frames.size() - own;
    arrivals_.flow.add(own, bytes, now);
    if (warming && own != 0) {
      warm_at_ = std::min(warm_at_, now + warm_up_);
      arrivals_.flow.restart();
    }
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

  bool follows(std::uint32_t stream) noexcept {
    if (stream == stream_) [[likely]] {
      return true;
    }
    if (stream_ == any_stream) stream_ = stream;
    return stream == stream_;
  }

  // Of the latencies over the expected one.
  void note_excesses(std::span<const Duration> excesses) noexcept {
    if (excesses.empty()) return;
    const auto [least, most] = std::ranges::minmax(excesses);
    arrivals_.excess.add_between(excesses, least, most);
    arrivals_.least_excess = std::min(arrivals_.least_excess, least);
    if (least >= Duration::zero()) return;
    for (const Duration excess : excesses) arrivals_.early += excess < Duration::zero() ? 1U : 0U;
  }

  Duration expected_;
  Duration warm_up_;
  Time warm_at_ = warm_up_ == Duration::zero() ? Time{} : never;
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
