// The sender and the receiver of a stream of numbered test frames at up to line rate. Both `load` and the
// trials of `bench` use them, with different marks in the frames: see load_frame.h and trial_mark.h.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "io/port/mbuf_pool.h"
#include "io/port/port.h"
#include "io/port/thread_pool.h"
#include "io/traffic/frame_maker.h"
#include "io/traffic/latencies.h"
#include "io/traffic/load.h"
#include "io/traffic/pacer.h"

namespace linksmith::inline tester {

// The state shared by the sender and the receiver of one of a port's queues, and the thread that monitors
// them.
struct PortProgress {
  // An ARP or NDP reply for the sender to send. The receiver may write `reply` only while
  // `has_reply` is false.
  alignas(64) std::atomic<bool> has_reply = false;
  NeighbourFrame reply;
  std::atomic<bool> stop_asked = false;
  std::atomic<Time> sending_ended = never;

  alignas(64) std::atomic<std::uint64_t> sent = 0;

  alignas(64) std::atomic<std::uint64_t> received = 0;  // without duplicates
  std::atomic<Time> last_arrival{};
  std::atomic<Duration> longest_latency{};
};

// The progress of all of a port's queues.
class QueuesProgress {
 public:
  explicit QueuesProgress(std::size_t queues) : queues_(queues) {}

  PortProgress& operator[](std::size_t queue) noexcept { return queues_[queue]; }
  void ask_to_stop() noexcept {
    for (PortProgress& queue : queues_) queue.stop_asked = true;
  }
  std::uint64_t sum_of(std::atomic<std::uint64_t> PortProgress::* count) const noexcept {
    std::uint64_t sum = 0;
    for (const PortProgress& queue : queues_) sum += queue.*count;
    return sum;
  }
  template <class Value>
  Value most_of(std::atomic<Value> PortProgress::* value) const noexcept {
    Value most{};
    for (const PortProgress& queue : queues_) most = std::max(most, (queue.*value).load());
    return most;
  }

 private:
  std::vector<PortProgress> queues_;
};

// The rate and the count are those of the whole stream, which `senders` share by taking its frames in turn.
struct SenderConfig {
  std::optional<double> frames_a_second;  // nullopt: as fast as the port accepts frames
  Duration duration;
  std::uint64_t count = unbounded;  // stop after this many frames, even before `duration`
  std::span<const double> gaps = even_gaps;
  CatchUp catch_up = CatchUp::promptly;
  Duration lead_in{};   // from the first poll to the first frame
  Duration overtime{};  // time after `duration` in which overdue frames may still be sent
  // Whether the port's TX ring belongs to the device under test. If so, a frame that finds the ring full
  // counts as refused. Otherwise the frame waits.
  bool dut_owns_ring = false;
  std::vector<NeighbourFrame> announcements{};  // ARP or NDP frames to send first
  std::optional<BitRate> wire_speed{};          // of a NIC
  std::size_t sender = 0;
  std::size_t senders = 1;  // more than one only with even gaps
};

struct SenderStats {
  Throughput sent;
  std::uint64_t refused = 0;
  bool finished = true;  // every scheduled frame was offered to the port
  Duration elapsed{};
  Duration behind{};         // the worst lag behind the schedule
  Duration ring_full{};      // total time with a full TX ring; only without a rate
  Duration paused{};         // total time for which the thread was descheduled
  Duration longest_pause{};  // between two polls

  void operator+=(const SenderStats& other) noexcept;
};

struct ReceiverConfig {
  Duration usual_latency{};  // the centre of the latency histogram
  Duration warm_up{};        // from the first arrival; left out of the rate and the latencies
  // The RX ring's size, for a device whose peer drops frames on overflow without any counter showing it.
  std::optional<std::size_t> ring_size{};
  std::vector<HostIdentity> own{};    // the addresses for which to answer ARP and NDP
  std::vector<MacAddress> testers{};  // ARP and NDP from these do not count as foreign
  std::array<std::optional<IpAddress>, 2> gateways{};
};

struct ReceiverStats {
  Throughput arrivals{};
  SequenceCounts sequence{};
  Latencies latencies{};
  std::uint64_t foreign = 0;     // frames with no mark, a damaged mark or another stream's mark
  std::uint64_t own_losses = 0;  // gaps that an RX ring overflow may have caused
  // Set if the RX ring may have overflowed at the very end: the number of frames missing before the overflow.
  std::optional<std::uint64_t> missing_before_overflow{};
  Duration longest_pause{};
  std::array<std::optional<MacAddress>, 2> gateways{};  // the MACs of the gateways that replied

  // A NIC may spread one sender's frames over several receivers. `sequence.missing` then means nothing.
  void operator+=(const ReceiverStats& other) noexcept;
};

template <class Figures>
class StreamTask : public PollTask {
 public:
  // Call it only while the task is not running.
  virtual Figures figures() const = 0;
};

// The figures of the tasks of a port's queues, of which there must be some.
template <class Figures>
Figures figures_of(const std::vector<std::unique_ptr<StreamTask<Figures>>>& tasks) {
  Figures all = tasks.front()->figures();
  for (const auto& task : std::span(tasks).subspan(1)) all += task->figures();
  return all;
}

using StreamSender = StreamTask<SenderStats>;
using StreamReceiver = StreamTask<ReceiverStats>;

// A tester's port and what goes with it, all of which must outlive the port's tasks. No port may receive into
// `pool`, so that the padding of sent frames is always 0.
struct StreamPort {
  Port& port;
  const MbufPool& pool;
  PortProgress& progress;
};

// The sender cycles through `lengths`. `stream` must be a multiple of LoadMark::most_flows.
std::unique_ptr<StreamSender> make_load_sender(SenderConfig config, StreamPort port,
                                               std::span<const std::uint32_t> lengths, std::uint32_t stream);
// If `stream` is nullopt, the receiver locks on to the first stream that it sees.
std::unique_ptr<StreamReceiver> make_load_receiver(ReceiverConfig config, StreamPort port,
                                                   std::optional<std::uint32_t> stream);
// If `maker` is null, the sender sends only ARP and NDP.
std::unique_ptr<StreamSender> make_trial_sender(SenderConfig config, StreamPort port, const FrameMaker* maker,
                                                std::uint64_t key);
// If `key` is nullopt, the receiver expects no test frames and handles only ARP and NDP.
std::unique_ptr<StreamReceiver> make_trial_receiver(ReceiverConfig config, StreamPort port,
                                                    std::optional<std::uint64_t> key, std::size_t senders);

}  // namespace linksmith::inline tester
