// The values of link keys that are more than one quantity, as text and back. The readers throw an InputError
// without a place, and read back what the writers give.
#pragma once

#include <string>
#include <string_view>

#include "shape/conditions.h"
#include "topology/key_files.h"

namespace linksmith {

std::uint64_t read_size(std::string_view text, std::uint64_t least, std::uint64_t most,
                        std::string_view range);
std::int32_t read_overhead(std::string_view text);
QueueSize read_queue(std::string_view text);
Odds read_odds(std::string_view text);
Corruption read_corruption(std::string_view text);
Reordering read_reordering(std::string_view text);
Policing read_policing(std::string_view text);
Aqm read_aqm(std::string_view text);
Cells read_cells(std::string_view text);
Slots read_slots(std::string_view text, KeyFiles& files);

std::string to_text(QueueSize size);
std::string to_text(Odds odds);
std::string to_text(const Corruption& corruption);
std::string to_text(const Reordering& reordering);
std::string to_text(Policing policing);
std::string to_text(const Aqm& aqm);
std::string to_text(Cells cells);
std::string to_text(const Slots& slots);
std::string to_text(const Distribution* distribution);

}  // namespace linksmith
