#include "tools/shadow/clone_lab.h"

#include <fmt/format.h>
#include <linux/if_ether.h>
#include <netinet/ether.h>
#include <sys/mman.h>

#include <thread>

#include "core/machine.h"
#include "core/stop_signal.h"
#include "core/units.h"
#include "model/wiring.h"
#include "runtime/lab/guest_shell.h"
#include "runtime/lab/node_entry.h"
#include "runtime/lab/spawn.h"

namespace linksmith::shadow {
namespace {

using namespace std::chrono_literals;

constexpr Duration command_timeout = 2min;
constexpr std::size_t longest_output = mebibyte;
constexpr unsigned clone_slots = 4096;

// A machine that linksmith did not start may have offloads on, and send 64 KiB frames.
unsigned slot_size_for(const ShadowSetup& setup) {
  const bool has_offloads = std::ranges::any_of(setup.topology.node_settings, [](const Node& node) {
    return node.machine && node.machine->is_already_running();
  });
  return has_offloads ? 68 * kibibyte : Hub::slot_size;
}

std::vector<InterfaceMtu> mtus_in(const ShadowSetup& setup) {
  std::vector<InterfaceMtu> mtus(2 * setup.topology.links.size(), {default_mtu, default_mtu});
  for (std::uint32_t index = 0; index < setup.layout.attachments.size(); ++index)
    mtus[setup.layout.attachments[index].direction] = {setup.mtu_of(index), setup.mtu_of(index)};
  return mtus;
}

Descriptor prepared(Descriptor socket) {
  for (const int option : {PACKET_VNET_HDR, PACKET_IGNORE_OUTGOING, PACKET_QDISC_BYPASS}) {
    const int on = 1;
    checked(setsockopt(socket.get(), SOL_PACKET, option, &on, sizeof on), "set up the shadow's socket");
  }
  const int bytes = 32 * mebibyte;
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes);
  return socket;
}

}  // namespace

NodeSubset CloneLab::excerpt_for(const Json& machines, std::vector<Descriptor> files) {
  NodeSubset subset;
  for (const Function& function : setup_.plan.functions) {
    subset.nodes.insert(function.name);
    if (function.new_function && function.new_function->bridged) subset.bridges.insert(function.name);
  }
  auto file = files.begin();
  for (const Json& machine : machines) {
    Clone& clone = clones_.emplace_back(
        Clone{setup_.layout.host_by_name.at(machine.at("node").get<std::string>()), std::move(*file++)});
    QemuCommand& command = subset.clones[machine.at("node")] = {
        machine.at("command"), machine.at("directory").get<std::string>(), machine.at("spare_taps")};
    while (clone.disks.size() < machine.at("disks"))
      command.disks.push_back(clone.disks.emplace_back(std::move(*file++)).get());
    for (std::size_t link = 0; const Json& text : machine.at("hardware_addresses")) {
      const std::uint32_t attachment = setup_.layout.hosts[clone.host].attachments.at(link++);
      if (ether_addr address{}; ether_aton_r(text.get<std::string>().c_str(), &address) != nullptr)
        setup_.set_hardware_address(attachment, std::to_array(address.ether_addr_octet));
    }
  }
  return subset;
}

CloneLab::CloneLab(ShadowSetup& setup, const Json& machines, std::vector<Descriptor> files,
                   const std::filesystem::path& logs)
    : setup_(setup),
      plan_(setup.topology, mtus_in(setup), logs, excerpt_for(machines, std::move(files))),
      lab_(plan_, settings_for(setup.topology, {})),
      socket_(prepared(lab_.open_hub().socket)),
      ring_(socket_.get(), slot_size_for(setup), clone_slots, Hub::first_interface) {
  for (InterfaceId iface = 0; iface < setup.shadow.ifaces.size(); ++iface)
    ifaces_[setup.layout.attachments[setup.shadow.ifaces[iface].attachment].direction] = iface;
  const sockaddr_ll all{AF_PACKET, htons(ETH_P_ALL), 0, 0, 0, 0, {}};
  checked(bind(socket_.get(), reinterpret_cast<const sockaddr*>(&all), sizeof all),
          "attach to the shadow's interfaces");
}

void CloneLab::for_each_clone(const std::function<void(Clone&, Qmp&)>& work) {
  for (Clone& clone : clones_) {
    try {
      work(clone, clone.qmp ? *clone.qmp : clone.qmp.emplace(lab_.channels_of(clone.host).qmp));
    } catch (const RunError& error) {
      const Node& node = *setup_.layout.hosts[clone.host].node_settings;
      throw_if_stopped();
      throw RunError(
          fmt::format("the clone of {}: {}{}", node.name, error.what(), quote_log_tail(plan_.log_of(node))));
    }
  }
}

void CloneLab::start() {
  lab_.start_services();
  for_each_clone([](Clone&, Qmp& qmp) { qmp.call("query-status"); });
}

// Loads one clone at a time, since production needs CPUs too.
void CloneLab::load() {
  for_each_clone([](Clone& clone, Qmp& qmp) {
    checked(static_cast<int>(lseek(clone.memory.get(), 0, SEEK_SET)), "read its snapshot");
    qmp.call("getfd", {{"fdname", "snapshot"}}, &clone.memory);
    clone.memory = {};
    qmp.call("migrate-incoming", {{"uri", "fd:snapshot"}});
    for (; qmp.call("query-status", Json::object(), nullptr, 1h).at("status") == "inmigrate";
         throw_if_stopped())
      std::this_thread::sleep_for(2ms);
  });
}

void CloneLab::resume() {
  for_each_clone([](Clone&, Qmp& qmp) { qmp.call("cont"); });
}

CommandResult CloneLab::run_in_namespace(const Command& command) {
  const std::string& name = setup_.plan.functions[command.function].name;
  const Lab::NodeHandles node_handles = lab_.handles_of(name, true);
  const Descriptor output(checked(memfd_create("output", MFD_CLOEXEC), "keep a command's output"));
  const auto become_command = [&] {
    try {
      enter_node(node_handles.namespaces.at(2).get(), name, node_handles.hosts);
      checked(chdir(command.directory.c_str()), "enter " + command.directory.string());
      execute(command.words);
    } catch (const std::exception& error) {
      dprintf(STDERR_FILENO, "%s\n", error.what());
    }
    return 127;
  };
  ChildProcess child(
      [&] {
        for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(output.get(), stream);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        join_lab(node_handles.namespaces);
        return ChildProcess(become_command, std::nullopt).final_status();
      },
      std::nullopt);
  for (const Time end = machine_time() + command_timeout; !child.await(20ms); throw_if_stopped()) {
    if (machine_time() > end) throw RunError("its command has not ended in time");
  }
  std::string text(longest_output, '\0');
  text.resize(
      static_cast<std::size_t>(std::max<ssize_t>(pread(output.get(), text.data(), text.size(), 0), 0)));
  return {child.final_status(), text};
}

CommandResult CloneLab::run(const Command& command) {
  return at_place({fmt::format("{}: {}", command.place.text, setup_.plan.functions[command.function].name)},
                  [&] {
                    if (!setup_.is_machine(command.function)) return run_in_namespace(command);
                    const Descriptor port = lab_.channels_of(setup_.hosts[command.function]).shell;
                    GuestShell shell(port.get(), 30s);
                    const Time deadline = machine_time() + command_timeout;
                    for (const std::filesystem::path& file : command.files) shell.copy(file, deadline);
                    CommandResult result{};
                    result.status = shell.run(
                        shell_words(command.words),
                        [&](std::string_view text) {
                          result.output += text.substr(0, longest_output - result.output.size());
                        },
                        deadline);
                    return result;
                  });
}

void CloneLab::check() {
  if (const std::vector<std::string> ends = lab_.warnings(); !ends.empty())
    throw RunError("in the shadow, " + ends[0]);
}

bool CloneLab::deliver(InterfaceId iface, Bytes frame) {
  OffloadHeader none{};
  std::array<iovec, 2> parts{{{&none, sizeof none}, {const_cast<std::uint8_t*>(frame.data()), frame.size()}}};
  const std::uint32_t channel = setup_.layout.attachments[setup_.shadow.ifaces[iface].attachment].direction;
  sockaddr_ll to{AF_PACKET, 0, Hub::first_interface + static_cast<int>(channel), 0, 0, 0, {}};
  const msghdr message{&to, sizeof to, parts.data(), parts.size(), nullptr, 0, 0};
  return sendmsg(socket_.get(), &message, MSG_DONTWAIT) >= 0;
}

std::uint64_t CloneLab::receive(const std::function<void(InterfaceId, Bytes)>& take) {
  const std::size_t count = ring_.fetch(256);
  std::uint64_t lost = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::optional<KernelPacket> packet = ring_.fetched(i);
    std::optional<Segmenter> frames = packet ? packet->open() : std::nullopt;
    const auto iface = packet ? ifaces_.find(packet->channel) : ifaces_.end();
    lost += frames ? 0 : 1;
    while (frames && iface != ifaces_.end() && !frames->done())
      take(iface->second, Bytes(frame_).first(std::min(frames->next(frame_), frame_.size())));
  }
  ring_.fetch(0);
  tpacket_stats since_last_call{};
  socklen_t size = sizeof since_last_call;
  if (count > 1) getsockopt(socket_.get(), SOL_PACKET, PACKET_STATISTICS, &since_last_call, &size);
  return lost + since_last_call.tp_drops;
}

}  // namespace linksmith::shadow
