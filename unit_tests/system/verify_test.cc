// `verify` on the real clock, with the real roles.
#include <nlohmann/json.hpp>

#include "support/topologies.h"
#include "system/program.h"

namespace linksmith {
namespace {

Json verified(const Words& arguments, int status) {
  const Outcome outcome = outcome_of(linksmith(Words{"verify", "--json", "--seed", "1"} + arguments));
  EXPECT_EQ(outcome.status, status) << outcome.output.substr(0, 5000) << outcome.errors;
  Json result = Json::parse(outcome.output);
  EXPECT_EQ(result["warnings"], Json::array());
  return result;
}

TEST(Verify, TheDemoHolds) {
  const Json result = verified({LINKSMITH_SOURCE "/configs/wan.yaml", "--in-process"}, 0);
  EXPECT_EQ(result["mode"], "in-process");
  for (const Json& check : result["checks"]) EXPECT_EQ(check["verdict"], "pass") << check;
}

TEST(Verify, EveryExampleHoldsAsFarAsThereAreExpectations) {
  int examples = 0;
  for (const auto& file : std::filesystem::directory_iterator(LINKSMITH_SOURCE "/configs")) {
    const Outcome outcome = outcome_of(linksmith({"verify", "--json", "--seed", "1", file.path()}));
    const Json result = Json::parse(outcome.output);
    int passed = 0;
    for (const Json& check : result["checks"]) {
      passed += check["verdict"] == "pass" ? 1 : 0;
      EXPECT_TRUE(check["verdict"] == "pass" ||
                  (check["verdict"] == "skipped" && contains(check["reason"], "no expectation for")))
          << file << check;
    }
    EXPECT_EQ(outcome.status, passed == 0 ? 3 : 0) << file;
    Words expected;
    if (file.path().stem() == "routed")
      expected = {file.path().string() +
                  ": its events were left out, so the network was measured as it starts"};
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
    if (check["verdict"] == "pass") continue;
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
  EXPECT_EQ(
      std::ranges::count_if(result["checks"], [](const Json& check) { return check["verdict"] == "pass"; }),
      800);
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
