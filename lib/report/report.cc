#include "report/report.h"

#include <fmt/format.h>

#include "core/files/output_file.h"

namespace linksmith::inline report {

void Report::print(bool as_json, std::FILE* text_stream) const {
  fmt::print(as_json ? stdout : text_stream, "{}", as_json ? json() : text());
}

void Report::write(const std::filesystem::path& folder) const {
  for (const auto& [name, form] : {std::pair{"results.json", &json},
                                   {"runs.csv", &csv},
                                   {"junit.xml", &junit},
                                   {"report.html", &page}}) {
    if (*form) write_file(folder / name, (*form)());
  }
}

}  // namespace linksmith::inline report
