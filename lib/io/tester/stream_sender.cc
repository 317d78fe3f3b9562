#include <cstring>

#include "io/tester/bursts.h"
#include "io/tester/stream_tasks.h"
#include "io/traffic/wire_pacer.h"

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
  LoadFrameMaker(std::span<const std::uint32_t> lengths, std::uint32_t flow) : period_(lengths.size()) {
    for (std::size_t i = 0; i < period_ + burst_size; ++i) {
      FrameTemplate& added = templates_.emplace_back(FrameTemplate{lengths[i % period_]});
      write_probe_headers(added.headers, added.length, 0, 1);
      constexpr std::size_t source_port = ethernet_header_size + ipv4_header_size;
      store16(added.headers, source_port, load16(added.headers, source_port) + flow);
    }
  }

  // The cursor is good for one burst.
  Cursor at(std::uint64_t sequence, std::size_t /*sender*/, std::size_t /*senders*/) const noexcept {
    return {sequence, &templates_[sequence % period_]};
  }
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

// Frames with one sequence of numbers. `MakerPointer` points to a FrameMaker or a LoadFrameMaker.
template <class MakerPointer>
struct Sequence {
  MakerPointer maker;
  std::uint64_t key;
  std::uint64_t number = 0;
};

// It takes a burst from each of its sequences in turn. Without any, it sends only ARP and NDP.
template <class MakerPointer>
class Sender final : public StreamSender {
 public:
  Sender(SenderConfig config, StreamPort port, std::vector<Sequence<MakerPointer>> sequences)
      : config_(std::move(config)),
        port_(port.port),
        progress_(port.progress),
        burst_(port.pool),
        sequences_(std::move(sequences)) {
    if (config_.wire_speed) wire_.emplace(*config_.wire_speed, config_.senders, port_.send_lead());
    if (config_.count != unbounded)
      config_.count = (config_.count + config_.senders - 1 - config_.sender) / config_.senders;
  }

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
    const Duration hold = wire_ ? wire_->longest_hold() : Duration();
    std::size_t count =
        sequences_.empty() ? 0 : std::min(left, pacer_ ? pacer_->due(now, burst_size, hold) : burst_size);
    if (sequences_.empty() || left == 0 || now >= start_ + config_.duration + config_.overtime ||
        progress_.stop_asked.load(std::memory_order_relaxed))
      return end(now);
    if (count != 0 && wire_) count = wire_->room(now, port_.next_departure(now), count);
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
    if (!config_.frames_a_second) return;
    const Duration first_turn = from_seconds(static_cast<double>(config_.sender) / *config_.frames_a_second);
    // A stream may be too short for every sender to have a turn.
    if (config_.sender != 0 && first_turn + Duration(1) >= config_.duration) return sequences_.clear();
    polled_at_ = start_ += first_turn;
    config_.duration -= first_turn;
    pacer_.emplace(config_.gaps, *config_.frames_a_second / static_cast<double>(config_.senders),
                   config_.duration, start_, config_.catch_up);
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
    Sequence<MakerPointer>& sequence = sequences_[turn_];
    turn_ = turn_ + 1 == sequences_.size() ? 0 : turn_ + 1;
    const auto write = [&, frames](auto departure_of) __attribute__((always_inline)) {
      const auto& maker = *sequence.maker;
      const std::uint64_t key = sequence.key;
      auto cursor = maker.at(sequence.number, config_.sender, config_.senders);
      std::uint64_t written = 0;
      for (rte_mbuf* const frame : frames) {
        const std::uint32_t length = maker.length(cursor);
        maker.write(MbufStore::resize(frame, length), cursor, key, departure_of(length));
        written += length;
      }
      return written;
    };
    std::array<Time, burst_size>& times = departures_;
    std::size_t timed = 0;
    const std::uint64_t bytes =
        wire_ ? write([&](std::uint32_t length) { return times[timed++] = wire_->take(length); })
              : write([now](std::uint32_t) { return now; });
    const auto [sent, unsent_bytes] = burst_.send(port_, std::span(times).first(timed));
    figures_.sent.add(sent, bytes - unsent_bytes, timed != 0 && sent != 0 ? times[sent - 1] : now);
    progress_.sent.store(figures_.sent.frames, std::memory_order_relaxed);
    // A port that fills up refuses only the last frames, so their sequence numbers can be reused. Any other
    // port may have refused any of the frames.
    sequence.number += port_.fills_up() ? sent : count;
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
  std::vector<Sequence<MakerPointer>> sequences_;
  std::size_t turn_ = 0;
  std::optional<WirePacer> wire_;
  std::optional<Pacer> pacer_;
  Time start_ = never;
  Time polled_at_{};
  Time full_at_{};
  bool has_ended_ = false;
  SenderStats figures_;
  std::array<Time, burst_size> departures_{};
};

}  // namespace

void SenderStats::operator+=(const SenderStats& other) noexcept {
  sent += other.sent;
  refused += other.refused;
  finished = finished && other.finished;
  for (const auto time : {&SenderStats::elapsed, &SenderStats::behind, &SenderStats::ring_full,
                          &SenderStats::paused, &SenderStats::longest_pause})
    this->*time = std::max(this->*time, other.*time);
}

std::unique_ptr<StreamSender> make_load_sender(SenderConfig config, StreamPort port,
                                               std::span<const std::uint32_t> lengths, std::uint32_t stream) {
  // RSS spreads flows at random, so it takes several for each queue to give them even shares.
  const std::size_t flows =
      config.senders == 1 ? 1 : std::min<std::size_t>(16, LoadMark::most_flows / config.senders);
  std::vector<Sequence<std::unique_ptr<LoadFrameMaker>>> sequences;
  while (sequences.size() < flows) {
    const auto flow = static_cast<std::uint32_t>(config.sender * flows + sequences.size());
    sequences.push_back({std::make_unique<LoadFrameMaker>(lengths, flow), stream + flow});
  }
  return std::make_unique<Sender<std::unique_ptr<LoadFrameMaker>>>(std::move(config), port,
                                                                   std::move(sequences));
}

std::unique_ptr<StreamSender> make_trial_sender(SenderConfig config, StreamPort port, const FrameMaker* maker,
                                                std::uint64_t key) {
  std::vector<Sequence<const FrameMaker*>> sequences;
  if (maker != nullptr) sequences.push_back({maker, TrialMark::key_of_sender(key, config.sender)});
  return std::make_unique<Sender<const FrameMaker*>>(std::move(config), port, std::move(sequences));
}

}  // namespace linksmith::inline tester
