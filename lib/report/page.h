// A report as one HTML file that needs no other. Its text, findings and tables are written here. Only charts
// and interactive views need a script.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include "core/input_digest.h"
#include "report/markup.h"

namespace linksmith::inline report {

// A `tone` is pass, fail, inconclusive or skipped, and sets a colour.
struct Badge {
  std::string_view tone;
  std::string_view word;

  std::string markup() const;
};

// Only what is called markup goes into the page unescaped.
struct Page {
  std::string name;
  std::optional<Badge> verdict{};
  bool has_heading = true;
  std::string summary{};
  std::string markup{};
  std::string footer{};
  // It runs after Chart.js and the helpers in charts.js, and finds `data` parsed under that name. Without
  // one, the page forbids all scripts.
  std::string_view script{};
  std::string data{};  // JSON

  std::string html() const;
};

// The element in which a script finds its place, as `main`.
inline constexpr const char* script_area = "<main></main>";

// One item for findings_markup().
std::string finding_markup(Badge badge, const std::string& text);
// A list of the items and then the warnings, or nothing if there are none.
std::string findings_markup(std::string items, std::span<const std::string> warnings = {});
// These two are empty if `markup` is.
std::string section_markup(const std::string& title, const std::string& markup);
std::string folded_markup(const std::string& summary, const std::string& markup);

// For a result that this process has just measured: the program, the kernel, `method` and the inputs' hashes.
std::string footer_of(const std::string& method, std::span<const InputDigest> inputs);

}  // namespace linksmith::inline report
