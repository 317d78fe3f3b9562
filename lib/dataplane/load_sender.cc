#include <algorithm>
#include <array>

#include "dataplane/load_roles.h"
#include "dataplane/mbuf_store.h"
#include "link/frame_store.h"
#include "probe/pacer.h"

namespace linksmith {
namespace {

class Sender final : public LoadSender {
 public:
  Sender(const LoadPlan& plan, std::uint32_t stream, Port& port, const MbufPool& pool)
      : plan_(plan), stream_(stream), port_(port), store_(pool, 0) {
    // Long enough for a burst from any place in the first round.
    while (shapes_.size() < plan.lengths.size() + burst_size) {
      Shape shape{plan.lengths[shapes_.size() % plan.lengths.size()], bytes_of_all_, {}};
      write_probe_headers(shape.headers, shape.length, 0, 1);
      bytes_of_all_ += shapes_.emplace_back(shape).length;
    }
  }

  Time poll(Time now) noexcept override {
    if (ended_at() != never) return never;
    if (began_ == never) begin(now);
    if (const Duration gap = now - std::exchange(polled_at_, now); gap > least_pause) paused_ += gap;
    const std::uint64_t left = plan_.count.value_or(~std::uint64_t{0}) - sent_.frames;
    if (left == 0 || now >= began_ + plan_.duration || stop_asked_.load(std::memory_order_relaxed)) {
      ended_at_.store(now, std::memory_order_relaxed);
      return never;
    }
    const std::size_t count = std::min({left, burst_size, pacer_ ? pacer_->due(now) : burst_size});
    if (count != 0) send(count, now);
    return now;
  }

  const Throughput& sent() const noexcept override { return sent_; }
  Duration sending_time() const noexcept override { return std::min(ended_at() - began_, plan_.duration); }

  Duration paused_time() const noexcept override { return paused_; }

 private:
  static constexpr Duration least_pause = std::chrono::microseconds(200);

  struct Shape {
    std::uint32_t length;
    std::uint64_t bytes_before;
    std::array<std::uint8_t, 48> headers;  // the mark is written over its end
  };

  void begin(Time now) noexcept {
    polled_at_ = began_ = now;
    if (plan_.frames_a_second) pacer_.emplace(*plan_.frames_a_second, now);
  }

  void send(std::size_t count, Time now) noexcept {
    std::array<rte_mbuf*, burst_size> burst;
    const std::span frames(burst.data(), count);
    if (!store_.take_blanks(frames)) return;
    const Shape* const shapes = &shapes_[sequence_ % plan_.lengths.size()];
    LoadMark mark{stream_, sequence_, now};
    for (std::size_t i = 0; i < count; ++i, ++mark.sequence) {
      std::uint8_t* const bytes = MbufStore::resize(burst[i], shapes[i].length);
      std::memcpy(bytes, shapes[i].headers.data(), sizeof Shape::headers);
      write_load_mark(bytes, mark);
    }
    const std::size_t taken = port_.send(frames);
    std::uint64_t bytes = shapes[count].bytes_before - shapes[0].bytes_before;
    for (rte_mbuf* const frame : frames.subspan(taken)) bytes -= MbufStore::length(frame);
    store_.discard(frames.subspan(taken));
    // A port that does not just fill up may have left any of them, so their numbers cannot be used again.
    sequence_ += port_.fills_up() ? taken : count;
    if (pacer_) pacer_->note_sent(taken);
    sent_.add(taken, bytes, now);
    frames_.store(sent_.frames, std::memory_order_relaxed);
  }

  const LoadPlan& plan_;
  std::uint32_t stream_;
  Port& port_;
  MbufStore store_;
  std::vector<Shape> shapes_;
  std::uint64_t bytes_of_all_ = 0;
  Time began_ = never;
  Time polled_at_{};
  Duration paused_{};
  std::optional<Pacer> pacer_;
  std::uint64_t sequence_ = 0;
  Throughput sent_;
};

}  // namespace

std::unique_ptr<LoadSender> make_load_sender(const LoadPlan& plan, std::uint32_t stream, Port& port,
                                             const MbufPool& pool) {
  return std::make_unique<Sender>(plan, stream, port, pool);
}

}  // namespace linksmith
