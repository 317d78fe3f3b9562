// Makes room in a socket for bursts.
#pragma once

#include <sys/socket.h>

#include <initializer_list>
#include <utility>

namespace linksmith::inline agent {

// For sending and for receiving alike. Only root gets more than the machine's limit.
inline void enlarge_socket_buffers(int socket, int bytes) {
  for (const auto& [forced, plain] : {std::pair{SO_RCVBUFFORCE, SO_RCVBUF}, {SO_SNDBUFFORCE, SO_SNDBUF}}) {
    if (setsockopt(socket, SOL_SOCKET, forced, &bytes, sizeof bytes) != 0)
      setsockopt(socket, SOL_SOCKET, plain, &bytes, sizeof bytes);
  }
}

}  // namespace linksmith::inline agent
