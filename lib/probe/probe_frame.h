// A probe: a UDP frame in the benchmarking range 198.18.0.0/15 that says which stream it belongs to, its
// place in that stream, and when it was sent.
#pragma once

#include <cstdint>
#include <optional>

#include "base/quantities.h"
#include "packet/headers.h"

namespace linksmith {

inline constexpr std::uint32_t shortest_probe = 64;

struct Probe {
  std::uint32_t stream;
  std::uint32_t sequence;  // from 0
  Time sent;

  bool operator==(const Probe&) const = default;
};

// `frame` is at least shortest_probe long. Bytes past that are left as they are.
void write_probe(MutableBytes frame, const Probe& probe) noexcept;

// Nothing if the frame is not an intact probe.
std::optional<Probe> read_probe(Bytes frame) noexcept;

}  // namespace linksmith
