#include "model/emulab/ns_text.h"

#include <algorithm>
#include <sstream>

namespace linksmith::inline emulab {

std::string without_trailing_blanks(const std::string& script) {
  std::string plain;
  for (const char letter : script) {
    if (letter == '\n' || letter == '\r') plain.erase(plain.find_last_not_of(" \t") + 1);
    plain += letter;
  }
  return plain;
}

std::string tcl_hint(const std::string& script, std::size_t line) {
  std::istringstream lines(script);
  std::string text;
  while (line-- > 0) std::getline(lines, text);
  const auto is_foreign = [](unsigned char letter) { return letter > 127; };
  const auto ends_name = [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; };
  for (auto at = text.begin(); (at = std::find(at, text.end(), '$')) != text.end();) {
    at = std::find_if(at + 1, text.end(), ends_name);
    if (at != text.end() && is_foreign(static_cast<unsigned char>(*at)))
      return "; in Tcl, a name that is not ASCII needs braces, as in ${name}";
  }
  const std::size_t hash = text.find('#');
  const std::size_t before =
      hash == std::string::npos || hash == 0 ? std::string::npos : text.find_last_not_of(" \t", hash - 1);
  return before != std::string::npos && before + 1 != hash && text[before] != ';'
             ? "; in Tcl, a comment after a command starts with ';#'"
             : "";
}

}  // namespace linksmith::inline emulab
