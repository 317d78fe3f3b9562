#include "report/markup.h"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "page_template.h"

namespace linksmith {

std::string escaped(const std::string& text) {
  std::string safe = boost::locale::conv::utf_to_utf<char>(text);
  std::erase_if(safe, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; });
  for (const auto& [special, entity] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
    boost::replace_all(safe, special, entity);
  return safe;
}

std::string element(std::string_view tag, std::string_view classes, const std::string& inner) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, classes.empty() ? "" : fmt::format(" class=\"{}\"", classes),
                     inner);
}

std::string html_page(const std::string& title, const std::string& body) {
  // Escaped text cannot look like either of these.
  return boost::replace_first_copy(
      boost::replace_first_copy(std::string(page_template), "<!--title-->", escaped(title)), "<!--body-->",
      body);
}

}  // namespace linksmith
