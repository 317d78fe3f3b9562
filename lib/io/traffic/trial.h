// One trial of a benchmark: the load offered to the device under test, the outcome, and whether the device or
// the tester caused each loss.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/immovable.h"
#include "io/traffic/latencies.h"
#include "io/traffic/load.h"
#include "io/traffic/test_traffic.h"

namespace linksmith::inline traffic {

// A trial that overruns its duration by more than this fraction has failed to offer its load.
inline constexpr double trial_tolerance = 0.005;

// The rate is per direction.
struct TrialSpec {
  std::optional<double> frames_a_second;  // nullopt: as fast as the port accepts frames
  Duration duration;
  Duration drain{};   // how long the receiver must be idle after the last frame is due
  Duration settle{};  // an extra wait after the drain
  bool even = false;  // use a constant rate, whatever TestTraffic::pacing says
};

struct DirectionOutcome {
  std::uint64_t sent = 0;
  std::uint64_t refused = 0;  // found the device's ring full, where a wire would have lost them
  bool pushed_back = false;   // with no rate set, backpressure from the device limited the sender
  bool finished = true;       // every scheduled frame was offered to the port
  Duration sending_time{};
  Throughput arrivals{};  // without duplicates
  SequenceCounts sequence{};
  std::uint64_t own_losses = 0;  // frames that the tester's RX port lost, or may have lost
  Latencies latencies{};
  Duration behind{};  // the sender's worst lag behind its schedule

  std::uint64_t lost() const noexcept { return sent - std::min(sent, sequence.received); }
  std::uint64_t lost_at_tester() const noexcept { return std::min(lost(), own_losses); }
  // The number of frames that the tester sent above the nominal rate to catch up after a significant pause.
  // The device is not blamed for losing up to this many.
  std::uint64_t catch_up_frames() const noexcept;
  double offered_rate() const noexcept { return static_cast<double>(sent) / to_seconds(sending_time); }
  double delivered_rate() const noexcept {
    return static_cast<double>(sequence.received) / to_seconds(sending_time);
  }
  // Measured from the first arrival to the last, so that frames absorbed by a queue do not inflate it.
  double forwarding_rate() const noexcept;
  // `frames` as a fraction of all the frames that were due (sent or refused).
  double share(std::uint64_t frames) const noexcept;
};

// In a bidirectional trial, each method reports the worse direction.
struct TrialOutcome {
  std::vector<DirectionOutcome> directions;
  std::uint64_t foreign = 0;  // frames that are unmarked, damaged, of another trial or at the wrong port
  Duration longest_pause{};   // of the tester's threads
  Duration elapsed{};         // including the drain

  double offered_rate() const noexcept;
  double delivered_rate() const noexcept;
  double forwarding_rate() const noexcept;
  double loss_ratio() const noexcept;
  double refused_ratio() const noexcept;
  // Excludes the frames that the tester may have lost itself.
  double device_loss_ratio() const noexcept;
  // Also excludes the losses that the tester may have caused by catching up.
  double blamed_loss_ratio() const noexcept;
  // Whether too few frames left the tester, through either its own fault or the device's.
  bool fell_short() const noexcept;
  bool pushed_back() const noexcept;
  Duration behind() const noexcept;
  // Whether the tester could not keep its schedule, or may have lost more than a few frames itself.
  bool tester_overloaded() const noexcept;

  bool clean(double allowed_loss = 0) const noexcept { return !fell_short() && loss_ratio() <= allowed_loss; }
  // Whether the trial is not clean only because of the tester, and so says nothing about the device.
  bool spoiled(double allowed_loss = 0) const noexcept {
    return !clean(allowed_loss) && blamed_loss_ratio() <= allowed_loss;
  }
};

// Runs trials. It is implemented on real ports, and in tests by a model of a device.
class TrafficTester : Immovable {
 public:
  virtual ~TrafficTester() = default;

  // Returns once the device forwards frames of this traffic. Throws a RunError if it does not.
  virtual void prepare(const TestTraffic& traffic) = 0;
  // Runs one trial. Throws a RunError if a link goes down or a stop signal arrives.
  virtual TrialOutcome offer(const TrialSpec& offer) = 0;
  // The link speed of the tester's ports, if they are NICs.
  virtual std::optional<BitRate> line_rate() { return std::nullopt; }
  virtual std::vector<std::string> warnings() const { return {}; }
  // Of the port at each side; empty if they are not real ports.
  virtual std::vector<PortAbilities> abilities() const { return {}; }
};

}  // namespace linksmith::inline traffic
