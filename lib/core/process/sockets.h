// What several kinds of socket need.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>
#include <string_view>

#include "core/descriptor.h"

namespace linksmith::inline process {

// A pair of Unix sockets, which close on exec. `attempt` is for the RunError.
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

// At the other end of a Unix socket, as this process sees it; 0 if it cannot.
inline pid_t peer_process(const Descriptor& socket) noexcept {
  ucred peer{};
  socklen_t size = sizeof peer;
  getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid;
}

// The kernel's note of that kind on a message that was received; zero if there is none.
template <class Note>
Note note_in(msghdr& message, int level, int type) noexcept {
  Note value{};
  for (cmsghdr* note = CMSG_FIRSTHDR(&message); note != nullptr; note = CMSG_NXTHDR(&message, note)) {
    if (note->cmsg_level == level && note->cmsg_type == type)
      std::memcpy(&value, CMSG_DATA(note), sizeof value);
  }
  return value;
}

}  // namespace linksmith::inline process
