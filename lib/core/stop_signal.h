// Turns Ctrl-C, SIGTERM and SIGHUP into a request that a command acts on when it is safe to.
#pragma once

namespace linksmith::inline core {

// Installs handlers that only record the signal, and interrupt a blocked system call.
void catch_stop_signals();

// The last stop signal that was caught, or 0.
int stop_signal() noexcept;

// Whether the signal was a terminal's Ctrl-C, which the whole foreground process group receives.
bool stop_came_from_terminal() noexcept;

// For work that has no result unless it finishes: throws a RunError once a stop was asked for.
void throw_if_stopped();

}  // namespace linksmith::inline core
