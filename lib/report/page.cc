#include "report/page.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "chart_helpers.h"
#include "chart_library.h"
#include "core/machine.h"
#include "page_template.h"

namespace linksmith::inline report {

std::string Badge::markup() const {
  return element("span", fmt::format("badge {}", tone), escaped(std::string(word)));
}

std::string finding_markup(Badge badge, const std::string& text) {
  return element("li", "", badge.markup() + ' ' + escaped(text));
}

std::string findings_markup(std::string items, std::span<const std::string> warnings) {
  for (const std::string& warning : warnings) items += finding_markup({"inconclusive", "warning"}, warning);
  return items.empty() ? "" : element("ul", "findings", items);
}

std::string section_markup(const std::string& title, const std::string& markup) {
  return markup.empty() ? "" : element("h2", "", escaped(title)) + markup;
}

std::string details_markup(const std::string& summary, const std::string& markup) {
  return markup.empty() ? "" : element("details", "", element("summary", "", escaped(summary)) + markup);
}

std::string footer_of(const std::string& method, std::span<const InputDigest> inputs) {
  std::string footer = fmt::format("linksmith {}, {}. {}", LINKSMITH_VERSION, kernel_name(), method);
  for (const InputDigest& input : inputs)
    footer += fmt::format(" {} has the SHA-256 {}.", input.path.string(), input.sha256);
  return footer;
}

std::string Page::html() const {
  std::string body =
      has_heading ? element("h1", "", escaped(name) + (verdict ? ' ' + verdict->markup() : "")) : "";
  if (!summary.empty()) body += element("p", "", escaped(summary));
  body += markup + element("footer", "", escaped(footer));
  if (!script.empty()) {
    // Escaping '<' keeps the data from closing its <script> element. In JSON, '<' occurs only inside strings,
    // where the escape is equivalent.
    body += fmt::format(
        "<noscript>The charts need JavaScript.</noscript>\n"
        "<script type=\"application/json\" id=\"data\">{}</script>\n"
        "<script>{}</script>\n<script>\n{}\n{}</script>",
        boost::replace_all_copy(data, "<", "\\u003c"), chart_library, chart_helpers, script);
  }
  // Escaped text cannot look like any of these markers.
  std::string page = page_template;
  boost::replace_first(page, "<!--scripts-->", script.empty() ? "'none'" : "'unsafe-inline'");
  boost::replace_first(page, "<!--title-->",
                       escaped(verdict ? fmt::format("{}: {}", name, verdict->word) : name));
  boost::replace_first(page, "<!--body-->", body);
  return page;
}

}  // namespace linksmith::inline report
