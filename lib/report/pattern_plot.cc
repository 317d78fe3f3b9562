#include "report/pattern_plot.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <vector>

#include "core/units.h"

namespace linksmith::inline report {
namespace {

constexpr std::uint64_t widest = 60;
constexpr int plot_rows = 4;
constexpr auto eighths = std::to_array<std::string_view>(
    {" ", "\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588"});

std::vector<std::optional<double>> column_heights(const Pattern& pattern) {
  const std::uint64_t length = pattern.header().length;
  const std::uint64_t width = std::min(widest, length);
  const auto last_in = [&](std::uint64_t column) { return (column + 1) * length / width; };
  const bool levels = pattern.form() == Form::levels;
  std::vector<Average> columns(width);
  std::uint64_t column = 0;
  std::uint64_t column_end = last_in(0);
  for_each_value_range(pattern, [&](Range range, std::uint64_t value) {
    const std::optional<double> amount = levels ? amount_of(pattern.header().effect, value) : 1;
    while (amount && range.first <= range.last) {
      while (range.first > column_end) column_end = last_in(++column);
      const std::uint64_t last = std::min(range.last, column_end);
      columns[column].add(*amount, last - range.first + 1);
      range.first = last + 1;
    }
  });
  std::vector<std::optional<double>> heights(width);
  for (std::uint64_t i = 0; i < width; ++i) {
    const auto positions = static_cast<double>(last_in(i) - (i == 0 ? 0 : last_in(i - 1)));
    if (columns[i].weight > 0) heights[i] = levels ? columns[i].mean() : columns[i].sum / positions;
  }
  return heights;
}

}  // namespace

std::optional<double> amount_of(Effect effect, std::uint64_t value) {
  if (value >= unlimited_rate) return std::nullopt;
  return effect == Effect::jitter ? static_cast<double>(jitter_offset(value).count())
                                  : static_cast<double>(value);
}

std::string amount_text(Effect effect, double amount) {
  if (json_unit(effect) == "ns") return rounded_time(amount / 1e9);
  if (effect == Effect::rate) return rounded_rate(amount);
  return effect == Effect::loss_rate ? rounded_percent(amount / certain_loss)
                                     : fmt::format("{:.10g}", std::round(amount * 100) / 100);
}

std::string pattern_plot(const Pattern& pattern) {
  const std::vector<std::optional<double>> heights = column_heights(pattern);
  Average all;
  for (const std::optional<double>& height : heights) {
    if (height) all.add(*height, 1);
  }
  if (all.weight == 0) return "";
  const double bottom = std::min(all.least, 0.0);
  const auto label = [&](double amount) {
    return pattern.form() == Form::levels ? amount_text(pattern.header().effect, amount)
                                          : rounded_percent(amount);
  };
  std::string text = "\n";
  for (int row = plot_rows - 1; row >= 0; --row) {
    text += fmt::format("{:>13} |", row == plot_rows - 1 ? label(all.most) : row == 0 ? label(bottom) : "");
    for (const std::optional<double>& height : heights) {
      // Rounds up, so that any value above the baseline is visible.
      const double steps = height && *height > bottom
                               ? std::ceil((*height - bottom) / (all.most - bottom) * plot_rows * 8)
                               : 0;
      text += eighths.at(static_cast<std::size_t>(std::clamp(steps - row * 8, 0.0, 8.0)));
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text + fmt::format("{:15}1 {:>{}}{}\n", "", pattern.header().length,
                            std::max<std::size_t>(heights.size(), 2) - 2,
                            pattern.header().driven == Driven::time ? " ms" : "");
}

}  // namespace linksmith::inline report
