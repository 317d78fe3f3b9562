// Finds a seed under which the test fails, and shrinks that run.

#include <fmt/format.h>

#include <algorithm>

#include "core/files/output_file.h"
#include "core/spelling.h"
#include "model/reader.h"
#include "model/yaml_format/writers.h"
#include "report/json.h"
#include "tools/shrink/description.h"
#include "tools/shrink/reducer.h"
#include "tools/shrink/shrink_job.h"

namespace linksmith::shrink {
namespace {

Json json_of_impairments(const ImpairedRun& impaired_run, const Impairments& some) {
  Json all = Json::array();
  for (const Impairment& each : some) {
    const Track& track = impaired_run.tracks()[each.track];
    const Link& link = impaired_run.rest().links[track.direction / 2];
    const Effect effect = track.use.effect();
    Json json = json_of(LinkDirection(link, track.direction % 2).name());
    json.update(
        {{"direction", side_names[track.direction % 2]},
         {"rule", track.rule ? Json(link.directions[track.direction % 2].flows[*track.rule].name) : Json()},
         {"effect", name_of(effect, effect_names)},
         {"driven", name_of(track.use.pattern->header().driven, driven_names)},
         {"position", each.position}});
    if (form_of(effect) != Form::hits) json["value"] = Json::parse(value_json(effect, each.value));
    all.push_back(std::move(json));
  }
  return all;
}

// One failed run, and its recording.
class FailingRun {
 public:
  FailingRun(const ShrinkJob& shrink_job, std::uint64_t seed, const TestRun& failure,
             const std::filesystem::path& recording, bool is_flaky)
      : shrink_job_(shrink_job),
        seed_(seed),
        failure_(failure),
        impaired_run_(read_topology(recording / "topology.yaml"), failure.packets,
                      from_seconds(failure.seconds)),
        reducer_(
            impaired_run_.tracks(), [this](const Impairments& some) { return fails_with(some); },
            shrink_job.confirmations, is_flaky) {}

  // Shrinks the run. Returns nullopt if the failure does not repeat from the recording.
  std::optional<Answer> follow() {
    shrink_job_.tell(
        fmt::format("with seed {} the test {}; {} impaired", seed_, failure_.ending(), packets_were()));
    try {
      return reducer_.reduce(impaired_run_.all()) ? std::optional(answer("")) : std::nullopt;
    } catch (const SearchAborted& cause) {
      return answer(cause.what());
    }
  }

 private:
  std::string packets_were() const {
    return impaired_run_.all().size() == 1 ? "1 packet was"
                                           : fmt::format("{} packets were", impaired_run_.all().size());
  }

  // Only the original exit status counts as a failure, since another status may have another cause.
  bool fails_with(const Impairments& some) {
    if (const std::optional<Impairments>& smallest = reducer_.smallest();
        smallest && std::exchange(told_, smallest->size()) != smallest->size())
      shrink_job_.tell(fmt::format("it fails with {} of them", told_));
    const TestRun run =
        shrink_job_.runner.run(impaired_run_.save(some, shrink_job_.scratch_folder() / "candidate"));
    if (run.status != failure_.status) return false;
    last_words_[some.size()] = run.stderr_tail;
    return true;
  }

  Answer answer(const std::string& why_unfinished) {
    const Impairments smallest = reducer_.smallest().value_or(impaired_run_.all());
    const std::filesystem::path topology = impaired_run_.save(smallest, shrink_job_.folder);
    impaired_run_.save(impaired_run_.all(), shrink_job_.folder / "original");
    write_file(shrink_job_.folder / "failure.log",
               reducer_.smallest() ? last_words_[smallest.size()] : failure_.stderr_tail);
    Answer answer{why_unfinished.empty() ? Answer::Kind::shrunk : Answer::Kind::unfinished, ""};
    if (smallest.empty() && why_unfinished.empty()) answer.kind = Answer::Kind::fails_unimpaired;
    answer.account = smallest.empty() ? "the test also fails with no impairment at all, though not always"
                                      : "fails when " + described(impaired_run_, smallest);
    if (!reducer_.smallest())
      answer.account = fmt::format("the test failed with seed {}, and that has yet to be confirmed", seed_);
    answer.more =
        fmt::format("With seed {}, {} impaired and the test {}. ", seed_, packets_were(), failure_.ending());
    answer.more +=
        !why_unfinished.empty()
            ? fmt::format("Fewer than these {} may do, since {}.\n", smallest.size(), why_unfinished)
        : smallest.empty() ? "It did the same with none of them.\n"
        : smallest.size() == 1
            ? "It does the same with this one alone, and not without it.\n"
            : fmt::format("It does the same with these {} alone, and not without any one of them.\n",
                          smallest.size());
    if (reducer_.is_flaky())
      answer.more +=
          "The test is flaky: it has both passed and failed on one network. So each step went by the "
          "majority of its runs.\n";
    answer.more += fmt::format("To see it:\n  {}\n", command_to_repeat(shrink_job_, topology, failure_));
    answer.facts = {{"failing_seed", seed_},
                    {"status", or_null(failure_.status)},
                    {"flaky", reducer_.is_flaky()},
                    {"recorded", impaired_run_.all().size()},
                    {"impairments", json_of_impairments(impaired_run_, smallest)},
                    {"saved_topology", topology.string()}};
    return answer;
  }

  const ShrinkJob& shrink_job_;
  std::uint64_t seed_;
  TestRun failure_;
  ImpairedRun impaired_run_;
  Reducer reducer_;
  std::size_t told_ = 0;
  std::map<std::size_t, std::string> last_words_;  // output of the latest failure, by set size
};

}  // namespace

Answer search_and_shrink(const ShrinkJob& shrink_job, std::uint64_t seeds) {
  const Baseline baseline = run_baseline(shrink_job);
  if (baseline.verdict) return *baseline.verdict;
  const Topology& topology = shrink_job.topology;
  if (topology_as_yaml(unimpaired(topology)) == topology_as_yaml(topology))
    return {Answer::Kind::never_fails, "the test never fails, and the topology impairs no packet",
            "Give a link some 'loss', or try --sweep.\n"};
  shrink_job.tell(
      fmt::format("the test passes with no impairment; trying seeds from {}", topology.seed.value_or(0)));
  const std::filesystem::path recording = shrink_job.scratch_folder() / "recording";
  std::uint64_t tried = 0;
  std::uint64_t flukes = 0;
  bool has_sent = false;
  std::string limit = "Raise --seeds";
  try {
    for (; tried < seeds; ++tried) {
      const std::uint64_t seed = topology.seed.value_or(0) + tried;
      const TestRun run =
          shrink_job.runner.run(topology.source.value_or(InputDigest{}).path, seed, recording);
      has_sent = has_sent || std::ranges::any_of(run.packets, [](std::uint64_t count) { return count != 0; });
      if (!run.failed() && tried % 25 == 24) shrink_job.tell(fmt::format("{} seeds so far", tried + 1));
      if (!run.failed()) continue;
      if (std::optional<Answer> answer =
              FailingRun(shrink_job, seed, run, recording, baseline.failures != 0).follow())
        return std::move(*answer);
      shrink_job.tell("that failure does not repeat from its recording; going on");
      ++flukes;
    }
  } catch (const SearchAborted& cause) {
    if (!cause.is_out_of_time)
      return {Answer::Kind::unfinished,
              fmt::format("nothing was found in {} seeds, and then {}", tried, cause.what()),
              "",
              {{"seeds", tried}, {"unrepeatable", flukes}}};
    limit = fmt::format("The search ended since {}. Give it longer", cause.what());
  }
  const std::string advice = has_sent || tried == 0 ? limit + ", or the links' loss.\n"
                                                    : "No packet crossed a link. Run the test's programs in "
                                                      "the nodes, with 'linksmith exec NODE -- ...'.\n";
  return {
      Answer::Kind::never_fails,
      flukes == 0
          ? fmt::format("the test never failed in {} seeds", tried)
          : fmt::format("the test failed in {} of {} seeds, but never again with the same packets impaired",
                        flukes, tried),
      flukes == 0 ? advice : "So something else decides, such as timing or the test's own random numbers.\n",
      {{"seeds", tried}, {"unrepeatable", flukes}}};
}

}  // namespace linksmith::shrink
