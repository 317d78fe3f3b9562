// An outline's results, stored in profile.db in the results folder. Each trial is committed as it ends.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/descriptor.h"
#include "tools/bench/database.h"
#include "tools/bench/outline.h"

namespace linksmith::bench {

inline constexpr int profile_format_version = 1;

struct Fact {
  std::string agent;
  std::string kind;  // "machine" or "software"
  std::string name;
  std::string value;

  bool operator==(const Fact&) const = default;
};

struct Results {
  std::string name;
  std::string program{};
  std::string kernel{};
  std::string created{};
  std::size_t planned_trials = 0;
  std::vector<SourceFile> files{};
  Inputs inputs{};
  std::vector<Fact> facts{};
  std::vector<TrialRecord> trials{};
  InputDigest source{};  // the file's path and hash, if read from a profile.db
};

class Profile {
 public:
  // Without a folder, the results stay in memory. Throws an InputError if the folder already has trials,
  // unless they belong to this outline and `resume` is set. Throws a RunError if another run is using the
  // folder.
  Profile(const std::optional<std::filesystem::path>& folder, const Outline& outline, std::size_t planned,
          bool resume);

  std::set<std::uint32_t> finished_trials() const;
  void add(const TrialRecord& record, const std::vector<Fact>& facts);
  const Results& results() const noexcept { return results_; }

 private:
  void create(const Outline& outline);

  Descriptor lock_;
  std::optional<Database> database_;
  Results results_;
};

// `path` is a result folder, or its profile.db. Throws an InputError if it is neither.
Results read_results(const std::filesystem::path& path);

}  // namespace linksmith::bench
