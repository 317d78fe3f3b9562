#include "runtime/agent/socket_prober.h"

#include <linux/net_tstamp.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/ip.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <random>

#include "core/error.h"
#include "core/machine.h"
#include "core/process/sockets.h"
#include "runtime/agent/socket_buffers.h"

namespace linksmith::inline agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t batch = 64;
// Packets in a qdisc or waiting for ARP count against their socket's send buffer, which only root can make
// large. So a host sends from several sockets.
constexpr std::size_t most_sockets = 64;
// Shorter waits spin, because a sleep would overshoot them.
constexpr Duration shortest_sleep = 30us;

// An aligned buffer for a message's ancillary data (cmsgs).
using CmsgBuffer = std::array<std::uint64_t, 32>;

void set_option(const Descriptor& socket, int level, int option, int value) {
  checked(setsockopt(socket.get(), level, option, &value, sizeof value), "set up a socket for probes");
}

Descriptor tuned(Descriptor socket) {
  constexpr int bytes = 16 * mebibyte;
  enlarge_socket_buffers(socket.get(), bytes);
  set_option(socket, SOL_SOCKET, SO_BROADCAST, 1);
  set_option(socket, SOL_SOCKET, SO_TIMESTAMPNS, 1);
  set_option(socket, SOL_SOCKET, SO_TIMESTAMPING, SOF_TIMESTAMPING_OPT_TSONLY);
  set_option(socket, IPPROTO_IP, IP_PKTINFO, 1);
  // Fragments would hide an MTU that is too low.
  set_option(socket, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE);
  return socket;
}

std::uint32_t drops_of(const Descriptor& socket) {
  std::array<std::uint32_t, SK_MEMINFO_VARS> figures{};
  socklen_t size = sizeof figures;
  getsockopt(socket.get(), SOL_SOCKET, SO_MEMINFO, figures.data(), &size);
  return figures[SK_MEMINFO_DROPS];
}

template <class Note>
void add_cmsg(msghdr& message, int level, int type, const Note& value) {
  auto* const note =
      reinterpret_cast<cmsghdr*>(static_cast<char*>(message.msg_control) + message.msg_controllen);
  *note = {CMSG_LEN(sizeof value), level, type};
  std::memcpy(CMSG_DATA(note), &value, sizeof value);
  message.msg_controllen += CMSG_SPACE(sizeof value);
}

// Drains the error queue. Returns the latest TX timestamp in wall-clock time, or 0 if there is none.
Duration last_departure(const Descriptor& socket) {
  Duration stamp{};
  for (CmsgBuffer cmsgs;;) {
    msghdr message{nullptr, 0, nullptr, 0, &cmsgs, sizeof cmsgs, 0};
    if (recvmsg(socket.get(), &message, MSG_ERRQUEUE | MSG_DONTWAIT) < 0) return stamp;
    stamp = to_duration(ancillary_data<timespec>(message, SOL_SOCKET, SCM_TIMESTAMPNS));
  }
}

}  // namespace

struct SocketProber::Inbox {
  std::array<mmsghdr, batch> messages{};
  std::array<iovec, batch> parts{};
  std::array<CmsgBuffer, batch> cmsgs{};
  std::array<std::array<std::uint8_t, longest_probe>, batch> payloads{};
};

Descriptor open_udp_socket() {
  return Descriptor(checked(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket for probes"));
}

// The range is below the kernel's ephemeral ports and Kubernetes' NodePorts.
std::uint16_t draw_probe_port() {
  return static_cast<std::uint16_t>(20'000 + std::random_device()() % 10'000);
}

SocketProber::SocketProber(std::uint16_t port, std::function<bool()> must_wait)
    : port_(port),
      must_wait_(std::move(must_wait)),
      readiness_(checked(epoll_create1(EPOLL_CLOEXEC), "watch the sockets for probes")),
      inbox_(std::make_unique<Inbox>()),
      payload_(longest_probe),
      tick_(1s) {
  // Minimise the timer slack. The destructor's 0 restores the default.
  prctl(PR_SET_TIMERSLACK, 1);
}

SocketProber::~SocketProber() { prctl(PR_SET_TIMERSLACK, 0); }

bool SocketProber::add_host(std::function<Descriptor()> open) {
  Descriptor socket = tuned(open());
  const sockaddr_in address{AF_INET, htons(port_), {}, {}};
  const int result = bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
  if (result != 0 && errno == EADDRINUSE) return false;
  checked(result, "open the UDP port for probes");
  epoll_event event{EPOLLIN, {.u64 = hosts_.size()}};
  checked(epoll_ctl(readiness_.get(), EPOLL_CTL_ADD, socket.get(), &event), "watch the sockets for probes");
  hosts_.emplace_back().open = std::move(open);
  hosts_.back().sockets.push_back(std::move(socket));
  return true;
}

void SocketProber::prepare(std::uint32_t first_id, std::uint32_t count,
                           std::span<const SocketStream> streams) {
  receive();
  send_queue_ = {};
  open_.clear();
  stray_arrivals_.clear();
  tasks_.clear();
  by_index_.assign(count, nullptr);
  first_id_ = first_id;
  std::vector<double> inflows(hosts_.size());
  for (const SocketStream& stream : streams) {
    Task& task = tasks_.emplace_back(stream, first_id + stream.index);
    by_index_.at(stream.index) = &task;
    if (stream.sink || stream.plan.to == every_end) open_.push_back(&task);
    if (stream.sink) inflows.at(stream.sink->host) += 1 / stream.plan.interval;
  }
  // The kernel timestamps arrivals, so reading can wait until a batch has built up.
  const double busiest = std::max(inflows.empty() ? 0 : std::ranges::max(inflows), 1.0);
  tick_ = streams.empty() ? 1s : std::clamp<Duration>(from_seconds(batch / 2.0 / busiest), 300us, 5ms);
  next_receive_ = {};
  for (ProbeHost& host : hosts_) host.drops_before = drops_of(host.sockets[0]);
}

void SocketProber::start() {
  const Time now = machine_time();
  for (Task& task : tasks_) {
    if (task.stream.source) send_queue_.emplace(task.run.begin(now), &task);
  }
}

void SocketProber::run(const std::function<bool()>& done, Time end, int interruption) {
  for (Time now = machine_time(); now < end; now = machine_time()) {
    const bool waits = must_wait_ && must_wait_();
    for (std::size_t sent = 0;
         !waits && sent < batch && !send_queue_.empty() && send_queue_.top().first <= now; ++sent) {
      Task& task = *send_queue_.top().second;
      send_queue_.pop();
      if (!task.run.finished()) send(task);
      if (task.run.next_send() != never) send_queue_.emplace(task.run.next_send(), &task);
    }
    const bool receives = now >= next_receive_;
    if (receives) {
      next_receive_ = now + tick_;
      receive();
    }
    if (receives && now >= next_review_) {
      next_review_ = now + 2ms + 200ns * open_.size();
      for (Task* const task : open_) task->run.review(now, draining_);
      std::erase_if(open_, [](const Task* task) { return task->run.finished(); });
      if (done()) return;
    }
    const Duration rest = std::min({waits                 ? now + 200us
                                    : send_queue_.empty() ? never
                                                          : send_queue_.top().first,
                                    next_receive_, end}) -
                          machine_time();
    if (rest < shortest_sleep && !receives) continue;
    const timespec timeout{0, rest < shortest_sleep ? 0 : std::min<Duration>(rest, 999ms).count()};
    if (pollfd input{interruption, POLLIN, 0}; ppoll(&input, 1, &timeout, nullptr) != 0) return;
  }
}

bool SocketProber::has_sent_all() const {
  return std::ranges::all_of(tasks_, [](const Task& task) {
    return !task.stream.source || task.run.has_sent_all() || task.run.finished();
  });
}

void SocketProber::expect_no_more() {
  for (Task& task : tasks_) {
    if (!task.stream.source) task.run.expect_no_more(machine_time());
  }
}

Receiving SocketProber::receiving(std::size_t stream) const {
  const Task& task = tasks_[stream];
  Receiving receiving = task.run.receiving();
  if (task.stream.sink && !task.stream.plan.routed) {
    const ProbeHost& host = hosts_[task.stream.sink->host];
    receiving.overrun = drops_of(host.sockets[0]) != host.drops_before;
  }
  return receiving;
}

void SocketProber::send(Task& task) {
  const SocketStream& stream = task.stream;
  ProbeHost& host = hosts_[stream.source->host];
  sockaddr_in address{AF_INET, htons(port_), {htonl(stream.address)}, {}};
  const MutableBytes payload = std::span(payload_).first(task.run.next_length() - probe_headers_size);
  iovec part{payload.data(), payload.size()};
  CmsgBuffer cmsgs{};
  msghdr message{&address, sizeof address, &part, 1, &cmsgs, 0, stream.plan.routed ? 0 : MSG_DONTROUTE};
  add_cmsg(message, IPPROTO_IP, IP_TTL, stream.plan.routed ? MAXTTL : 1);
  if (!stream.plan.routed)
    add_cmsg(message, IPPROTO_IP, IP_PKTINFO, in_pktinfo{stream.source->interface, {}, {}});
  // Timestamp ahead of the qdisc, since the qdisc may be what shapes the link.
  if (stream.plan.one_way)
    add_cmsg(message, SOL_SOCKET, SO_TIMESTAMPING, std::uint32_t{SOF_TIMESTAMPING_TX_SCHED});
  const Time now = machine_time();
  write_probe_payload(payload, task.run.send(now));
  if (const int error = send_message(host, message); error != 0)
    return error == EAGAIN ? task.run.note_tx_drop() : task.run.note_refusal(error);
  if (!stream.plan.one_way) return;
  const Duration stamp = last_departure(host.sockets[host.sender]);
  if (const Time time = wall_clock_epoch() + stamp; time >= now && time <= machine_time())
    task.run.note_departure(time);
}

// Returns an errno value, or 0.
int SocketProber::send_message(ProbeHost& host, const msghdr& message) {
  for (std::size_t full = 1;
       sendmsg(host.sockets[host.sender].get(), &message, message.msg_flags | MSG_DONTWAIT) < 0; ++full) {
    if (errno != EAGAIN || full == most_sockets) return errno;
    host.sender = (host.sender + 1) % host.sockets.size();
    if (full < host.sockets.size()) continue;
    host.sender = host.sockets.size();
    host.sockets.push_back(tuned(host.open()));
  }
  return 0;
}

void SocketProber::receive() {
  wall_clock_epoch_ = wall_clock_epoch();
  std::array<epoll_event, batch> events{};
  // The loop is bounded, so that a flood of arrivals cannot starve sending.
  for (std::size_t round = 0; round < batch + hosts_.size() / batch; ++round) {
    const int count = epoll_wait(readiness_.get(), events.data(), batch, 0);
    bool more = count == batch;
    for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(std::max(count, 0)))) {
      if ((event.events & EPOLLERR) != 0) last_departure(hosts_[event.data.u64].sockets[0]);
      more = receive_batch(event.data.u64) || more;
    }
    if (!more) return;
  }
}

// Returns whether the batch was full, in which case more may be waiting.
bool SocketProber::receive_batch(std::size_t host) {
  auto& [messages, parts, cmsgs, payloads] = *inbox_;
  for (std::size_t i = 0; i < batch; ++i) {
    parts[i] = {payloads[i].data(), payloads[i].size()};
    messages[i] = {{nullptr, 0, &parts[i], 1, &cmsgs[i], sizeof(CmsgBuffer), 0}, 0};
  }
  const int count = recvmmsg(hosts_[host].sockets[0].get(), messages.data(), batch, MSG_DONTWAIT, nullptr);
  const Time now = machine_time();
  for (std::size_t i = 0; static_cast<int>(i) < count; ++i) {
    msghdr& message = messages[i].msg_hdr;
    const Time stamp =
        wall_clock_epoch_ + to_duration(ancillary_data<timespec>(message, SOL_SOCKET, SCM_TIMESTAMPNS));
    take(Bytes(payloads[i]).first(messages[i].msg_len),
         {host, ancillary_data<in_pktinfo>(message, IPPROTO_IP, IP_PKTINFO).ipi_ifindex},
         std::min(stamp, now));
  }
  return count == batch;
}

void SocketProber::take(Bytes payload, InterfaceId interface_id, Time time) {
  const std::optional<Probe> probe = read_probe_payload(payload);
  if (!probe) return;
  const std::uint32_t index = probe->stream - first_id_;
  if (index >= by_index_.size()) {
    draining_ = time;
    return;
  }
  Task* const task = by_index_[index];
  if (task == nullptr || !task->stream.sink) {
    stray_arrivals_.insert({index, interface_id});
    return;
  }
  const SocketStream& stream = task->stream;
  const bool in_place = stream.plan.routed ? stream.sink->host == interface_id.host &&
                                                 !ignored_interfaces_.contains(interface_id)
                                           : *stream.sink == interface_id;
  if (in_place && (!stream.plan.inspected || has_blank_padding(payload))) task->run.receive(*probe, time);
}

}  // namespace linksmith::inline agent
