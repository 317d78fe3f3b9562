// Rows of text in aligned columns.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace linksmith {

// Text of a user's or another program's may hold anything. This has nothing that a terminal would act on.
std::string printable(std::string_view text);

// With a '~' in place of its middle, if it takes more columns than these on a terminal.
std::string shortened(std::string text, std::size_t columns);

class Table {
 public:
  // The first `left_aligned` columns hold words; the rest hold figures, and are aligned to the right.
  Table(std::vector<std::string> headings, std::size_t left_aligned);

  void add(std::vector<std::string> row);
  // By its heading, which is among the figures'.
  void remove_column(std::string_view heading);
  // Cuts the longest words short until the table is no wider than this, or they are all very short.
  void shorten_words(std::size_t columns);
  // On a terminal.
  std::size_t width() const;
  std::string text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::size_t> widths_;
  std::size_t left_aligned_;
};

}  // namespace linksmith
