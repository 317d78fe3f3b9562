// A lab's virtual machines. A VM connects to the hub by TAP devices, as a namespace does by veth pairs.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/descriptor.h"
#include "runtime/lab/lab_plan.h"

namespace linksmith::inline lab {

// Used by the lab's init process (PID 1), in the hub namespace.
class Guests {
 public:
  // Starts every VM, and configures each in the background once it has booted. Throws an Error.
  explicit Guests(const LabPlan& plan);

  // Whether the VM has been configured. Throws an Error if QEMU has exited or the setup has failed.
  bool is_up(std::uint32_t host) const;
  // Forks a child that runs `script` in the guest's shell and exits with the script's status.
  pid_t type(std::uint32_t host, const std::string& script, const std::filesystem::path& output) const;
  // Returns the VM's QMP socket and its shell's serial port.
  std::vector<Descriptor> channels(std::uint32_t host) const;

  void note_end(pid_t process, int status);
  // One warning for each VM that has exited.
  std::vector<std::string> warnings() const;

 private:
  struct Guest {
    const Node* node;
    // Kept open, so that frames for a VM that has exited do not at once count as the emulator's drops.
    std::vector<Descriptor> taps{};
    Descriptor qmp{};
    Descriptor shell{};
    pid_t qemu = 0;
    pid_t setup = 0;
    std::optional<int> qemu_status{};
    std::optional<int> setup_status{};
  };

  void start(std::uint32_t host, const QemuCommand& command);
  std::string end_of(const Guest& guest) const;

  const LabPlan& plan_;
  std::map<std::uint32_t, Guest> guests_;
};

}  // namespace linksmith::inline lab
