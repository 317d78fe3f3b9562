// A pattern applies an effect at exact positions. It stays in memory as the run-length encoded 16-bit words
// of its file, which a PatternCursor decodes in place.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "link/pattern/effect.h"

namespace linksmith::inline pattern {

// The limit of 2^53 keeps positions exact in any JSON reader.
inline constexpr std::uint64_t longest_pattern = std::uint64_t{1} << 53U;
inline constexpr std::uint64_t most_pattern_hits = 250'000'000;
inline constexpr std::uint64_t no_position = std::numeric_limits<std::uint64_t>::max();

// Throws InputError unless `length` is from 1 to longest_pattern.
std::uint64_t checked_pattern_length(std::uint64_t length);

struct PatternHeader {
  Effect effect = Effect::loss;
  Driven driven = Driven::data;
  PatternEnd end = PatternEnd::stop;
  std::uint64_t length = 0;
  std::uint64_t most_hits = most_pattern_hits;  // a limit for building; not stored in the file

  // Throws InputError if `hits` exceeds most_hits.
  void check_hits(std::uint64_t hits) const;
};

// Here, any position that a pattern names is a hit, with or without a value.
class Pattern {
 public:
  // An index entry from which a cursor can resume decoding. There is one every hits_per_seek_point hits.
  struct SeekPoint {
    std::uint64_t position;
    std::uint64_t value;
    std::size_t next_word;
  };
  static constexpr std::uint64_t hits_per_seek_point = 1024;

  // Throws InputError unless the words are well formed and stay within the length.
  Pattern(PatternHeader header, std::vector<std::uint16_t> words);

  const PatternHeader& header() const noexcept { return header_; }
  Form form() const noexcept { return form_of(header_.effect); }
  const std::vector<std::uint16_t>& words() const noexcept { return words_; }
  const std::vector<SeekPoint>& seek_points() const noexcept { return seek_points_; }
  std::uint64_t hits() const noexcept { return hits_; }
  // These are 0 if there are no hits.
  std::uint64_t last_hit() const noexcept { return last_hit_; }
  std::uint64_t last_value() const noexcept { return last_value_; }
  // Points to the first value word of the last hit. Only bit errors have several values at one position.
  const std::uint16_t* last_values() const noexcept { return words_.data() + last_values_; }
  // Ignores own_value and unlimited_rate.
  std::uint64_t largest_value() const noexcept { return largest_value_; }
  std::uint64_t least_value() const noexcept { return least_value_; }
  bool has_unlimited() const noexcept { return has_unlimited_; }
  // For Form::levels: whether the link's own setting applies at any position within the length.
  bool has_gaps() const noexcept { return has_gaps_; }

 private:
  void survey_hits();
  void survey_values();
  std::uint64_t checked_run(const std::uint16_t*& word, std::uint64_t position) const;
  [[noreturn]] void refuse(const std::uint16_t* word, const char* what, std::string_view why) const;

  PatternHeader header_;
  std::vector<std::uint16_t> words_;
  std::vector<SeekPoint> seek_points_;
  std::uint64_t hits_ = 0;
  std::uint64_t last_hit_ = 0;
  std::uint64_t last_value_ = 0;
  std::uint64_t largest_value_ = 0;
  std::uint64_t least_value_ = own_value;
  std::size_t last_values_ = 0;
  bool has_unlimited_ = false;
  bool has_gaps_ = false;
};

class PatternBuilder {
 public:
  // Throws InputError for a length out of range, or an effect that cannot be driven that way.
  explicit PatternBuilder(PatternHeader header);

  // Positions must increase; only bit errors may repeat one. Throws InputError otherwise, or for a position
  // outside the pattern.
  void hit(std::uint64_t position, std::uint64_t value = 0);
  std::uint64_t last_hit() const noexcept { return position_; }

  Pattern finish() &&;
  // For a pattern whose length was not known at the start.
  Pattern finish(std::uint64_t length) &&;

 private:
  void add_long(std::uint16_t first, std::uint64_t number);
  void add_value(std::uint64_t value);

  PatternHeader header_;
  std::vector<std::uint16_t> words_;
  std::uint64_t position_ = 0;
  std::uint64_t hits_ = 0;
};

}  // namespace linksmith::inline pattern
