// Socket helpers: socket pairs, peer credentials and ancillary data.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>
#include <string_view>

#include "core/descriptor.h"

namespace linksmith::inline process {

// A Unix socket pair, with close-on-exec set. `attempt` describes the operation in the RunError.
struct SocketEnds {
  SocketEnds(int type, std::string_view attempt) {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()), attempt);
    near = Descriptor(ends[0]);
    far = Descriptor(ends[1]);
  }

  Descriptor near;
  Descriptor far;
};

// The PID of a Unix socket's peer, or 0 if the peer is not visible in this PID namespace.
inline pid_t peer_process(const Descriptor& socket) noexcept {
  ucred peer{};
  socklen_t size = sizeof peer;
  getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid;
}

// The control message (cmsg) of this level and type in a received message, or zero if there is none.
template <class Note>
Note ancillary_data(msghdr& message, int level, int type) noexcept {
  Note value{};
  for (cmsghdr* note = CMSG_FIRSTHDR(&message); note != nullptr; note = CMSG_NXTHDR(&message, note)) {
    if (note->cmsg_level == level && note->cmsg_type == type)
      std::memcpy(&value, CMSG_DATA(note), sizeof value);
  }
  return value;
}

}  // namespace linksmith::inline process
