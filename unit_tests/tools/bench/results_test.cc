// Profiles, and what is made of them.
#include <gtest/gtest.h>
#include <yaml-cpp/yaml.h>

#include <sstream>

#include "support/refusal.h"
#include "support/scratch.h"
#include "tools/bench/comparison.h"
#include "tools/bench/export.h"
#include "tools/bench/model_device.h"
#include "tools/bench/tool_lines.h"

namespace linksmith::bench {
namespace {

TrialRecord trial_with(std::uint32_t number, const Metric& metric, const std::string& size = "64") {
  TrialRecord trial{number, "main", {{"size", size}}, number, "2030-01-01T00:00:00Z", 1.5};
  trial.evaluations.push_back({.name = "own", .tool = "own", .agent = "local", .metrics = {metric}});
  return trial;
}

Results results_of(const std::vector<double>& values, Metric metric = {"speed", 0, "pps", Better::higher}) {
  Results results{.name = "test", .planned_trials = values.size()};
  for (const double value : values) {
    metric.value = value;
    results.trials.push_back(trial_with(static_cast<std::uint32_t>(results.trials.size() + 1), metric));
  }
  return results;
}

nlohmann::json exported(const Results& results) {
  return nlohmann::json::parse(export_results(results, Format::json));
}

TEST(Profile, GivesBackAllThatWasStored) {
  const Scratch scratch;
  const Outline outline{
      .name = "o'; DROP TABLE trials; --", .files = {{"o.yaml", "# é\r\n"}}, .inputs = {{"a", "007"}}};
  Profile profile(scratch.path("out"), outline, 3, false);
  TrialRecord full = trial_with(2, {"speed", 0.1 + 0.2, "pps", Better::lower, 0.5, true});
  Evaluation& evaluation = full.evaluations[0];
  evaluation.series["load"] = {{0.5, 1e-9}, {1, -3}};
  evaluation.warnings = {"b", "a"};
  evaluation.files = {"files/2/x"};
  evaluation.detail = R"({"x":[1]})";
  profile.add(full, {{"local", "machine", "cpus", "2"}});
  profile.add({.number = 1, .task = "main", .failure = "it broke"}, {});
  const Results read = read_results(scratch.path("out"));
  EXPECT_EQ(exported(read), exported(profile.results()));
  EXPECT_EQ(exported(read)["complete"], false);
  EXPECT_EQ(read.trials.at(1).evaluations.at(0).metrics.at(0).margin, 0.5);
  EXPECT_EQ(read.name, outline.name);
}

TEST(Profile, IsResumedOnlyWhenAskedAndOnlyByItsOwnOutline) {
  const Scratch scratch;
  const std::string out = scratch.path("out");
  const Outline outline{.name = "o", .inputs = {{"a", "1"}}};
  EXPECT_TRUE(contains(refusal([&] { Profile(out, outline, 2, true); }), "no results to resume"));
  {
    Profile first(out, outline, 2, false);
    first.add(trial_with(1, {"speed", 1}), {});
    EXPECT_TRUE(contains(refusal([&] { Profile(out, outline, 2, true); }, ExitStatus::could_not_run),
                         "another benchmark"));
  }
  EXPECT_TRUE(contains(refusal([&] { Profile(out, outline, 2, false); }), "go on with --resume"));
  EXPECT_TRUE(contains(refusal([&] { Profile(out, {.name = "o", .inputs = {{"a", "2"}}}, 2, true); }),
                       "other inputs"));
  EXPECT_EQ(Profile(out, outline, 2, true).finished_trials(), std::set<std::uint32_t>{1});
  Database(out + "/profile.db", true).run_script("PRAGMA user_version = 2");
  EXPECT_TRUE(contains(refusal([&] { read_results(out); }), "version 1, not 2"));
  EXPECT_TRUE(contains(refusal([&] { read_results(scratch.write("text", std::string(200, 'x'))); }),
                       "not a database"));
}

TEST(Profile, LeavesAnotherCommandsResultsAlone) {
  const Scratch scratch;
  scratch.write("out/results.json", "{}");
  EXPECT_TRUE(contains(refusal([&] { Profile(scratch.path("out"), {.name = "o"}, 1, false); }),
                       "it already holds 'results.json'"));
}

TEST(Results, RecordWhereTheyCameFromAsARunDoes) {
  const Outline outline{.name = "o", .files = {{"o.yaml", "abc"}}, .inputs = {{"a", "1"}}};
  Profile profile(std::nullopt, outline, 1, false);
  TrialRecord trial{1, "main"};
  ModelDevice device(50e3);
  trial.evaluations.push_back(evaluation_on(device, {{"tests", "fixed"}, {"seed", "7"}}));
  profile.add(trial, {});
  const nlohmann::json json = exported(profile.results());
  EXPECT_EQ(json["seed"], 7);
  EXPECT_TRUE(json["kernel"].get<std::string>().starts_with("Linux "));
  EXPECT_EQ(json["settings"]["a"], "1");
  // The first example of FIPS 180.
  EXPECT_EQ(json["inputs"][0]["sha256"], "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Aggregates, AreThoseOfATextbookWithoutTheFailedTrials) {
  Results results = results_of({2, 4, 4, 4, 5, 5, 7, 9, 1000});
  results.trials.back().failure = "it broke";
  const nlohmann::json row = exported(results)["aggregates"].at(0);
  EXPECT_EQ(row["count"], 8);
  EXPECT_EQ(row["mean"], 5);
  EXPECT_NEAR(row["deviation"], std::sqrt(32.0 / 7), 1e-9);
  // Student's t for 7 degrees of freedom is 2.3646.
  EXPECT_NEAR(row["ci95_high"], 5 + 2.3646 * std::sqrt(4.0 / 7), 1e-4);
  EXPECT_EQ(row["p50"], 4.5);
  EXPECT_EQ(row["p75"], 5.5);
  EXPECT_EQ(exported(results_of({3}))["aggregates"][0]["ci95_low"], nullptr);
}

TEST(Exports, CsvKeepsFormulasAsTextAndNumbersAsNumbers) {
  for (const auto& [text, cell] :
       std::vector<std::pair<std::string, std::string>>{{"=1+1", "'=1+1"},
                                                        {"+x", "'+x"},
                                                        {"-x", "'-x"},
                                                        {"@x", "'@x"},
                                                        {"\t=x", "\"'\t'=x\""},
                                                        {"-5", "-5"},
                                                        {"a;=b", "\"a;'=b\""},
                                                        {"a,\"b\"\n", "\"a,\"\"b\"\"\n\""}}) {
    const Results results{.name = "test", .trials = {trial_with(1, {"speed", -2.5}, text)}};
    EXPECT_EQ(export_results(results, Format::csv),
              "trial,task,input_size,repeat,started,failure,name,agent,metric,value,unit,limited_by_"
              "tester\r\n1,main," +
                  cell + ",1,2030-01-01T00:00:00Z,,own,local,speed,-2.5,,false\r\n");
  }
}

TEST(Exports, YamlKeepsTextAsText) {
  const Results results{.name = "a: [b", .trials = {trial_with(1, {"no", 1e-5}, "010")}};
  const std::string text = export_results(results, Format::yaml);
  EXPECT_EQ(YAML::Load(text)["name"].as<std::string>(), "a: [b");
  EXPECT_TRUE(contains(text, "size: \"010\""));
  EXPECT_TRUE(contains(text, "\"no\": 1.0e-05"));
}

TEST(Exports, BulkHasAnActionBeforeEachDocument) {
  const std::string text = export_results(results_of({1, 2}), Format::elasticsearch);
  std::istringstream lines(text);
  std::vector<nlohmann::json> all;
  for (std::string line; std::getline(lines, line);) all.push_back(nlohmann::json::parse(line));
  ASSERT_EQ(all.size(), 4);
  EXPECT_TRUE(text.ends_with('\n'));
  EXPECT_EQ(all[0]["index"]["_index"], "linksmith-metrics");
  EXPECT_NE(all[0]["index"]["_id"], all[2]["index"]["_id"]);
  EXPECT_EQ(all[3]["value"], 2);
  EXPECT_EQ(all[3]["@timestamp"], "2030-01-01T00:00:00Z");
}

TEST(Exports, ComplianceIsClaimedOnlyWithTheRfcsDurationsAndSizes) {
  const auto claim = [](const std::vector<std::string>& sizes, const std::string& rfc2544) {
    Results results{.name = "test"};
    for (const std::string& size : sizes) {
      ModelDevice device(50e3);
      device.line = BitRate{1'000'000'000};
      results.trials.emplace_back().evaluations.push_back(
          evaluation_on(device, {{"size", size}, {"rfc2544", rfc2544}, {"tests", "throughput"}}));
    }
    return export_results(results, Format::table);
  };
  const std::vector<std::string> five{"64", "128", "256", "512", "1518"};
  EXPECT_TRUE(contains(claim(five, "yes"), "These tests follow RFC 2544"));
  EXPECT_FALSE(contains(claim(five, "no"), "RFC"));
  EXPECT_TRUE(
      contains(claim({"64"}, "yes"), "does not comply with RFC 2544: it has fewer than five frame sizes"));
}

std::pair<ChangeVerdict, ExitStatus> judged(const Results& before, const Results& after,
                                            double threshold = 0.05) {
  const Comparison comparison = compare(before, after, {"a", "b"}, threshold);
  return {comparison.differences.at(0).verdict, comparison.status()};
}

TEST(Results, AWarningNamesItsRepeatUnlessOthersShareIt) {
  Results results = results_of({1, 2, 3});
  results.trials[0].evaluations[0].warnings = {"always"};
  results.trials[1].evaluations[0].warnings = {"always", "once"};
  EXPECT_EQ(exported(results)["warnings"],
            nlohmann::json::array({"size=64: always", "size=64, repeat 2: once"}));
}

TEST(Comparison, ADifferenceMustExceedBothTheNoiseAndTheThreshold) {
  const Results base = results_of({99, 100, 101});
  EXPECT_EQ(judged(base, results_of({89, 90, 91})),
            std::pair(ChangeVerdict::worse, ExitStatus::check_failed));
  EXPECT_EQ(judged(base, results_of({109, 110, 111})), std::pair(ChangeVerdict::better, ExitStatus::success));
  EXPECT_EQ(judged(base, results_of({89, 90, 91}), 0.11).first, ChangeVerdict::same);
  EXPECT_EQ(judged(base, results_of({70, 90, 110})),
            std::pair(ChangeVerdict::noisy, ExitStatus::could_not_run));
  EXPECT_EQ(judged(base, results_of({20, 80, 35})),
            std::pair(ChangeVerdict::noisy, ExitStatus::could_not_run));
  EXPECT_EQ(judged(base, results_of({40, 100, 160})),
            std::pair(ChangeVerdict::noisy, ExitStatus::could_not_run));
  EXPECT_EQ(judged(base, results_of({98, 100, 101})), std::pair(ChangeVerdict::same, ExitStatus::success));
  EXPECT_TRUE(contains(compare(base, results_of({70, 90, 110}), {}, 0.05).notes.at(0), "more repeats"));
  // Student's t for 4 degrees of freedom is 2.7764.
  EXPECT_NEAR(compare(base, base, {}, 0).differences.at(0).noise.value_or(0), 2.7764 * std::sqrt(2.0 / 3),
              1e-4);
  const Metric delay{"delay", 0, "s", Better::lower};
  EXPECT_EQ(judged(results_of({99, 101}, delay), results_of({199, 201}, delay)).first, ChangeVerdict::worse);
}

TEST(Comparison, GivesNoVerdictWhereItCannotTell) {
  const Results base = results_of({99, 100, 101});
  const Results limited = results_of({9, 10, 11}, {"speed", 0, "pps", Better::higher, {}, true});
  EXPECT_EQ(judged(base, limited), std::pair(ChangeVerdict::limited, ExitStatus::could_not_run));
  EXPECT_EQ(judged(limited, base).first, ChangeVerdict::limited);
  EXPECT_EQ(judged(results_of({100}), results_of({50})),
            std::pair(ChangeVerdict::unrepeated, ExitStatus::could_not_run));
  const Metric searched{"speed", 0, "pps", Better::higher, 1};
  EXPECT_EQ(judged(results_of({100}, searched), results_of({50}, searched)).first, ChangeVerdict::worse);
  Results broken = results_of({100});
  broken.trials[0].failure = "the switch died";
  EXPECT_EQ(judged(base, broken), std::pair(ChangeVerdict::missing, ExitStatus::could_not_run));
  EXPECT_EQ(judged(base, results_of({1}, {"other"})),
            std::pair(ChangeVerdict::missing, ExitStatus::could_not_run));
  Results shaky = results_of({100, 100, 100});
  shaky.trials[1].failure = "the switch died";
  EXPECT_EQ(judged(base, shaky), std::pair(ChangeVerdict::same, ExitStatus::could_not_run));
  EXPECT_EQ(judged(base, results_of({33}, {"speed", 0, "pps", Better::higher, 67})).first,
            ChangeVerdict::noisy);
  const Results elsewhere{.name = "b", .trials = {trial_with(1, {"speed"}, "1518")}};
  EXPECT_TRUE(contains(refusal([&] { judged(base, elsewhere); }), "no figure in common"));
}

TEST(Comparison, ManyFiguresRaiseFewFalseAlarms) {
  ModelDevice dice(0, 1);
  const auto noisy = [&] {
    Results results;
    for (std::uint32_t i = 0; i < 100; ++i)
      results.trials.push_back(trial_with(
          i, {"speed", 100 + 30 * (dice.chance() + dice.chance() + dice.chance()), "", Better::higher},
          std::to_string(i % 20)));
    return results;
  };
  int alarms = 0;
  for (int round = 0; round < 100; ++round)
    alarms += judged(noisy(), noisy(), 0).second == ExitStatus::check_failed ? 1 : 0;
  // One test for each of the 20 would raise about 40.
  EXPECT_LE(alarms, 8);
}

TEST(ToolLines, SeriesAreSummedUpOverTheLoadAlone) {
  std::vector<std::pair<double, std::string>> lines;
  for (const int cpu : {1, 50, 90, 100, 40, 2})
    lines.emplace_back(lines.size() + 1, R"({"sample": {"cpu": )" + std::to_string(cpu) + "}}");
  Evaluation evaluation;
  read_tool_lines(lines, evaluation);
  summarise_series(evaluation, 1.5, 4.5);
  ASSERT_EQ(evaluation.metrics.size(), 2);
  EXPECT_EQ(std::pair(evaluation.metrics[0].name, evaluation.metrics[0].value),
            std::pair(std::string("cpu_mean"), 95.0));
  EXPECT_EQ(evaluation.metrics[1].value, 100);
}

TEST(ToolLines, TooManyFailTheTool) {
  const auto failure_after = [](std::size_t count, const std::string& line) {
    Evaluation evaluation;
    read_tool_lines(std::vector(count, std::pair(0.0, line)), evaluation);
    return evaluation.failure;
  };
  EXPECT_EQ(failure_after(1000, R"({"warning": "\"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[["})"), "");
  EXPECT_TRUE(contains(failure_after(1001, R"({"warning": "a"})"), "at most 1000 warnings"));
  EXPECT_EQ(failure_after(1'000'001, ""), "printed over 1000000 lines");
}

TEST(ToolLines, AWrongOneFailsTheTool) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, const char*>>{
           {"42 things", "not a JSON object"},
           {R"({"metric": "a", "value": "1"})", "'value' must be a number"},
           {R"({"metric": "a", "value": 1e999})", "not a JSON object"},
           {R"({"metrics": "a"})", "none of the keys"},
           {"{\"detail\":" + std::string(100'000, '['), "nested too deeply"},
           {"{\"detail\":[" + std::string(1'000'000, ','), "over 1000000 values"},
           {"{" + std::string(2001, ':'), "over 2000 keys"}}) {
    Evaluation evaluation;
    read_tool_lines(std::array{std::pair(0.0, line)}, evaluation);
    EXPECT_TRUE(contains(evaluation.failure, cause));
  }
}

TEST(Comparison, AFigureThatVanishedWithItsToolIsNoPass) {
  const Results after = results_of({99, 100, 101});
  Results before = after;
  for (TrialRecord& trial : before.trials) {
    trial.evaluations.push_back(trial.evaluations[0]);
    trial.evaluations.back().name = "other tool";
  }
  EXPECT_EQ(compare(before, after, {}, 0.05).status(), ExitStatus::could_not_run);
  EXPECT_EQ(compare(after, before, {}, 0.05).status(), ExitStatus::success);
}

TEST(Aggregates, TheIntervalOfARateStaysAtOrAboveZero) {
  // 45 +- 4.3027 * 31.225 / sqrt(3)
  const nlohmann::json rate = exported(results_of({20, 80, 35}))["aggregates"][0];
  EXPECT_EQ(rate["ci95_low"], 0);
  EXPECT_NEAR(rate["ci95_high"], 122.57, 0.01);
  EXPECT_TRUE(interval_text(aggregate(results_of({20, 80, 35})).at(0)).starts_with("0 to "));
  EXPECT_LT(exported(results_of({-20, 80, 35}))["aggregates"][0]["ci95_low"], 0);
}

}  // namespace
}  // namespace linksmith::bench
