// The table of single-valued top-level keys, such as `seed` and `cores`, with their limits. Topology files
// and the flags of the same names both use it. The parsers throw an InputError without a source location.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "link/effects/descriptor.h"
#include "model/topology/key_files.h"
#include "model/topology/topology.h"

namespace linksmith::inline topology {

// Returns a Change that sets every link key to its value in `values`.
Change change_to(const Conditions& values);

// A key for the whole topology.
struct RunKey {
  std::string_view name;
  std::string_view value_name;
  std::string_view help;
  void (*read)(Topology&, std::string_view, const Place&);
  std::string (*write)(const Topology&);
  // Converts a YAML list to the equivalent single string. Null if the key does not accept a list.
  std::string (*join)(const std::vector<std::string>&) = nullptr;
};

std::span<const RunKey> run_keys();

// Parses a CPU list such as 2,4-5.
std::vector<unsigned> read_cores(std::string_view text);

// Parses a worker number or a worker count.
std::uint32_t parse_worker(std::string_view text);

}  // namespace linksmith::inline topology
