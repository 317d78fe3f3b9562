// One run of verify, from reading the expected topology to writing the report files.
#pragma once

#include <filesystem>
#include <optional>

#include "core/files/output_file.h"
#include "tools/verify/verification.h"
#include "tools/verify/verifier.h"

namespace linksmith::verify {

struct ReportFiles {
  std::optional<std::filesystem::path> junit;
  std::optional<std::filesystem::path> html;
};

class Session {
 public:
  // Runs the second reader and opens the report files, so that errors show before anything is measured.
  Session(Mode mode, const VerifySettings& verify_settings, const Topology& expected,
          std::optional<Topology> actual, const ReportFiles& files);

  // False if the two readers disagree, so that there is no point in measuring.
  bool readers_agree() const { return expectation_.readers_agree(); }
  // Shows progress if there is a terminal.
  void measure(ProbeNetwork& network);
  Verification& result() noexcept { return result_; }
  void write_reports();

 private:
  Expectation expectation_;
  Verification result_;
  std::optional<OutputFile> junit_;
  std::optional<OutputFile> html_;
};

}  // namespace linksmith::verify
