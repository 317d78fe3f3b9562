// A table of text and numbers that renders for a terminal or as HTML.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace linksmith::inline report {

// Escapes control characters as \xNN, so that untrusted text cannot send commands to a terminal.
std::string printable(std::string_view text);

// Replaces the middle of `text` with '~' if the text is wider than `columns` on a terminal.
std::string shortened(std::string text, std::size_t columns);

class Table {
 public:
  // The first `left_aligned` columns hold text. The other columns hold numbers and are right-aligned.
  Table(std::vector<std::string> headings, std::size_t left_aligned);

  void add(std::vector<std::string> row);
  // Colours a cell of the last row in the HTML output; see Badge for the tones. `tone` must outlive the
  // table.
  void set_tone(std::size_t column, std::string_view tone) { tones_[{rows_.size() - 1, column}] = tone; }
  bool empty() const noexcept { return rows_.size() == 1; }
  // `heading` must name one of the right-aligned columns.
  void remove_column(std::string_view heading);
  // Narrows the widest text columns until the table fits in `columns`, or they reach their minimum width.
  void shorten_words(std::size_t columns);
  // The width in terminal columns.
  std::size_t width() const;
  std::string text() const;
  // The table as HTML, or "" if it has no rows.
  std::string markup() const;

 private:
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::size_t> widths_;
  std::size_t left_aligned_;
  std::map<std::pair<std::size_t, std::size_t>, std::string_view> tones_;  // by row and column
};

}  // namespace linksmith::inline report
