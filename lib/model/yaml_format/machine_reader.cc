#include "model/yaml_format/machine_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/decimal_value.h"
#include "core/spelling.h"
#include "core/units.h"
#include "core/yaml/command_reader.h"

namespace linksmith::inline yaml_format {
namespace {

constexpr auto machine_keys =
    std::to_array<std::string_view>({"qmp", "netdevs", "shell", "kernel", "initrd", "append", "disks",
                                     "memory", "cpus", "accel", "args", "files", "boot_timeout"});

std::filesystem::path machine_path(const YamlEntry& entry, const std::filesystem::path& directory) {
  if (entry.text().empty()) entry.refuse("the path is empty");
  return (directory / entry.text()).lexically_normal();
}

std::uint64_t parse_machine_memory(std::string_view text) {
  const std::uint64_t bytes = parse_bytes(text);
  require_range(bytes >= 16 * mebibyte && bytes <= 1024 * gibibyte, text,
                "a machine has from 16MiB to 1024GiB");
  return (bytes + mebibyte - 1) / mebibyte * mebibyte;
}

std::uint64_t parse_machine_cpus(std::string_view text) {
  const std::uint64_t count = parse_count(text);
  require_range(count >= 1 && count <= 255, text, "a machine has from 1 to 255 CPUs");
  return count;
}

void read_machine_key(const YamlEntry& key, const std::filesystem::path& directory, Machine& machine) {
  const std::string& name = key.key();
  if (name == "qmp") machine.qmp = machine_path(key, directory);
  if (name == "kernel") machine.kernel = machine_path(key, directory);
  if (name == "initrd") machine.initrd = machine_path(key, directory);
  if (name == "append") machine.append = trimmed(key.text());
  if (name == "shell") machine.has_shell = read_entry(key, parse_switch);
  if (name == "memory") machine.memory = read_entry(key, parse_machine_memory);
  if (name == "cpus") machine.cpus = read_entry(key, parse_machine_cpus);
  if (name == "args") machine.arguments = read_command(key);
  if (name == "files") machine.files = read_guest_files(key, directory);
  if (name == "boot_timeout") machine.boot_timeout = read_entry(key, parse_time_limit);
  if (name == "accel") {
    machine.accelerator =
        read_entry(key, [](std::string_view word) { return choose<Accelerator>(word, accelerator_names); });
  }
  for (const YamlEntry& item :
       name == "disks" || name == "netdevs" ? key.items() : std::vector<YamlEntry>{}) {
    if (name == "disks") machine.disks.push_back(machine_path(item, directory));
    if (name == "netdevs") machine.netdevs.push_back(trimmed(item.text()));
  }
}

}  // namespace

std::vector<std::filesystem::path> read_guest_files(const YamlEntry& entry,
                                                    const std::filesystem::path& directory) {
  std::vector<std::filesystem::path> files;
  for (const YamlEntry& item : entry.items()) {
    const std::filesystem::path file = machine_path(item, directory);
    if (std::ranges::count(files, file.filename(), &std::filesystem::path::filename) != 0)
      item.refuse(
          fmt::format("the files go into one folder, and two are named '{}'", file.filename().string()));
    files.push_back(file);
  }
  return files;
}

Machine read_machine(const YamlEntry& entry, const std::filesystem::path& directory) {
  Machine machine{entry.place()};
  const std::vector<YamlEntry> keys = entry.entries(machine_keys);
  for (const YamlEntry& key : keys) read_machine_key(key, directory, machine);
  for (const YamlEntry& key : keys) {
    const bool is_for_running = key.key() == "qmp" || key.key() == "netdevs";
    if (key.key() != "shell" && is_for_running != machine.is_already_running())
      key.refuse(is_for_running ? "this is for a machine that runs already, and is named by 'qmp'"
                                : "with 'qmp' the machine runs already, so linksmith cannot give it this");
    if ((key.key() == "initrd" || key.key() == "append") && machine.kernel.empty())
      key.refuse("this goes with 'kernel'");
    if (key.key() == "files" && !machine.has_shell)
      key.refuse("files are copied through the machine's shell");
  }
  if (!machine.is_already_running() && machine.kernel.empty() && machine.disks.empty())
    entry.refuse("give a 'kernel' or 'disks' to start it from, or the 'qmp' socket of one that runs");
  return machine;
}

}  // namespace linksmith::inline yaml_format
