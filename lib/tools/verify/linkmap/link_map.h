// A second reader of topologies, so that a file which the emulator misreads is not also expected to be what
// it misread. It is written apart on purpose, and shares only yaml-cpp and libtcl with the first. It reads
// only who is joined to whom, at what rate, delay and loss, and it leaves complaints about the file to the
// first reader.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace linksmith::linkmap {

// A direction of a link, or a leg of a LAN, whose switch has the LAN's name.
struct Way {
  std::string link;
  std::string from;
  std::string to;
  double rate = 0;                 // bit/s; 0 for no limit
  double delay = 0;                // seconds
  std::optional<double> loss = 0;  // nothing for a model with states or a correlation
};

// Both throw a std::exception for text that they cannot read.
std::vector<Way> read_yaml(const std::string& text);
std::vector<Way> read_ns(const std::string& text);

}  // namespace linksmith::linkmap
