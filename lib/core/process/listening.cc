#include "core/process/listening.h"

#include <fmt/format.h>

#include <array>
#include <fstream>
#include <sstream>

#include "core/decimal_value.h"

namespace linksmith::inline process {
namespace {

bool has_port(const std::string& table, std::uint16_t port) {
  const std::string ending = fmt::format(":{:04X}", port);
  std::ifstream sockets("/proc/thread-self/net/" + table);
  for (std::string line; std::getline(sockets, line);) {
    std::array<std::string, 4> fields;  // slot, local address, remote address, state
    std::istringstream(line) >> fields[0] >> fields[1] >> fields[2] >> fields[3];
    if (fields[1].ends_with(ending) && (table.starts_with("udp") || fields[3] == "0A")) return true;
  }
  return false;
}

}  // namespace

// Check the sockstat counts first, since reading a socket table walks the sockets of the whole machine.
bool something_listens(std::optional<std::uint16_t> port) {
  for (const std::string file : {"sockstat", "sockstat6"}) {
    std::ifstream counts("/proc/thread-self/net/" + file);
    for (std::string line; std::getline(counts, line);) {
      std::string label;
      std::string unused;
      int count = 0;
      std::istringstream(line) >> label >> unused >> count;
      const std::string table = lowered(label.substr(0, label.find(':')));
      const bool counts_ports = table == "tcp" || table == "tcp6" || table == "udp" || table == "udp6";
      if (counts_ports && count > 0 && (!port || has_port(table, *port))) return true;
    }
  }
  return false;
}

}  // namespace linksmith::inline process
