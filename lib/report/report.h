// A command's result in each of its output formats. All commands print and save their results through Report.
// A format is rendered only when it is needed.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <string>

namespace linksmith::inline report {

struct Report {
  using Form = std::function<std::string()>;

  Form text;
  Form json;
  Form page{};
  Form junit{};
  Form csv{};

  // JSON always goes to standard output.
  void print(bool as_json, std::FILE* text_stream = stdout) const;
  // Writes results.json, and also runs.csv, junit.xml and report.html if the report has those formats.
  void write(const std::filesystem::path& folder) const;
};

// Binds functions such as results_as_text() to their result, which must outlive the report.
template <class Result, class... Writers>
Report report_from(const Result& result, Writers... writers) {
  return {Report::Form([&result, writers] { return writers(result); })...};
}

}  // namespace linksmith::inline report
