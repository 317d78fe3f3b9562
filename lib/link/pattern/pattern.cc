#include "link/pattern/pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/error.h"
#include "core/spelling.h"
#include "link/pattern/words.h"

namespace linksmith::inline pattern {

namespace pw = pattern::words;

namespace {

void check_header(const PatternHeader& header) {
  using enum Effect;
  checked_pattern_length(header.length);
  const Effect effect = header.effect;
  if (header.driven == Driven::time && (effect == bit_error || effect == reorder || effect == slot)) {
    throw InputError(
        fmt::format("a {} pattern is driven by data, not by time", name_of(effect, effect_names)));
  }
}

}  // namespace

std::uint64_t checked_pattern_length(std::uint64_t length) {
  if (length == 0 || length > longest_pattern) {
    throw InputError(fmt::format("a pattern's length is from 1 to {}, not {}", longest_pattern, length));
  }
  return length;
}

void PatternHeader::check_hits(std::uint64_t hits) const {
  if (hits <= most_hits) return;
  throw InputError(fmt::format("that is over the limit of {} hits; {}", most_hits,
                               most_hits == most_pattern_hits
                                   ? "a shorter pattern can repeat with --end wrap"
                                   : "let a shorter pattern repeat with 'end: wrap', or make one file of it "
                                     "with 'linksmith pattern create'"));
}

Pattern::Pattern(PatternHeader header, std::vector<std::uint16_t> words)
    : header_(header), words_(std::move(words)) {
  check_header(header_);
  if (form() == Form::hits) {
    survey_hits();
  } else {
    survey_values();
  }
}

void Pattern::refuse(const std::uint16_t* word, const char* what, std::string_view why) const {
  throw InputError(fmt::format("the {} at word {} {}", what, word - words_.data() + 1, why));
}

[[gnu::always_inline]] inline std::uint64_t Pattern::checked_run(const std::uint16_t*& word,
                                                                 std::uint64_t position) const {
  const std::uint16_t* const start = word;
  if (*word == pw::long_run && word + pw::long_words > &words_.back())
    refuse(start, "long run", "is cut short");
  const std::uint64_t run = pw::take_run(word);
  if (run == 0) refuse(start, "run", "is empty");
  if (run > header_.length - position)
    refuse(start, "run", "goes past the length of " + std::to_string(header_.length));
  return position + run;
}

namespace {

// The number of positions that the words cover if every word is a hit, or else 0. The loop vectorises.
template <std::size_t Count>
std::uint64_t run_of_hits(std::span<const std::uint16_t, Count> words) noexcept {
  std::uint32_t run = 0;
  std::uint32_t others = 0;
  for (std::size_t i = 0; i < Count; ++i) {
    run += words[i] & pw::low_bits;
    others += words[i] <= pw::flag ? 1 : 0;
  }
  return others == 0 ? run : 0;
}

}  // namespace

void Pattern::survey_hits() {
  std::uint64_t position = 0;
  std::uint64_t hits = 0;
  bool after_plain_run = false;
  for (const std::uint16_t *word = words_.data(), *const end = word + words_.size(); word != end;) {
    if (hits % hits_per_seek_point == 1 && static_cast<std::uint64_t>(end - word) >= hits_per_seek_point) {
      const std::uint64_t run =
          run_of_hits(std::span<const std::uint16_t, hits_per_seek_point>(word, hits_per_seek_point));
      if (run != 0 && run <= header_.length - position) {
        word += hits_per_seek_point;
        hits += hits_per_seek_point;
        seek_points_.push_back(
            {last_hit_ = position += run, 0, static_cast<std::size_t>(word - words_.data())});
        after_plain_run = false;
        continue;
      }
    }
    const std::uint16_t* const start = word;
    const bool plain = (*word & pw::flag) == 0;
    position = checked_run(word, position);
    // This rule bounds the work from one hit to the next.
    if (after_plain_run && plain) refuse(start, "run", "is the second in a row without a hit");
    after_plain_run = plain;
    if (plain) continue;
    if (hits++ % hits_per_seek_point == 0)
      seek_points_.push_back({position, 0, static_cast<std::size_t>(word - words_.data())});
    last_hit_ = position;
  }
  hits_ = hits;
}

void Pattern::survey_values() {
  for (const std::uint16_t *word = words_.data(), *const end = word + words_.size(); word != end;) {
    const std::uint16_t* const start = word;
    if ((*word & pw::flag) == 0) {
      last_hit_ = checked_run(word, last_hit_);
      if (word == end || (*word & pw::flag) == 0) refuse(start, "run", "is not followed by a value");
      last_values_ = static_cast<std::size_t>(word - words_.data());
    } else if (hits_ == 0 || header_.effect != Effect::bit_error) {
      refuse(start, "value", "has no position of its own");
    }
    if (*word == pw::long_value && word + pw::long_words > &words_.back())
      refuse(word, "long value", "is cut short");
    last_value_ = pw::take_value(word, form());
    if (!is_valid_value(header_.effect, header_.driven, last_value_))
      refuse(start, "value", "is out of range");
    has_unlimited_ = has_unlimited_ || last_value_ == unlimited_rate;
    if (last_value_ < unlimited_rate) largest_value_ = std::max(largest_value_, last_value_);
    least_value_ = std::min(least_value_, last_value_);
    has_gaps_ = has_gaps_ || last_value_ == own_value || (hits_ == 0 && last_hit_ != 1);
    if (hits_++ % hits_per_seek_point == 0)
      seek_points_.push_back({last_hit_, last_value_, static_cast<std::size_t>(word - words_.data())});
  }
  has_gaps_ = has_gaps_ || hits_ == 0;
}

PatternBuilder::PatternBuilder(PatternHeader header) : header_(header) { check_header(header_); }

void PatternBuilder::hit(std::uint64_t position, std::uint64_t value) {
  if (position == 0) throw InputError("positions count from 1, so there is no position 0");
  if (position > header_.length) {
    throw InputError(fmt::format("position {} is past the pattern's length of {}", position, header_.length));
  }
  if (position < position_ || (position == position_ && header_.effect != Effect::bit_error)) {
    throw InputError(fmt::format("position {} has two values", position));
  }
  header_.check_hits(++hits_);
  std::uint64_t run = position - position_;
  position_ = position;
  if (form_of(header_.effect) != Form::hits) {
    if (run > pw::low_bits) {
      add_long(pw::long_run, run);
    } else if (run != 0) {
      words_.push_back(static_cast<std::uint16_t>(run));
    }
    return add_value(value);
  }
  if (run > 2 * std::uint64_t{pw::low_bits}) {
    add_long(pw::long_run, run - 1);
    run = 1;
  } else if (run > pw::low_bits) {
    words_.push_back(pw::low_bits);
    run -= pw::low_bits;
  }
  words_.push_back(static_cast<std::uint16_t>(pw::flag | run));
}

void PatternBuilder::add_long(std::uint16_t first, std::uint64_t number) {
  words_.push_back(first);
  for (std::size_t part = 0; part < pw::long_words; ++part)
    words_.push_back(static_cast<std::uint16_t>(number >> (16 * part)));
}

void PatternBuilder::add_value(std::uint64_t value) {
  std::uint64_t bits = value;
  if (form_of(header_.effect) == Form::levels) {
    std::uint64_t exponent = 0;
    for (; bits >= pw::mantissas && bits % 10 == 0; bits /= 10) ++exponent;
    bits = bits < pw::mantissas ? exponent * pw::mantissas + bits : pw::low_bits;
  }
  if (bits >= pw::low_bits) return add_long(pw::long_value, value);
  words_.push_back(static_cast<std::uint16_t>(pw::flag | bits));
}

Pattern PatternBuilder::finish() && { return {header_, std::move(words_)}; }

Pattern PatternBuilder::finish(std::uint64_t length) && {
  header_.length = length;
  return std::move(*this).finish();
}

}  // namespace linksmith::inline pattern
