// `verify` on the real clock, with the real roles.
#include <list>
#include <thread>

#include "core/machine.h"
#include "support/topologies.h"
#include "system/checks.h"
#include "system/isolation.h"
#include "system/shown_page.h"

namespace linksmith {
namespace {

Json verified(const Words& arguments, int status) {
  Json result = verification_of(arguments, status);
  EXPECT_EQ(result["warnings"], Json::array());
  return result;
}

TEST(Verify, TheDemoHolds) {
  const Json result = verified({LINKSMITH_SOURCE "/configs/wan.yaml", "--in-process"}, 0);
  EXPECT_EQ(result["mode"], "in-process");
  EXPECT_EQ(checks_that("skipped", result), Names{"-> routing"});
  EXPECT_TRUE(contains(check_named("-> routing", result)["reason"], "needs hosts"));
}

TEST(Verify, EveryExampleHoldsAsFarAsThereAreExpectations) {
  int examples = 0;
  for (const auto& file : std::filesystem::directory_iterator(LINKSMITH_SOURCE "/configs")) {
    if (file.is_directory()) continue;
    const Outcome outcome = outcome_of(linksmith({"verify", "--json", "--seed", "1", file.path()}));
    const Json result = Json::parse(outcome.output);
    int passed = 0;
    bool is_whole = true;
    for (const Json& check : result["checks"]) {
      if (check["test"] == "routing" || check["test"] == "isolation") continue;
      is_whole = is_whole && !check.contains("unmeasured");
      passed += check["verdict"] == "pass" ? 1 : 0;
      EXPECT_TRUE(check["verdict"] == "pass" ||
                  (check["verdict"] == "skipped" && (contains(check["reason"], "no expectation for") ||
                                                     contains(check["reason"], "before they can fill"))))
          << file << check;
    }
    EXPECT_EQ(outcome.status, passed == 0 || !is_whole ? 3 : 0) << file;
    const std::set<std::string> with_blind_spots{"dsl", "geo-satellite", "l4s-dumbbell", "leo-satellite",
                                                 "lte"};
    if (passed != 0) {
      EXPECT_EQ(is_whole, !with_blind_spots.contains(file.path().stem())) << file;
    }
    Words expected;
    if (file.path().stem() == "routed")
      expected = {file.path().string() +
                  ": its events were left out, so the network was measured as it starts; --check-schedule "
                  "checks them too"};
    EXPECT_EQ(result["warnings"].get<Words>(), expected) << file;
    ++examples;
  }
  EXPECT_GT(examples, 0);
}

TEST(Verify, NamesTheLinkTheDirectionAndTheQuantity) {
  const Scratch scratch;
  const auto file = [&](const std::string& name, const std::array<std::string, 4>& faults) {
    std::string text = "links:\n";
    for (std::size_t i = 0; i < faults.size(); ++i) {
      text += "  l" + std::to_string(i) + ": {between: [a, b], rate: 50Mbit, delay: 5ms, loss: 1%, " +
              faults.at(i) + "}\n";
    }
    return scratch.write(name, text);
  };
  const Words files{
      file("right.yaml", {}), "--actual",
      file("wrong.yaml", {"forward: {rate: 49Mbit}", "reverse: {delay: 5.1ms}", "forward: {loss: 2%}", ""})};
  std::map<std::string, double> failures;
  const Json result = verified(files, 1);
  for (const Json& check : result["checks"]) {
    if (check["verdict"] == "pass" || check["verdict"] == "skipped") continue;
    failures[Json{check["verdict"], check["link"], check["from"], check["test"]}.dump()] = check["measured"];
  }
  EXPECT_EQ(failures.size(), 3U) << Json(failures);
  EXPECT_NEAR(failures[R"(["fail","l0","a","bandwidth"])"], 49e6, 49e6 * 0.005);
  EXPECT_NEAR(failures[R"(["fail","l1","b","latency"])"], 5.1e-3, 20e-6);
  EXPECT_NEAR(failures[R"(["fail","l2","a","loss"])"], 0.02, 0.005);
  EXPECT_TRUE(contains(outcome_of(linksmith(Words{"verify"} + files)).output,
                       "FAIL: l1 b->a latency: expected 5 ms, measured 5.1"));
}

TEST(Verify, AMissingLinkFailsConnectivity) {
  const Scratch scratch;
  const std::string actual = scratch.write("actual.yaml", one_link("rate: 1Mbit"));
  const std::string expected =
      scratch.write("net.yaml", one_link("rate: 1Mbit") + "  gone: {between: [b, c]}\n");
  const Outcome outcome = outcome_of(linksmith({"verify", expected, "--actual", actual}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.output, "FAIL: gone c->b connectivity"));
  EXPECT_FALSE(contains(outcome.output, "FAIL: wan"));
}

TEST(Verify, AHundredLinks) {
  std::string text = "links:\n";
  for (int i = 1; i <= 100; ++i) {
    const std::string n = std::to_string(i);
    text.append("  l" + n)
        .append(": {between: [hub, n" + n)
        .append("], loss: 1%, rate: " + n)
        .append("Mbit, delay: " + n + "ms}\n");
  }
  const Scratch scratch;
  const Json result = verified({scratch.write("net.yaml", text)}, 0);
  // Six checks of each direction, and the isolation of each node.
  EXPECT_EQ(checks_that("pass", result).size(), 6 * 200 + 101U);
}

TEST(Verify, FollowsTheScheduleInProcessAndInALab) {
  const Scratch scratch;
  const auto file = [&](const std::string& name, const std::string& delay) {
    return scratch.write(
        name, "lans: {lan: {members: [a, b, c], delay: 2ms}}\nevents: [{at: 1h, link: lan/c, set: {delay: " +
                  delay + "}}]");
  };
  for (const char* const mode : {"--in-process", "--lab"}) {
    if (!isolation_failure().empty() && mode == std::string("--lab")) GTEST_SKIP() << isolation_failure();
    const Json result = verified({file("right.yaml", "5ms"), "--actual", file("wrong.yaml", "6ms"), mode,
                                  "--check-schedule", "--tests", "latency"},
                                 1);
    for (const Json& check : result["checks"]) {
      EXPECT_EQ(check["verdict"], check.contains("at_s") ? "fail" : "pass") << check;
      EXPECT_EQ(check.value("at_s", 3600), 3600);
    }
  }
}

// Frames that come while the worker waits for its CPU must keep their spacing, or they overflow the queue.
TEST(Verify, ARivalForEveryCpuMakesALabLoseNothing) {
  if (!isolation_failure().empty()) GTEST_SKIP() << isolation_failure();
  const Scratch scratch;
  const std::string net =
      scratch.write("net.yaml", one_link("rate: 50Mbit, delay: 1ms, loss: 0.1%, queue: 20"));
  std::list<std::jthread> rivals;
  while (rivals.size() < allowed_cpus().size()) {
    rivals.emplace_back([](const std::stop_token& token) {
      while (!token.stop_requested()) machine_time();
    });
  }
  const Json result =
      Json::parse(outcome_of(linksmith({"verify", net, "--lab", "--tests", "loss", "--json"})).output);
  EXPECT_EQ(result.at("checks").size(), 2);
  EXPECT_EQ(checks_that("fail", result), Names{}) << result["checks"];
}

TEST(Verify, ABrowserShowsTheFailuresAndNamesStayText) {
  const Scratch scratch;
  const auto file = [&](const std::string& name, const std::string& more) {
    return scratch.write(name, R"(links: {"<script>x&\"": {between: ["<b>a", b], delay: 1ms)" + more +
                                   "}, good: {between: [b, c]}}");
  };
  verified({file("net.yaml", ""), "--actual", file("wrong.yaml", ", reverse: {delay: 2ms}"), "--tests",
            "latency", "--html", scratch.path("page.html"), "--junit", scratch.path("junit.xml")},
           1);
  const ShownPage page(scratch.path("page.html"));
  EXPECT_EQ(page.find("count(//script | //b | //*[@src or @href])"), "0");
  EXPECT_EQ(page.find("count(//path[@class='way pass'])"), "3");
  EXPECT_TRUE(page.find("string(//path[@class='way fail'])").starts_with("<script>x&\" b-><b>a"));
  EXPECT_EQ(output_of({"xmllint", "--xpath",
                       "concat(//testsuite/@tests, //testsuite/@failures, //testcase[failure]/@name)",
                       scratch.path("junit.xml")}),
            "41<script>x&\" b-><b>a\n");
}

TEST(Verify, RefusesWhatCannotBeMeant) {
  const Scratch scratch;
  const std::string net = scratch.write("net.yaml", one_link(""));
  const std::string real = scratch.write("real.yaml", one_link("") + "nodes: {a: {via: ssh a}}");
  for (const auto& [arguments, cause] : std::vector<std::pair<Words, const char*>>{
           {{"verify", real}, "real.yaml:3: the file names real hosts, so say what to measure"},
           {{"verify", net, "--lab", "--external"}, "only one of"},
           {{"verify", net, "--external"}, "needs a way into the network"},
           {{"verify", net, "--lab", "--via", "ssh {node}"}, "--via is for --external"},
           {{"verify", real, "--external", "--check-schedule"}, "it builds none"},
           {{"verify", net, "--via", "ssh host"}, "--via: it needs {node}"},
           {{"verify", net, "--tests", "latency,speed"}, "--tests: "},
           {{"verify", net, "--latency-tolerance", "5"}, "--latency-tolerance: '5' has no unit"},
           {{"verify", net, "--html", net}, "net.yaml"},
           {{"run", net, "--tests", "loss"}, "--tests is for --verify"}}) {
    const Outcome outcome = outcome_of(linksmith(arguments));
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_TRUE(contains(outcome.errors, cause));
  }
}

TEST(Verify, CtrlCEndsItWithoutAVerdict) {
  const Scratch scratch;
  Running verify(linksmith({"verify", scratch.write("net.yaml", one_link("rate: 1Mbit, delay: 60s")), "-v"}));
  ASSERT_TRUE(verify.wait_for("EAL: "));
  const Outcome outcome = verify.interrupt();
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.output, "");
}

}  // namespace
}  // namespace linksmith
