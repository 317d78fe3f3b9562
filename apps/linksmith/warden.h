// A small process that, if this one is killed, kills the commands that it started and all that they did. It
// knows them by a variable in their environment, since by then they have other parents.
#pragma once

#include <optional>

#include "base/child_process.h"
#include "base/descriptor.h"

namespace linksmith {

// For the commands that are started while it lives. This process should have no other thread yet.
class Warden {
 public:
  Warden();

  pid_t process() const noexcept { return process_->id(); }

 private:
  Descriptor lifeline_;
  std::optional<ChildProcess> process_;
};

}  // namespace linksmith
