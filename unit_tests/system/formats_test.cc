// What a release stored still opens, and what it printed is still printed.
#include "system/frozen.h"
#include "system/hosts.h"

namespace linksmith {
namespace {

class Formats : public Isolated {
 protected:
  Formats() {
    std::filesystem::copy(frozen_folder, files.path("."), std::filesystem::copy_options::recursive);
    std::filesystem::rename(files.path("results"), files.path("frozen"));
    std::filesystem::create_directory(files.path("results"));
  }

  Outcome shell(const std::string& script) const { return outcome_of(shell_in(files.path("."), script)); }

  Json printed(const std::string& command) const {
    return Json::parse(output_of(shell_in(files.path("."), command)));
  }

  std::string file(const std::string& name) const { return content_of(files.path(name)); }

  void expect_same(const std::string& name) const {
    EXPECT_EQ(file("results/" + name), file("frozen/" + name));
  }

  std::string first_line(const std::string& name) const {
    return file(name).substr(0, file(name).find('\n'));
  }

  Scratch files;
};

TEST_F(Formats, TheFrozenCommandsPrintEveryKeyThatTheyDid) {
  // Their verdicts are other tests' business.
  const Outcome outcome = shell("sh commands");
  int documents = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(files.path("frozen"))) {
    const std::string name = entry.path().lexically_relative(files.path("frozen"));
    // A shadow needs machines, so its own tests hold it against the frozen one.
    if (entry.path().extension() != ".json" || name == "shadow.json") continue;
    ASSERT_TRUE(std::filesystem::exists(files.path("results/" + name))) << name << outcome.errors;
    expect_keys_of(Json::parse(file("frozen/" + name)), Json::parse(file("results/" + name)), name);
    ++documents;
  }
  EXPECT_EQ(documents, 14);
  expect_keys_of(Json::parse(first_line("frozen/packets.jsonl")),
                 Json::parse(first_line("results/packets.jsonl")), "packets.jsonl");
  EXPECT_TRUE(first_line("results/matrix/runs.csv").starts_with(first_line("frozen/matrix/runs.csv")));
  EXPECT_EQ(first_line("results/matrix/events.log"), first_line("frozen/matrix/events.log"));
  // With the changelog's step for jitter, the topology, its patterns and its seed still make the same
  // decisions, to the nanosecond.
  printed(
      "sed 's/^      jitter: 1ms$/&\\n      jitter_waits: true/' topology.yaml >waits.yaml && "
      "linksmith replay waits.yaml --link wan --in in.pcap --out results/out.pcap --json");
  expect_same("out.pcap");
  const auto keys_in = [&](const std::string& name) {
    Json keys;
    for (const Json& direction : Json::parse(file(name)).value("directions", Json()))
      keys.push_back(direction["keys"]);
    keys[2].erase("trace");  // its path is absolute
    return keys;
  };
  Json stored = keys_in("frozen/topology.json");
  stored[3]["overhead"] = "ethernet";  // no longer the same as 24, since it counts padding
  EXPECT_EQ(keys_in("results/topology.json"), stored);
}

TEST_F(Formats, PatternsHoldWhatTheyWereMadeWith) {
  EXPECT_EQ(printed("linksmith pattern show loss.pat --json")["positions"], Json({3, 7, 20, 21, 22, 70'000}));
  EXPECT_EQ(printed("linksmith pattern show delay.pat --json")["values"],
            Json({{1, 10'000'000}, {21, 50'000'001}}));
}

TEST_F(Formats, ARecordingAndAShrunkCaseRepeatTheirDecisions) {
  printed(
      "linksmith replay frozen/recording/topology.yaml --link wan --seed 99 --in in.pcap -o results/out.pcap "
      "--json");
  expect_same("out.pcap");
  EXPECT_EQ(
      printed("linksmith replay frozen/shrink/topology.yaml --in in.pcap -o one.pcap --json")["directions"][0]
                                                                                             ["sent"],
      39);
}

TEST_F(Formats, AProfileIsExportedComparedAndResumed) {
  const Json exported = printed("linksmith bench export frozen/bench --json");
  EXPECT_EQ(exported["aggregates"][0]["mean"], 10);
  const Json frozen = Json::parse(file("frozen/bench/results.json"));
  expect_keys_of(frozen, exported, "export");
  EXPECT_EQ(exported["trials"].size(), 4U);
  EXPECT_EQ(printed("linksmith bench compare frozen/bench frozen/bench --json")["differences"][0]["verdict"],
            "same");
  const Json resumed = printed("linksmith bench outline.yaml --out frozen/bench --resume --repeat 3 --json");
  EXPECT_EQ(resumed["trials"].size(), 6U);
  EXPECT_EQ(resumed["trials"][0]["started"], frozen["trials"][0]["started"]);
}

TEST_F(Formats, AMatrixsResultsServeAsABaseline) {
  // Debian 13's iperf3 takes longer than the stored run, and it takes two runs to tell that from noise.
  const Json result = printed(
      "linksmith matrix matrix-plan.yaml --baseline frozen/matrix --threshold 100% --repeat 2 --out new "
      "--json");
  EXPECT_NE(result["cells"][0]["baseline"]["verdict"], "new");
  EXPECT_NE(result["cells"][0]["baseline"]["verdict"], "unknown");
}

TEST_F(Formats, AFileOfALaterVersionIsRefusedAsSuch) {
  for (const auto& [name, command] : {std::pair{"topology.yaml", "topology show topology.yaml"},
                                      {"sketch.yaml", "bench outline.yaml --dry-run"},
                                      {"outline.yaml", "bench outline.yaml --dry-run"},
                                      {"matrix-plan.yaml", "matrix matrix-plan.yaml"},
                                      {"shadow-plan.yaml", "shadow shadow-plan.yaml"}}) {
    files.write(name, file(name).replace(0, 10, "version: 2"));
    const Outcome outcome = shell(std::string("linksmith ") + command);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(
        contains(outcome.errors, name + std::string(":1: version: this linksmith reads version 1, not 2")));
  }
}

}  // namespace
}  // namespace linksmith
