// The keys that take one value, with their limits. A topology file and the flags of the same names both go
// through these tables. The readers throw an InputError without a place.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "topology/topology.h"

namespace linksmith {

struct LinkKey {
  std::string_view name;
  std::string_view value_name;
  std::string_view help;
  void (*read)(Shaping&, std::string_view);
  // Text that `read` turns back into the same value; empty if the key is not set.
  std::string (*write)(const Shaping&);
};

std::span<const LinkKey> link_keys();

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

std::string to_text(QueueSize size);

}  // namespace linksmith
