#include "report/markup.h"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "chart_helpers.h"
#include "chart_library.h"
#include "page_template.h"

namespace linksmith {

std::string escaped(const std::string& text) {
  std::string safe = boost::locale::conv::utf_to_utf<char>(text);
  std::erase_if(safe, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; });
  // XML forbids these two as well.
  for (const char* const no_character : {"\xef\xbf\xbe", "\xef\xbf\xbf"})
    boost::replace_all(safe, no_character, "\ufffd");
  for (const auto& [special, entity] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
    boost::replace_all(safe, special, entity);
  return safe;
}

std::string element(std::string_view tag, std::string_view classes, const std::string& inner) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, classes.empty() ? "" : fmt::format(" class=\"{}\"", classes),
                     inner);
}

namespace {

std::string filled_page(const std::string& title, const char* scripts, const std::string& body) {
  // Escaped text cannot look like any of these.
  std::string page = boost::replace_first_copy(std::string(page_template), "<!--scripts-->", scripts);
  boost::replace_first(page, "<!--title-->", escaped(title));
  boost::replace_first(page, "<!--body-->", body);
  return page;
}

}  // namespace

std::string html_page(const std::string& title, const std::string& body) {
  return filled_page(title, "'none'", body);
}

std::string chart_page(const std::string& title, std::string_view script, const std::string& json) {
  // In JSON, a '<' can only be within a string, where this means the same and ends no element.
  const std::string data = boost::replace_all_copy(json, "<", "\\u003c");
  return filled_page(title, "'unsafe-inline'",
                     fmt::format("<noscript>This page needs JavaScript.</noscript>\n"
                                 "<script type=\"application/json\" id=\"data\">{}</script>\n"
                                 "<script>{}</script>\n<script>\n{}\n{}</script>",
                                 data, chart_library, chart_helpers, script));
}

}  // namespace linksmith
