// What `verify` and `run --verify` share: the options that say how to check, and the checking itself.
#pragma once

#include <optional>

#include "base/output_file.h"
#include "command_line.h"
#include "verify/verification.h"
#include "verify/verifier.h"

namespace linksmith {

void add_check_options(CommandLine& line);
// The first of them that was given.
std::optional<std::string_view> given_check_option(const CommandLine& line);

// One verification, from its options to its files.
class Inspection {
 public:
  // Reads the file a second time, and opens the reports, so that nothing is measured in vain.
  Inspection(const CommandLine& line, Mode mode, const Topology& expected, std::optional<Topology> actual);

  // Whether there is any point in measuring.
  bool stands() const { return expectation_.stands(); }
  // Shows its progress on a terminal.
  void measure(ProbeNetwork& network);
  Verification& result() noexcept { return result_; }
  void write_reports();

 private:
  Expectation expectation_;
  Verification result_;
  std::optional<OutputFile> junit_;
  std::optional<OutputFile> html_;
};

}  // namespace linksmith
