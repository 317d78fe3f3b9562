// The sender and the receiver of a stream of numbered test frames at up to line rate. `load` and the trials
// of `bench` both run on them. They differ in how a frame is marked: see load_frame.h and trial_mark.h.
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

// What the sender and the receiver of one port share with each other, and with the thread that follows them.
struct PortProgress {
  // An ARP or NDP answer for the sender to send. The receiver may write it while the flag is false.
  alignas(64) std::atomic<bool> has_reply = false;
  NeighbourFrame reply;
  std::atomic<bool> stop_asked = false;
  std::atomic<Time> sending_ended = never;

  alignas(64) std::atomic<std::uint64_t> sent = 0;

  alignas(64) std::atomic<std::uint64_t> received = 0;  // without duplicates
  std::atomic<Time> last_arrival{};
  std::atomic<Duration> longest_latency{};
};

struct SenderConfig {
  std::optional<double> frames_a_second;  // or as fast as the port takes them
  Duration duration;
  std::uint64_t count = unbounded;  // ends it sooner
  std::span<const double> gaps = even_gaps;
  CatchUp catch_up = CatchUp::promptly;
  Duration lead_in{};   // from the first poll to the first frame
  Duration overtime{};  // after the duration, in which overdue frames may still go
  // Whether the ring that the port fills belongs to the device under test. A frame that finds it full then
  // counts as refused. Otherwise the frame waits.
  bool ring_is_devices = false;
  std::vector<NeighbourFrame> announcements{};  // are sent first
};

struct SenderFigures {
  Throughput sent;
  std::uint64_t refused = 0;
  bool finished = true;  // every frame that was due had its turn
  Duration elapsed{};
  Duration behind{};         // the most by which a frame was overdue
  Duration ring_full{};      // in all, for a sender without a rate
  Duration paused{};         // the total time for which the thread was kept from running
  Duration longest_pause{};  // between two polls
};

struct ReceiverConfig {
  Duration usual_latency{};  // on which the latencies are centred
  Duration warm_up{};        // from the first arrival; left out of the rate and the latencies
  // The size of its ring, if the device drops what does not fit without the port's knowing.
  std::optional<std::size_t> ring_size{};
  std::vector<Identity> own{};        // it answers ARP and NDP for these
  std::vector<MacAddress> testers{};  // whose ARP and NDP frames are not foreign
  std::array<std::optional<IpAddress>, 2> gateways{};
};

struct ReceiverFigures {
  Throughput arrivals{};
  SequenceCounts sequence{};
  Latencies latencies{};
  std::uint64_t foreign = 0;     // frames of no stream, of another, or with a damaged mark
  std::uint64_t own_losses = 0;  // gaps that an overflow of its ring may have caused
  // If the ring may have overflowed at the very end: how many frames were missing before that.
  std::optional<std::uint64_t> missing_before_overflow{};
  Duration longest_pause{};
  std::array<std::optional<MacAddress>, 2> gateways{};  // those that have answered
};

template <class Figures>
class StreamTask : public PollTask {
 public:
  // Call it only while the task is not running.
  virtual Figures figures() const = 0;
};

using StreamSender = StreamTask<SenderFigures>;
using StreamReceiver = StreamTask<ReceiverFigures>;

// A port of the tester. These must outlive its tasks. No port receives into `pool`, so a frame's padding is
// always 0.
struct StreamPort {
  Port& port;
  const MbufPool& pool;
  PortProgress& progress;
};

// `lengths` are used in turn.
std::unique_ptr<StreamSender> make_load_sender(SenderConfig config, StreamPort port,
                                               std::span<const std::uint32_t> lengths, std::uint32_t stream);
// Without a stream, it follows the first one that it sees.
std::unique_ptr<StreamReceiver> make_load_receiver(ReceiverConfig config, StreamPort port,
                                                   std::optional<std::uint32_t> stream);
// Without a maker, it sends only ARP and NDP.
std::unique_ptr<StreamSender> make_trial_sender(SenderConfig config, StreamPort port, const FrameMaker* maker,
                                                std::uint64_t key);
// Without a key, no stream is expected.
std::unique_ptr<StreamReceiver> make_trial_receiver(ReceiverConfig config, StreamPort port,
                                                    std::optional<std::uint64_t> key);

}  // namespace linksmith::inline tester
