// Value types that several keys share, with their parsers and formatters. The parsers accept whatever the
// formatters write, and throw an InputError without a source location.
#pragma once

#include <string>
#include <string_view>

#include "core/parameter_list.h"
#include "core/quantities.h"
#include "core/units.h"
#include "link/pattern/distribution.h"

namespace linksmith::inline link {

inline constexpr std::uint64_t unbounded = std::numeric_limits<std::uint64_t>::max();

struct QueueSize {
  enum class Unit : std::uint8_t { packets, bytes, nanoseconds, thousandths_of_bdp };

  Unit unit = Unit::packets;
  std::uint64_t amount = 1000;
  // Set only for the default queue: this many packets fit whatever their size, and more fit only while there
  // is spare memory.
  std::uint64_t guaranteed_packets = 0;

  bool operator==(const QueueSize&) const = default;
};

struct Odds {
  Probability share{};
  Probability correlation{};
};

std::uint64_t read_size(std::string_view text, std::uint64_t least, std::uint64_t most,
                        std::string_view range);
Duration read_positive_time(std::string_view text);
std::int32_t read_overhead(std::string_view text);
QueueSize read_queue(std::string_view text);
Odds odds_in(const ParameterList& parameters);

using core::to_text;  // which these overloads would otherwise hide
std::string to_text(QueueSize size);
std::string to_text(Odds odds);
std::string to_text(const Distribution* distribution);

}  // namespace linksmith::inline link
