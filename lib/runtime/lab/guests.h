// A lab's virtual machines. Each has a TAP in the hub where a namespace has a veth.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/descriptor.h"
#include "runtime/lab/lab_plan.h"

namespace linksmith::inline lab {

// For the lab's first process, in the hub.
class Guests {
 public:
  // Starts them all, and sets each up once it has booted. Throws an Error.
  explicit Guests(const LabPlan& plan);

  // Whether it has been set up. Throws an Error if it will not be.
  bool is_up(std::uint32_t host) const;
  // A child that types `script` at its shell, and ends with that one's status.
  pid_t type(std::uint32_t host, const std::string& script, const std::filesystem::path& output) const;
  // QMP, and the shell's serial port.
  std::vector<Descriptor> channels(std::uint32_t host) const;

  void note_end(pid_t process, int status);
  // Of those that have ended.
  std::vector<std::string> warnings() const;

 private:
  struct Guest {
    const Node* node;
    // With these open, what is sent to a machine that has ended is not the emulator's loss at once.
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
