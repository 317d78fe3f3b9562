// Runs streams of probes over ordinary UDP sockets, with the kernel's timestamps. It needs no privilege. An
// agent has one station, its host; the tester of a lab has one for each node.
#pragma once

#include <sys/socket.h>

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <span>
#include <vector>

#include "core/descriptor.h"
#include "core/immovable.h"
#include "io/probe/stream_run.h"

namespace linksmith::inline agent {

// A new UDP socket for IPv4, in the calling thread's network.
Descriptor open_udp_socket();
// One that is unlikely to be taken.
std::uint16_t draw_probe_port();

// A station and one of its interfaces, by the kernel's index.
struct Post {
  std::size_t station;
  int interface;

  auto operator<=>(const Post&) const = default;  // NOLINT(readability-implicit-bool-conversion)
};

// A stream, and what this prober does for it. A routed one ignores the interfaces.
struct SocketStream {
  std::uint32_t index;  // among those of its measurement
  StreamPlan plan;
  std::optional<Post> source{};
  std::uint32_t address = 0;  // to send to
  std::optional<Post> sink{};
};

// Probes of a stream came to where it has no sink.
struct Sighting {
  std::uint32_t index;
  Post post;

  auto operator<=>(const Sighting&) const = default;  // NOLINT(readability-implicit-bool-conversion)
};

class SocketProber : Immovable {
 public:
  // Every station takes probes at this UDP port, so that a broadcast reaches any of them.
  // It sends nothing while `must_wait` says so.
  explicit SocketProber(std::uint16_t port, std::function<bool()> must_wait = {});
  ~SocketProber();

  // Stations count from 0. `open` gives a socket in the station's network. False if the port is taken there.
  [[nodiscard]] bool add_station(std::function<Descriptor()> open);
  // Routed probes that come in there have not crossed the network under test.
  void shun(Post post) { shunned_.insert(post); }

  // A measurement's streams have `count` ids from `first_id` on. From now on it takes their probes in.
  void prepare(std::uint32_t first_id, std::uint32_t count, std::span<const SocketStream> streams);
  void start();
  // Sends and receives until `done` says so, `end` has come, or `interruption` is readable.
  void run(const std::function<bool()>& done, Time end, int interruption = -1);

  // Takes in what has arrived.
  void receive();

  bool has_sent_all() const;
  // For streams that are sent from elsewhere.
  void expect_no_more();
  bool has_finished() const noexcept { return open_.empty(); }

  // By the place in the list that it was given.
  Sending sending(std::size_t stream) const { return tasks_[stream].run.sending(); }
  Receiving receiving(std::size_t stream) const;
  const std::set<Sighting>& sightings() const noexcept { return sightings_; }

 private:
  struct Station {
    std::function<Descriptor()> open;
    std::vector<Descriptor> sockets;  // the first receives too
    std::size_t sender = 0;
    std::uint32_t drops_before = 0;
  };

  struct Task {
    Task(const SocketStream& its_stream, std::uint32_t id) : stream(its_stream), run(its_stream.plan, id) {}

    SocketStream stream;
    StreamRun run;
  };

  using Due = std::pair<Time, Task*>;
  struct Inbox;

  void send(Task& task);
  int send_message(Station& station, const msghdr& message);
  bool receive_batch(std::size_t station);
  void take(Bytes payload, Post post, Time time);

  std::uint16_t port_;
  std::function<bool()> must_wait_;
  Descriptor readiness_;
  std::vector<Station> stations_;
  std::set<Post> shunned_;
  std::unique_ptr<Inbox> inbox_;
  std::vector<std::uint8_t> payload_;
  Time wall_clock_epoch_{};

  std::uint32_t first_id_ = 0;
  std::deque<Task> tasks_;
  std::vector<Task*> by_index_;
  std::vector<Task*> open_;  // that are received here, or heard everywhere, and have not finished
  std::priority_queue<Due, std::vector<Due>, std::greater<>> agenda_;
  std::set<Sighting> sightings_;
  Duration tick_{};
  Time next_receive_{};
  Time next_review_{};
  Time draining_{};
};

}  // namespace linksmith::inline agent
