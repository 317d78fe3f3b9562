#include "pattern/pattern.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/error.h"

namespace linksmith {
namespace {

constexpr std::uint16_t hit_flag = 0x8000;
constexpr std::uint16_t longest_run = 0x7fff;
// The next four words hold a 64-bit run, low word first.
constexpr std::uint16_t long_run = 0;
constexpr std::size_t long_run_words = 4;

struct Run {
  std::uint64_t length;
  bool ends_in_hit;
};

// Reads the run at `word` and steps past it.
Run take_run(std::span<const std::uint16_t> words, std::size_t& word) noexcept {
  const std::uint16_t first = words[word++];
  if (first != long_run) return {std::uint64_t{first} & longest_run, (first & hit_flag) != 0};
  std::uint64_t length = 0;
  for (std::size_t part = 0; part < long_run_words; ++part)
    length |= std::uint64_t{words[word++]} << (16 * part);
  return {length, false};
}

}  // namespace

std::uint64_t checked_pattern_length(std::uint64_t length) {
  if (length == 0 || length > longest_pattern) {
    throw InputError(fmt::format("a pattern's length is from 1 to {}, not {}", longest_pattern, length));
  }
  return length;
}

Pattern::Pattern(PatternHeader header, std::vector<std::uint16_t> words)
    : header_(header), words_(std::move(words)) {
  checked_pattern_length(header_.length);
  std::uint64_t position = 0;
  bool after_plain_run = false;
  for (std::size_t word = 0; word < words_.size();) {
    const std::size_t number = word + 1;
    if (words_[word] == long_run && word + long_run_words >= words_.size()) {
      throw InputError(fmt::format("the long run at word {} is cut short", number));
    }
    const Run run = take_run(words_, word);
    if (run.length == 0) throw InputError(fmt::format("the run at word {} is empty", number));
    // This rule bounds the work from one hit to the next.
    if (after_plain_run && !run.ends_in_hit) {
      throw InputError(fmt::format("the run at word {} is the second in a row without a hit", number));
    }
    if (run.length > header_.length - position) {
      throw InputError(fmt::format("the run at word {} goes past the length of {}", number, header_.length));
    }
    position += run.length;
    after_plain_run = !run.ends_in_hit;
    if (run.ends_in_hit) {
      ++hits_;
      last_hit_ = position;
    }
  }
}

PatternBuilder::PatternBuilder(PatternHeader header) : header_(header) {
  checked_pattern_length(header_.length);
}

void PatternBuilder::hit(std::uint64_t position) {
  if (position == 0) throw InputError("positions count from 1, so there is no position 0");
  if (position > header_.length) {
    throw InputError(fmt::format("position {} is past the pattern's length of {}", position, header_.length));
  }
  std::uint64_t run = position - position_;
  if (run > 2 * std::uint64_t{longest_run}) {
    words_.push_back(long_run);
    for (std::size_t part = 0; part < long_run_words; ++part) {
      words_.push_back(static_cast<std::uint16_t>((run - 1) >> (16 * part)));
    }
    run = 1;
  } else if (run > longest_run) {
    words_.push_back(longest_run);
    run -= longest_run;
  }
  words_.push_back(static_cast<std::uint16_t>(hit_flag | run));
  position_ = position;
}

Pattern PatternBuilder::finish() && { return {header_, std::move(words_)}; }

PatternCursor::PatternCursor(const Pattern& pattern) noexcept : pattern_(&pattern) {
  if (pattern.hits() == 0) hit_ = no_position;
  advance();
}

void PatternCursor::advance() noexcept {
  if (hit_ == no_position) return;
  const PatternHeader& header = pattern_->header();
  if (hit_ - lap_start_ >= pattern_->last_hit()) {
    if (header.end != PatternEnd::wrap) {
      const bool held = header.end == PatternEnd::hold && pattern_->last_hit() == header.length;
      hit_ = held ? hit_ + 1 : no_position;
      return;
    }
    lap_start_ += header.length;
    hit_ = lap_start_;
    word_ = 0;
  }
  for (Run run{}; !run.ends_in_hit; hit_ += run.length) run = take_run(pattern_->words(), word_);
}

void PatternUnion::add(const Pattern& pattern) {
  hit_ = std::min(hit_, cursors_.emplace_back(pattern).hit());
}

void PatternUnion::advance() noexcept {
  std::uint64_t next = no_position;
  for (PatternCursor& cursor : cursors_) {
    if (cursor.hit() == hit_) cursor.advance();
    next = std::min(next, cursor.hit());
  }
  hit_ = next;
}

}  // namespace linksmith
