// The process that owns a lab's namespaces. It is the first in a PID namespace of its own, so whenever it
// ends, the kernel ends every process of the lab, and the namespaces go with them. It ends when its parent
// does.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/lab/lab_plan.h"

namespace linksmith::inline lab {

// One packet on the channel. Each but `end` gets one answer, and so does the start: with the hub's socket.
struct InitRequest {
  enum class Kind : std::uint64_t {
    namespaces,  // of host `host`: answered with the user, PID and network namespaces
    socket,      // for UDP, in host `host`
    channels,    // of the machine `host`: answered with its QMP socket and its shell's serial port
    hub_socket,  // another like the first
    forget,      // the neighbours that the nodes have learnt
    services,    // answered with "ready" once they are
    begin,       // at `value` on the machine's clock
    buffers,     // of `value` bytes for host `host`
    warnings,    // answered with a line for each
    end,         // gives the lab's processes SIGTERM, and 2 s
  };

  Kind kind;
  std::uint64_t host = 0;
  std::uint64_t value = 0;
};

// An answer is this, and then its text or the error's message.
struct InitStatus {
  std::uint8_t status;  // an ExitStatus
  bool placed;
};

// Those that it needs of its parent's.
std::vector<int> kept_descriptors(const LabPlan& plan, int channel);

// For a new child process. Returns its exit status after `end`, or at once when `channel` is closed.
int run_lab_init(const LabPlan& plan, std::span<const std::uint64_t> buffers, int channel);

}  // namespace linksmith::inline lab
