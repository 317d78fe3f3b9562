// Makes a lab's namespaces and what is in them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/descriptor.h"
#include "runtime/lab/lab_plan.h"

namespace linksmith::inline lab {

// The namespaces last as long as their descriptors, and the processes in them.
struct LabNamespaces {
  Descriptor hub;
  std::vector<Descriptor> nodes;  // by host; none for one that has ports
};

// The calling thread's network namespace must be a new one, which becomes the hub. `buffers` is by host.
// Throws an Error.
LabNamespaces build_lab(const LabPlan& plan, std::span<const std::uint64_t> buffers);

// While it lives, the calling thread is in a node's network namespace.
class Visit : Immovable {
 public:
  Visit(const LabNamespaces& namespaces, std::size_t host);
  ~Visit();

 private:
  int hub_;
};

}  // namespace linksmith::inline lab
