#include "tools/shadow/clone/clone_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/parameter_list.h"
#include "tools/shadow/clone/qemu_options.h"

namespace linksmith::shadow::inline clone {
namespace {

constexpr std::string_view kept_flags =
    "nodefaults no-user-config no-reboot no-shutdown no-hpet no-acpi no-fd-bootchk enable-kvm usb "
    "only-migratable";
constexpr std::string_view dropped_flags = "S s daemonize nographic snapshot mem-prealloc";
constexpr std::string_view kept_options =
    "machine M cpu m smp accel kernel initrd append bios L global rtc name uuid smbios boot vga numa fw_cfg "
    "acpitable k action watchdog-action compat";
constexpr std::string_view dropped_options =
    "display vnc spice qmp qmp-pretty monitor mon pidfile D d trace msg gdb incoming loadvm sandbox runas "
    "run-with chroot mem-path overcommit add-fd blockdev";
constexpr std::string_view rewritten_options =
    "netdev nic device object chardev serial parallel drive hda hdb hdc hdd cdrom audio audiodev";
// These devices access the host directly, and not through a back end that could be replaced.
constexpr std::string_view host_devices =
    "vfio- vhost- usb-host usb-mtp u2f- canokey ccid-card-emulated loader guest-loader ivshmem virtio-9p "
    "scsi-generic scsi-block virtio-input-host";

bool is_among(std::string_view list, const std::string& name) {
  return std::ranges::count(split_words(list), name) != 0;
}

[[noreturn]] void refuse_to_clone(const std::string& what) {
  throw InputError(
      fmt::format("it was started with '{}', of which linksmith cannot give a clone its own", what));
}

struct QemuOption {
  std::string name;
  std::string value;
};

std::vector<QemuOption> options_in(const std::vector<std::string>& words) {
  std::vector<QemuOption> options;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string name = words[i].substr(std::min(words[i].find_first_not_of('-'), words[i].size()));
    if (!words[i].starts_with('-')) {
      options.push_back({"hda", name});
    } else if (is_among(kept_flags, name) || is_among(dropped_flags, name)) {
      options.push_back({name, ""});
    } else if (i + 1 < words.size() && (is_among(kept_options, name) || is_among(dropped_options, name) ||
                                        is_among(rewritten_options, name))) {
      options.push_back({name, words[++i]});
    } else {
      refuse_to_clone(words[i]);
    }
  }
  return options;
}

class CommandRewriter {
 public:
  explicit CommandRewriter(const Original& original)
      : original_(original), options_(options_in(original.words)) {}

  CloneCommand rewrite() {
    clone_.qemu.words = qemu_channels();
    clone_.qemu.words.insert(clone_.qemu.words.begin(), original_.words.at(0));
    clone_.qemu.words.insert(clone_.qemu.words.end(), {"-display", "none", "-S", "-incoming", "defer"});
    assign_taps();
    const auto ports = std::ranges::count_if(options_, is_serial_port);
    serial_ports_before_shell_ = std::min<std::ptrdiff_t>(ports - 1, 1);
    if (ports == 0 && !has("nodefaults") && !has("serial"))
      add("serial", fmt::format("chardev:{}", shell_device));
    for (std::size_t i = 0; i < original_.disks.size(); ++i) {
      if (!original_.disks[i].is_drive)
        add("blockdev", fmt::format("node-name={},{}", original_.disks[i].node, copy_of_disk(i)));
    }
    for (std::size_t i = 0; i < options_.size(); ++i) take(options_[i], i);
    return clone_;
  }

 private:
  static bool is_serial_port(const QemuOption& option) {
    return (option.name == "serial" && option.value != "none") ||
           (option.name == "device" && QemuOptions(option.value, "driver")["driver"] == "isa-serial");
  }

  static bool is_netdev(const QemuOption& option) {
    return (option.name == "netdev" || option.name == "nic") && option.value != "none";
  }
  static bool is_user_network(const QemuOption& option) {
    return is_netdev(option) && QemuOptions(option.value, "type")["type"] == "user";
  }

  bool has(const std::string& name) const {
    return std::ranges::count(options_, name, &QemuOption::name) != 0;
  }
  void add(const std::string& name, const std::string& value) {
    clone_.qemu.words.insert(clone_.qemu.words.end(), {'-' + name, value});
  }

  void assign_taps() {
    std::vector<std::size_t> unnamed;
    std::vector<std::size_t> free_links;
    for (std::size_t i = 0; i < options_.size(); ++i) {
      if (is_netdev(options_[i]) && !is_user_network(options_[i])) unnamed.push_back(i);
    }
    for (std::size_t link = 0; link < original_.netdevs.size(); ++link) {
      const auto found = std::ranges::find_if(unnamed, [&](std::size_t i) {
        const QemuOptions netdev(options_[i].value, "type");
        return netdev["id"] == original_.netdevs[link] || netdev["ifname"] == original_.netdevs[link];
      });
      if (found == unnamed.end()) {
        free_links.push_back(link);
        continue;
      }
      taps_[*found] = link;
      unnamed.erase(found);
    }
    if (!free_links.empty() && free_links.size() != unnamed.size()) {
      throw InputError(
          fmt::format("none of its -netdev options is known to be behind '{}'; list their ids as 'netdevs', "
                      "in the order of its links",
                      original_.netdevs[free_links[0]]));
    }
    for (std::size_t i = 0; i < unnamed.size(); ++i)
      taps_[unnamed[i]] =
          free_links.empty() ? original_.netdevs.size() + clone_.qemu.spare_taps++ : free_links[i];
    clone_.hardware_addresses.resize(original_.netdevs.size());
  }

  std::string copy_of_disk(std::size_t index) const {
    return fmt::format(
        "driver=raw,file.driver=file,file.locking=off,cache.no-flush=on,file.filename=/proc/self/fd/{}",
        QemuCommand::first_tap + taps_.size() + index);
  }

  void add_drive(const QemuOptions& drive) {
    const std::string place =
        drive.only({"if", "index", "id", "media", "bus", "unit", "readonly", "read-only"});
    if (!drive.has("file")) return add("drive", place.substr(std::min<std::size_t>(place.size(), 1)));
    while (next_disk_ < original_.disks.size() && !original_.disks[next_disk_].is_drive) ++next_disk_;
    if (next_disk_ == original_.disks.size())
      throw InputError("a medium that it was started with has been taken out");
    add("drive", copy_of_disk(next_disk_++) + place);
  }

  void add_netdev(const QemuOption& option, std::size_t tap) {
    const QemuOptions netdev(option.value, "type");
    if ((!netdev["queues"].empty() && netdev["queues"] != "1") || !netdev["fds"].empty())
      refuse_to_clone(fmt::format("-{} {}", option.name, option.value));
    add(option.name,
        fmt::format("tap,fd={}{}", QemuCommand::first_tap + tap, netdev.only({"id", "model", "mac"})));
    if (tap < original_.netdevs.size() && option.name == "nic")
      clone_.hardware_addresses[tap] = netdev["mac"];
  }

  void add_device(const QemuOption& option) {
    QemuOptions device(option.value, "driver");
    if (std::ranges::any_of(split_words(host_devices),
                            [&](const auto& name) { return device["driver"].starts_with(name); }))
      refuse_to_clone("-device " + device["driver"]);
    for (const auto& [index, tap] : taps_) {
      if (tap < original_.netdevs.size() && !device["netdev"].empty() &&
          QemuOptions(options_[index].value, "type")["id"] == device["netdev"])
        clone_.hardware_addresses[tap] = device["mac"];
    }
    if (!is_serial_port(option) || serial_ports_before_shell_-- != 0) return add("device", option.value);
    device.set("chardev", shell_device);
    add("device", device.text());
  }

  void add_object(const QemuOptions& object) {
    const std::string type = object["qom-type"];
    if (type.starts_with("memory-backend-"))
      return add("object",
                 "memory-backend-ram" + object.only({"id", "size", "x-use-canonical-path-for-ramblock-id"}));
    if (type.starts_with("rng-")) return add("object", "rng-builtin" + object.only({"id"}));
    if (type == "iothread") return add("object", type + object.only({"id"}));
    if (!type.starts_with("filter-") && !type.starts_with("tls-") && type != "secret" &&
        type != "throttle-group")
      refuse_to_clone("-object " + type);
  }

  // The first serial port goes to the log, and the second has the shell. A sole port has the shell.
  std::string serial_port() {
    const std::ptrdiff_t before_shell = serial_ports_before_shell_--;
    return before_shell > 0 ? "stdio" : before_shell == 0 ? fmt::format("chardev:{}", shell_device) : "null";
  }

  void take(const QemuOption& option, std::size_t index) {
    const auto& [name, value] = option;
    if (is_among(kept_flags, name)) clone_.qemu.words.push_back('-' + name);
    if (is_among(kept_options, name) || (value == "none" && is_among(rewritten_options, name)))
      return add(name, value);
    if (taps_.contains(index)) add_netdev(option, taps_[index]);
    // A user-mode network has state in the snapshot, so it must stay, but is isolated.
    if (is_user_network(option))
      add(name,
          "user,restrict=on" +
              QemuOptions(value, "type").only({"id", "model", "mac", "net", "host", "dns", "dhcpstart"}));
    if (name == "device") add_device(option);
    if (name == "object") add_object(QemuOptions(value, "qom-type"));
    if (name.starts_with("audio")) add(name, "none" + QemuOptions(value, "driver").only({"id", "model"}));
    if (name == "serial") add(name, serial_port());
    if (name == "parallel") add(name, "null");
    if (name == "chardev" && !QemuOptions(value, "backend")["id"].starts_with("linksmith-"))
      add(name, "null" + QemuOptions(value, "backend").only({"id", "mux"}));
    if (name == "drive") add_drive(QemuOptions(value, "file"));
    if (name == "cdrom") add_drive(QemuOptions("file=,index=2,media=cdrom", ""));
    if (name.starts_with("hd"))
      add_drive(QemuOptions(fmt::format("file=,index={},media=disk", name[2] - 'a'), ""));
  }

  const Original& original_;
  std::vector<QemuOption> options_;
  std::map<std::size_t, std::size_t> taps_;  // by option
  std::ptrdiff_t serial_ports_before_shell_ = 0;
  std::size_t next_disk_ = 0;
  CloneCommand clone_;
};

}  // namespace

CloneCommand clone_command(const Original& original) { return CommandRewriter(original).rewrite(); }

}  // namespace linksmith::shadow::inline clone
