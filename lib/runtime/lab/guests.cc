#include "runtime/lab/guests.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "core/descriptor.h"
#include "core/machine.h"
#include "core/process/child_process.h"
#include "core/process/sockets.h"
#include "runtime/lab/guest_scripts.h"
#include "runtime/lab/guest_shell.h"
#include "runtime/lab/netlink.h"
#include "runtime/lab/paths.h"
#include "runtime/lab/spawn.h"

namespace linksmith::inline lab {
namespace {

// A TAP without a direction is a spare, which stays down and unconnected.
Descriptor make_tap(std::optional<std::uint32_t> direction) {
  Descriptor tap(checked(open("/dev/net/tun", O_RDWR | O_CLOEXEC), "open /dev/net/tun for a machine"));
  int index = Hub::first_interface + static_cast<int>(direction.value_or(0));
  if (direction) checked(ioctl(tap.get(), TUNSETIFINDEX, &index), "number a TAP");
  ifreq request{};
  request.ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR;
  checked(ioctl(tap.get(), TUNSETIFF, &request), "make a TAP");
  // The emulated link enforces the MTU, so the TAP accepts any size.
  if (direction) Netlink().bring_up_tap(index, 0xffff - 32, Hub::tap_queue);
  return tap;
}

// Returns QEMU's end.
Descriptor open_channel(Descriptor& near) {
  SocketEnds ends(SOCK_STREAM, "make a channel to a machine");
  near = std::move(ends.near);
  return std::move(ends.far);
}

void become_qemu(const QemuCommand& command, std::vector<int> descriptors) {
  const int count = static_cast<int>(descriptors.size());
  for (int& each : descriptors)
    each = checked(fcntl(each, F_DUPFD_CLOEXEC, QemuCommand::first_descriptor + count), "start QEMU");
  for (int number = QemuCommand::first_descriptor; const int each : descriptors)
    checked(dup2(each, number++), "start QEMU");
  checked(chdir(command.directory.c_str()), "enter " + command.directory.string());
  try {
    execute(command.words);
  } catch (const RunError& error) {
    const bool is_missing = std::string_view(error.what()).ends_with(system_message(ENOENT));
    throw RunError(error.what() + std::string(is_missing ? "; install the package qemu-system-x86" : ""));
  }
}

void print_output(std::string_view text) {
  static_cast<void>(write(STDOUT_FILENO, text.data(), text.size()) < 0);
}

}  // namespace

Guests::Guests(const LabPlan& plan) : plan_(plan) {
  if (plan.machines.empty()) return;
  // The kernel picks the ifindex of a spare TAP, so create the TAPs with a fixed ifindex first.
  for (const auto& [host, command] : plan.machines) {
    Guest& guest = guests_.emplace(host, Guest{plan.layout.hosts[host].node_settings}).first->second;
    for (const std::uint32_t index : plan.layout.hosts[host].attachments)
      guest.taps.push_back(make_tap(plan.layout.attachments[index].direction));
  }
  const std::vector<std::vector<IpRoute>> routes = routes_of(plan.topology, plan.layout);
  for (const auto& [number, command] : plan.machines) {
    const std::uint32_t host = number;
    start(host, command);
    Guest& guest = guests_.at(host);
    const Machine& machine = *guest.node->machine;
    if (!machine.has_shell || plan.is_clone(host)) {
      guest.setup_status = 0;
      continue;
    }
    guest.setup = spawn_work(plan.log_of(*guest.node), [&] {
      try {
        GuestShell shell(guest.shell.get(), machine.boot_timeout);
        const Time deadline = machine_time() + machine.boot_timeout;
        for (const std::filesystem::path& file : machine.files) shell.copy(file, deadline);
        return shell.run(setup_script(plan, host, routes[host]), print_output, deadline);
      } catch (const RunError&) {
        // If QEMU has exited, write nothing, so that the log ends with QEMU's own error.
        while (has_hung_up(guest.shell.get())) pause();
        throw;
      }
    });
  }
}

void Guests::start(std::uint32_t host, const QemuCommand& command) {
  Guest& guest = guests_.at(host);
  for (std::size_t i = 0; i < command.spare_taps; ++i) guest.taps.push_back(make_tap(std::nullopt));
  const Descriptor qmp = open_channel(guest.qmp);
  const Descriptor shell = open_channel(guest.shell);
  std::vector<int> descriptors{qmp.get(), shell.get()};
  for (const Descriptor& tap : guest.taps) descriptors.push_back(tap.get());
  descriptors.insert(descriptors.end(), command.disks.begin(), command.disks.end());
  guest.qemu =
      spawn_program(*guest.node, plan_.log_of(*guest.node), [&] { become_qemu(command, descriptors); });
}

std::string Guests::end_of(const Guest& guest) const {
  return fmt::format("{}: QEMU {}{}", guest.node->name, exit_status_text(guest.qemu_status.value_or(0)),
                     quote_log_tail(plan_.log_of(*guest.node)));
}

bool Guests::is_up(std::uint32_t host) const {
  const Guest& guest = guests_.at(host);
  if (guest.qemu_status) throw Error(ExitStatus::could_not_run, guest.node->place, end_of(guest));
  if (guest.setup_status.value_or(0) == 0) return guest.setup_status.has_value();
  throw Error(
      ExitStatus::could_not_run, guest.node->place,
      fmt::format("{} could not be set up{}", guest.node->name, quote_log_tail(plan_.log_of(*guest.node))));
}

pid_t Guests::type(std::uint32_t host, const std::string& script, const std::filesystem::path& output) const {
  const Guest& guest = guests_.at(host);
  return spawn_work(output, [&] {
    return GuestShell(guest.shell.get(), guest.node->machine->boot_timeout).run(script, print_output);
  });
}

std::vector<Descriptor> Guests::channels(std::uint32_t host) const {
  std::vector<Descriptor> both;
  for (const Descriptor* const channel : {&guests_.at(host).qmp, &guests_.at(host).shell})
    both.push_back(channel->copy());
  return both;
}

void Guests::note_end(pid_t process, int status) {
  for (auto& [host, guest] : guests_) {
    if (process == guest.qemu && !guest.qemu_status) guest.qemu_status = status;
    if (process == guest.setup && !guest.setup_status) guest.setup_status = status;
  }
}

std::vector<std::string> Guests::warnings() const {
  std::vector<std::string> lines;
  for (const auto& [host, guest] : guests_) {
    if (guest.qemu_status) lines.push_back(end_of(guest));
  }
  return lines;
}

}  // namespace linksmith::inline lab
