// The guests' side of the cloning experiment. `numbered PEER [PACKETS_A_SECOND]` exchanges numbered UDP
// packets with the same program at that address, and a steady TCP stream each way. `numbered` alone prints,
// as JSON, what the one that runs has seen so far. `numbered --clock BROADCAST_ADDRESS`, in a namespace,
// tells the guests the host's time.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <span>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

namespace {

constexpr std::uint16_t data_port = 9000;
constexpr std::uint16_t report_port = 9001;
constexpr std::uint16_t tick_port = 9002;

double milliseconds() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

struct Address : sockaddr_in {
  Address(const char* host, std::uint16_t port) : sockaddr_in{AF_INET, htons(port), {inet_addr(host)}, {}} {}
  sockaddr* get() { return reinterpret_cast<sockaddr*>(this); }
};

int bound_socket(int type, std::uint16_t port) {
  const int made = socket(AF_INET, type | SOCK_NONBLOCK, 0);
  const int room = 8 << 20;
  setsockopt(made, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof room);
  if (bind(made, Address("0.0.0.0", port).get(), sizeof(Address)) != 0) std::perror("bind");
  return made;
}

// A paused guest's clock stands still. So the pause shows as a step in its difference from the host's clock.
class Pauses {
 public:
  struct Pause {
    double stopped = 0;
    double silence = 0;  // the longest then, by the guest's clock
  };

  void note_tick(double now, double host_time) { ticks_.push_back({now, now - host_time}); }
  void note_silence(double now, double length) {
    if (length > 2) silences_.push_back({now, length});
  }

  Pause longest() const {
    // A tick may come late, but never early.
    const auto least = [this](std::size_t first) {
      return std::ranges::min(std::span(ticks_).subspan(first, window), {}, &Moment::length).length;
    };
    std::vector<double> steps;
    for (std::size_t i = window; i + window <= ticks_.size(); ++i)
      steps.push_back(least(i - window) - least(i));
    if (steps.empty()) return {};
    auto step = std::ranges::max_element(steps);
    Pause pause{*step};
    while (step + 1 != steps.end() && step[1] > pause.stopped / 2) ++step;
    const double resumed = ticks_[window + static_cast<std::size_t>(step - steps.begin())].time;
    for (const Moment& silence : silences_) {
      if (silence.time > resumed - 50 && silence.time - silence.length < resumed + 20)
        pause.silence = std::max(pause.silence, silence.length);
    }
    return pause;
  }

  double longest_silence() const {
    double longest = 0;
    // At first it is still starting.
    for (const Moment& silence : silences_)
      longest = std::max(longest, silence.time > silences_[0].time + 2000 ? silence.length : 0);
    return longest;
  }

 private:
  static constexpr std::size_t window = 100;

  struct Moment {
    double time;
    double length;
  };

  std::vector<Moment> ticks_;
  std::vector<Moment> silences_;
};

std::string kernel_count(const std::string& wanted) {
  std::ifstream file("/proc/net/netstat");
  std::string names;
  std::string values;
  std::getline(std::getline(file, names), values);
  std::istringstream each_name(names);
  std::istringstream each_value(values);
  for (std::string name, value; each_name >> name && each_value >> value;) {
    if (name == wanted) return value;
  }
  return "null";
}

class Exchange {
 public:
  Exchange(const char* peer, double interval) : peer_(peer, data_port), interval_(interval) {
    listen(listener_, 1);
  }

  [[noreturn]] void run() {
    for (double next_look = 0;;) {
      const double now = milliseconds();
      receive();
      send_due(now);
      if (now >= next_look) {
        next_look = now + 10;
        stream();
        report(now);
      }
      const timespec rest{
          0, static_cast<long>(1e6 * (interval_ - std::fmod(milliseconds() - start_, interval_)))};
      nanosleep(&rest, nullptr);
    }
  }

 private:
  void receive() {
    for (double time = 0; recv(ticks_, &time, sizeof time, 0) == sizeof time;)
      pauses_.note_tick(milliseconds(), time);
    const double now = milliseconds();
    for (std::uint64_t number = 0; recv(datagrams_, &number, sizeof number, 0) == sizeof number;) {
      if (received_++ == 0) std::tie(expected_, heard_) = std::pair(number, now);
      pauses_.note_silence(now, now - heard_);
      heard_ = now;
      // A number that comes again was in this machine's snapshot, and not in its sender's.
      if (number < expected_) ++inconsistent_;
      lost_ += number - std::min(number, expected_);
      expected_ = std::max(expected_, number + 1);
    }
  }

  // A packet that this guest's own kernel refuses waits for the next turn: the network has not lost it.
  void send_due(double now) {
    while (start_ + interval_ * static_cast<double>(sent_) <= now &&
           sendto(datagrams_, &sent_, sizeof sent_, 0, peer_.get(), sizeof peer_) == sizeof sent_)
      ++sent_;
  }

  void stream() {
    if (incoming_ < 0) incoming_ = accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK);
    // The peer listens before it sends.
    if (outgoing_ < 0 && received_ != 0) {
      outgoing_ = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
      const int on = 1;
      setsockopt(outgoing_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      static_cast<void>(connect(outgoing_, peer_.get(), sizeof peer_));
    }
    std::array<std::uint8_t, 1000> block{};
    for (std::uint64_t at = streamed_out_; std::uint8_t& byte : block)
      byte = static_cast<std::uint8_t>(at++ % 251);
    streamed_out_ += static_cast<std::uint64_t>(
        std::max<ssize_t>(send(outgoing_, block.data(), block.size(), MSG_NOSIGNAL), 0));
    for (ssize_t size = 0; (size = recv(incoming_, block.data(), block.size(), 0)) > 0;) {
      for (std::size_t i = 0; i < static_cast<std::size_t>(size); ++i)
        wrong_bytes_ += block[i] != streamed_in_++ % 251 ? 1 : 0;
    }
  }

  void report(double now) {
    Address asker("0.0.0.0", 0);
    socklen_t size = sizeof asker;
    if (char question = 0; recvfrom(reports_, &question, 1, 0, asker.get(), &size) < 0) return;
    const auto [stopped, silence] = pauses_.longest();
    std::ostringstream text;
    text << R"({"sent": )" << sent_ << R"(, "received": )" << received_ << R"(, "lost": )" << lost_
         << R"(, "inconsistent": )" << inconsistent_ << R"(, "stopped_ms": )" << stopped
         << R"(, "silence_ms": )" << silence << R"(, "longest_silence_ms": )" << pauses_.longest_silence()
         << R"(, "last_heard_ms": )" << now - heard_ << R"(, "tcp_bytes": )" << streamed_in_
         << R"(, "tcp_wrong_bytes": )" << wrong_bytes_ << R"(, "tcp_timeouts": )"
         << kernel_count("TCPTimeouts") << "}\n";
    sendto(reports_, text.str().data(), text.str().size(), 0, asker.get(), size);
  }

  Address peer_;
  double interval_;
  double start_ = milliseconds();
  int listener_ = bound_socket(SOCK_STREAM, data_port);
  int datagrams_ = bound_socket(SOCK_DGRAM, data_port);
  int reports_ = bound_socket(SOCK_DGRAM, report_port);
  int ticks_ = bound_socket(SOCK_DGRAM, tick_port);
  int incoming_ = -1;
  int outgoing_ = -1;
  Pauses pauses_;
  double heard_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  std::uint64_t expected_ = 0;
  std::uint64_t lost_ = 0;
  std::uint64_t inconsistent_ = 0;
  std::uint64_t streamed_out_ = 0;
  std::uint64_t streamed_in_ = 0;
  std::uint64_t wrong_bytes_ = 0;
};

[[noreturn]] void tell_time(const char* broadcast) {
  const int telling = socket(AF_INET, SOCK_DGRAM, 0);
  const int on = 1;
  setsockopt(telling, SOL_SOCKET, SO_BROADCAST, &on, sizeof on);
  for (;; usleep(10'000)) {
    const double now = milliseconds();
    sendto(telling, &now, sizeof now, 0, Address(broadcast, tick_port).get(), sizeof(Address));
  }
}

int ask() {
  const int asking = socket(AF_INET, SOCK_DGRAM, 0);
  sendto(asking, "?", 1, 0, Address("127.0.0.1", report_port).get(), sizeof(Address));
  std::array<char, 1000> answer{};
  pollfd source{asking, POLLIN, 0};
  return poll(&source, 1, 30'000) == 1 && recv(asking, answer.data(), answer.size() - 1, 0) > 0 &&
                 std::fputs(answer.data(), stdout) >= 0
             ? 0
             : 1;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): only for lack of memory
int main(int count, char** words) {
  if (count < 2) return ask();
  if (std::string(words[1]) == "--clock" && count == 3) tell_time(words[2]);
  Exchange(words[1], 1000 / (count > 2 ? std::strtod(words[2], nullptr) : 1000)).run();
}
