#include <nlohmann/json.hpp>

#include "tools/matrix/baseline.h"
#include "tools/matrix/exports.h"
#include "tools/matrix/job_queue.h"
#include "tools/matrix/plans.h"

namespace linksmith::matrix {
namespace {

LabOutcome lab_that_took(double seconds, int status = 0) {
  LabOutcome lab{{{{Ending::own, status, seconds}, {Ending::stopped, 143}}}};
  lab.flows[0].ways[1].payload_bytes = 1'000'000;
  return lab;
}

// Of one cell. A negative time is that of a run that fails.
struct Repeated {
  explicit Repeated(const std::vector<double>& seconds)
      : plan(plan_of("client: x\nconditions: [far]\nrepeat: " + std::to_string(seconds.size()))) {
    for (std::size_t i = 0; i < seconds.size(); ++i)
      results.take(i, lab_that_took(std::abs(seconds[i]), seconds[i] < 0 ? 1 : 0), {"local", 1});
  }

  Plan plan;
  Results results{plan};
};

TEST(MatrixResults, ARunIsJudgedByItsStatusesItsTimeAndItsGoodput) {
  const auto reason = [](const std::string& keys, const FlowOutcome& flow) {
    matrix::Run run{"a:b", 1, 1, {}};
    run.outcome = flow;
    judge(run, plan_of("client: x\n" + keys));
    EXPECT_EQ(run.verdict, run.reason.empty() ? RunVerdict::pass : RunVerdict::fail);
    return run.reason;
  };
  const FlowOutcome good = lab_that_took(2).flows[0];
  EXPECT_EQ(reason("accept: {time: 2s, goodput: 4Mbit}", good), "");
  EXPECT_EQ(reason("accept: {time: 1.9s}", good), "it took 2 s, and at most 1.9s is accepted");
  EXPECT_EQ(reason("accept: {goodput: 4Mbit}\nbytes: 500kB", good),
            "its goodput was 2 Mbit/s, and at least 4Mbit is accepted");
  EXPECT_EQ(reason("accept: {status: [1, 3-4]}", lab_that_took(2, 4).flows[0]), "");
  EXPECT_EQ(reason("accept: {status: [1, 3-4]}", good), "the client ended with status 0");
  EXPECT_EQ(reason("accept: {status: any}", {{Ending::timed_out}}),
            "the client did not end within the timeout of 60s");
  EXPECT_EQ(reason("", {{Ending::own, 0, 1}, {Ending::own, 139}}), "the server was ended by SIGSEGV");
}

TEST(MatrixResults, ACellHasStudentsIntervalOfItsCompleteRuns) {
  const Repeated cell({1, 2, -50, 3, 4, 5});
  const nlohmann::json json = nlohmann::json::parse(results_as_json(cell.results))["cells"][0];
  EXPECT_EQ(json["verdict"], "fail");
  EXPECT_EQ(json["seed"], 9);
  EXPECT_DOUBLE_EQ(json["seconds"], 3);
  // 2.776 x sqrt(2.5 / 5), and the exact interval of 5 in 6.
  EXPECT_NEAR(json["time_ci95_s"][1], 3 + 1.9632, 1e-4);
  EXPECT_NEAR(json["pass_share_ci95"][0], 0.3588, 1e-4);
  const std::string csv = results_as_csv(cell.results);
  EXPECT_EQ(std::ranges::count(csv, '\n'), 7);
  EXPECT_TRUE(contains(csv, "\r\nfar,far,far:far#2,2,8,pass,0,2.0,4000000.0,"));
}

TEST(MatrixResults, ASpoiledLabGivesNoVerdictAndNoFigure) {
  const Plan plan = plan_of("client: x\nconditions: [far]");
  Results results(plan);
  LabOutcome lab = lab_that_took(2, 1);
  lab.spoiled = "late";
  results.take(0, lab, {"local", 3});
  EXPECT_EQ(results.verdict(), RunVerdict::inconclusive);
  EXPECT_EQ(results.cells[0].seconds().count, 0U);
  EXPECT_TRUE(contains(
      results_as_junit(results),
      "<error message=\"late. Otherwise it would have failed: the client ended with status 1 (seed 7)\"/>"));
}

TEST(MatrixResults, AChangeMustPassTheThresholdAndTheScatter) {
  const auto trend = [](const std::vector<double>& before, const std::vector<double>& after) {
    const Scratch files;
    files.write("results.json", results_as_json(Repeated(before).results));
    Repeated now(after);
    compare(now.results, read_baseline(files.path("")), 0.1);
    return now.results.cells[0].against_baseline.value_or(Comparison{Trend::added, ""}).trend;
  };
  EXPECT_EQ(trend({2}, {2.1}), Trend::same);
  EXPECT_EQ(trend({2}, {2.3}), Trend::unknown);
  EXPECT_EQ(trend({2}, {1.7}), Trend::unknown);
  EXPECT_EQ(trend({1, 2, 3}, {3}), Trend::same);
  EXPECT_EQ(trend({1.9, 2, 2.1}, {1}), Trend::better);
  EXPECT_EQ(trend({0.002}, {0.004}), Trend::same);
  EXPECT_EQ(trend({1, 2, 3}, {2, 3, 4}), Trend::same);
  EXPECT_EQ(trend({1.9, 2, 2.1}, {2.9, 3, 3.1}), Trend::worse);
  EXPECT_EQ(trend({2}, {-1}), Trend::worse);
  EXPECT_EQ(trend({-1}, {9}), Trend::better);
  EXPECT_EQ(trend({-1}, {-9}), Trend::same);
  EXPECT_EQ(trend({1, 1, 9, 9, 9, 9, 9, -9}, {1, 1, 1, 1, -9, -9, -9, -9}), Trend::unknown);
  EXPECT_EQ(trend({1, 1, 1, 1, 1, 1, 1, 1, 1, -1}, std::vector(10, -1.0)), Trend::worse);
  EXPECT_TRUE(contains(
      refusal([] { read_baseline(Scratch().write("results.json", R"({"version": 1, "trials": []})")); }),
      "results.json: these are not the results of a matrix"));
}

TEST(MatrixResults, ABaselineThatIsNewerOrTooLargeIsRefused) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
           {R"({"version": 2})",
            "results.json: this linksmith reads version 1, not 2; the file needs a newer one"},
           {"<html>", "these are not the results of a matrix"},
           {std::string(100'000, '['), "nested too deeply"}})
    EXPECT_TRUE(
        contains(refusal([&wrong = text] { read_baseline(Scratch().write("results.json", wrong)); }), cause));
}

TEST(MatrixJobQueue, ASpoiledLabComesBackLastAndWithEverLessBesideIt) {
  constexpr JobQueue::JobFilter any{true, true};
  JobQueue queue({{0}, {1}}, 1);
  LabJob lab_job = queue.take(any, 40).value_or(LabJob{9});
  std::vector<unsigned> allowed;
  for (unsigned beside = 40; ++lab_job.attempts, lab_job.try_again(beside); beside = lab_job.most_beside)
    allowed.push_back(lab_job.most_beside);
  EXPECT_EQ(allowed, (std::vector<unsigned>{20, 10, 0, 0, 0}));
  queue.put_back(lab_job);
  EXPECT_EQ(queue.take(any, 40).value_or(lab_job).lab_spec, 1U);
  EXPECT_FALSE(queue.take(any, 1));
  EXPECT_TRUE(queue.take(any, 0));
}

TEST(MatrixJobQueue, RealNodesAndHostsShareTheConnections) {
  JobQueue queue({{0, {"one", "one"}}}, 2);
  EXPECT_FALSE(queue.has_work_for({true, false}));
  EXPECT_TRUE(queue.take_connection());
  EXPECT_FALSE(queue.take({true, true}, 0));
  queue.return_connection();
  EXPECT_TRUE(queue.take({false, true}, 0));
  EXPECT_FALSE(queue.take_connection());
}

TEST(MatrixJobQueue, ARealHostIsInOneLabAtATime) {
  constexpr JobQueue::JobFilter any{true, true};
  JobQueue queue({{0, {"one"}}, {1, {"two", "one"}}, {2, {"three"}}, {3}}, 10);
  const LabJob first = queue.take(any, 0).value_or(LabJob{9});
  EXPECT_EQ(queue.take(any, 1).value_or(first).lab_spec, 2U);
  EXPECT_EQ(queue.take(any, 2).value_or(first).lab_spec, 3U);
  EXPECT_FALSE(queue.take(any, 3));
  queue.finish(first);
  EXPECT_EQ(queue.take(any, 2).value_or(first).lab_spec, 1U);
}

}  // namespace
}  // namespace linksmith::matrix
