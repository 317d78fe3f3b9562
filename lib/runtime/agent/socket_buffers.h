// Enlarges a socket's buffers so that they can absorb bursts.
#pragma once

#include <sys/socket.h>

#include <initializer_list>
#include <utility>

namespace linksmith::inline agent {

// Sets both the send and the receive buffer. Only root can exceed wmem_max and rmem_max.
inline void enlarge_socket_buffers(int socket, int bytes) {
  for (const auto& [forced, plain] : {std::pair{SO_RCVBUFFORCE, SO_RCVBUF}, {SO_SNDBUFFORCE, SO_SNDBUF}}) {
    if (setsockopt(socket, SOL_SOCKET, forced, &bytes, sizeof bytes) != 0)
      setsockopt(socket, SOL_SOCKET, plain, &bytes, sizeof bytes);
  }
}

}  // namespace linksmith::inline agent
