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

// The state shared by one port's sender, its receiver and the thread that monitors them.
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
};

template <class Figures>
class StreamTask : public PollTask {
 public:
  // Call it only while the task is not running.
  virtual Figures figures() const = 0;
};

using StreamSender = StreamTask<SenderStats>;
using StreamReceiver = StreamTask<ReceiverStats>;

// A tester's port and what goes with it, all of which must outlive the port's tasks. No port may receive into
// `pool`, so that the padding of sent frames is always 0.
struct StreamPort {
  Port& port;
  const MbufPool& pool;
  PortProgress& progress;
};

// The sender cycles through `lengths`.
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
                                                    std::optional<std::uint64_t> key);

}  // namespace linksmith::inline tester
