// Turns Ctrl-C, SIGTERM and SIGHUP into a request that a command acts on when it is safe to.
#pragma once

namespace linksmith::inline core {

// From here on these signals only set the request, and interrupt a blocked system call.
void catch_stop_signals();

// The latest such signal, or 0.
int stop_signal() noexcept;

// Whether a key on the terminal sent it, and so to every process in the foreground.
bool stop_came_from_terminal() noexcept;

// For work that has no result unless it finishes: throws a RunError once a stop was asked for.
void throw_if_stopped();

}  // namespace linksmith::inline core
