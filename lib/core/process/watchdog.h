// Cleans up after a process that was killed. A watchdog is a small child process that blocks on a pipe. The
// kernel closes the other end when the owner dies, however that happens, and the watchdog then runs its
// clean-up.
#pragma once

#include <functional>

namespace linksmith::inline process {

// Turns the calling process into a watchdog on the reading end `lifeline`. It closes every other descriptor
// and blocks every signal.
[[noreturn]] void become_watchdog(int lifeline, const std::function<void()>& clean_up);

}  // namespace linksmith::inline process
