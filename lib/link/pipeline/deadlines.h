// Gives frames their deadlines as they leave a queue's rate stage. Only then are the gaps between frames and
// the current delay known.
#pragma once

#include "link/pipeline/context.h"

namespace linksmith::pipeline {

// Gives deadlines to the `count` records linked from `first`, and adds them to `line`. Each record's time
// must be when it left the rate stage. `queue` is the rank of their queue.
void give_deadlines(Context& context, Record* first, std::uint64_t count, DelayLine& line,
                    std::uint32_t queue) noexcept;

}  // namespace linksmith::pipeline
