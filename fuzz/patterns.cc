// Pattern files, and the recipes that describe a pattern as lines of KEY VALUE.
#include <zlib.h>

#include <cstring>
#include <sstream>

#include "link/pattern/cursor.h"
#include "link/pattern/recipe.h"
#include "model/pattern_files/pattern_file.h"
#include "model/pattern_files/recipe_reader.h"
#include "target.h"

namespace linksmith {
namespace {

constexpr std::uint64_t most_walked = 5000;

// No mutation would get past the count of words and the checksum.
std::string mended(std::string bytes) {
  constexpr std::size_t count_at = 24;
  constexpr std::size_t header_size = 32;
  const std::uint64_t words = (std::max(bytes.size(), header_size + 4) - header_size - 4) / 2;
  bytes.resize(header_size + 2 * words);
  std::memcpy(&bytes[count_at], &words, sizeof words);
  const auto sum =
      static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
  return bytes.append(reinterpret_cast<const char*>(&sum), sizeof sum);
}

Pattern from_recipe(const std::string& text) {
  Recipe recipe;
  std::istringstream lines(text);
  for (std::string key, value; lines >> key && std::getline(lines, value);) {
    if (!key.ends_with("_file")) recipe[key] = {value, {key}};
  }
  // Drawing takes as long as the pattern is, up to its limit of a billion positions.
  const auto length = recipe.find("length");
  if (is_drawn(recipe) && length != recipe.end() &&
      parse_pattern_length(length->second.value, Driven::time) > 20 * most_walked)
    throw InputError("too long to try often");
  return make_pattern(recipe, 1, {"recipe"}, most_walked);
}

void walk(const Pattern& pattern) {
  promise(decode_pattern(encode_pattern(pattern)).words() == pattern.words(), "a pattern reads back");
  for (const PatternEnd end : {PatternEnd::stop, PatternEnd::wrap, PatternEnd::hold}) {
    PatternCursor walker(pattern, end);
    std::uint64_t before = 0;
    std::uint64_t hits = 0;
    for (; walker.hit() != no_position && hits < most_walked; walker.advance(), ++hits) {
      promise(walker.hit() >= before && walker.hit() != 0, "hits never fall");
      before = walker.hit();
    }
    promise(end != PatternEnd::stop || hits == std::min(pattern.hits(), most_walked), "all hits are met");
    PatternCursor seeker(pattern, end);
    seeker.seek(before);
    promise(hits == 0 || seeker.hit() == before, "a search finds what a walk does");
  }
}

}  // namespace

void try_input(const std::string& input) {
  if (const auto pattern = unless_refused([&] { return decode_pattern(input); })) walk(*pattern);
  if (const auto pattern = unless_refused([&] { return decode_pattern(mended(input)); })) walk(*pattern);
  if (const auto pattern = unless_refused([&] { return from_recipe(input); })) walk(*pattern);
}

}  // namespace linksmith
