// A file transfer over UDP with two planted bugs, for `matrix` and `shrink` to find.
//
//   udp_transfer serve PORT
//   udp_transfer send ADDRESS PORT WINDOWS
//
// The sender sends a window of eight blocks and then a query. The answer lists the blocks that are missing,
// and has the sum of those that have come. The sender ends with status 3 if it gets no answer, and 4 if the
// sum is wrong.
#include <arpa/inet.h>
#include <poll.h>

#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace {

constexpr unsigned window_size = 8;
constexpr unsigned whole_window = (1U << window_size) - 1;

struct Message {
  unsigned window = 0;
  unsigned query = 0;   // from 1; 0 for a block
  unsigned blocks = 0;  // a bit for this one; in an answer, for each that is missing
  unsigned data = 0;    // in an answer, the sum
};

unsigned content_of(unsigned window, unsigned block) { return 1000 * window + block * block + 1; }

[[noreturn]] void serve(int socket) {
  std::map<unsigned, Message> windows;
  for (unsigned answered = 0;;) {
    Message message;
    sockaddr_in from{};
    socklen_t size = sizeof from;
    if (recvfrom(socket, &message, sizeof message, 0, reinterpret_cast<sockaddr*>(&from), &size) < 0)
      continue;
    Message& state =
        windows.try_emplace(message.window, Message{message.window, 0, whole_window}).first->second;
    if ((state.blocks & message.blocks) != 0) state.data += message.data;
    state.blocks &= ~message.blocks;
    // The first bug: it takes a repeated query for a duplicate, although its answer may have been lost.
    if (message.query <= answered) continue;
    state.query = answered = message.query;
    sendto(socket, &state, sizeof state, 0, reinterpret_cast<sockaddr*>(&from), size);
  }
}

bool ask(int socket, const Message& query, Message& answer) {
  for (int attempt = 0; attempt < 10; ++attempt) {
    send(socket, &query, sizeof query, 0);
    for (pollfd source{socket, POLLIN, 0}; poll(&source, 1, 100) > 0;) {
      if (recv(socket, &answer, sizeof answer, 0) > 0 && answer.query == query.query) return true;
    }
  }
  return false;
}

int send_windows(int socket, unsigned windows) {
  bool is_damaged = false;
  for (unsigned window = 0, query = 0; window < windows; ++window) {
    Message answer{window, 0, whole_window};
    unsigned sum = 0;
    for (unsigned block = 0; block < window_size; ++block) sum += content_of(window, block);
    while (answer.blocks != 0) {
      // The second bug: when the file's fourth and fifth blocks are both missing, it sends the fourth for
      // both.
      const bool is_confused = window == 0 && answer.query != 0 && (answer.blocks >> 3U & 3U) == 3;
      for (unsigned block = 0; block < window_size; ++block) {
        const Message message{window, 0, 1U << block,
                              content_of(window, is_confused && block == 4 ? 3 : block)};
        if ((answer.blocks & message.blocks) != 0) send(socket, &message, sizeof message, 0);
      }
      if (!ask(socket, {window, ++query}, answer)) return std::puts("the transfer has stalled"), 3;
    }
    is_damaged = is_damaged || answer.data != sum;
  }
  if (is_damaged) std::puts("the file has arrived damaged");
  return is_damaged ? 4 : 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bool serves = words.size() == 2;
  if (!serves && words.size() != 4) return 2;
  const int handle = socket(AF_INET, SOCK_DGRAM, 0);
  const sockaddr_in address{AF_INET,
                            htons(static_cast<std::uint16_t>(std::stoul(words[serves ? 1 : 2]))),
                            {serves ? INADDR_ANY : inet_addr(words[1].c_str())},
                            {}};
  if ((serves ? bind : connect)(handle, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return 2;
  if (serves) serve(handle);
  return send_windows(handle, static_cast<unsigned>(std::stoul(words[3])));
}
