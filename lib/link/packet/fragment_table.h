// Caches the headers of recent first fragments. A datagram's later fragments have no transport header, so
// filters and per-connection patterns use the first fragment's instead.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "core/quantities.h"
#include "link/packet/headers.h"

namespace linksmith::inline packet {

class FragmentTable {
 public:
  struct FirstFragment {
    Bytes start() const noexcept { return Bytes(bytes).first(size); }

    Time arrival;
    std::uint32_t length;  // of the whole frame
    std::uint32_t size;
    std::array<std::uint8_t, 240> bytes;
  };

  struct Lookup {
    bool is_later_fragment = false;
    const FirstFragment* first = nullptr;  // null if it has not arrived yet, or has expired
  };

  // Must be called for every frame, in order. The result is valid until the next call.
  Lookup visit(Bytes frame, std::uint32_t length, Time arrival) noexcept;
  // Looks up the first fragment for a frame that visit() has already seen.
  const FirstFragment* first_of(Bytes frame, std::uint32_t length) const noexcept;

 private:
  const FirstFragment* find(std::uint64_t key) const noexcept;

  static constexpr std::size_t capacity = 1024;

  struct Ring {
    std::array<std::uint64_t, capacity> keys;
    std::array<FirstFragment, capacity> fragments;
  };

  // The ring is left uninitialised, so that it takes no physical memory until fragments arrive.
  struct Release {
    void operator()(Ring* ring) const noexcept { ::operator delete(ring); }
  };
  std::unique_ptr<Ring, Release> ring_{static_cast<Ring*>(::operator new(sizeof(Ring)))};
  std::uint64_t count_ = 0;
};

}  // namespace linksmith::inline packet
