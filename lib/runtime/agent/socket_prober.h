// Sends and receives probe streams over ordinary UDP sockets, with kernel timestamps and without privileges.
// An agent's prober has one host, the agent's own. A lab's prober has one host for each node.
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

// Opens an IPv4 UDP socket in the calling thread's network namespace.
Descriptor open_udp_socket();
// Picks a random UDP port that is unlikely to be in use.
std::uint16_t draw_probe_port();

// Identifies an interface by the prober's host number and the kernel's ifindex.
struct InterfaceId {
  std::size_t host;
  int interface;

  auto operator<=>(const InterfaceId&) const = default;  // NOLINT(readability-implicit-bool-conversion)
};

// A stream, and whether this prober is its source, its sink or both. A routed stream ignores the ifindexes.
struct SocketStream {
  std::uint32_t index;  // the stream's number within its measurement
  StreamPlan plan;
  std::optional<InterfaceId> source{};
  std::uint32_t address = 0;  // the destination's IPv4 address
  std::optional<InterfaceId> sink{};
};

// Records that probes of stream `index` arrived on an interface, although this prober is not their sink.
struct StrayArrival {
  std::uint32_t index;
  InterfaceId interface_id;

  auto operator<=>(const StrayArrival&) const = default;  // NOLINT(readability-implicit-bool-conversion)
};

class SocketProber : Immovable {
 public:
  // Every host receives on the same UDP port, so that a broadcast reaches any of them. Sending pauses while
  // `must_wait` returns true.
  explicit SocketProber(std::uint16_t port, std::function<bool()> must_wait = {});
  ~SocketProber();

  // Hosts are numbered from 0. `open` returns a socket in the host's network namespace. Returns false if the
  // port is in use there.
  [[nodiscard]] bool add_host(std::function<Descriptor()> open);
  // Ignores routed probes that arrive on this interface, because they bypassed the network under test.
  void ignore_interface(InterfaceId interface_id) { ignored_interfaces_.insert(interface_id); }

  // Starts receiving for a new measurement, whose streams have `count` IDs starting at `first_id`.
  void prepare(std::uint32_t first_id, std::uint32_t count, std::span<const SocketStream> streams);
  void start();
  // Sends and receives until `done` returns true, `end` is reached, or the fd `interruption` is readable.
  void run(const std::function<bool()>& done, Time end, int interruption = -1);

  // Reads the probes that are waiting in the sockets.
  void receive();

  bool has_sent_all() const;
  // Declares that the remote senders have finished sending.
  void expect_no_more();
  bool has_finished() const noexcept { return open_.empty(); }

  // `stream` is an index into the list that was given to prepare().
  Sending sending(std::size_t stream) const { return tasks_[stream].run.sending(); }
  Receiving receiving(std::size_t stream) const;
  const std::set<StrayArrival>& stray_arrivals() const noexcept { return stray_arrivals_; }

 private:
  struct ProbeHost {
    std::function<Descriptor()> open;
    std::vector<Descriptor> sockets;  // all send, and the first also receives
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
  int send_message(ProbeHost& host, const msghdr& message);
  bool receive_batch(std::size_t host);
  void take(Bytes payload, InterfaceId interface_id, Time time);

  std::uint16_t port_;
  std::function<bool()> must_wait_;
  Descriptor readiness_;
  std::vector<ProbeHost> hosts_;
  std::set<InterfaceId> ignored_interfaces_;
  std::unique_ptr<Inbox> inbox_;
  std::vector<std::uint8_t> payload_;
  Time wall_clock_epoch_{};

  std::uint32_t first_id_ = 0;
  std::deque<Task> tasks_;
  std::vector<Task*> by_index_;
  std::vector<Task*> open_;  // unfinished streams that end here, or are addressed to every end
  std::priority_queue<Due, std::vector<Due>, std::greater<>> send_queue_;
  std::set<StrayArrival> stray_arrivals_;
  Duration tick_{};
  Time next_receive_{};
  Time next_review_{};
  Time draining_{};
};

}  // namespace linksmith::inline agent
