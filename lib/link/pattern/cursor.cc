#include "link/pattern/cursor.h"

#include <algorithm>

#include "link/pattern/words.h"

namespace linksmith::inline pattern {

PatternCursor::PatternCursor(const Pattern& pattern, PatternEnd end) noexcept
    : pattern_(&pattern), end_(end) {
  if (pattern.hits() != 0) start_lap(0);
}

void PatternCursor::start_lap(std::uint64_t lap_start) noexcept {
  hit_ = lap_start_ = lap_start;
  word_ = pattern_->words().data();
  index_ = 0;
  level_ = pattern_->last_value();
  read_hit();
}

void PatternCursor::read_hit() noexcept {
  if ((*word_ & pattern::words::flag) == 0) hit_ += pattern::words::take_run(word_);
  if (const Form form = pattern_->form(); form == Form::hits) {
    hit_ += pattern::words::take_run(word_);
  } else {
    value_ = pattern::words::take_value(word_, form);
  }
}

void PatternCursor::advance() noexcept {
  if (hit_ == no_position) return;
  level_ = value_;
  if (++index_ < pattern_->hits()) return read_hit();
  const std::uint64_t length = pattern_->header().length;
  if (end_ == PatternEnd::wrap) return start_lap(lap_start_ + length);
  index_ = pattern_->hits();
  const bool repeats =
      end_ == PatternEnd::hold && pattern_->last_hit() == length && pattern_->form() != Form::levels;
  if (!repeats) {
    hit_ = no_position;
  } else if (word_ == pattern_->words().data() + pattern_->words().size()) {
    repeat_last_hit(hit_ + 1);
  } else {
    value_ = pattern::words::take_value(word_, Form::points);
  }
}

void PatternCursor::repeat_last_hit(std::uint64_t position) noexcept {
  hit_ = position;
  if (pattern_->form() == Form::hits) return;
  word_ = pattern_->last_values();
  value_ = pattern::words::take_value(word_, Form::points);
}

void PatternCursor::catch_up(std::uint64_t position) noexcept {
  advance();
  if (hit_ >= position) return;
  const std::uint64_t length = pattern_->header().length;
  if (end_ == PatternEnd::wrap && position > lap_start_ + length) start_lap((position - 1) / length * length);
  const std::vector<Pattern::SeekPoint>& marks = pattern_->seek_points();
  const auto past = std::ranges::lower_bound(marks, position - lap_start_, {}, &Pattern::SeekPoint::position);
  if (const auto before = static_cast<std::uint64_t>(past - marks.begin());
      before > index_ / Pattern::hits_per_seek_point + 1) {
    const Pattern::SeekPoint& mark = marks[before - 1];
    hit_ = lap_start_ + mark.position;
    value_ = mark.value;
    word_ = pattern_->words().data() + mark.next_word;
    index_ = (before - 1) * Pattern::hits_per_seek_point;
  }
  while (hit_ < position && index_ < pattern_->hits()) advance();
  if (hit_ < position) repeat_last_hit(position);
}

std::uint64_t PatternCursor::next_step(std::uint64_t position) const noexcept {
  const std::uint64_t length = pattern_->header().length;
  if (end_ == PatternEnd::stop && position <= length) return std::min(hit_, length + 1);
  return end_ == PatternEnd::wrap && position <= lap_start_ ? lap_start_ + 1 : hit_;
}

void PatternUnion::add(const Pattern& pattern, PatternEnd end) {
  hit_ = std::min(hit_, cursors_.emplace_back(pattern, end).hit());
}

void PatternUnion::advance() noexcept {
  std::uint64_t next = no_position;
  for (PatternCursor& cursor : cursors_) {
    if (cursor.hit() == hit_) cursor.advance();
    next = std::min(next, cursor.hit());
  }
  hit_ = next;
}

}  // namespace linksmith::inline pattern
