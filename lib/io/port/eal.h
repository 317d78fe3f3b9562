// Starts DPDK's Environment Abstraction Layer (EAL). It can start only once in a process, and every other
// DPDK object must be destroyed before the Eal is.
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
  std::vector<std::string> pci_devices;  // with their devargs; only PCI devices need huge pages
  Placed<std::vector<std::string>> extra;
  bool verbose = false;  // let DPDK's log through to standard error
};

// Redirects stdout or stderr to another file descriptor for the lifetime of the object.
class StreamRedirect : Immovable {
 public:
  StreamRedirect(std::FILE* stream, int target);
  ~StreamRedirect();

 private:
  void point_at(int target) const;

  std::FILE* stream_;
  Descriptor original_;
};

struct OutputCapture {
  StreamRedirect output;
  StreamRedirect errors;
};

class Eal : Immovable {
 public:
  explicit Eal(const EalOptions& options);
  ~Eal();

  // Sends stdout and stderr to DPDK's log while the result lives. The EAL and some drivers print directly.
  [[nodiscard]] OutputCapture capture_output() const;

  // The last error that DPDK logged since the previous call, as " (DPDK: ...)"; empty if there is none.
  std::string last_error();
  // The same for a PCI device that DPDK could not use when it started.
  std::string probe_error(const std::string& address) const;

 private:
  int initialise();
  std::string read_log();

  std::vector<std::string> arguments_;
  File log_;
  bool verbose_;
  long log_read_ = 0;
  std::string start_log_;
};

std::string dpdk_version();

// Throws an InputError if the user's EAL arguments select CPUs, which linksmith must do itself.
void check_eal_arguments(const Placed<std::vector<std::string>>& extra);

}  // namespace linksmith::inline port
