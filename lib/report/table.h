// A table of words and figures, for a terminal or for a page.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace linksmith::inline report {

// Text of a user's or another program's may hold anything. This has nothing that a terminal would act on.
std::string printable(std::string_view text);

// With a '~' in place of its middle, if it takes more columns than these on a terminal.
std::string shortened(std::string text, std::size_t columns);

class Table {
 public:
  // The first `left_aligned` columns hold words; the rest hold figures, and are aligned to the right.
  Table(std::vector<std::string> headings, std::size_t left_aligned);

  void add(std::vector<std::string> row);
  // Colours a cell of the latest row on a page, as a Badge's tone does. `tone` must outlive the table.
  void set_tone(std::size_t column, std::string_view tone) { tones_[{rows_.size() - 1, column}] = tone; }
  bool empty() const noexcept { return rows_.size() == 1; }
  // By its heading, which is among the figures'.
  void remove_column(std::string_view heading);
  // Cuts the longest words short until the table is no wider than this, or they are all very short.
  void shorten_words(std::size_t columns);
  // On a terminal.
  std::size_t width() const;
  std::string text() const;
  // Empty if there are no rows.
  std::string markup() const;

 private:
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::size_t> widths_;
  std::size_t left_aligned_;
  std::map<std::pair<std::size_t, std::size_t>, std::string_view> tones_;  // by row and column
};

}  // namespace linksmith::inline report
