#include "model/tc/netem.h"

#include "model/topology/lint.h"
#include "model/yaml_format/writers.h"
#include "support/refusal.h"
#include "support/topologies.h"

namespace linksmith {
namespace {

std::string keys_of(const std::string& keys, std::size_t side = 0) {
  return shaping_as_yaml(topology_of(one_link(keys)).shaping_at(side));
}

TEST(Netem, MeansWhatTcMeans) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"tc qdisc add dev eth0 root netem delay 0.3ms", "delay: 300us"},
      {"lat 40msec 4000usec 30 dist pareto",
       "delay: 40ms, jitter: 4ms, jitter_correlation: 30%, distribution: pareto, jitter_reorders: true"},
      {"delay 1sec 1ms rate 3MBIT", "delay: 1s, jitter: 1ms, jitter_waits: true, rate: 3Mbit"},
      {"rate 64000 limit 10k", "rate: 64kbit, queue: 10240"},
      {"rate 2mbps", "rate: 16Mbit"},
      {"rate 1kibit -4 48 5", "rate: 1024bit, overhead: -4, cell: 48 overhead 5"},
      {"rate 1mbit 20 0 0", "rate: 1Mbit, overhead: 20"},
      {"drop random 0.7 40% ecn", "loss: 0.7% correlation 40%, ecn: true"},
      {"loss gemodel 4%", "loss: p 4% r 96% bad 100% good 0"},
      {"loss gemodel 4 30 70 0.5", "loss: p 4% r 30% bad 70% good 0.5%"},
      {"loss state 4", "loss: p13 4% p31 96% p32 0 p23 100% p14 0"},
      {"loss state 1 2 3 4 5", "loss: p13 1% p31 2% p32 3% p23 4% p14 5%"},
      {"dup 2% 3% corr 4% 5%", "duplicate: 2% correlation 3%, corrupt: 4% correlation 5%"},
      {"gap 7 reorder 9% delay 1ms", "delay: 1ms, reorder: 9% early gap 7"},
      {"slot 700 9000 bytes 2k packets 3", "slot: 700ns max 9us packets 3 bytes 2048"},
      {"slot distribution normal 4ms 1ms packets 0", "slot: 4ms jitter 1ms distribution normal"},
      {"delay 0 seed 12", "seed: 12"},
      {"netem", ""}};
  for (const auto& [arguments, keys] : cases)
    EXPECT_EQ(keys_of("netem: " + arguments), keys_of(keys)) << arguments;
}

TEST(Netem, GoesWithOtherKeysButNotAgainstThem) {
  EXPECT_EQ(keys_of("rate: 1Mbit, netem: [loss, 1%]"), keys_of("rate: 1Mbit, loss: 1%"));
  EXPECT_EQ(keys_of("rate: 1Mbit, netem: loss 1%, reverse: {netem: delay 1ms}", 1),
            keys_of("rate: 1Mbit, delay: 1ms"));
  EXPECT_TRUE(contains(refusal([] { keys_of("netem: loss 1%, loss: 2%"); }),
                       "net.yaml:2: loss: the netem list sets this too"));
}

TEST(Netem, EachDepartureIsNotedOnce) {
  const std::vector<std::string> notes =
      lint_warnings(topology_of(one_link("netem: delay 9ms loss 1% 25% rate 1Mbps")));
  ASSERT_EQ(notes.size(), 3U);
  EXPECT_TRUE(contains(notes[0], "net.yaml:2: to tc, '1Mbps' is in bytes a second, so the rate is 8Mbit/s"));
  EXPECT_TRUE(contains(notes[1], "bounds only the queue"));
  EXPECT_TRUE(contains(notes[2], "the mean is as stated"));
}

TEST(Netem, WhatTcRefusesIsRefusedWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"delay 100", "net.yaml:2: netem: delay: '100' has no unit"},
      {"delay", "delay: its value is missing"},
      {"dealy 1ms", "the nearest option is 'delay'"},
      {"loss 1% 2% 3%", "'3%' is not an option"},
      {"loss 101", "more than 100%"},
      {"reorder 5%", "needs a 'delay'"},
      {"delay 1ms gap 5", "needs 'reorder'"},
      {"delay 1ms distribution normal", "with a jitter"},
      {"delay 1ms 1ms distribution lognormal", "'lognormal' is not"},
      {"rate 10m", "unknown unit"},
      {"slot 5ms 1ms", "less than the shortest"},
      {"loss state 60 0 0 0 50", "add up to more than 100%"}};
  for (const auto& one : cases)
    EXPECT_TRUE(contains(refusal([&] { keys_of("netem: " + one.first); }), one.second));
}

TEST(Netem, ReadsPastedCommandsAndWhatTcShows) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"qdisc netem 8001: root refcnt 2 limit 1000 delay 9ms", "delay 9ms limit 1000"},
      {"qdisc noqueue 0: dev lo root refcnt 2\\nqdisc netem 1: dev e0 parent 1:1 limit 5 delay 9ms  2ms 25% "
       "loss 1% reorder 5% gap 1\\n"
       " Sent 0 bytes 0 pkt (dropped 0, overlimits 0 requeues 0)\\n backlog 0b 0p requeues 0",
       "limit 5 delay 9ms 2ms 25% loss 1% reorder 5%"},
      {"qdisc netem 1: root limit 5 loss gemodel p 1% r 20% 1-h 90% 1-k 2% ecn",
       "limit 5 loss gemodel 1 20 90 2 ecn"},
      {"qdisc netem 1: root limit 5 loss state p13 1% p31 2% p32 3% p23 4% p14 5%",
       "limit 5 loss state 1 2 3 4 5"},
      {"qdisc netem 1: root limit 5 rate 2Mbit packetoverhead -4 cellsize 48 celloverhead 5",
       "limit 5 rate 2mbit -4 48 5"},
      {"qdisc netem 1: root limit 5 rate 2Mbit cellsize 48", "limit 5 rate 2mbit 0 48"},
      {"me@box:~$ sudo tc qdisc replace dev e0 root netem delay 9ms  # far", "delay 9ms"},
      {"# tc qdisc add dev e0 root netem delay 9ms", "delay 9ms"},
      {"set -e\\ntc qd add dev e0 root netem delay 9ms 2> /dev/null\\ntc qdisc del dev e0 ingress",
       "delay 9ms"},
      {"#!/bin/sh\\n# tc qdisc add dev e0 root netem loss 1%\\ntc qdisc del dev e0 root 2>/dev/null || "
       "true\\n"
       "/sbin/tc qdisc add dev e0 root netem delay 9ms; tc -s qdisc show",
       "delay 9ms"}};
  for (const auto& [pasted, plain] : cases)
    EXPECT_EQ(keys_of("netem: \"" + pasted + '"'), keys_of("netem: " + plain)) << pasted;
  // The limit is the burst, and 80 ms of the rate.
  EXPECT_EQ(
      keys_of(
          "netem: 'tc qdisc add dev e0 root handle 1: netem delay 9ms && tc qdisc add dev e0 parent 1: tbf "
          "rate 1mbit burst 4k latency 80ms'"),
      keys_of("delay: 9ms, rate: 1Mbit, burst: 4096, queue: 14096B"));
  for (const auto& one : std::vector<std::pair<std::string, std::string>>{
           {"tc qdisc del dev e0 root netem delay 9ms", "deletes a qdisc"},
           {"tc qd del dev e0 root netem delay 9ms", "deletes a qdisc"},
           {"tc qdisc add dev e0 root netem loss 1%; tc qdisc del dev e1 root; tc qdisc add dev e1 root "
            "netem loss 2%",
            "differ"},
           {"tc qdisc add dev e0 root netem loss 1%; tc qdisc add dev e0 parent 1:1 pfifo limit 9",
            "pfifo qdisc cannot"},
           {"qdisc pfifo_fast 0: root bands 3", "no netem qdisc"},
           {"tc qdisc add dev e0 root netem delay 1ms; tc qdisc add dev e1 root netem delay 2ms",
            "give one netem qdisc"},
           {"tc qdisc add dev e0 root htb; tc qdisc add dev e0 parent 1:1 netem delay 1ms",
            "htb qdisc cannot"}})
    EXPECT_TRUE(contains(refusal([&] { keys_of("netem: '" + one.first + "'"); }), one.second));
}

TEST(Netem, NotesWhatItDoesWithReorderedPacketsAndCopies) {
  EXPECT_TRUE(
      contains(translate_netem("delay 9ms reorder 1% rate 1mbit").notes.at(0), "skips the rate's queue"));
  EXPECT_TRUE(contains(translate_netem("delay 9ms 1ms duplicate 1%").notes.at(0), "draws its own jitter"));
}

}  // namespace
}  // namespace linksmith
