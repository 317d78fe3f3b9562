#include "runtime/lab/qemu_command.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "runtime/lab/lab_plan.h"

namespace linksmith::inline lab {
namespace {

// Check the CPU too: some hosts have /dev/kvm without VT-x or AMD-V, and run only specially built kernels.
std::string why_no_kvm() {
  std::ifstream cpus("/proc/cpuinfo");
  const auto is_extension = [](const std::string& flag) { return flag == "vmx" || flag == "svm"; };
  if (std::none_of(std::istream_iterator<std::string>(cpus), {}, is_extension))
    return "this CPU offers neither VT-x nor AMD-V";
  return access("/dev/kvm", R_OK | W_OK) == 0 ? "" : "/dev/kvm cannot be opened: " + system_message(errno);
}

// QEMU omits memory barriers when maxcpus is 1, although devices run in another thread. A virtio queue can
// then miss a notification, and with event_idx it never gets another.
std::vector<std::string> software_emulation(std::uint64_t cpus) {
  return {"-accel",  "tcg",
          "-smp",    cpus == 1 ? "1,maxcpus=2" : std::to_string(cpus),
          "-global", "virtio-net-device.event_idx=off"};
}

std::string readable(const std::filesystem::path& file, const Place& place) {
  if (access(file.c_str(), R_OK) == 0) return file;
  throw InputError(place, fmt::format("cannot read {}: {}", file.string(), system_message(errno)));
}

}  // namespace

std::vector<std::string> qemu_channels() {
  return {"-chardev", fmt::format("socket,id=linksmith-qmp,fd={}", QemuCommand::first_descriptor),
          "-mon",     "linksmith-qmp,mode=control",
          "-chardev", fmt::format("socket,id={},fd={}", shell_device, QemuCommand::first_descriptor + 1)};
}

std::string qemu_value(const std::string& text) {
  std::string value;
  for (const char c : text) value.append(c == ',' ? 2 : 1, c);
  return value;
}

QemuCommand qemu_command(const LabPlan& plan, std::uint32_t host) {
  const Node& node = *plan.layout.hosts[host].node_settings;
  const Machine& machine = *node.machine;
  QemuCommand command{{"qemu-system-x86_64", "-nodefaults", "-no-reboot", "-display", "none"},
                      node.directory};
  const auto add = [&](const std::vector<std::string>& words) {
    command.words.insert(command.words.end(), words.begin(), words.end());
  };
  const std::string no_kvm = machine.accelerator == Accelerator::tcg ? "it is not wanted" : why_no_kvm();
  if (machine.accelerator == Accelerator::kvm && !no_kvm.empty())
    throw Error(ExitStatus::could_not_run, machine.place, "KVM is not usable: " + no_kvm);
  add(no_kvm.empty()
          ? std::vector<std::string>{"-accel", "kvm", "-cpu", "host", "-smp", std::to_string(machine.cpus)}
          : software_emulation(machine.cpus));
  add({"-name", qemu_value(node.name), "-m", fmt::format("{}M", machine.memory / mebibyte)});
  add(qemu_channels());
  add({"-serial", "stdio", "-serial", fmt::format("chardev:{}", shell_device)});
  if (!machine.kernel.empty())
    add({"-kernel", readable(machine.kernel, machine.place), "-append",
         "console=ttyS0 quiet panic=-1 " + machine.append});
  if (!machine.initrd.empty()) add({"-initrd", readable(machine.initrd, machine.place)});
  int tap = QemuCommand::first_tap;
  for (const std::uint32_t index : plan.layout.hosts[host].attachments) {
    const Attachment& attachment = plan.layout.attachments[index];
    // With offloads off, the guest sends frames as they would appear on a wire.
    add({"-netdev", fmt::format("tap,id={},fd={}", attachment.name, tap++), "-device",
         fmt::format("virtio-net-pci,netdev={},mac={:02x},romfile=,rx_queue_size=1024,csum=off,host_tso4=off,"
                     "host_tso6=off,host_ecn=off,host_ufo=off",
                     attachment.name, fmt::join(plan.hardware_address(attachment), ":"))});
  }
  for (const std::filesystem::path& disk : machine.disks) {
    add({"-drive", fmt::format("if=virtio,format={},file={}", disk.extension() == ".qcow2" ? "qcow2" : "raw",
                               qemu_value(readable(disk, machine.place)))});
  }
  for (const std::filesystem::path& file : machine.files) readable(file, machine.place);
  add(machine.arguments);
  return command;
}

}  // namespace linksmith::inline lab
