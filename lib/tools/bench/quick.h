// Quick use: the tester alone, at several frame sizes. Its ports stay open from one size to the next, since a
// NIC takes seconds to get its link back, and a memif client never does.
#pragma once

#include <functional>
#include <memory>

#include "io/traffic/offer.h"
#include "tools/bench/player.h"

namespace linksmith::bench {

// One that sweeps `sizes`, or without any the usual ones. Throws an InputError.
Outline quick_outline(const ArgumentList& arguments, const std::optional<Placed<std::string>>& sizes);

// Given the longest frame that it will send.
using TesterOpener =
    std::function<std::unique_ptr<TrafficTester>(const TesterSettings&, std::uint32_t longest)>;

// `version` is the tester's.
std::unique_ptr<Performer> make_quick_performer(const Outline& outline, TesterOpener open,
                                                std::string version);

}  // namespace linksmith::bench
