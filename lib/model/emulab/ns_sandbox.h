// Runs an NS script in a safe Tcl interpreter, in a process of its own with limits on time and memory.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace linksmith::inline emulab {

struct NsRecord {
  std::size_t line;
  std::vector<std::string> words;  // as ns_language.tcl emits them; never empty
};

// Returns the script's commands in order. If the script failed, the last record is "error" and the cause.
std::vector<NsRecord> run_ns_script(const std::string& text);

}  // namespace linksmith::inline emulab
