// A cache of the files that link keys refer to, and of inline patterns. Each is loaded or built once, however
// many links use it.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string_view>

#include "link/effects/descriptor.h"
#include "link/pattern/distribution.h"
#include "link/pattern/trace.h"
#include "model/pattern_files/pattern_file.h"
#include "model/topology/size_limits.h"

namespace linksmith::inline topology {

// Every method throws an InputError for a file that cannot be used.
class KeyFiles final : public effects::Files {
 public:
  // Names are relative to `directory`.
  explicit KeyFiles(std::filesystem::path directory) : directory_(std::move(directory)) {}

  bool has(std::string_view name) const;
  const PatternFile& pattern(std::string_view name);
  std::shared_ptr<const Trace> trace(std::string_view name) override;
  std::shared_ptr<const Distribution> distribution(std::string_view name) override;
  // Returns the pattern cached under the key `description`, and calls `make` to build it on first use.
  std::shared_ptr<const Pattern> made(const std::string& description, const Place& place,
                                      const std::function<Pattern()>& make);

  ShapingBudget& budget() noexcept { return budget_; }

 private:
  std::filesystem::path directory_;
  std::map<std::filesystem::path, PatternFile> patterns_;
  std::map<std::filesystem::path, std::shared_ptr<const Trace>> traces_;
  std::map<std::filesystem::path, std::shared_ptr<const Distribution>> distributions_;
  std::map<std::string, std::shared_ptr<const Pattern>> made_;
  ShapingBudget budget_;
};

}  // namespace linksmith::inline topology
