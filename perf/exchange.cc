// The peer of the swarm's benchmark. Over TCP, a client sends so many bytes and gets as many back.
//
//   exchange PORT BYTES            serves any number of clients
//   exchange PORT BYTES ADDRESS    ends with status 0 once it has all the bytes back
#include <arpa/inet.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>
#include <vector>

namespace {

bool take(int socket, std::vector<char>& bytes) {
  return recv(socket, bytes.data(), bytes.size(), MSG_WAITALL) == std::ssize(bytes);
}

bool give(int socket, const std::vector<char>& bytes) {
  return send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) return 2;
  std::vector<char> bytes(std::strtoul(argv[2], nullptr, 10));
  const sockaddr_in address{AF_INET,
                            htons(static_cast<std::uint16_t>(std::strtoul(argv[1], nullptr, 10))),
                            {argc == 4 ? inet_addr(argv[3]) : INADDR_ANY},
                            {}};
  const int handle = socket(AF_INET, SOCK_STREAM, 0);
  const auto* const any_address = reinterpret_cast<const sockaddr*>(&address);
  if (argc == 4)
    return connect(handle, any_address, sizeof address) == 0 && give(handle, bytes) && take(handle, bytes)
               ? 0
               : 1;
  if (bind(handle, any_address, sizeof address) != 0 || listen(handle, SOMAXCONN) != 0) return 1;
  for (int client = 0; (client = accept(handle, nullptr, nullptr)) >= 0;) {
    std::thread([client, bytes]() mutable {
      if (take(client, bytes)) give(client, bytes);
      close(client);
    }).detach();
  }
  return 1;
}
