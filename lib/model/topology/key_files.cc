#include "model/topology/key_files.h"

#include <fmt/format.h>

#include <cstdlib>

#include "core/decimal_value.h"
#include "core/error.h"
#include "model/pattern_files/distribution_file.h"
#include "model/pattern_files/trace_file.h"

namespace linksmith::inline topology {
namespace {

namespace fs = std::filesystem;

template <class Cache, class Load>
const typename Cache::mapped_type& loaded(Cache& cache, const fs::path& path, Load load) {
  auto found = cache.find(path);
  if (found == cache.end()) found = cache.emplace(path, load(path)).first;
  return found->second;
}

}  // namespace

bool KeyFiles::has(std::string_view name) const {
  std::error_code absent;
  return fs::exists(directory_ / name, absent);
}

const PatternFile& KeyFiles::pattern(std::string_view name) {
  return loaded(patterns_, directory_ / name, load_pattern);
}

std::shared_ptr<const Pattern> KeyFiles::made(const std::string& description, const Place& place,
                                              const std::function<Pattern()>& make) {
  std::shared_ptr<const Pattern>& pattern = made_[description];
  if (!pattern) {
    pattern = std::make_shared<const Pattern>(make());
    budget_.charge(*pattern, place);
  }
  return pattern;
}

std::shared_ptr<const Trace> KeyFiles::trace(std::string_view name) {
  return loaded(traces_, directory_ / name, load_trace);
}

std::shared_ptr<const Distribution> KeyFiles::distribution(std::string_view name) {
  const std::string word = lowered(trimmed(name));
  if (word == "uniform") return nullptr;
  if (auto computed = computed_distribution(word)) return computed;
  const std::string table = std::string(name) + (name.ends_with(".dist") ? "" : ".dist");
  const char* const tc = std::getenv("TC_LIB_DIR");
  for (const fs::path& path :
       {directory_ / name, directory_ / table, fs::path(tc != nullptr ? tc : "/usr/lib/tc") / table,
        "/usr/lib/" LINKSMITH_MULTIARCH "/tc" / fs::path(table), "/usr/lib64/tc" / fs::path(table)}) {
    if (std::error_code absent; fs::exists(path, absent) && !fs::is_directory(path, absent))
      return loaded(distributions_, path, load_distribution);
  }
  throw InputError(fmt::format(
      "'{}' is not uniform, normal, pareto or paretonormal, nor a .dist file here or among tc's", name));
}

}  // namespace linksmith::inline topology
