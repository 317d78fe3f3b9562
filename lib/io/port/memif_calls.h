// Keeps account of net_memif's control connections, which DPDK does not show.
//
// A server whose caller hangs up before it has answered frees the connection and leaves it registered with
// the interrupt thread, which then ends the process. So the program has its own forms of DPDK's functions
// that register and free one. They make its servers survive that, and let its clients spare other servers.
#pragma once

#include <cstdint>
#include <functional>

namespace linksmith::inline port {

// A client's latest call to its server.
class MemifCall {
 public:
  // `start` starts the device, which calls.
  void make(const std::function<void()>& start);
  // Whether neither end has hung up. A server that is starting can take seconds to answer.
  bool is_open() const;

 private:
  std::uint64_t number_ = 0;
};

}  // namespace linksmith::inline port
