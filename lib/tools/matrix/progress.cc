#include "tools/matrix/progress.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "core/files/output_file.h"
#include "report/json.h"
#include "tools/matrix/lab_topology.h"

namespace linksmith::matrix {
namespace {

constexpr int progress_version = 1;
constexpr const char* begun_file = "plan.json";

// Everything that must match for a matrix to be resumed. The keys also appear in error messages.
Json identity_of_plan(const Plan& plan) {
  Json files = Json::array();
  for (const InputDigest& input : files_named_in(plan)) files.push_back(input.sha256);
  return {{"version", progress_version},
          {"plan", plan.source.sha256},
          {"input files", files},
          {"--set", plan.setting.inputs},
          {"--only", plan.only},
          {"--seed", plan.seed.value_or(0)},
          {"--repeat", plan.repeat},
          {"--timeout", plan.timeout.count()},
          {"--max-lateness", plan.max_lateness.value_or(Duration{}).count()}};
}

// Returns nothing if the file does not exist.
template <class Read>
auto read_kept(const std::filesystem::path& file, Read read) -> std::optional<decltype(read(Json()))> {
  if (std::error_code absent; !exists(file, absent)) return std::nullopt;
  try {
    return read(Json::parse(read_input(file, 4 * gibibyte)));
  } catch (const Json::exception&) {
    throw InputError({file.string()}, "it is damaged; remove it, and what it held is done again");
  }
}

}  // namespace

std::optional<std::uint64_t> Progress::seed_in(const std::filesystem::path& folder) {
  return read_kept(folder / progress_folder / begun_file,
                   [](const Json& begun) -> std::uint64_t { return begun.at("--seed"); });
}

Progress::Progress(const std::filesystem::path& folder, const Plan& plan)
    : folder_(folder / progress_folder) {
  create_directory(folder_);
  lock_ = Descriptor(checked(open(folder_.c_str(), O_RDONLY | O_CLOEXEC), "open " + folder_.string()));
  // Other errors are ignored, so that a file system without flock() support still works.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw InputError({folder.string()}, "a matrix is still running there");
  const std::string identity = json_text(identity_of_plan(plan));
  const auto compare = [&](const Json& begun) {
    const Json now = Json::parse(identity);
    for (const auto& [name, value] : now.items()) {
      if (begun.at(name) == value) continue;
      throw InputError({folder.string()},
                       fmt::format("its matrix was begun with another {}; resume with the same plan and "
                                   "options, or choose another --out",
                                   name == "input files" ? "input file" : name));
    }
    return true;
  };
  if (!read_kept(folder_ / begun_file, compare)) write_file(folder_ / begun_file, identity);
}

void Progress::keep(std::size_t lab_spec, const FinishedLab& lab) const {
  const RunContext& how = lab.context;
  write_file(folder_ / fmt::format("{}.json", lab_spec), json_text({{"outcome", encode(lab.outcome)},
                                                                    {"host", how.host},
                                                                    {"attempts", how.attempts},
                                                                    {"beside", how.beside},
                                                                    {"test", how.test},
                                                                    {"machine", lab.machine},
                                                                    {"seconds", lab.seconds}}));
}

std::optional<FinishedLab> Progress::find(std::size_t lab_spec) const {
  return read_kept(folder_ / fmt::format("{}.json", lab_spec), [](const Json& kept) {
    return FinishedLab{
        decode_outcome(kept.at("outcome")),
        {kept.at("host"), kept.at("attempts"), kept.at("beside"), kept.at("test").get<CommandWords>()},
        kept.at("machine"),
        kept.at("seconds")};
  });
}

}  // namespace linksmith::matrix
