// The generator and stats roles for one trial of a benchmark. Each port has one of each.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "dataplane/crew.h"
#include "dataplane/mbuf_pool.h"
#include "dataplane/port.h"
#include "probe/frame_maker.h"
#include "probe/offer.h"

namespace linksmith {

// What the two roles of a port share with each other, and with the thread that follows the trial.
struct TrialDesk {
  // A frame for the generator to send. Whoever finds the flag down may write it.
  alignas(64) std::atomic<bool> has_letter = false;
  NeighbourFrame letter;
  std::atomic<bool> stop_asked = false;
  std::atomic<Time> sending_ended = never;

  alignas(64) std::atomic<std::uint64_t> received = 0;
  std::atomic<Time> last_arrival{};
  std::atomic<Duration> longest_latency{};
};

struct SendingOrder {
  Offer offer;
  const FrameMaker* maker;  // null for a port that sends no stream
  std::span<const double> gaps;
  std::uint64_t key;
  // Whether the ring that send() fills is the device's own. A NIC's is the tester's, so frames wait for it.
  bool ring_is_devices;
  std::vector<NeighbourFrame> greetings{};  // are sent first
};

struct ReceivingOrder {
  std::optional<std::uint64_t> key;  // nothing for a port at which no stream should come
  Duration usual_latency;
  // So many frames wait for it at most, if the device drops the rest without the port's knowing.
  std::optional<std::size_t> ring_size;
  std::vector<Identity> own;  // it answers for these
  std::array<MacAddress, 2> testers;
  std::array<std::optional<IpAddress>, 2> gateways;
};

// What the roles find. It is theirs while they run.
struct TrialNotes {
  alignas(64) Duration senders_pause{};
  alignas(64) Duration receivers_pause{};
  std::uint64_t foreign = 0;
  std::array<std::optional<MacAddress>, 2> gateways{};
};

class TrialRole : public Role {
 public:
  // For when it does not run. Each role writes its own part.
  virtual void report(DirectionOutcome& outcome) const noexcept = 0;
};

// The references must outlive the roles. No port receives into `pool`.
std::unique_ptr<TrialRole> make_trial_sender(SendingOrder order, Port& port, const MbufPool& pool,
                                             TrialDesk& desk, TrialNotes& notes);
std::unique_ptr<TrialRole> make_trial_receiver(ReceivingOrder order, Port& port, TrialDesk& desk,
                                               TrialNotes& notes);

}  // namespace linksmith
