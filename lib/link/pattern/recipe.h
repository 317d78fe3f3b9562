// The description of a pattern: the options of `pattern create`, or the same keys inline in a
// topology.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "core/error.h"
#include "link/pattern/pattern.h"

namespace linksmith::inline pattern {

struct RecipeKey {
  std::string_view name;
  std::string_view value_name;
  std::string_view help;
};

inline constexpr auto recipe_keys = std::to_array<RecipeKey>({
    {"effect", "EFFECT",
     "loss (the default), duplicate, delay, rate, bit-error, reorder, trigger, loss-rate, queue, jitter, "
     "slot or aqm"},
    {"driven", "BY", "data (the default): positions count packets; time: they count milliseconds"},
    {"length", "NUMBER",
     "the number of positions, or with --driven time also a time (default: up to the last one listed)"},
    {"at", "LIST", "hit these positions, such as 3,7,20-25"},
    {"at_file", "FILE", "the same, from a text file"},
    {"every", "NUMBER", "hit each position that is a multiple of this"},
    {"exact", "AMOUNT", "hit exactly this count or share, such as 2 or 0.2%, placed by the seed"},
    {"gilbert_elliott", "MODEL",
     R"(hit in bursts drawn by the seed: "mean 1% burst 4", or "p 1% r 25% bad 100% good 0")"},
    {"value", "VALUE", "the value of each hit, for an effect that has values"},
    {"values", "LIST", "a value for each position or range, such as 1=10ms,2001=50ms"},
    {"values_file", "FILE", "the same, from a text file"},
    {"seed", "NUMBER", "for an exact amount or Gilbert-Elliott (default: drawn and printed)"},
    {"end", "RULE", "after the last position: stop (the default), wrap or hold"},
});

// The text under each key that was given.
using Recipe = std::map<std::string, Placed<std::string>, std::less<>>;

}  // namespace linksmith::inline pattern
