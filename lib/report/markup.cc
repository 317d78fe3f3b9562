#include "report/markup.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>

namespace linksmith::inline report {

std::string escaped(const std::string& text) {
  std::string safe = boost::locale::conv::utf_to_utf<char>(text);
  std::erase_if(safe, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; });
  // XML also forbids U+FFFE and U+FFFF.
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

}  // namespace linksmith::inline report
