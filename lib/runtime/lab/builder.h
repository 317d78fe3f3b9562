// Creates a lab's network namespaces, with their interfaces, addresses and routes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/descriptor.h"
#include "runtime/lab/lab_plan.h"

namespace linksmith::inline lab {

// A namespace lives for as long as its descriptor is open or a process is in it.
struct LabNamespaces {
  Descriptor hub;
  std::vector<Descriptor> nodes;  // by host; not open for a host that is not a namespace
};

// The calling thread must be in a new network namespace, which becomes the hub. `buffers` has each host's TCP
// buffer limit in bytes. Throws an Error.
LabNamespaces build_lab(const LabPlan& plan, std::span<const std::uint64_t> buffers);

// Moves the calling thread into a node's network namespace, and back to the hub at the end of the scope.
class NetnsGuard : Immovable {
 public:
  NetnsGuard(const LabNamespaces& namespaces, std::size_t host);
  ~NetnsGuard();

 private:
  int hub_;
};

}  // namespace linksmith::inline lab
