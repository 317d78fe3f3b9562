#include "report/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "report/markup.h"

namespace linksmith::inline report {
namespace {

// The columns that UTF-8 text takes on a terminal, found from how much fmt pads it.
std::size_t columns_of(const std::string& text) {
  const std::size_t ample = 2 * text.size();
  return ample + text.size() - fmt::formatted_size("{:{}}", text, ample);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    plain += byte < ' ' || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return plain;
}

std::string shortened(std::string text, std::size_t columns) {
  if (columns_of(text) <= columns) return text;
  // Names often differ only in their ends, so the cut is in the middle.
  const auto starts_letter = [&](std::size_t at) { return at == text.size() || (text[at] & 0xc0) != 0x80; };
  std::size_t head = std::min(text.size() / 2, 2 * columns);
  std::size_t tail = std::max(head, text.size() - std::min(text.size(), 2 * columns));
  for (bool from_head = false;; from_head = !from_head) {
    while (head > 0 && !starts_letter(head)) --head;
    while (!starts_letter(tail)) ++tail;
    std::string cut = text.substr(0, head) + '~' + text.substr(tail);
    if (columns_of(cut) <= columns || cut.size() == 1) return cut;
    (from_head && head > 0) || tail == text.size() ? --head : ++tail;
  }
}

Table::Table(std::vector<std::string> headings, std::size_t left_aligned)
    : widths_(headings.size()), left_aligned_(left_aligned) {
  add(std::move(headings));
}

void Table::add(std::vector<std::string> row) {
  row.resize(widths_.size());
  for (std::string& cell : row) cell = printable(cell);
  for (std::size_t i = 0; i < row.size(); ++i) widths_[i] = std::max(widths_[i], columns_of(row[i]));
  rows_.push_back(std::move(row));
}

void Table::remove_column(std::string_view heading) {
  const auto column = std::ranges::find(rows_.front(), heading) - rows_.front().begin();
  for (std::vector<std::string>& row : rows_) row.erase(row.begin() + column);
  widths_.erase(widths_.begin() + column);
}

void Table::shorten_words(std::size_t columns) {
  constexpr std::size_t narrowest = 6;
  const std::span words = std::span(widths_).first(left_aligned_);
  while (width() > columns && std::ranges::max(words) > narrowest) --*std::ranges::max_element(words);
  for (std::vector<std::string>& row : rows_) {
    for (std::size_t i = 0; i < words.size(); ++i) row[i] = shortened(row[i], words[i]);
  }
}

std::size_t Table::width() const {
  return std::accumulate(widths_.begin(), widths_.end(), 2 * (widths_.size() - 1));
}

std::string Table::text() const {
  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += i < left_aligned_ ? fmt::format("{:<{}}  ", row[i], widths_[i])
                                : fmt::format("{:>{}}  ", row[i], widths_[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string Table::markup() const {
  std::string rows;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    std::string cells;
    for (std::size_t column = 0; column < widths_.size(); ++column) {
      const auto tone = tones_.find({row, column});
      const std::string_view kind = tone != tones_.end()     ? tone->second
                                    : column < left_aligned_ ? "words"
                                                             : "";
      cells += element(row == 0 ? "th" : "td", kind, escaped(rows_[row][column]));
    }
    rows += element("tr", "", cells);
  }
  return empty() ? "" : element("div", "scrolling", element("table", "", rows));
}

}  // namespace linksmith::inline report
