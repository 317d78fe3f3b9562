// A pattern places an effect at exact positions. It is held as the run-length words of its file and walked in
// place; docs/patterns.md describes the words.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

namespace linksmith {

// The numbers are those in the file, and index the names.
enum class Effect : std::uint8_t { loss };
enum class Driven : std::uint8_t { data };
enum class PatternEnd : std::uint8_t { stop, wrap, hold };

inline constexpr auto effect_names = std::to_array<std::string_view>({"loss"});
inline constexpr auto driven_names = std::to_array<std::string_view>({"data"});
inline constexpr auto pattern_end_names = std::to_array<std::string_view>({"stop", "wrap", "hold"});

// Positions stay exact in any JSON reader.
inline constexpr std::uint64_t longest_pattern = std::uint64_t{1} << 53U;
inline constexpr std::uint64_t most_pattern_hits = 250'000'000;
inline constexpr std::uint64_t no_position = std::numeric_limits<std::uint64_t>::max();

// Throws InputError unless it is from 1 to longest_pattern.
std::uint64_t checked_pattern_length(std::uint64_t length);

struct PatternHeader {
  Effect effect = Effect::loss;
  Driven driven = Driven::data;
  PatternEnd end = PatternEnd::stop;
  std::uint64_t length = 0;
};

class Pattern {
 public:
  // Throws InputError unless the words are well formed and stay within the length.
  Pattern(PatternHeader header, std::vector<std::uint16_t> words);

  const PatternHeader& header() const noexcept { return header_; }
  const std::vector<std::uint16_t>& words() const noexcept { return words_; }
  std::uint64_t hits() const noexcept { return hits_; }
  // 0 if there are no hits.
  std::uint64_t last_hit() const noexcept { return last_hit_; }

 private:
  PatternHeader header_;
  std::vector<std::uint16_t> words_;
  std::uint64_t hits_ = 0;
  std::uint64_t last_hit_ = 0;
};

class PatternBuilder {
 public:
  // Throws InputError for a length out of range.
  explicit PatternBuilder(PatternHeader header);

  // Positions must rise. Throws InputError for one outside the pattern.
  void hit(std::uint64_t position);
  Pattern finish() &&;

 private:
  PatternHeader header_;
  std::vector<std::uint16_t> words_;
  std::uint64_t position_ = 0;
};

// Walks the positions that a pattern hits, in rising order, going on past its length as its `end` says.
class PatternCursor {
 public:
  // `pattern` must outlive the cursor.
  explicit PatternCursor(const Pattern& pattern) noexcept;

  // no_position once there are no more.
  std::uint64_t hit() const noexcept { return hit_; }
  void advance() noexcept;

 private:
  const Pattern* pattern_;
  std::size_t word_ = 0;
  std::uint64_t lap_start_ = 0;
  std::uint64_t hit_ = 0;
};

// Walks the positions that any of several patterns hit.
class PatternUnion {
 public:
  void add(const Pattern& pattern);

  bool empty() const noexcept { return cursors_.empty(); }
  std::uint64_t hit() const noexcept { return hit_; }
  void advance() noexcept;

 private:
  std::vector<PatternCursor> cursors_;
  std::uint64_t hit_ = no_position;
};

}  // namespace linksmith
