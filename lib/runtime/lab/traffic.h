// Sends a topology's `traffic` through ordinary sockets in its nodes.
#pragma once

#include <sys/socket.h>

#include <vector>

#include "runtime/lab/builder.h"

namespace linksmith::inline lab {

class Traffic {
 public:
  // Opens the sockets. Throws an Error for a source that has no route to its sink.
  Traffic(const LabPlan& plan, const LabNamespaces& namespaces);

  bool empty() const noexcept { return flows_.empty(); }
  // `origin` is time 0 for the sources' steps.
  [[noreturn]] void run(Time origin);

 private:
  struct Flow {
    TrafficSource source;  // with the steps so far applied
    std::size_t steps_taken = 0;
    sockaddr_storage sink_address{};
    Descriptor sender{};
    Descriptor listener{};  // for TCP
    Descriptor sink{};      // for TCP, the latest connection
    bool connected = false;
    Time next_send = never;
  };

  // Applies the steps and sends the packets that are due. Returns the time at which the next is due.
  Time serve(Flow& flow, Time origin, Time now);

  std::vector<Flow> flows_;
  std::vector<char> payload_ = std::vector<char>(TrafficSource::largest_size);
};

}  // namespace linksmith::inline lab
