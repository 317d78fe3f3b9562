// Offers a link several streams at once, and measures what each gets.
#pragma once

#include <algorithm>
#include <functional>
#include <map>

#include "link/rig.h"
#include "support/packets.h"

namespace linksmith {

// UDP from `port`, with evenly spaced frames.
struct Source {
  std::uint16_t port;
  double mbit;
  std::size_t length = 1000;
  std::uint8_t ecn = 0;
  std::int64_t start = 0;
};

inline std::uint16_t port_of(const Stamped& frame) { return load16(frame.bytes, 34); }

// Each frame's number is its place in `arrivals`, which has the times.
struct Offered {
  std::vector<std::int64_t> arrivals;
  std::vector<Stamped> out;

  // From `from` until `to`. Port 0 stands for all.
  double mbit(std::uint16_t port, std::int64_t from, std::int64_t to) const {
    double bits = 0;
    for (const Stamped& frame : out) {
      if ((port == 0 || port_of(frame) == port) && frame.nanoseconds > from && frame.nanoseconds <= to)
        bits += 8.0 * frame.length;
    }
    return bits * 1000 / static_cast<double>(to - from);
  }
  std::vector<Stamped> of(std::uint16_t port) const {
    std::vector<Stamped> frames;
    std::ranges::copy_if(out, std::back_inserter(frames),
                         [&](const Stamped& frame) { return port_of(frame) == port; });
    return frames;
  }
  // Sorted. Only frames that arrived from `from` on count.
  Times delays(std::uint16_t port, std::int64_t from = 0) const {
    Times all;
    for (const Stamped& frame : of(port)) {
      if (const std::int64_t arrival = arrivals.at(number_of(frame.bytes)); arrival >= from)
        all.push_back(frame.nanoseconds - arrival);
    }
    std::ranges::sort(all);
    return all;
  }
};

// Each is called at its time.
using Changes = std::multimap<std::int64_t, std::function<void(std::int64_t)>>;

// Returns the frames' times.
inline Times send(const std::vector<Source>& sources, std::int64_t duration, Changes changes,
                  const std::function<void(std::int64_t, const FrameBytes&)>& take) {
  std::multimap<std::int64_t, const Source*> due;
  for (const Source& source : sources) {
    const double gap = 8000 * static_cast<double>(source.length) / source.mbit;
    for (std::int64_t i = 0, time = source.start; time < duration;
         time = source.start + static_cast<std::int64_t>(gap * static_cast<double>(++i)))
      due.emplace(time, &source);
  }
  Times arrivals;
  for (const auto& [time, source] : due) {
    while (!changes.empty() && changes.begin()->first <= time) {
      const auto change = changes.extract(changes.begin());
      change.mapped()(change.key());
    }
    take(time, ip_frame({.port = source->port,
                         .size = source->length - 42,
                         .number = static_cast<std::uint32_t>(arrivals.size()),
                         .ecn = source->ecn}));
    arrivals.push_back(time);
  }
  return arrivals;
}

inline Offered offer(Rig& rig, const std::vector<Source>& sources, std::int64_t duration,
                     Changes changes = {}) {
  Times arrivals =
      send(sources, duration, std::move(changes), [&](std::int64_t time, const FrameBytes& frame) {
        rig.drain(at(time));
        rig.arrive(time, {frame});
      });
  return {std::move(arrivals), rig.drain()};
}

}  // namespace linksmith
