#include "model/pattern_files/distribution_file.h"

#include <fmt/format.h>

#include <charconv>
#include <sstream>

#include "core/files/text_file.h"

namespace linksmith::inline pattern_files {

std::shared_ptr<const Distribution> load_distribution(const std::filesystem::path& path) {
  TextFile file(path);
  Distribution distribution{"", file.digest(), {}};
  file.for_each_entry([&](const std::string& line) {
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      std::int16_t value = 0;
      const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
      if (error != std::errc{} || end != word.data() + word.size())
        throw InputError(fmt::format("'{}' is not a whole number from -32768 to 32767", word));
      if (distribution.table.size() == Distribution::most_entries)
        throw InputError(fmt::format("a distribution has at most {} values", Distribution::most_entries));
      distribution.table.push_back(value);
    }
  });
  if (distribution.table.empty()) throw InputError({path.string()}, "the distribution has no values");
  distribution.drift = DriftProfile::of(distribution.table);
  return std::make_shared<const Distribution>(std::move(distribution));
}

}  // namespace linksmith::inline pattern_files
