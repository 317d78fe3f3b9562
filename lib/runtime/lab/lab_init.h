// The init process that owns a lab's namespaces. It is PID 1 of a new PID namespace, so when it exits the
// kernel kills every process in the lab, which frees the namespaces. It exits when its parent does.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/lab/lab_plan.h"

namespace linksmith::inline lab {

// A request is one packet on the channel. Every request except `end` gets one reply. The init process also
// replies once at start-up, with the hub's packet socket.
struct InitRequest {
  enum class Kind : std::uint64_t {
    namespaces,  // returns the user, PID and network namespaces of `host`
    socket,      // returns a UDP socket inside `host`
    channels,    // returns the QMP socket and the shell's serial port of the VM `host`
    hub_socket,  // returns another packet socket in the hub
    forget,      // flushes the nodes' ARP caches
    services,    // advances the start commands; returns "ready" once all are ready
    begin,       // starts the traffic, with machine time `value` as time 0
    buffers,     // raises the TCP buffer limit of `host` to `value` bytes
    warnings,    // returns one line for each warning
    end,         // sends SIGTERM to the lab's processes, and gives them 2 s to exit
  };

  Kind kind;
  std::uint64_t host = 0;
  std::uint64_t value = 0;
};

// The header of a reply. The reply's text, or the error message, follows it.
struct InitStatus {
  std::uint8_t status;  // an ExitStatus
  bool placed;
};

// The file descriptors that the init process must inherit from its parent.
std::vector<int> kept_descriptors(const LabPlan& plan, int channel);

// Call in a new child process. Returns the exit status after `end`, or at once when `channel` is closed.
int run_lab_init(const LabPlan& plan, std::span<const std::uint64_t> buffers, int channel);

}  // namespace linksmith::inline lab
