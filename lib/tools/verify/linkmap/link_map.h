// A second, independent reader of topology files. Without it, a file that the emulator misreads would be
// verified against the same misreading. It shares only yaml-cpp and libtcl with the emulator's reader. It
// reads only membership, rates, delays and loss, and leaves the validation of the file to the emulator's
// reader.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace linksmith::linkmap {

// A direction of a link, or a leg of a LAN. A LAN's switch has the LAN's name.
struct MapDirection {
  std::string link;
  std::string from;
  std::string to;
  double rate = 0;                 // bit/s; 0 for no limit
  double delay = 0;                // seconds
  std::optional<double> loss = 0;  // nullopt for a stateful or correlated loss model
};

// Both throw a std::exception for text that they cannot read.
std::vector<MapDirection> read_yaml(const std::string& text);
std::vector<MapDirection> read_ns(const std::string& text);

}  // namespace linksmith::linkmap
