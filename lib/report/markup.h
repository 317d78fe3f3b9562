// HTML and XML. Users' text goes into them only through escaped().
#pragma once

#include <string>
#include <string_view>

namespace linksmith {

// For an element's text or an attribute's value. What XML does not allow is left out.
std::string escaped(const std::string& text);

// `inner` is markup, and `classes` may be empty.
std::string element(std::string_view tag, std::string_view classes, const std::string& inner);

// One that needs no other file and runs no script. `body` is markup.
std::string html_page(const std::string& title, const std::string& body);

// One whose body `script` builds, with Chart.js and the helpers in chart_page.js. It finds `json` as `data`.
std::string chart_page(const std::string& title, std::string_view script, const std::string& json);

}  // namespace linksmith
