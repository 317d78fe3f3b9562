// Builds a report as one self-contained HTML file. Text, findings and tables are static HTML; only charts and
// interactive views need JavaScript.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/input_digest.h"
#include "report/markup.h"

namespace linksmith::inline report {

// A coloured label. `tone` selects the colour: pass, fail, inconclusive or skipped.
struct Badge {
  std::string_view tone;
  std::string_view word;

  std::string markup() const;
};

// `markup` and `script` are inserted as they are; the text fields are escaped.
struct Page {
  std::string name;
  std::optional<Badge> verdict{};
  bool has_heading = true;
  std::string summary{};
  std::string markup{};
  std::string footer{};
  // JavaScript that runs after Chart.js and charts.js, and sees the parsed `data` as a variable of that name.
  // If `script` is empty, the page's Content-Security-Policy forbids all scripts.
  std::string_view script{};
  std::string data{};  // JSON

  std::string html() const;
};

// The element that a page's script draws into. The script knows it as `main`.
inline constexpr const char* script_area = "<main></main>";

// One item for findings_markup().
std::string finding_markup(Badge badge, const std::string& text);
// An HTML list of `items` followed by `warnings`. Empty if there are neither.
std::string findings_markup(std::string items, std::span<const std::string> warnings = {});
// A titled section, and a collapsible one. Both functions return "" if `markup` is empty.
std::string section_markup(const std::string& title, const std::string& markup);
std::string details_markup(const std::string& summary, const std::string& markup);

// A footer with the program and kernel versions, `method` and the inputs' hashes. The versions are this
// process's, so use it only for a result that was just measured.
std::string footer_of(const std::string& method, std::span<const InputDigest> inputs);

}  // namespace linksmith::inline report
