#include <cstring>

#include "io/tester/bursts.h"
#include "io/tester/stream_tasks.h"

namespace linksmith::inline tester {
namespace {

// Builds the frames of `load`, as FrameMaker does for `bench`.
class LoadFrameMaker {
 public:
  struct FrameTemplate {
    std::uint32_t length;
    std::array<std::uint8_t, 48> headers{};  // the mark overwrites the last bytes
  };

  // It has all that a burst needs. The compiler would reload a member after every write to a frame.
  struct Cursor {
    std::uint64_t sequence;
    const FrameTemplate* form;
  };

  // The templates repeat, so that a burst can start at any of the lengths and need not wrap around.
  explicit LoadFrameMaker(std::span<const std::uint32_t> lengths) : period_(lengths.size()) {
    for (std::size_t i = 0; i < period_ + burst_size; ++i) {
      FrameTemplate& added = templates_.emplace_back(FrameTemplate{lengths[i % period_]});
      write_probe_headers(added.headers, added.length, 0, 1);
    }
  }

  // The cursor is good for one burst.
  Cursor at(std::uint64_t sequence) const noexcept { return {sequence, &templates_[sequence % period_]}; }
  static std::uint32_t length(const Cursor& cursor) noexcept { return cursor.form->length; }

  static void write(std::uint8_t* frame, Cursor& cursor, std::uint64_t stream, Time now) noexcept {
    std::memcpy(frame, cursor.form->headers.data(), sizeof FrameTemplate::headers);
    write_load_mark(frame, {static_cast<std::uint32_t>(stream), cursor.sequence++, now});
    ++cursor.form;
  }

 private:
  std::size_t period_;
  std::vector<FrameTemplate> templates_;
};

// `MakerPointer` is a nullable pointer to, or an optional of, a FrameMaker or a LoadFrameMaker.
template <class MakerPointer>
class Sender final : public StreamSender {
 public:
  Sender(SenderConfig config, StreamPort port, MakerPointer maker, std::uint64_t key)
      : config_(std::move(config)),
        port_(port.port),
        progress_(port.progress),
        burst_(port.pool),
        maker_(std::move(maker)),
        key_(key) {}

  Time poll(Time now) noexcept override {
    if (progress_.has_reply.load(std::memory_order_acquire)) [[unlikely]] {
      if (burst_.send_copy(progress_.reply.bytes(), {&port_}))
        progress_.has_reply.store(false, std::memory_order_release);
    }
    if (has_ended_) return now;
    if (start_ == never) begin(now);
    if (now < start_) return now;
    note_pause(now - std::exchange(polled_at_, now));
    const std::uint64_t left = config_.count - figures_.sent.frames;
    const std::size_t count =
        !maker_ ? 0 : std::min(left, pacer_ ? pacer_->due(now, burst_size) : burst_size);
    if (!maker_ || left == 0 || now >= start_ + config_.duration + config_.overtime ||
        progress_.stop_asked.load(std::memory_order_relaxed))
      return end(now);
    if (count != 0) send(count, now);
    return pacer_ && pacer_->finished() ? end(now) : now;
  }

  SenderStats figures() const override {
    SenderStats figures = figures_;
    if (pacer_) std::tie(figures.finished, figures.behind) = std::pair(pacer_->finished(), pacer_->behind());
    return figures;
  }

 private:
  void begin(Time now) noexcept {
    for (const NeighbourFrame& announcement : config_.announcements)
      burst_.send_copy(announcement.bytes(), {&port_});
    polled_at_ = start_ = now + config_.lead_in;
    if (config_.frames_a_second)
      pacer_.emplace(config_.gaps, *config_.frames_a_second, config_.duration, start_, config_.catch_up);
  }

  Time end(Time now) noexcept {
    has_ended_ = true;
    figures_.elapsed = now - start_;
    progress_.sending_ended.store(now, std::memory_order_relaxed);
    return now;
  }

  void note_pause(Duration gap) noexcept {
    figures_.longest_pause = std::max(figures_.longest_pause, gap);
    if (gap > std::chrono::microseconds(200)) figures_.paused += gap;
  }

  void send(std::size_t count, Time now) noexcept {
    const std::span frames = burst_.add(count);
    if (frames.empty()) return;
    const auto& maker = *maker_;
    const std::uint64_t key = key_;
    auto cursor = maker.at(number_);
    std::uint64_t bytes = 0;
    for (rte_mbuf* const frame : frames) {
      const std::uint32_t length = maker.length(cursor);
      maker.write(MbufStore::resize(frame, length), cursor, key, now);
      bytes += length;
    }
    const auto [sent, unsent_bytes] = burst_.send(port_);
    figures_.sent.add(sent, bytes - unsent_bytes, now);
    progress_.sent.store(figures_.sent.frames, std::memory_order_relaxed);
    // A port that fills up refuses only the last frames, so their sequence numbers can be reused. Any other
    // port may have refused any of the frames.
    number_ += port_.fills_up() ? sent : count;
    if (pacer_) {
      if (config_.dut_owns_ring) figures_.refused += count - sent;
      pacer_->note_sent(config_.dut_owns_ring ? count : sent);
    } else if (sent < count) {
      // A device drains its ring in bursts, so the time between two refusals counts as full, up to 1 ms.
      figures_.ring_full +=
          std::min<Duration>(now - std::exchange(full_at_, now), std::chrono::milliseconds(1));
    }
  }

  SenderConfig config_;
  Port& port_;
  PortProgress& progress_;
  TxBurst burst_;
  MakerPointer maker_;
  std::uint64_t key_;
  std::optional<Pacer> pacer_;
  Time start_ = never;
  Time polled_at_{};
  Time full_at_{};
  bool has_ended_ = false;
  std::uint64_t number_ = 0;
  SenderStats figures_;
};

}  // namespace

std::unique_ptr<StreamSender> make_load_sender(SenderConfig config, StreamPort port,
                                               std::span<const std::uint32_t> lengths, std::uint32_t stream) {
  return std::make_unique<Sender<std::optional<LoadFrameMaker>>>(std::move(config), port,
                                                                 LoadFrameMaker(lengths), stream);
}

std::unique_ptr<StreamSender> make_trial_sender(SenderConfig config, StreamPort port, const FrameMaker* maker,
                                                std::uint64_t key) {
  return std::make_unique<Sender<const FrameMaker*>>(std::move(config), port, maker, key);
}

}  // namespace linksmith::inline tester
