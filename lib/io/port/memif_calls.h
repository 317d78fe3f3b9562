// Tracks net_memif's control connections, which DPDK does not expose.
//
// If a client disconnects before a memif server has answered, the server frees the connection but leaves it
// registered with the interrupt thread, which then kills the process. linksmith therefore interposes on the
// DPDK functions that register and free an interrupt handle. Its servers then survive such a disconnect, and
// its clients can avoid causing one in other servers.
#pragma once

#include <cstdint>
#include <functional>

struct rte_intr_handle;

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

// Says whether a memif queue has a ring. A server does not check that its client brings one for each queue,
// and reads and writes the first ring in place of a missing one.
class MemifQueue {
 public:
  // `set_up` must set the queue up.
  explicit MemifQueue(const std::function<void()>& set_up);
  bool has_ring() const noexcept;

 private:
  const rte_intr_handle* handle_;  // it has a descriptor while there is a ring
};

}  // namespace linksmith::inline port
