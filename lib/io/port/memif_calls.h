// Tracks net_memif's control connections, which DPDK does not expose.
//
// If a client disconnects before a memif server has answered, the server frees the connection but leaves it
// registered with the interrupt thread, which then kills the process. linksmith therefore interposes on the
// DPDK functions that register and free an interrupt handle. Its servers then survive such a disconnect, and
// its clients can avoid causing one in other servers.
#pragma once

#include <cstdint>
#include <functional>

namespace linksmith::inline port {

// A memif client's most recent connection to its server.
class MemifConnection {
 public:
  // `start` must start the device, which opens the connection.
  void make(const std::function<void()>& start);
  // Whether neither end has closed the connection. A server that is starting can take seconds to answer.
  bool is_open() const;

 private:
  std::uint64_t number_ = 0;
};

}  // namespace linksmith::inline port
