#include "support/topologies.h"
#include "system/matrices.h"

namespace linksmith {
namespace {

class Shrink : public Isolated {
 protected:
  // A pause of the machine is no reason to run a test again.
  Outcome shrink(const std::string& keys, const Words& options, const Words& test) const {
    const std::string topology =
        one_link(keys) + "nodes: {b: {start: [\"" + udp_transfer + "\", serve, 9000], ready: {port: 9000}}}";
    return outcome_of(linksmith(Words{"shrink", files.write("net.yaml", topology), "--out", files.path("out"),
                                      "--max-lateness", "5s"} +
                                options + Words{"--"} + test));
  }

  static Words transfer(const std::string& windows) {
    return linksmith({"exec", "a", "--", udp_transfer, "send", "10.1.1.3", "9000", windows});
  }

  Scratch files;
};

TEST_F(Shrink, GetsFromRandomLossToTheTwoPacketsOfThePlantedBug) {
  const Outcome outcome =
      shrink("delay: 1ms, forward: {loss: 10%, duplicate: 5%}", {"--seed", "100"}, transfer("6"));
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_TRUE(outcome.output.starts_with("fails when forward packets 4 and 5 are lost\n")) << outcome.output;
  EXPECT_EQ(content_of(files.path("out/account.txt")), outcome.output);
  const Json result = Json::parse(content_of(files.path("out/results.json")));
  EXPECT_GT(result["failing_seed"], result["seed"]);
  EXPECT_GE(result["recorded"], 6);
  EXPECT_EQ(result["status"], 4);
  EXPECT_EQ(result.at("saved_topology"), files.path("out/topology.yaml"));
  EXPECT_EQ(result.at("inputs").at(0).at("path"), files.path("net.yaml"));
  for (const char* const key : {"version", "program", "kernel", "topology"})
    EXPECT_TRUE(result.contains(key)) << key;
  std::filesystem::rename(files.path("out"), files.path("moved"));
  EXPECT_EQ(Json::parse(output_of(linksmith(
                {"pattern", "show", "--json", files.path("moved/wan.forward.loss.pat")})))["positions"],
            (Json{4, 5}));
  EXPECT_FALSE(std::filesystem::exists(files.path("moved/wan.forward.duplicate.pat")));
  EXPECT_TRUE(contains(content_of(files.path("moved/failure.log")), "the file has arrived damaged"));
  EXPECT_EQ(
      outcome_of(linksmith(Words{"run", files.path("moved/topology.yaml"), "--"} + transfer("15"))).status,
      4);
}

TEST_F(Shrink, ASweepTabulatesEachLoss) {
  const Outcome outcome =
      shrink("loss: 50%", {"--sweep", "1,2", "--reverse", "--confirm", "2", "--json"}, transfer("1"));
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const Json result = Json::parse(outcome.output);
  EXPECT_EQ(result["account"], "fails when reverse packet 1 is lost");
  EXPECT_EQ(result["sweep"][0]["status"], 3);
  // It asks ten times, and waits 100 ms for each answer.
  EXPECT_GE(result["sweep"][0]["duration_s"], 1);
  EXPECT_EQ(result["sweep"][1]["result"], "not sent");
  EXPECT_TRUE(contains(content_of(files.path("out/sweep.csv")), "\r\n1,fail,3,"));
  EXPECT_TRUE(std::filesystem::exists(files.path("out/packet-1/wan.reverse.loss.pat")));
}

TEST_F(Shrink, SaysSoWhenTheTestAlwaysOrNeverFails) {
  const auto told = [&](const Words& options, const Words& test, int status) {
    const Outcome outcome = shrink("loss: 10%", options + Words{"--confirm", "1"}, test);
    EXPECT_EQ(outcome.status, status) << outcome.errors;
    std::filesystem::remove_all(files.path("out"));
    return outcome.output + outcome.errors;
  };
  EXPECT_TRUE(contains(told({}, {"false"}, 1), "the test fails with no impairment at all"));
  EXPECT_TRUE(contains(told({"--timeout", "200ms"}, {"sleep", "100"}, 1),
                       "It did not end in time (linksmith: warning: no packet of 'sleep' crossed a link"));
  EXPECT_TRUE(contains(told({"--seeds", "2"}, {"true"}, 3), "the test never failed in 2 seeds"));
  EXPECT_TRUE(contains(told({"--duration", "1s"}, {"sleep", "1"}, 3), "its --duration of 1s ran out"));
  EXPECT_TRUE(contains(told({}, {"no-such-test"}, 3), "cannot start 'no-such-test'"));
  // It asks `shrink`, which is two processes up, to stop during the third run: the first to confirm the
  // second.
  const Words stopping{
      "sh", "-c",
      R"(echo >>"$0"; case $(wc -l <"$0") in 2) exit 1;; 3) kill -INT $(cut -d" " -f4 /proc/$PPID/stat); sleep 100;; esac)",
      files.path("runs")};
  EXPECT_TRUE(contains(told({"--seed", "8"}, stopping, 3),
                       "the test failed with seed 8, and that has yet to be confirmed"));
  // Only its second run fails.
  const Words fluke{"sh", "-c", R"(echo >>"$0"; test $(wc -l <"$0") != 2)", files.path("count")};
  EXPECT_TRUE(contains(told({"--seeds", "2"}, fluke, 3),
                       "failed in 1 of 2 seeds, but never again with the same packets"));
}

}  // namespace
}  // namespace linksmith
