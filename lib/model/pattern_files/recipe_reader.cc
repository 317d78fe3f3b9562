#include "model/pattern_files/recipe_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <optional>
#include <sstream>

#include "core/decimal_value.h"
#include "core/files/text_file.h"
#include "core/spelling.h"
#include "core/units.h"
#include "link/pattern/generators.h"

namespace linksmith::inline pattern_files {
namespace {

constexpr auto ways = std::to_array<std::string_view>(
    {"at", "at_file", "every", "exact", "gilbert_elliott", "values", "values_file"});

std::uint64_t hits_of(const std::string& amount, std::uint64_t length) {
  const DecimalValue decimal(amount, "2 or 0.2%");
  if (!decimal.unit().empty()) return exact_hits(parse_probability(amount), length);
  if (decimal.real() > 0 && decimal.real() < 1) parse_probability(amount);  // throws: fraction or percent?
  return parse_count(amount);
}

// Splits text such as "1=10 ms, 2001 = 50ms" into POSITION=VALUE items.
std::vector<std::string> value_items(std::string text) {
  boost::replace_all(text, ",", " , ");
  boost::replace_all(text, "=", " = ");
  std::istringstream words(text);
  std::vector<std::string> items(1);
  for (std::string word; words >> word;) {
    const bool after_value = items.back().find('=') != std::string::npos && !items.back().ends_with('=');
    if (word == "," || (after_value && word.find_first_of("0123456789") == 0)) items.emplace_back();
    if (word != ",")
      items.back() += (word == "=" || items.back().empty() || items.back().ends_with('=') ? "" : " ") + word;
  }
  std::erase(items, "");
  return items;
}

class RecipeReader {
 public:
  RecipeReader(const Recipe& recipe, const Place& whole, std::uint64_t most_hits)
      : recipe_(recipe), whole_(whole), header_{.most_hits = most_hits} {
    const auto given = [&](std::string_view way) { return recipe.contains(way); };
    if (std::ranges::count_if(ways, given) != 1)
      throw InputError(
          whole, "give exactly one of at, at-file, every, exact, gilbert-elliott, values and values-file");
    way_ = *std::ranges::find_if(ways, given);
    header_.effect = chosen<Effect>("effect", effect_names);
    header_.driven = chosen<Driven>("driven", driven_names);
    header_.end = chosen<PatternEnd>("end", pattern_end_names);
    header_.length = read("length", [this](const std::string& text) {
                       return parse_pattern_length(text, header_.driven);
                     }).value_or(0);
  }

  Pattern make(std::uint64_t seed) {
    const bool valued = form_of(header_.effect) != Form::hits;
    const bool listed = way_.starts_with("values");
    const std::string_view effect = name_of(header_.effect, effect_names);
    if (!valued && (listed || recipe_.contains("value")))
      throw InputError(
          whole_,
          fmt::format("a {} pattern has positions but no values; choose the effect, or list them with 'at'",
                      effect));
    if (listed && recipe_.contains("value")) throw InputError(whole_, "give either 'value' or 'values'");
    if (listed) return of_values();
    std::optional<std::uint64_t> value = read(
        "value", [&](const std::string& text) { return parse_value(header_.effect, header_.driven, text); });
    if (header_.effect == Effect::trigger) value = value.value_or(1);
    if (valued && !value)
      throw InputError(
          whole_, fmt::format("a {} pattern needs 'values', or one 'value' for all its positions", effect));
    Pattern hits = of_hits(read("seed", parse_count).value_or(seed), valued ? Effect::loss : header_.effect);
    return valued ? at_place(whole_, [&] { return pattern_with_value(header_, hits, *value); })
                  : std::move(hits);
  }

 private:
  template <class Parser>
  auto read(std::string_view key, Parser parser) const -> std::optional<decltype(parser(std::string()))> {
    const auto found = recipe_.find(key);
    if (found == recipe_.end()) return std::nullopt;
    return at_place(found->second.place, [&] { return parser(found->second.value); });
  }

  template <class Choice>
  Choice chosen(std::string_view key, std::span<const std::string_view> names) const {
    return read(key, [&](const std::string& text) { return choose<Choice>(text, names); }).value_or(Choice{});
  }

  std::vector<Range> positions_in(const std::string& text) const {
    if (header_.driven == Driven::time && text.find('s') != std::string::npos) {
      throw InputError(fmt::format(
          "'{}': positions take no unit; position n is the n-th millisecond, so from 2s to 5s is 2001-5000",
          text));
    }
    return parse_ranges(text);
  }

  // Calls `take` with the inline list, or with each line of the list file. `take` returns the highest
  // position that it read.
  template <class Take>
  void read_list(Take take) {
    std::uint64_t last = 0;
    const auto take_within = [&](const std::string& text) {
      last = std::max(last, take(text));
      if (header_.length != 0 && last > header_.length) PatternBuilder({.length = header_.length}).hit(last);
    };
    const Placed<std::string>& list = recipe_.find(way_)->second;
    if (way_.ends_with("_file")) {
      TextFile(list.value).for_each_entry(take_within);
    } else {
      at_place(list.place, [&] { take_within(list.value); });
    }
    if (header_.length == 0) header_.length = std::max<std::uint64_t>(last, 1);
  }

  Pattern of_hits(std::uint64_t seed, Effect effect) {
    std::vector<Range> ranges;
    if (way_.starts_with("at")) {
      read_list([&](const std::string& text) {
        const std::vector<Range> more = positions_in(text);
        ranges.insert(ranges.end(), more.begin(), more.end());
        return std::ranges::max(more, {}, &Range::last).last;
      });
    } else if (header_.length == 0 && way_ == "every" && !recipe_.contains("end")) {
      header_.length = *read("every", parse_count);
      header_.end = PatternEnd::wrap;
    } else if (header_.length == 0) {
      throw InputError(whole_, "the length is missing; say how many positions the pattern has");
    }
    const PatternHeader header{effect, header_.driven, header_.end, header_.length, header_.most_hits};
    return *read(way_, [&](const std::string& text) {
      if (way_ == "every") return pattern_every(header, parse_count(text));
      if (way_ == "exact") return pattern_exactly(header, hits_of(text, header.length), seed);
      if (way_ == "gilbert_elliott")
        return pattern_drawn(header, parse_loss_model("gilbert-elliott " + text), seed);
      if (ranges.empty()) throw InputError("the list is empty");
      return pattern_at(header, std::move(ranges));
    });
  }

  Pattern of_values() {
    std::vector<PlacedValue> values;
    const bool open_ended = header_.length == 0 && form_of(header_.effect) == Form::levels;
    read_list([&](const std::string& text) {
      std::uint64_t last = 0;
      for (const std::string& item : value_items(text)) {
        const std::size_t sign = item.find('=');
        const std::vector<Range> where =
            sign == std::string::npos ? std::vector<Range>{} : positions_in(item.substr(0, sign));
        if (where.size() != 1)
          throw InputError(fmt::format("'{}' is not POSITION=VALUE, such as 1=10ms or 5-8=2", item));
        values.push_back({where[0], parse_value(header_.effect, header_.driven, item.substr(sign + 1)),
                          item.find_first_of("-\u2013") < sign});
        last = std::max(last, where[0].last);
      }
      return last;
    });
    return *read(way_, [&](const std::string&) {
      if (values.empty()) throw InputError("the list is empty");
      // Hold the last level; otherwise it would last for only one position.
      if (open_ended &&
          !std::ranges::max(values, {}, [](const PlacedValue& value) { return value.range.last; }).bounded) {
        if (recipe_.contains("end") && header_.end != PatternEnd::hold)
          throw InputError("give a length, to say how long the last value lasts");
        header_.end = PatternEnd::hold;
      }
      return pattern_of_values(header_, std::move(values));
    });
  }

  const Recipe& recipe_;
  const Place& whole_;
  std::string_view way_;
  PatternHeader header_;
};

}  // namespace

std::uint64_t parse_pattern_length(std::string_view text, Driven driven) {
  const std::string unit = lowered(DecimalValue(text, "1000").unit());
  if (driven != Driven::time || !is_time_unit(unit)) return checked_pattern_length(parse_count(text));
  const Duration time = parse_duration(text);
  constexpr std::chrono::milliseconds step(1);
  require_range(time % step == Duration::zero(), text, "a length is whole milliseconds");
  return checked_pattern_length(static_cast<std::uint64_t>(time / step));
}

bool is_drawn(const Recipe& recipe) { return recipe.contains("exact") || recipe.contains("gilbert_elliott"); }

Pattern make_pattern(const Recipe& recipe, std::uint64_t seed, const Place& whole, std::uint64_t most_hits) {
  return RecipeReader(recipe, whole, most_hits).make(seed);
}

}  // namespace linksmith::inline pattern_files
