// The result of a command, in each form that it has. Every command hands one of these to the same code, which
// prints it and writes its files. A form is computed only when it is asked for.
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
  // Writes results.json, and those of runs.csv, junit.xml and report.html for which it has a form.
  void write(const std::filesystem::path& folder) const;
};

// Binds functions such as results_as_text() to their result, which must outlive the report.
template <class Result, class... Writers>
Report report_from(const Result& result, Writers... writers) {
  return {Report::Form([&result, writers] { return writers(result); })...};
}

}  // namespace linksmith::inline report
