// DPDK's environment. It starts once in a process, and everything of DPDK's must be gone before it is.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/descriptor.h"
#include "core/files/input_file.h"
#include "core/immovable.h"
#include "model/topology/topology.h"

namespace linksmith::inline port {

struct EalOptions {
  unsigned worker_cpu = 0;
  std::uint64_t pool_bytes = 0;
  std::vector<std::string> pci_devices;  // with their drivers' arguments; huge pages are used only for these
  Placed<std::vector<std::string>> extra;
  bool verbose = false;  // let DPDK's log through to standard error
};

// Points a standard stream elsewhere for a while.
class Diversion : Immovable {
 public:
  Diversion(std::FILE* stream, int target);
  ~Diversion();

 private:
  void point_at(int target) const;

  std::FILE* stream_;
  Descriptor original_;
};

struct Hush {
  Diversion output;
  Diversion errors;
};

class Eal : Immovable {
 public:
  explicit Eal(const EalOptions& options);
  ~Eal();

  // While the result lives, what is printed goes to the log: the EAL and some drivers print past it.
  [[nodiscard]] Hush hush() const;

  // The last thing that DPDK complained of since the previous call, as " (DPDK: ...)"; or nothing.
  std::string complaint();

 private:
  int initialise();

  std::vector<std::string> arguments_;
  File log_;
  bool verbose_;
  long log_read_ = 0;
};

std::string dpdk_version();

// Throws an InputError for those of a user's that linksmith must choose itself.
void check_eal_arguments(const Placed<std::vector<std::string>>& extra);

}  // namespace linksmith::inline port
