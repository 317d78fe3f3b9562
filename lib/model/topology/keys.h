// The keys of a whole topology that take one value, with their limits. A topology file and the flags of the
// same names both go through this table. The readers throw an InputError without a place.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "link/effects/descriptor.h"
#include "model/topology/key_files.h"
#include "model/topology/topology.h"

namespace linksmith::inline topology {

// One that sets every key of a link.
Change change_to(const Conditions& values);

// A key for the whole topology.
struct RunKey {
  std::string_view name;
  std::string_view value_name;
  std::string_view help;
  void (*read)(Topology&, std::string_view, const Place&);
  std::string (*write)(const Topology&);
  // For a key that a file may also give as a list: the text that means the same.
  std::string (*join)(const std::vector<std::string>&) = nullptr;
};

std::span<const RunKey> run_keys();

// A list of CPUs, such as 2,4-5.
std::vector<unsigned> read_cores(std::string_view text);

// A worker's number, or a count of them.
std::uint32_t parse_worker(std::string_view text);

}  // namespace linksmith::inline topology
