// The server and the client of the matrix's benchmarks. Over TCP with BBR, a client sends UP bytes and gets
// DOWN.
//
//   exchange PORT UP DOWN            serves any number of clients
//   exchange PORT UP DOWN ADDRESS    ends with status 0 once it has all its bytes
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

namespace {

bool take(int socket, std::size_t size) {
  std::vector<char> bytes(size);
  return recv(socket, bytes.data(), size, MSG_WAITALL) == std::ssize(bytes);
}

bool give(int socket, std::size_t size) {
  const std::vector<char> bytes(size);
  return send(socket, bytes.data(), size, MSG_NOSIGNAL) == std::ssize(bytes);
}

int failure(const char* attempt) {
  std::perror(attempt);
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) return 2;
  const std::size_t up = std::strtoul(argv[2], nullptr, 10);
  const std::size_t down = std::strtoul(argv[3], nullptr, 10);
  const sockaddr_in address{AF_INET,
                            htons(static_cast<std::uint16_t>(std::strtoul(argv[1], nullptr, 10))),
                            {argc == 5 ? inet_addr(argv[4]) : INADDR_ANY},
                            {}};
  const auto* const any_address = reinterpret_cast<const sockaddr*>(&address);
  const int handle = socket(AF_INET, SOCK_STREAM, 0);
  if (setsockopt(handle, IPPROTO_TCP, TCP_CONGESTION, "bbr", 3) != 0) return failure("BBR");
  if (argc == 5)
    return connect(handle, any_address, sizeof address) == 0 && give(handle, up) && take(handle, down)
               ? 0
               : failure("exchange");
  if (bind(handle, any_address, sizeof address) != 0 || listen(handle, SOMAXCONN) != 0)
    return failure("listen");
  for (int client = 0; (client = accept(handle, nullptr, nullptr)) >= 0;) {
    std::thread([=] {
      if (take(client, up)) give(client, down);
      close(client);
    }).detach();
  }
  return failure("accept");
}
