// A place where bursts of frames come in and go out. One port can carry many endpoints, as its channels.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/immovable.h"
#include "model/result/run_result.h"

struct rte_mbuf;

namespace linksmith::inline port {

// receive() and send() belong to one thread each.
class Port : Immovable {
 public:
  virtual ~Port() = default;

  // Frames that come before this are not seen.
  virtual void start() = 0;

  virtual std::size_t receive(std::span<rte_mbuf*> frames) noexcept = 0;
  // Returns how many it took. The rest stay the caller's, at the end of `frames`.
  virtual std::size_t send(std::span<rte_mbuf*> frames) noexcept = 0;

  // Frees the frames that wait in it, unless they keep coming.
  void discard_waiting() noexcept;

  // Whether send() takes frames of several channels at once.
  virtual bool mixes_channels() const noexcept { return false; }
  // Whether send() leaves frames, in their order, because its ring is full, so that it may take them later.
  virtual bool fills_up() const noexcept { return false; }
  // Whether it makes frames as they are asked for, so that none ever waits in it.
  virtual bool makes_frames() const noexcept { return false; }
  // How many frames send() would take now. Only the in-process wire knows.
  virtual std::optional<std::size_t> room() const noexcept { return std::nullopt; }
  // Whether so many frames wait in it that it may soon lose some. Safe from any thread.
  virtual bool crowded() const noexcept { return false; }
  // Asks its peer for a link once more, if it has none and would not by itself. Only while no frames pass.
  virtual void call_again() {}
  // These two are for one other thread. Whether it has a carrier.
  virtual bool connected() noexcept { return true; }
  // Raises or drops its own carrier. False if it cannot.
  virtual bool set_carrier(bool /*up*/) noexcept { return false; }
  // What it has agreed with its peer, if it is a NIC.
  virtual std::optional<BitRate> speed() noexcept { return std::nullopt; }
  // Settings that it was to have, and did not take.
  virtual std::vector<std::string> warnings() const { return {}; }

  // Whether frames carry a Label. If not, they are on channel 0, and arrive when they are received.
  virtual bool labelled() const noexcept = 0;
  // Whether a label's arrival is when the frame came, and not just when it was received.
  virtual bool stamps() const noexcept { return labelled(); }
  // So far. Safe from any one other thread.
  virtual PortLosses losses() noexcept = 0;
  // Frames that belonged to none of its channels, so far. Safe from any thread.
  virtual std::uint64_t strays() const noexcept { return 0; }
  // Whether it is known to have been down or gone at some time. For when no role runs.
  virtual bool went_down() const noexcept { return false; }
  // Readable when frames wait; nothing for a port that must be polled.
  virtual std::optional<int> wake_descriptor() const noexcept { return std::nullopt; }
};

// Without a port, it is a LAN's switch, and the channel is the LAN's number.
struct Endpoint {
  Port* port = nullptr;
  std::uint32_t channel = 0;
};

}  // namespace linksmith::inline port
