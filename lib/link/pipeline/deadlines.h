// Gives frames their deadlines as they leave a queue's rate. Only then is it known how closely each follows
// the last, and what the delay is.
#pragma once

#include "link/pipeline/context.h"

namespace linksmith::pipeline {

// For `count` records that are linked from `first`, and whose times are when they left. `queue` is that one's
// rank.
void give_deadlines(Context& context, Record* first, std::uint64_t count, DelayLine& line,
                    std::uint32_t queue) noexcept;

}  // namespace linksmith::pipeline
