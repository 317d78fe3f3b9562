#include "runtime/lab/lab.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <sstream>
#include <thread>

#include "core/descriptor.h"
#include "core/machine.h"
#include "core/process/descriptor_passing.h"
#include "core/process/sockets.h"
#include "core/spelling.h"
#include "core/stop_signal.h"
#include "runtime/lab/paths.h"

namespace linksmith::inline lab {
namespace {

std::vector<std::uint64_t> buffers_for(const Topology& topology, const Layout& layout,
                                       std::span<const DirectionSettings> settings) {
  return tcp_buffer_sizes(topology, layout, std::vector<Capacity>(settings.begin(), settings.end()));
}

}  // namespace

Lab::Lab(const LabPlan& plan, std::span<const DirectionSettings> settings)
    : plan_(plan), buffers_(buffers_for(plan.topology, plan.layout, settings)) {
  for (const Node* const node : plan.logged()) {
    std::error_code error;
    std::filesystem::create_directories(plan.logs, error);
    if (!error) std::filesystem::remove(plan.log_of(*node), error);
    if (error)
      throw InputError({plan.logs.string()}, "cannot keep the nodes' logs there: " + error.message());
  }
  SocketEnds ends(SOCK_SEQPACKET, "start the lab");
  channel_ = std::move(ends.near);
  const Descriptor far_end = std::move(ends.far);
  init_ = std::make_unique<ChildProcess>([&] { return run_lab_init(plan, buffers_, far_end.get()); },
                                         kept_descriptors(plan, far_end.get()));
}

Lab::~Lab() {
  const InitRequest request{InitRequest::Kind::end};
  send_with_descriptors(channel_.get(), {reinterpret_cast<const char*>(&request), sizeof request}, {});
  init_->await_until(machine_time() + std::chrono::seconds(4));
}

bool Lab::is_gone() { return init_->status().has_value(); }

std::string Lab::receive_reply(std::vector<Descriptor>& descriptors) {
  std::string packet(64 * kibibyte, '\0');
  const ssize_t size = receive_with_descriptors(channel_.get(), packet, descriptors);
  InitStatus head{};
  if (size < static_cast<ssize_t>(sizeof head))
    throw RunError("the process that keeps the lab's nodes has ended");
  std::memcpy(&head, packet.data(), sizeof head);
  std::string text = packet.substr(sizeof head, static_cast<std::size_t>(size) - sizeof head);
  if (head.status != 0) throw Error::relayed(static_cast<ExitStatus>(head.status), text, head.placed);
  return text;
}

std::string Lab::ask(const InitRequest& request, std::vector<Descriptor>* descriptors) {
  const std::scoped_lock lock(channel_use_);
  send_with_descriptors(channel_.get(), {reinterpret_cast<const char*>(&request), sizeof request}, {});
  std::vector<Descriptor> none;
  return receive_reply(descriptors != nullptr ? *descriptors : none);
}

Hub Lab::open_hub() {
  while (!await_readable(channel_.get(), std::chrono::milliseconds(50))) throw_if_stopped();
  std::vector<Descriptor> socket;
  receive_reply(socket);
  return {std::move(socket.at(0)), plan_.most_merged()};
}

Hub Lab::open_hub_again() {
  std::vector<Descriptor> socket;
  ask({InitRequest::Kind::hub_socket}, &socket);
  return {std::move(socket.at(0)), plan_.most_merged()};
}

void Lab::start_services() {
  for (; ask({InitRequest::Kind::services}).empty(); throw_if_stopped())
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

void Lab::begin(Time now) {
  ask({InitRequest::Kind::begin, 0, static_cast<std::uint64_t>(now.time_since_epoch().count())});
}

void Lab::grow_tcp_buffers(const Topology& topology, std::span<const DirectionSettings> settings) {
  const std::vector<std::uint64_t> wanted = buffers_for(topology, plan_.layout, settings);
  for (std::size_t host = 0; host < wanted.size(); ++host) {
    if (plan_.is_namespace[host] && wanted[host] > buffers_[host])
      ask({InitRequest::Kind::buffers, host, buffers_[host] = wanted[host]});
  }
}

Lab::NodeHandles Lab::handles_of(const std::string& node, bool with_hosts) {
  const auto host = plan_.layout.host_by_name.find(node);
  if (host == plan_.layout.host_by_name.end())
    throw InputError(no_such("node", node, plan_.topology.nodes()));
  if (plan_.machines.contains(host->second)) {
    if (!plan_.layout.hosts[host->second].node_settings->machine->has_shell)
      throw InputError(fmt::format("'{}' is a virtual machine with 'shell: false'", node));
    return {{}, "", std::move(channels_of(host->second).shell)};
  }
  if (!plan_.is_namespace[host->second])
    throw InputError(fmt::format("'{}' has a port, so it is not a namespace of the lab", node));
  NodeHandles node_handles{{}, with_hosts ? hosts_file(plan_.topology, plan_.layout, host->second) : ""};
  ask({InitRequest::Kind::namespaces, host->second}, &node_handles.namespaces);
  return node_handles;
}

Lab::Channels Lab::channels_of(std::uint32_t host) {
  std::vector<Descriptor> both;
  ask({InitRequest::Kind::channels, host}, &both);
  return {std::move(both.at(0)), std::move(both.at(1))};
}

Descriptor Lab::open_udp_socket(std::size_t host) {
  std::vector<Descriptor> socket;
  ask({InitRequest::Kind::socket, host}, &socket);
  if (socket.empty())
    throw RunError("the limit on open files leaves no room for a socket in each node; raise 'ulimit -Hn'");
  return std::move(socket[0]);
}

void Lab::forget_neighbours() { ask({InitRequest::Kind::forget}); }

std::vector<std::string> Lab::warnings() {
  std::vector<std::string> lines;
  std::istringstream text(ask({InitRequest::Kind::warnings}));
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

}  // namespace linksmith::inline lab
