#include <algorithm>
#include <bit>

#include "io/tester/bursts.h"
#include "io/tester/stream_tasks.h"

namespace linksmith::inline tester {
namespace {

struct Marked {
  std::uint64_t number;
  Duration latency;
};

// Tracks each sequence of a stream, and knows which one the latest frame was of.
class Sequences {
 public:
  Sequences(std::size_t count, std::uint64_t first_window, std::uint64_t other_windows) {
    trackers_.reserve(count);
    while (trackers_.size() < count) trackers_.emplace_back(trackers_.empty() ? first_window : other_windows);
    select(0);
  }
  Sequences(Sequences&&) = default;

  void select(std::size_t sequence) noexcept { selected_ = &trackers_[sequence]; }
  bool note(std::uint64_t number) noexcept { return selected_->note(number); }

  SequenceCounts counts() const noexcept {
    SequenceCounts all;
    for (const SequenceTracker& tracker : trackers_) all += tracker.counts();
    return all;
  }

 private:
  SequenceTracker* selected_ = nullptr;
  std::vector<SequenceTracker> trackers_;
};

class LoadMarkReader {
 public:
  // A load's rate and latencies include duplicates.
  static constexpr bool counts_duplicates = true;

  explicit LoadMarkReader(std::optional<std::uint32_t> stream) : stream_(stream.value_or(any_stream)) {}

  static bool expects_stream() noexcept { return true; }

  std::optional<Marked> read(Bytes frame, Time arrival) noexcept {
    const std::optional<LoadMark> mark = read_load_mark(frame);
    if (!mark) return std::nullopt;
    if (mark->stream != latest_) [[unlikely]] {
      const std::uint32_t flow = mark->stream % LoadMark::most_flows;
      if (stream_ != any_stream && stream_ != mark->stream - flow) return std::nullopt;
      stream_ = (latest_ = mark->stream) - flow;
      sequences.select(flow);
    }
    // A remote sender's clock may be far off. The clamp keeps a burst's sum of latencies from overflowing.
    return Marked{mark->sequence, std::max<Duration>(arrival - mark->sent, -std::chrono::years(1))};
  }

  // The further flows of a spread load each have a small share of the frames.
  Sequences sequences{LoadMark::most_flows, SequenceTracker::default_window, 1U << 20U};

 private:
  static constexpr std::uint32_t any_stream = LoadMark::most_streams;

  std::uint32_t stream_;
  std::uint32_t latest_ = any_stream;  // the latest frame's, with its flow
};

class TrialMarkReader {
 public:
  static constexpr bool counts_duplicates = false;

  TrialMarkReader(std::optional<std::uint64_t> key, std::size_t senders)
      : sequences(senders, window_for(key, senders), window_for(key, senders)),
        key_(key),
        sender_key_(key.value_or(0)),
        numbers_(senders) {}

  bool expects_stream() const noexcept { return key_.has_value(); }

  std::optional<Marked> read(Bytes frame, Time arrival) noexcept {
    if (!key_ || frame.size() < ethernet_header_size + TrialMark::size) return std::nullopt;
    const std::uint8_t* const last = frame.data() + frame.size() - TrialMark::size;
    std::optional<TrialMark> mark = TrialMark::read(last, sender_key_);
    if (!mark) [[unlikely]] {
      mark = read_any_senders(last, frame.size() == shortest_load_frame);
    }
    if (!mark) return std::nullopt;
    number_ = mark->number_near(number_);
    return Marked{number_ % (std::uint64_t{1} << LoadMark::sequence_bits), mark->age_at(arrival)};
  }

  Sequences sequences;

 private:
  static std::uint64_t window_for(std::optional<std::uint64_t> key, std::size_t senders) noexcept {
    return key ? SequenceTracker::default_window / std::bit_ceil(senders) : 128;
  }

  [[gnu::noinline]] std::optional<TrialMark> read_any_senders(const std::uint8_t* last,
                                                              bool may_be_padded) noexcept {
    for (std::size_t sender = 0; key_ && sender < numbers_.size(); ++sender) {
      const std::uint64_t key = TrialMark::key_of_sender(*key_, sender);
      std::optional<TrialMark> mark = TrialMark::read(last, key);
      // A minimum-size frame whose VLAN tag was stripped on the way has padding after its mark.
      if (!mark && may_be_padded) mark = TrialMark::read(last - vlan_tag_size, key);
      if (!mark) continue;
      numbers_[std::exchange(sender_, sender)] = number_;
      number_ = numbers_[sender];
      sender_key_ = key;
      sequences.select(sender);
      return mark;
    }
    return std::nullopt;
  }

  std::optional<std::uint64_t> key_;
  std::size_t sender_ = 0;  // of the latest frame
  std::uint64_t sender_key_;
  std::vector<std::uint64_t> numbers_;  // the other senders' values of `number_`
  std::uint64_t number_ = 0;            // the latest frame's sequence number, extended to 64 bits
};

template <class MarkReader>
class Receiver final : public StreamReceiver {
 public:
  Receiver(ReceiverConfig config, StreamPort port, MarkReader reader)
      : config_(std::move(config)),
        progress_(port.progress),
        burst_(port.port, port.port.stamps()),
        reader_(std::move(reader)),
        figures_{.latencies = Latencies(config_.usual_latency)} {}

  Time poll(Time now) noexcept override {
    if (!reader_.expects_stream()) {
      // No stream is expected, so poll rarely: polling takes time from a sender on the same CPU.
      if (now >= next_poll_ && take_burst() == 0) next_poll_ = now + std::chrono::microseconds(100);
      return now;
    }
    figures_.longest_pause = std::max(figures_.longest_pause, now - std::exchange(polled_at_, now));
    // Take several bursts per poll, so that receiving has priority over a sender on the same CPU.
    for (int burst = 0; burst < 4; ++burst) {
      const std::size_t count = take_burst();
      if (config_.ring_size) follow_backlog(count);
      if (count < burst_size) break;
    }
    return now;
  }

  ReceiverStats figures() const override {
    ReceiverStats figures = figures_;
    figures.sequence = reader_.sequences.counts();
    if (after_overflow_ != 0) figures.missing_before_overflow = missing_;
    return figures;
  }

 private:
  std::size_t take_burst() noexcept {
    std::array<Duration, burst_size> latencies;
    std::size_t own = 0;
    std::size_t duplicates = 0;
    std::uint64_t bytes = 0;
    const auto [count, now] = burst_.receive([&](rte_mbuf* frame, Time arrival) {
      const std::optional<Marked> marked = reader_.read(MbufStore::bytes(frame), arrival);
      if (!marked) [[unlikely]] {
        return take_unmarked(MbufStore::bytes(frame));
      }
      if (!reader_.sequences.note(marked->number)) [[unlikely]] {
        if (!MarkReader::counts_duplicates) return;
        ++duplicates;
      }
      latencies[own++] = marked->latency;
      bytes += MbufStore::length(frame);
    });
    if (own == 0) return count;
    figures_.arrivals.add(own, bytes, now);
    if (now < warm_at_) {
      warm_at_ = std::min(warm_at_, now + config_.warm_up);
      figures_.arrivals.restart();
    } else {
      figures_.latencies.add({latencies.data(), own});
    }
    // A network that loops repeats a frame for ever, so only a new one may prolong the wait for the last.
    if (own != duplicates) {
      progress_.received.store(progress_.received.load(std::memory_order_relaxed) + own - duplicates,
                               std::memory_order_relaxed);
      progress_.last_arrival.store(now, std::memory_order_relaxed);
    }
    progress_.longest_latency.store(figures_.latencies.most(), std::memory_order_relaxed);
    return count;
  }

  [[gnu::noinline]] void take_unmarked(Bytes frame) noexcept {
    const std::optional<NeighbourMessage> message = read_neighbour_message(frame);
    if (message && std::ranges::count(config_.testers, message->sender.mac) != 0) return;
    ++figures_.foreign;
    if (!message) return;
    for (const std::size_t side : {0U, 1U}) {
      if (message->sender.address == config_.gateways[side]) figures_.gateways[side] = message->sender.mac;
    }
    for (const HostIdentity& own : config_.own) {
      if (message->wanted != own.address || progress_.has_reply.load(std::memory_order_acquire)) continue;
      progress_.reply = neighbour_reply(own, message->sender);
      progress_.has_reply.store(true, std::memory_order_release);
    }
  }

  // Detects RX ring overflows that no counter shows. If most of a ring's worth of frames was read
  // without the ring going empty, it may have been full. Sequence gaps in that backlog and the next
  // count as tester losses.
  void follow_backlog(std::size_t count) noexcept {
    if (count == 0 && backlog_ == 0) return;
    backlog_ += count;
    if (4 * backlog_ >= 3 * *config_.ring_size) after_overflow_ = 2;
    const std::uint64_t missing = reader_.sequences.counts().missing;
    if (after_overflow_ != 0) figures_.own_losses += missing - std::min(missing, missing_);
    if (after_overflow_ != 0 || count < burst_size) missing_ = missing;
    if (count == burst_size) return;
    backlog_ = 0;
    after_overflow_ -= after_overflow_ == 0 ? 0 : 1;
  }

  ReceiverConfig config_;
  PortProgress& progress_;
  RxBurst burst_;
  MarkReader reader_;
  ReceiverStats figures_;
  Time warm_at_ = config_.warm_up == Duration::zero() ? Time{} : never;
  Time next_poll_{};
  Time polled_at_ = never;
  std::size_t backlog_ = 0;
  int after_overflow_ = 0;     // how many more backlogs have their gaps blamed on the tester
  std::uint64_t missing_ = 0;  // the missing count when gaps were last blamed or the ring was empty
};

}  // namespace

void ReceiverStats::operator+=(const ReceiverStats& other) noexcept {
  arrivals += other.arrivals;
  sequence += other.sequence;
  latencies += other.latencies;
  foreign += other.foreign;
  own_losses += other.own_losses;
  if (other.missing_before_overflow || missing_before_overflow) missing_before_overflow = 0;
  longest_pause = std::max(longest_pause, other.longest_pause);
  for (const std::size_t side : {0U, 1U})
    gateways[side] = gateways[side] ? gateways[side] : other.gateways[side];
}

std::unique_ptr<StreamReceiver> make_load_receiver(ReceiverConfig config, StreamPort port,
                                                   std::optional<std::uint32_t> stream) {
  return std::make_unique<Receiver<LoadMarkReader>>(std::move(config), port, LoadMarkReader(stream));
}

std::unique_ptr<StreamReceiver> make_trial_receiver(ReceiverConfig config, StreamPort port,
                                                    std::optional<std::uint64_t> key, std::size_t senders) {
  return std::make_unique<Receiver<TrialMarkReader>>(std::move(config), port, TrialMarkReader(key, senders));
}

}  // namespace linksmith::inline tester
