// One trial of a benchmark: the load that is offered to a device, what came of it, and who is to blame for a
// loss.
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

// A trial that takes this much longer than it should has fallen short.
inline constexpr double offer_tolerance = 0.005;

// Rates are for each direction.
struct Offer {
  std::optional<double> frames_a_second;  // or as fast as the port takes them
  Duration duration;
  Duration drain{};   // for which nothing new must come, once the last frame is due
  Duration settle{};  // after that
  bool even = false;  // whatever the traffic's pacing
};

struct DirectionOutcome {
  std::uint64_t sent = 0;
  std::uint64_t refused = 0;  // were due when the device's ring was full, so that a wire would have lost them
  bool pushed_back = false;   // at the top rate, the device's ring set the pace
  bool finished = true;       // every frame that was due had its turn
  Duration sending_time{};
  Throughput arrivals{};  // without copies
  SequenceCounts sequence{};
  std::uint64_t own_losses = 0;  // that were lost, or may have been, at the tester's receiving port
  Latencies latencies{};
  Duration behind{};  // the most by which a frame left after its time

  std::uint64_t lost() const noexcept { return sent - std::min(sent, sequence.received); }
  std::uint64_t lost_at_tester() const noexcept { return std::min(lost(), own_losses); }
  // How many frames the tester sent on top of the load, to make up for a pause that was long enough to
  // matter. The device may have lost so many through no fault of its own.
  std::uint64_t catch_up_frames() const noexcept;
  double offered_rate() const noexcept { return static_cast<double>(sent) / to_seconds(sending_time); }
  double delivered_rate() const noexcept {
    return static_cast<double>(sequence.received) / to_seconds(sending_time);
  }
  // From the first arrival to the last, which leaves out what a queue took in.
  double forwarding_rate() const noexcept;
  // Of the frames that were due.
  double share(std::uint64_t frames) const noexcept;
};

// Where there are two directions, each figure is the worse one's.
struct OfferOutcome {
  std::vector<DirectionOutcome> directions;
  std::uint64_t foreign = 0;  // of no trial, of another, damaged or at the wrong port
  Duration longest_pause{};   // of the tester's threads
  Duration elapsed{};         // with the drain

  double offered_rate() const noexcept;
  double delivered_rate() const noexcept;
  double forwarding_rate() const noexcept;
  double loss_ratio() const noexcept;
  double refused_ratio() const noexcept;
  // Without what the tester may have lost itself.
  double device_loss_ratio() const noexcept;
  // Also without what the tester may have caused by catching up.
  double blamed_loss_ratio() const noexcept;
  // Too few frames left the tester, whoever's fault that was.
  bool fell_short() const noexcept;
  bool pushed_back() const noexcept;
  Duration behind() const noexcept;
  // The tester could not send in time, or may have lost more than a few frames itself.
  bool strained_tester() const noexcept;

  bool clean(double allowed_loss = 0) const noexcept { return !fell_short() && loss_ratio() <= allowed_loss; }
  // It is not clean, and yet says nothing against the device.
  bool spoiled(double allowed_loss = 0) const noexcept {
    return !clean(allowed_loss) && blamed_loss_ratio() <= allowed_loss;
  }
};

// What sends the trials: ports, or in tests a model of a device.
class TrafficTester : Immovable {
 public:
  virtual ~TrafficTester() = default;

  // Returns once frames of this kind get through. Throws a RunError if they do not.
  virtual void prepare(const TestTraffic& traffic) = 0;
  // Throws a RunError if a link goes down, or a stop is asked for.
  virtual OfferOutcome offer(const Offer& offer) = 0;
  // Of its ports, if they are NICs.
  virtual std::optional<BitRate> line_rate() { return std::nullopt; }
  virtual std::vector<std::string> warnings() const { return {}; }
};

}  // namespace linksmith::inline traffic
